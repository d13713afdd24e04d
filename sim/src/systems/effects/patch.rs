//! The effects of a state that moves into an edit of its scene.

use std::collections::BTreeMap;

use super::State;
use super::emission::Emission;
use crate::scene::components::Origin;
use crate::scene::effects::NodeSwitch;
use crate::world::patch::Patch;
use crate::{Result, World};

pub(super) fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let mut state = patch.saved::<State>()?;
    let goes_on =
        |run: &mut Emission| patch.origins.get(&run.origin).inspect(|&&it| run.origin = it).is_some();
    state.loose.retain_mut(goes_on);
    state.tracks.iter_mut().for_each(|track| _ = track.run.take_if(|run| !goes_on(run)));
    state.tracks.sort_unstable_by_key(|track| track.id);

    // A node goes by its name, since today's model may have it in another place.
    let earlier: BTreeMap<_, _> = patch.origins.iter().map(|(&old, &new)| (new, old)).collect();
    let today = |switch: &NodeSwitch| {
        let origin = world.peek(switch.id, Origin::clone)?;
        let node = patch.then.model(*earlier.get(&origin)?)?.nodes().joints.get(switch.joint as usize)?;
        let (joints, switch) = (&world.content.model(origin)?.nodes().joints, *switch);
        let named = (0..).zip(joints).filter(move |it| it.1.name == node.name);
        Some(named.map(move |(joint, _)| NodeSwitch { joint, ..switch }))
    };
    state.nodes = state.nodes.iter().filter_map(today).flatten().collect();
    state.nodes.sort_by_key(|it| (it.id, it.joint));
    state.nodes.dedup_by_key(|it| (it.id, it.joint));
    *world.resources.get_mut() = state;
    Ok(())
}
