//! The bytes of a [`StateDump`](super::StateDump), written straight from the world.
//!
//! A dump takes twenty times the memory of the state, and a recorder would make one for every keyframe.

use std::collections::BTreeMap;

use hecs::EntityRef;
use serde::ser::{self, Serialize, Serializer};

use crate::value::{self, Encoded};
use crate::world::rules::registry::ComponentOps;
use crate::{ErrorKind, ObjectId, Result, World};

/// It leaves out which scene the state is of, since a recording says that by itself.
#[derive(serde::Serialize)]
struct StateDump<'a> {
    tick: u64,
    components: BTreeMap<&'a str, Rows<'a>>,
    resources: BTreeMap<&'a str, Encoded>,
}

struct Rows<'a> {
    objects: &'a [(ObjectId, EntityRef<'a>)],
    ops: &'a dyn ComponentOps,
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use ser::SerializeSeq;
        let mut rows = serializer.serialize_seq(None)?;
        for (id, bytes) in
            self.objects.iter().filter_map(|&(id, entity)| Some((id, self.ops.encoded(entity)?)))
        {
            rows.serialize_element(&(id, bytes.map_err(ser::Error::custom)?))?;
        }
        rows.end()
    }
}

impl World {
    pub(crate) fn dump_bytes(&self) -> Result<Vec<u8>> {
        let objects = &self.objects_in_order();
        let present = self.rules.components.iter().filter(|entry| {
            self.ecs.archetypes().any(|table| !table.is_empty() && table.has_dynamic(entry.type_id))
        });
        let components = present.map(|entry| (entry.name, Rows { objects, ops: &*entry.ops })).collect();
        let resources = self.rules.resources.iter().zip(&self.resources.0);
        let resources = resources.map(|(entry, resource)| Ok((entry.name, entry.ops.encoded(resource)?)));
        let bytes = resources
            .collect::<Result<_, _>>()
            .and_then(|resources| value::to_bytes(&StateDump { tick: self.tick, components, resources }));
        // The slow way names the object and the component.
        bytes.or_else(|error| self.dump().and(Err(ErrorKind::BadState(error.to_string()).into())))
    }
}
