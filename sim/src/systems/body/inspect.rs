//! The islands, for a debugger. A step keeps none of the awake ones, so they are found again from the state.

use super::Body;
use super::parts::owner;
use super::sleep::Bodies;
use crate::base::sets;
use crate::{ObjectId, World};

impl World {
    /// Each free body in id order, with the least id among the bodies that it has contacts or joints with, however far off.
    #[doc(hidden)]
    pub fn islands(&self) -> Vec<(ObjectId, ObjectId)> {
        let bodies: Vec<_> = self.objects_with::<Body>().filter(|&id| owner(self, id) == Some(id)).collect();
        let state = self.resources.get::<Bodies>();
        let contacts = state.awake.iter().map(|contact| contact.pair());
        let sleepers = bodies.iter().filter_map(|&id| Some((id, state.island_of(id)?)));
        let joint = |id| self.joint(id).ok().and_then(|joint| Some((joint.object, joint.other?)));
        let place = |id| Some(bodies.binary_search(&owner(self, id)?).ok()? as u32);
        let mut parents: Vec<_> = (0..bodies.len() as u32).collect();
        for (a, b) in contacts.chain(sleepers).chain(self.joints().into_iter().filter_map(joint)) {
            if let Some((a, b)) = place(a).zip(place(b)) {
                sets::join(&mut parents, a, b);
            }
        }
        (0..).zip(&bodies).map(|(at, &id)| (id, bodies[sets::root(&mut parents, at) as usize])).collect()
    }
}
