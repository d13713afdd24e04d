//! A small game, and an app to play it in.

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use serde::{Deserialize, Serialize};
use tickwork::content::{Found, Resources, Scene};
use tickwork::{Command, Event, Look, Object, Rules, math};
use tickwork_bevy::prelude::*;

/// The test scenes run at 50 ticks a second, so that this is exact.
pub const TICK: Duration = Duration::from_millis(20);

pub const YARD: &str = r#"
[world]
tick_rate = 50

[[object]]
name = "floor"
position = [0, -0.5, 0]
shape = { box = [200, 1, 200] }

[[object]]
name = "wall"
kind = "stone"
position = [0, 1, -30]
shape = { box = [4, 2, 1] }

[[object]]
name = "marker"
position = [7, 0, 7]

[[object]]
name = "puck"
position = [0, 20, 0]
mover = { velocity = [5, 0, 0] }

[[object]]
name = "hero"
rotation = [0, 90, 0]
character = { player = 0 }

[[object]]
name = "rival"
position = [0, 0, 9]
character = { player = 1 }

[prefab.spark]
shape = { sphere = 0.1 }
layers = "none"

[prefab.ember]
shape = { box = [0.1, 0.1, 0.1] }
layers = "none"
"#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    Spawn(String),
    Despawn(u64),
    Teleport(u64, f32),
    Nudge(u64),
    Show(u64, bool),
    Redden(u64),
    Level(String),
    Fail,
}

impl Act {
    pub fn command(&self) -> Command {
        Command::of("act", self).unwrap()
    }

