//! Whole matches of the arena.

use std::collections::{BTreeMap, BTreeSet};

use tickwork::harness::{FuzzOptions, fuzz};
use tickwork::prelude::*;
use tickwork_arena::{Arena, Contestant, Match, Phase};

const PLAYER: PlayerId = PlayerId(0);

fn start() -> Sim {
    tickwork_arena::scene().unwrap().start(&Arena).unwrap()
}

fn game(sim: &Sim) -> &Match {
    sim.world().resource().unwrap()
}

/// What can be seen to be going on at one tick.
fn sights(world: &World) -> impl Iterator<Item = &'static str> {
    let any = |kind: &str, test: &dyn Fn(ObjectId) -> bool| world.objects_of_kind(kind).any(test);
    let speed = |id| world.velocity(id).unwrap().linear.length();
    let height = |id| world.transform(id).unwrap().position.y;
    let stands = |id, on: &str, at: f32| {
        let ground = world.with(id, Character::ground).unwrap();
        ground.is_some_and(|it| world.label(it.object) == on) && (height(id) - at).abs() < 0.3
    };
    [
        ("a crate flies", any("crate", &|id| speed(id) > 4.0)),
        ("a door swings", any("door", &|id| world.velocity(id).unwrap().spin.length() > 1.0)),
        ("a wreck lies", any("wreck", &|id| height(id) < 0.3 && speed(id) < 0.1)),
        ("on the gallery", any("fighter", &|id| stands(id, "yard", 3.5))),
        ("on the keep", any("fighter", &|id| stands(id, "yard", 2.0))),
        ("on the lift", any("fighter", &|id| stands(id, "lift", 2.0))),
        ("the buggy is driven", any("fighter", &|id| world.parent(id).is_some_and(|it| speed(it) > 4.0))),
        ("the core is carried", any("core", &|id| world.holder(id).is_some())),
    ]
    .into_iter()
    .filter_map(|(sight, is_seen)| is_seen.then_some(sight))
}

