//! Static objects. They live here and not in the state, so they cost nothing to step, save or hash.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::blueprint::Blueprint;
use crate::geometry::{Geometry, Tree};
use crate::scene::SceneDef;
use crate::scene::components::Origin;
use crate::scene::proxy::{Proxy, Role};
use crate::scene::view::Scenery;
use crate::{Content, Kind, Look, ObjectId, Parent, Velocity};

pub(crate) struct Static {
    pub origin: Origin,
    pub parent: Option<Box<Parent>>,
}

/// Colliders under a baked tree, whose leaves index `proxies`.
pub(crate) struct StaticTree {
    pub proxies: Vec<Proxy>,
    pub tree: Tree,
}

impl StaticTree {
    fn new(proxies: Vec<Proxy>) -> Self {
        let boxes: Vec<_> = proxies.iter().map(|proxy| proxy.aabb).collect();
        Self { tree: Tree::build(&boxes), proxies }
    }
}

pub(crate) struct Statics {
    /// By the index in their ids.
    pub objects: Vec<Static>,
    pub solids: StaticTree,
    pub ghosts: StaticTree,
    pub by_kind: BTreeMap<Kind, Vec<ObjectId>>,
    /// How they are drawn until a game changes one.
    pub layer: OnceLock<Arc<Scenery>>,
}

impl Statics {
    pub(crate) fn new(
        scene: &SceneDef,
        blueprints: &[Blueprint],
        scenery: &[Origin],
        geometry: &Geometry,
    ) -> Self {
        let mut objects = Vec::with_capacity(scenery.len());
        let (mut proxies, mut by_kind) = (Vec::with_capacity(scenery.len()), BTreeMap::<_, Vec<_>>::new());
        for (index, &origin) in (0..).zip(scenery) {
            let (id, it) = (ObjectId::scenery(index), &blueprints[origin.0 as usize]);
            let parent = it.parent.and_then(|parent| blueprints[parent.0 as usize].id);
            let parent =
                parent.map(|parent| Box::new(Parent::new(parent, None, it.source.def(scene).transform)));
            objects.push(Static { origin, parent });
            by_kind.entry(it.object.kind).or_default().push(id);
            if let Some(collider) = &it.collider {
                proxies.extend(Proxy::new(
                    geometry,
                    id,
                    Role::Static,
                    &it.object,
                    &it.start,
                    collider,
                    Velocity::default(),
                ));
            }
        }
        let (ghosts, mut solids) = (proxies.extract_if(.., |proxy| proxy.ghost).collect(), proxies);
        solids.shrink_to_fit();
        Self {
            objects,
            solids: StaticTree::new(solids),
            ghosts: StaticTree::new(ghosts),
            by_kind,
            layer: OnceLock::new(),
        }
    }

    /// The proxy of a static object, if it is enabled and has a shape.
    pub fn proxy(&self, id: ObjectId) -> Option<&Proxy> {
        [&self.solids, &self.ghosts].into_iter().find_map(|baked| {
            baked.proxies.binary_search_by_key(&id, |proxy| proxy.id).ok().map(|at| &baked.proxies[at])
        })
    }
}

impl Static {
    /// One of the components that it would have in the state.
    pub fn component<'a, T: 'static>(&'a self, content: &'a Content) -> Option<&'a T> {
        const UNTINTED: &Look = &Look { tint: None, teleports: 0 };
        let blueprint = content.blueprint(self.origin);
        let always: [&dyn Any; 4] = [&blueprint.start, &blueprint.object, &self.origin, UNTINTED];
        let collider = blueprint.collider.as_ref().map(|it| it as &dyn Any);
        let parent = self.parent.as_deref().map(|it| it as &dyn Any);
        always.into_iter().chain(collider).chain(parent).find_map(<dyn Any>::downcast_ref)
    }
}
