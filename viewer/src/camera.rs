//! Where the viewer looks from. None of this reaches the sim.

use std::f32::consts::FRAC_PI_2;

use tickwork_net::Smoothing;
use tickwork_render_wgpu::{Viewport, first_view, scene_bounds};
use tickwork_sim::math::{self, Vec2, Vec3};
use tickwork_sim::snapshot::{Snapshot, View};
use tickwork_sim::{ObjectId, PlayerId, Sim, Transform};

use crate::input::Steering;
use crate::probe;

/// Metres behind the head, in the third person.
const BEHIND: f32 = 4.0;
/// Radians by which the third person looks further down than the player does.
const LOOKING_DOWN: f32 = 0.3;

/// One tick, with the eyes that a snapshot does not have.
#[derive(Clone)]
pub(crate) struct Moment {
    pub snapshot: Snapshot,
    heads: Vec<(PlayerId, View)>,
    /// From the object that the camera is tied to.
    tied: Option<View>,
}

impl Moment {
    pub fn new(sim: &Sim) -> Self {
        Self { snapshot: Snapshot::empty(sim.content().clone()), heads: Vec::new(), tied: None }
    }

    pub fn capture(&mut self, sim: &Sim, mode: Mode) {
        sim.snapshot_into(&mut self.snapshot);
        self.heads = probe::heads(sim);
        self.tied = match mode {
            Mode::Through(id) | Mode::Orbit(Some(id)) => sim.world().view(id).ok(),
            _ => None,
        };
    }

    /// Moves what has just been captured to where it is drawn while a correction fades.
    pub fn smooth(&mut self, smoothing: &Smoothing) {
        smoothing.apply(&mut self.snapshot);
        let views = self.heads.iter_mut().map(|(_, view)| view).chain(&mut self.tied);
        views.for_each(|view| smoothing.apply_to_view(view));
    }
}

fn of_player(views: &[(PlayerId, View)], player: PlayerId) -> Option<View> {
    views.iter().find(|(own, _)| *own == player).map(|(_, view)| *view)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    /// What the scene gives the player: a camera that follows them, or their own eyes.
    Game,
    FirstPerson,
    ThirdPerson,
    /// A camera of the scene, or any other object.
    Through(ObjectId),
    /// Around an object, or a fixed point.
    Orbit(Option<ObjectId>),
    Free,
}

impl Mode {
    pub fn label(self, sim: &Sim) -> String {
        match self {
            Self::Game => "Player's view".into(),
            Self::FirstPerson => "First person".into(),
            Self::ThirdPerson => "Third person".into(),
            Self::Through(id) => format!("Through {}", sim.world().caption(id, None)),
            Self::Orbit(Some(id)) => format!("Around {}", sim.world().caption(id, None)),
            Self::Orbit(None) => "Orbit".into(),
            Self::Free => "Free camera".into(),
        }
    }
}

pub(crate) struct Camera {
    pub mode: Mode,
    /// Whose screen a lone viewport is.
    pub player: PlayerId,
    /// The player whom the first pair of hands drives.
    pub first_local: PlayerId,
    /// The free camera; it also gives an orbit its direction and lens.
    loose: View,
    pivot: Vec3,
    /// An orbit's radius. The free camera flies this far in a second.
    reach: f32,
}

impl Camera {
    pub fn new(view: View) -> Self {
        Self {
            mode: Mode::Game,
            player: PlayerId(0),
            first_local: PlayerId(0),
            loose: view,
            pivot: Vec3::ZERO,
            reach: 6.0,
        }
    }

    pub fn orbiting(view: View, pivot: Vec3) -> Self {
        Self { mode: Mode::Orbit(None), pivot, reach: view.eye.position.distance(pivot), ..Self::new(view) }
    }

    /// An orbit from which the whole scene is seen.
    pub fn overlooking(snapshot: &Snapshot, aspect: f32) -> Self {
        let bounds = scene_bounds(snapshot);
        Self::orbiting(first_view(snapshot, aspect), bounds.center())
    }

    /// Whether the keys and the mouse move the camera, and not a player.
    pub fn is_loose(&self) -> bool {
        matches!(self.mode, Mode::Free | Mode::Orbit(_))
    }

    /// The modes that the camera key goes through.
    pub fn choices(&self, now: &Moment) -> Vec<Mode> {
        let own = of_player(&now.snapshot.players, self.player);
        let mut modes: Vec<_> = own.map(|_| Mode::Game).into_iter().collect();
        if of_player(&now.heads, self.player).is_some() {
            modes.extend(own.is_none_or(|view| view.hides.is_none()).then_some(Mode::FirstPerson));
            modes.push(Mode::ThirdPerson);
        }
        let others = now.snapshot.cameras.iter().filter_map(|camera| camera.id);
        modes.extend(others.filter(|&id| own.is_none_or(|view| view.id != Some(id))).map(Mode::Through));
        modes.extend([Mode::Orbit(None), Mode::Free]);
        modes
    }

    /// Changes the mode. A loose camera starts from `seen`, the view that is on the screen.
    pub fn set(&mut self, mode: Mode, seen: &View) {
        self.mode = mode;
        self.loose.eye = Transform::at(seen.eye.position).rotation(math::facing(seen.eye.forward()));
        (self.loose.fov, self.loose.id, self.loose.hides) = (seen.fov, None, None);
        self.loose.far = self.loose.far.max(seen.far);
        self.pivot = seen.eye.position + seen.eye.forward() * self.reach;
    }

