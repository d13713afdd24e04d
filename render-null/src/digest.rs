//! A snapshot as little-endian bytes, hashed. Replays store these digests, so the layout is frozen.

use tickwork_sim::math::Vec3;
use tickwork_sim::snapshot::{Effects, HudItem, Instance, PlacedLight, Snapshot, View};
use tickwork_sim::{ObjectId, Transform};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Keeps its buffer from frame to frame.
#[derive(Debug, Default)]
pub(crate) struct Digester {
    bytes: Vec<u8>,
}

impl Digester {
    pub(crate) fn scenery(&mut self, snapshot: &Snapshot) -> u64 {
        self.bytes.clear();
        self.list(&snapshot.scenery.instances, |out, instance| out.instance(snapshot, instance));
        self.list(&snapshot.scenery.lights, Self::light);
        xxh3_64_with_seed(&self.bytes, 0)
    }

    pub(crate) fn frame(&mut self, snapshot: &Snapshot, scenery: u64) -> u64 {
        self.bytes.clear();
        self.list(&snapshot.instances, |out, instance| out.instance(snapshot, instance));
        self.list(&snapshot.lights, Self::light);
        self.list(&snapshot.cameras, Self::view);
        self.list(&snapshot.players, |out, (player, view)| {
            out.word(player.0.into());
            out.view(view);
        });
        self.list(&snapshot.sounds, |out, cue| {
            out.word(cue.sound.0);
            out.vectors([cue.position, cue.velocity]);
        });
        self.list(&snapshot.hud, Self::hud);
        self.effects(&snapshot.effects);
        xxh3_64_with_seed(&self.bytes, scenery)
    }

    fn instance(&mut self, snapshot: &Snapshot, instance: &Instance) {
        self.id(Some(instance.id));
        self.word(instance.appearance.0);
        self.transform(&instance.transform);
        self.numbers(instance.tint);
        self.word(instance.teleports);
        self.list(snapshot.clips_of(instance), |out, sample| {
            out.word(sample.clip);
            out.numbers([sample.time, sample.speed, sample.weight, sample.layer_weight]);
            out.word(sample.layer.into());
            out.word(sample.mask.unwrap_or(u32::MAX));
        });
        self.list(snapshot.morphs_of(instance), |out, weight| out.numbers([*weight]));
        // With no count, so that an instance which has none keeps the digest that replays have stored.
        for posed in snapshot.poses_of(instance) {
            self.word(posed.joint);
            self.transform(&posed.pose);
        }
    }

    /// Nothing if there are none, so that such a snapshot keeps the digest that replays have stored.
    fn effects(&mut self, effects: &Effects) {
        if effects.emitters.is_empty() && effects.flipbooks.is_empty() && effects.nodes.is_empty() {
            return;
        }
        self.list(&effects.emitters, |out, emitter| {
            out.id(emitter.id);
            [emitter.seed, emitter.start, emitter.stop.unwrap_or(u64::MAX)]
                .into_iter()
                .for_each(|it| out.long(it));
            out.list(emitter.trail(), |out, waypoint| {
                out.long(waypoint.tick);
                out.vectors([waypoint.position]);
                out.numbers(waypoint.rotation.to_array());
            });
        });
        self.list(&effects.flipbooks, |out, &(id, start)| {
            out.id(Some(id));
            out.long(start);
        });
        self.list(&effects.nodes, |out, switch| {
            out.id(Some(switch.id));
            out.word(switch.joint);
            out.word(switch.visible.into());
        });
    }

    fn light(&mut self, placed: &PlacedLight) {
        let light = &placed.light;
        self.id(placed.id);
        self.word(light.kind as u32);
        self.numbers(light.color);
        self.numbers([light.intensity, light.range, light.cone]);
        self.word(light.shadows.into());
        self.vectors([placed.position, placed.direction]);
    }

    fn view(&mut self, view: &View) {
        self.id(view.id);
        self.transform(&view.eye);
        self.vectors([view.velocity]);
        self.numbers([view.fov, view.near, view.far]);
        self.id(view.hides);
        self.word(view.teleports);
    }

    fn hud(&mut self, item: &HudItem) {
        self.word(item.player.map_or(u32::MAX, |player| player.0.into()));
        self.word(item.anchor as u32);
        self.word(item.text.len() as u32);
        self.bytes.extend_from_slice(item.text.as_bytes());
        self.list(item.bar.as_slice(), |out, fill| out.numbers([*fill]));
        self.numbers(item.color);
    }

    fn list<T>(&mut self, items: &[T], mut each: impl FnMut(&mut Self, &T)) {
        self.word(items.len() as u32);
        items.iter().for_each(|item| each(self, item));
    }

    fn transform(&mut self, transform: &Transform) {
        self.vectors([transform.position, transform.scale]);
        self.numbers(transform.rotation.to_array());
    }

    fn id(&mut self, id: Option<ObjectId>) {
        self.long(id.map_or(u64::MAX, ObjectId::to_bits));
    }

    fn long(&mut self, long: u64) {
        self.bytes.extend_from_slice(&long.to_le_bytes());
    }

    fn vectors<const N: usize>(&mut self, vectors: [Vec3; N]) {
        vectors.into_iter().for_each(|vector| self.numbers(vector.to_array()));
    }

    fn numbers<const N: usize>(&mut self, numbers: [f32; N]) {
        self.bytes.extend_from_slice(numbers.map(f32::to_le_bytes).as_flattened());
    }

    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }
}
