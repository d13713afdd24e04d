//! The rigid-body scenes have their stated sizes, and an engine that skips the work fails their checks.

use tickwork_sim::math::{Quat, Vec3};
use tickwork_workloads::rigid::{Layout, Ours, Physics, Role, Scene, Trial};

/// Collides and joins nothing: free pieces stay where they are, or fall.
struct Idler<'a> {
    layout: &'a Layout,
    gravity: Vec3,
    ticks: u32,
}

impl Physics for Idler<'_> {
    fn step(&mut self) {
        self.ticks += 1;
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let seconds = self.ticks as f32 * Layout::DT;
        let positions = self.layout.pieces.iter().map(|piece| match piece.role {
            Role::Free => piece.position + self.gravity * seconds * seconds * 0.5,
            Role::Fixed => piece.position,
            Role::Pusher => Layout::pusher_at(self.ticks),
        });
        positions.map(|position| (position, Quat::IDENTITY)).collect()
    }
}

fn passes_idly(scene: Scene, gravity: Vec3) -> bool {
    let layout = &scene.layout();
    let mut trial = Trial::new(Idler { layout, gravity, ticks: 0 });
    trial.advance(scene.ticks());
    trial.outcome(layout).check().is_ok()
}

#[test]
fn the_scenes_have_their_stated_sizes() {
    let pieces = Scene::ALL.map(|scene| scene.layout().pieces.len());
    assert_eq!(
        pieces,
        [5050, 14 * 14 * 55, 1240, 8 * 8 * 80, 21 * 21 * 24 + 1, 21 * 21 * 4, 100 * 100, 160 * 14]
    );
    assert_eq!(Scene::JointGrid.layout().links.len(), 19_701);
    assert_eq!(Scene::ConvexOnMesh.layout().terrain.unwrap().triangles.len(), 20_000);
}

#[test]
fn falling_freely_fails_every_scene_and_standing_still_fails_those_that_start_in_the_air() {
    for scene in Scene::ALL {
        let starts_at_rest = matches!(scene, Scene::LargePyramid | Scene::ManyPyramids | Scene::JointGrid);
        assert!(!passes_idly(scene, Layout::GRAVITY), "{scene:?}");
        assert_eq!(passes_idly(scene, Vec3::ZERO), starts_at_rest, "{scene:?}");
    }
}

#[test]
fn every_scene_starts_alike_on_two_threads() {
    for scene in Scene::ALL {
        let layout = scene.layout();
        let [one, two] = [1, 2].map(|threads| {
            let mut trial = Trial::new(Ours::new(&layout, threads));
            trial.advance(2);
            assert_eq!(trial.outcome(&layout).check(), Ok(()), "{scene:?}");
            trial.physics.checksum()
        });
        assert_eq!(one, two, "{scene:?}");
    }
}