    /// Moves a loose camera for one frame. `look` is yaw and pitch; `lift` is up, from −1 to 1.
    pub fn fly(&mut self, steering: Steering, look: Vec2, lift: f32, hurry: bool, dt: f32) {
        let eye = &mut self.loose.eye;
        let angles = heading(eye) + look + steering.turn * dt;
        eye.rotation = math::rotation(angles.y.clamp(0.01 - FRAC_PI_2, FRAC_PI_2 - 0.01), angles.x, 0.0);
        let way = eye.right() * steering.movement.x + eye.forward() * steering.movement.y + Vec3::Y * lift;
        let step = way * self.reach * dt * if hurry { 4.0 } else { 1.0 };
        eye.position += step;
        self.pivot += step;
    }

    /// Brings an orbit as near as suits an object of this radius, and looks down on it.
    pub fn close_in(&mut self, radius: f32) {
        self.reach = (radius * 7.0).clamp(1.0, 5000.0);
        let angles = heading(&self.loose.eye);
        self.loose.eye.rotation = math::rotation(angles.y.min(-LOOKING_DOWN), angles.x, 0.0);
    }

    /// Notches of the wheel: nearer in an orbit, faster in flight.
    pub fn zoom(&mut self, notches: f32) {
        let factor: f32 = if self.mode == Mode::Free { 1.2 } else { 0.88 };
        self.reach = (self.reach * factor.powf(notches)).clamp(0.05, 5000.0);
    }

    /// One viewport for each screen, side by side, each with whose it is. `looks` is the turning of each local
    /// player that no tick has taken yet, which is shown at once so that the mouse never feels late.
    pub fn viewports(
        &self,
        sim: &Sim,
        moments: [&Moment; 2],
        blend: f32,
        looks: &[Vec2],
        aspect: f32,
    ) -> Vec<(PlayerId, Viewport)> {
        let screens =
            if self.is_loose() || matches!(self.mode, Mode::Through(_)) { 1 } else { looks.len().max(1) };
        let screen = |at: usize| {
            let player = if screens == 1 { self.player } else { PlayerId(at as u8) };
            let view = self.view(sim, moments, blend, player, looks);
            let view = view.unwrap_or_else(|| first_view(&moments[1].snapshot, aspect));
            (player, Viewport::new(view, [at as f32 / screens as f32, 0.0, 1.0 / screens as f32, 1.0]))
        };
        (0..screens).map(screen).collect()
    }

    /// What a player's own eyes see.
    pub fn head(
        &self,
        [before, now]: [&Moment; 2],
        blend: f32,
        player: PlayerId,
        looks: &[Vec2],
    ) -> Option<View> {
        let own = of_player(&now.heads, player)?;
        let mut view = of_player(&before.heads, player).map_or(own, |earlier| own.blended(&earlier, blend));
        let look = player.0.checked_sub(self.first_local.0).and_then(|hands| looks.get(usize::from(hands)));
        if let Some(&look) = look.filter(|look| **look != Vec2::ZERO) {
            let angles = heading(&own.eye) + look;
            view.eye.rotation = math::rotation(angles.y.clamp(-FRAC_PI_2, FRAC_PI_2), angles.x, 0.0);
        }
        Some(view)
    }

    fn view(
        &self,
        sim: &Sim,
        [before, now]: [&Moment; 2],
        blend: f32,
        player: PlayerId,
        looks: &[Vec2],
    ) -> Option<View> {
        let between = |pick: &dyn Fn(&Moment) -> Option<View>| {
            pick(now).map(|view| pick(before).map_or(view, |earlier| view.blended(&earlier, blend)))
        };
        let head = || self.head([before, now], blend, player, looks);
        match self.mode {
            Mode::Game => {
                let mut view = between(&|moment| of_player(&moment.snapshot.players, player))?;
                if let Some(head) = head().filter(|head| head.id == view.id) {
                    view.eye.rotation = head.eye.rotation;
                }
                Some(view)
            }
            Mode::FirstPerson => head(),
            Mode::ThirdPerson => head().map(|head| from_behind(sim, head)),
            Mode::Through(_) => between(&|moment| moment.tied),
            Mode::Orbit(_) => {
                let mut view = self.loose;
                let pivot = between(&|moment| moment.tied).map_or(self.pivot, |tied| tied.eye.position);
                view.eye.position = pivot - view.eye.forward() * self.reach;
                Some(view)
            }
            Mode::Free => Some(self.loose),
        }
    }
}

/// Yaw and pitch. The yaw is taken from the right, which still has one when the eye looks straight up.
pub(crate) fn heading(eye: &Transform) -> Vec2 {
    Vec2::new(math::yaw_of(Vec3::Y.cross(eye.right())), math::pitch_of(eye.forward()))
}

fn from_behind(sim: &Sim, mut view: View) -> View {
    let angles = heading(&view.eye);
    view.eye.rotation = math::rotation((angles.y - LOOKING_DOWN).max(-FRAC_PI_2), angles.x, 0.0);
    let back = view.eye.forward() * -BEHIND;
    let clear = probe::clear_share(sim, view.eye.position, back, view.id);
    view.eye.position += back * clear;
    // Backed against a wall, the eye is inside the head again.
    view.hides = view.hides.filter(|_| clear * BEHIND < 0.6);
    view
}