    fn play(self, world: &mut tickwork::World) -> tickwork::Result {
        let object = ObjectId::from_bits;
        match self {
            Self::Spawn(prefab) => _ = world.spawn(prefab.as_str(), math::Vec3::Y * 9.0)?,
            Self::Despawn(id) => world.despawn(object(id))?,
            Self::Teleport(id, x) => world.teleport(object(id), math::vec3(x, 20.0, 0.0))?,
            Self::Nudge(id) => world.get_mut::<tickwork::Transform>(object(id))?.position.z += 1.0,
            Self::Show(id, visible) => world.get_mut::<Object>(object(id))?.visible = visible,
            Self::Redden(id) => world.get_mut::<Look>(object(id))?.tint = Some([1.0, 0.0, 0.0, 1.0]),
            Self::Level(name) => world.change_level(&name),
            Self::Fail => world.get_mut::<tickwork::Transform>(world.find("puck")?)?.position.x = f32::NAN,
        }
        Ok(())
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Shot;

pub const SHOT: EventKind = EventKind::Game("shot");

/// Commands do anything. Fire is a `shot` event, use spawns a spark or an ember by the player, and each tenth tick on which
/// run is held is a `shot` about the wall.
pub fn sandbox(rules: &mut Rules) {
    rules.name("sandbox");
    rules.command::<Act>("act");
    rules.event::<Shot>("shot");
    rules.before_physics(|world| {
        for player in world.players() {
            if world.pressed(player, Buttons::FIRE) {
                world.emit(None, None, Shot)?;
            }
            if world.pressed(player, Buttons::USE) {
                Act::Spawn(["spark", "ember"][usize::from(player.0)].to_owned()).play(world)?;
            }
            if world.input(player).buttons.contains(Buttons::RUN) && world.tick() % 10 == 0 {
                world.emit(world.find("wall")?, None, Shot)?;
            }
        }
        world.commands::<Act>()?.into_iter().try_for_each(|(_, act)| act.play(world))
    });
}

pub fn scene(text: &str) -> Scene {
    Scene::load(&Found::in_memory("yard.toml", text.as_bytes().to_vec()), &Resources::new()).unwrap()
}

/// Every message so far.
#[derive(Resource, Default)]
pub struct Heard {
    pub new: Vec<Event>,
    pub confirmed: Vec<Event>,
    pub cancelled: Vec<Event>,
    pub errors: Vec<String>,
}

fn listen(
    mut heard: ResMut<Heard>,
    mut new: MessageReader<SimEvent>,
    mut confirmed: MessageReader<SimEventConfirmed>,
    mut cancelled: MessageReader<SimEventCancelled>,
    mut errors: MessageReader<MatchError>,
) {
    heard.new.extend(new.read().map(|it| it.0.clone()));
    heard.confirmed.extend(confirmed.read().map(|it| it.0.clone()));
    heard.cancelled.extend(cancelled.read().map(|it| it.0.clone()));
    heard.errors.extend(errors.read().map(ToString::to_string));
}

pub fn count(events: &[Event], kind: EventKind) -> usize {
    events.iter().filter(|event| event.kind == kind).count()
}

#[derive(Deref, DerefMut)]
pub struct Rig(pub App);

impl Rig {
    /// The yard, started and at tick 0.
    pub fn yard(mode: Mode) -> Self {
        Self::of(TickworkPlugin::starting(sandbox, Match::new(scene(YARD)).mode(mode)))
    }

    pub fn of(plugin: TickworkPlugin) -> Self {
        Self::with((MinimalPlugins, plugin))
    }

    /// An app whose assets are in `folder`, once its scene has loaded or failed.
    pub fn in_folder(folder: &Path, first: Match) -> Self {
        let assets = AssetPlugin { file_path: folder.display().to_string(), ..default() };
        let mut rig = Self::with((MinimalPlugins, assets, TickworkPlugin::starting(sandbox, first)));
        rig.wait(|rig| rig.state() != MatchState::Loading);
        rig
    }

    pub fn with<M>(plugins: impl bevy::app::Plugins<M>) -> Self {
        let mut app = App::new();
        app.add_plugins(plugins).init_resource::<Heard>().add_systems(Update, listen);
        app.finish();
        app.cleanup();
        let mut rig = Self(app);
        rig.frame(Duration::ZERO);
        rig
    }

    pub fn frame(&mut self, elapsed: Duration) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(elapsed)).update();
    }

    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| self.frame(TICK));
    }

    /// Runs frames that take no time, until another thread has done something.
    pub fn wait(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) {
            assert!(started.elapsed().as_secs() < 120, "{:?} with {:?}", self.state(), self.heard().errors);
            std::thread::sleep(Duration::from_millis(1));
            self.frame(Duration::ZERO);
        }
    }

    pub fn request(&mut self, request: MatchRequest) {
        self.world_mut().write_message(request);
        self.frame(Duration::ZERO);
    }

    pub fn input(&mut self) -> Mut<'_, LocalInput> {
        self.world_mut().resource_mut()
    }

    /// Plays one tick with this command.
    pub fn act(&mut self, act: Act) {
        self.input().seat(0).send(act.command());
        self.frame(TICK);
    }

    pub fn time(&mut self) -> Mut<'_, Time<Virtual>> {
        self.world_mut().resource_mut()
    }

    pub fn state(&self) -> MatchState {
        **self.world().resource::<State<MatchState>>()
    }

    pub fn heard(&self) -> &Heard {
        self.world().resource()
    }

    pub fn simulation(&self) -> &Simulation {
        self.world().resource()
    }

    pub fn id(&self, name: &str) -> u64 {
        self.simulation().world().find(name).unwrap().to_bits()
    }

    pub fn entity(&self, name: &str) -> Entity {
        self.world().resource::<ObjectMap>().entity(ObjectId::from_bits(self.id(name))).unwrap()
    }

    pub fn get<T: Component + Clone>(&self, name: &str) -> T {
        self.world().get::<T>(self.entity(name)).unwrap().clone()
    }

    pub fn count<T: Component>(&mut self) -> usize {
        let world = self.world_mut();
        world.query::<&T>().iter(world).count()
    }

    /// The entities are the sim's objects, wheels and pieces of items, one each. With `is_settled`, each is exactly where its object is.
    pub fn assert_mirrored(&mut self, is_settled: bool) {
        let (world, mut pieces) = (self.simulation().world(), 0);
        world.each_shown(|shown| pieces += usize::from(!world.exists(shown.id)));
        let all = world.object_count() + pieces;
        assert_eq!(self.count::<SimObject>(), all);
        let (world, map) = (self.simulation().world(), self.world().resource::<ObjectMap>());
        for id in world.objects() {
            let entity = self.world().entity(map.entity(id).unwrap());
            let (mirrored, object) = (entity.get::<SimObject>().unwrap(), world.get::<Object>(id).unwrap());
            assert_eq!(
                (mirrored.id(), mirrored.kind(), map.object(entity.id())),
                (id, object.kind, Some(id))
            );
            assert_eq!(entity.get() == Some(&Visibility::Inherited), object.visible && object.is_active());
            if is_settled {
                assert_eq!(
                    entity.get(),
                    Some(&world.transform(id).unwrap().to_bevy()),
                    "{}",
                    world.label(id)
                );
            }
        }
    }
}
