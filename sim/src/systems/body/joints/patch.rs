//! The joints of a state that moves into an edit of its scene.

use std::collections::BTreeMap;

use super::{JointState, Joints};
use crate::value::Value;
use crate::world::patch::Patch;
use crate::{Result, World};

/// Has an empty world number its joints on from another's, so that both sets can be in one state.
pub(crate) fn number_joints_after(earlier: &World, world: &mut World) {
    world.resources.get_mut::<Joints>().next = earlier.resources.get::<Joints>().next;
}

/// Joints, by what stays the same through an edit: the objects, the kind, the name, and the place among those alike.
fn by_identity(joints: &[JointState]) -> BTreeMap<impl Ord + use<>, &JointState> {
    let mut counts = BTreeMap::<_, u32>::new();
    let mut identity = |it: &JointState| {
        let key = (it.object, it.other, it.kind as u8, it.name);
        (key, *counts.entry(key).and_modify(|count| *count += 1).or_default())
    };
    joints.iter().map(|joint| (identity(joint), joint)).collect()
}

pub(super) fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let [saved, before, after, started] = patch.versions::<Joints>()?;
    let [mut saved, before, mut after] = [&saved, &before, &after].map(|joints| by_identity(&joints.list));
    let mut list = BTreeMap::new();
    for (identity, old) in before {
        // One that has broken stays so.
        if let (Some(new), Some(joint)) = (after.remove(&identity), saved.remove(&identity)) {
            let mut merged = Value::of(joint)?;
            merged.merge(&Value::of(old)?, &Value::of(new)?);
            list.insert(joint.id, JointState { id: joint.id, ..merged.read_stored()? });
        }
    }
    list.extend(saved.into_values().map(|joint| (joint.id, *joint)));
    let is_new = |joint: &&JointState| joint.ends().any(|end| patch.is_new(end));
    let added = after.into_values().filter(|it| !is_new(it)).chain(started.list.iter().filter(is_new));
    list.extend(added.map(|joint| (joint.id, *joint)));
    // What a joint hangs from may have been moved with it, and that is no jump to follow.
    let list = list.into_values().map(|joint| JointState { mooring: None, ..joint }).collect();
    *world.resources.get_mut() = Joints { list, next: started.next };
    Ok(())
}