#[test]
fn sixteen_bots_play_a_whole_round_and_use_the_whole_level() {
    let mut sim = start();
    let (mut phases, mut events, mut items, mut seen) =
        (vec![Phase::WarmUp], BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
    let mut final_scores = Vec::new();
    while phases.len() < 4 {
        sim.step(&InputFrame::default()).unwrap();
        sim.check_invariants().unwrap();
        let world = sim.world();
        for event in sim.events() {
            *events.entry(event.kind.name()).or_insert(0) += 1;
            items.extend(event.item().and_then(|item| world.content().kind_name(item)).map(str::to_owned));
        }
        seen.extend(sights(world));
        if phases.last() != Some(&game(&sim).phase) {
            phases.push(game(&sim).phase);
            final_scores.clone_from(&game(&sim).seats);
        }
    }
    assert_eq!(phases, [Phase::WarmUp, Phase::Playing, Phase::Scoreboard, Phase::WarmUp]);
    assert_eq!(final_scores.len(), 16);
    assert!(final_scores.iter().filter(|seat| seat.kills > 0).count() >= 12, "{final_scores:?}");
    assert!(
        events["killed"] >= 50 && events["blast"] >= 5 && !events.contains_key("out_of_bounds"),
        "{events:?}"
    );
    assert!(["ammunition", "launcher", "medkit"].iter().all(|&item| items.contains(item)), "{items:?}");
    assert_eq!(seen.len(), 8, "{seen:?}");
}

#[test]
fn a_player_joins_shoots_sees_it_on_the_hud_and_leaves() {
    let mut sim = start();
    let firing = InputFrame::solo(PlayerInput::idle().holding(Buttons::FIRE));
    // A shot every 7 ticks, from the first.
    (0..15).for_each(|_| sim.step(&firing).unwrap());
    let snapshot = sim.snapshot();
    assert!(
        snapshot.hud.iter().any(|item| item.text == "Machine gun: 77" && item.player == Some(PLAYER)),
        "{:?}",
        snapshot.hud
    );
    let seat = game(&sim).seats[16];
    assert_eq!((seat.who, snapshot.players[0].1.id), (Contestant::Player(PLAYER), seat.fighter));
    assert!(!snapshot.sounds.is_empty());
    sim.step(&InputFrame::default()).unwrap();
    assert_eq!((game(&sim).seats.len(), sim.world().exists(seat.fighter.unwrap())), (16, false));
}

/// A match that has just begun, of one player and no bots.
struct Alone {
    sim: Sim,
    hero: ObjectId,
}

impl Alone {
    fn at(feet: Vec3) -> Self {
        let mut sim = start();
        let only_players = |game: &mut Match| (game.seats, game.ticks_left) = (Vec::new(), 1);
        sim.edit(|world| world.resource_mut().map(only_players)).unwrap();
        sim.step(&InputFrame::solo(PlayerInput::idle())).unwrap();
        let hero = game(&sim).seats[0].fighter.unwrap();
        sim.edit(|world| world.teleport(hero, feet)).unwrap();
        Self { sim, hero }
    }

    fn hold(&mut self, input: PlayerInput, ticks: u32) {
        for _ in 0..ticks {
            self.sim.step(&InputFrame::solo(input)).unwrap();
            self.sim.check_invariants().unwrap();
        }
    }

    /// Walks in a straight line until it is over a point.
    fn walk_to(&mut self, x: f32, z: f32) {
        for _ in 0..600 {
            let way = (vec3(x, 0.0, z) - self.position(self.hero)).with_y(0.0);
            if way.length() < 0.2 {
                return;
            }
            self.hold(PlayerInput::idle().with_yaw(math::yaw_of(way)).moving(0.0, 1.0), 1);
        }
        panic!("stuck at {} on the way to {x}, {z}", self.position(self.hero));
    }

    /// Presses `use`, which the HUD must have offered.
    fn act(&mut self, hint: &str) {
        let hud = self.sim.snapshot().hud;
        assert!(hud.iter().any(|item| item.text.starts_with(hint)), "{hud:?}");
        self.hold(PlayerInput::idle().holding(Buttons::USE), 1);
        self.hold(PlayerInput::idle(), 1);
    }

    fn position(&self, id: ObjectId) -> Vec3 {
        self.sim.world().transform(id).unwrap().position
    }
}

#[test]
fn a_player_carries_the_core_through_a_door_and_up_the_stairs_for_three_points() {
    let mut play = Alone::at(vec3(-14.5, 0.0, -9.0));
    let core = play.sim.world().find("core").unwrap();
    let home = play.position(core);
    play.walk_to(-14.5, -13.0);
    play.walk_to(-15.0, -13.9);
    play.hold(PlayerInput::idle().with_yaw(0.0).with_pitch(-0.9), 10);
    play.act("Use: pick up");
    assert_eq!(play.sim.world().holder(core), Some(play.hero));
    play.hold(PlayerInput::idle().with_pitch(0.0), 10);
    for (x, z) in [(-13.0, -14.5), (-8.0, -14.5), (-7.0, -11.0), (0.0, -10.0), (0.0, 0.0)] {
        play.walk_to(x, z);
    }
    assert_eq!((game(&play.sim).seats[0].score(), play.sim.world().holder(core)), (3, None));
    assert!(play.position(core).distance(home) < 0.05);
}

#[test]
fn a_player_drives_the_buggy_with_its_engine_heard_and_gets_out() {
    let mut play = Alone::at(vec3(-9.0, 0.0, 6.0));
    let buggy = play.sim.world().find("buggy").unwrap();
    let (parked, is_heard) =
        (play.position(buggy), |sim: &Sim| sim.snapshot().voices.iter().any(|it| it.object == Some(buggy)));
    play.act("Use: drive");
    play.hold(PlayerInput::idle().moving(0.0, 1.0), 60);
    assert!(play.position(buggy).distance(parked) > 3.0 && is_heard(&play.sim));
    play.hold(PlayerInput::idle().holding(Buttons::JUMP), 90);
    play.act("Use: get out");
    assert!(play.sim.world().parent(play.hero).is_none() && !is_heard(&play.sim));
}

#[test]
fn a_player_who_is_killed_watches_the_ragdoll_fall_and_comes_back() {
    let mut play = Alone::at(vec3(0.0, 0.0, 16.0));
    let fallen = play.hero;
    play.sim
        .edit(|world| (0..2).try_for_each(|_| world.spawn("grenade", vec3(0.0, 0.2, 16.0)).map(drop)))
        .unwrap();
    for grenade in play.sim.world().objects_of_kind("grenade") {
        let at_its_feet = |world: &mut World| world.insert(grenade, Velocity::default());
        play.sim.edit(at_its_feet).unwrap();
    }
    play.hold(PlayerInput::idle(), 100);
    assert_eq!(play.sim.world().ragdoll_state(fallen), Ok(RagdollState::Active));
    assert_eq!((game(&play.sim).seats[0].deaths, play.sim.snapshot().players[0].1.id), (1, Some(fallen)));
    play.hold(PlayerInput::idle(), 210);
    let reborn = game(&play.sim).seats[0].fighter;
    assert!(reborn.is_some() && !play.sim.world().exists(fallen));
    assert_eq!(play.sim.snapshot().players[0].1.id, reborn);
}

#[test]
fn fuzzing_breaks_no_invariant() {
    let report = fuzz(&start(), &FuzzOptions::default().runs(2).ticks(600).seed(1));
    assert!(report.failure.is_none(), "{report}");
}
