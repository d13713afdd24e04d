//! Every object, drawn or not, for an engine that keeps an entity for each.

use super::items::Piece;
use super::{AppearanceId, Instance};
use crate::scene::Light;
use crate::scene::components::Origin;
use crate::world::state::ids::Ids;
use crate::{Content, Kind, Look, Object, ObjectId, Transform, World, value};

/// What can be seen of one object. It is small and quick to compare, so that a host can find the few that changed among
/// many; what never changes is looked up in the content.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shown {
    /// Which object.
    pub id: ObjectId,
    /// What sort of thing it is.
    pub kind: Kind,
    /// Whether it is visible and active.
    pub visible: bool,
    /// In world space.
    pub transform: Transform,
    /// Where this differs between two ticks, the object jumped: don't blend.
    pub teleports: u32,
    tint: Option<[f32; 4]>,
    origin: Origin,
    /// For a wheel or a piece of an item, which is no object.
    piece: Option<AppearanceId>,
}

impl Shown {
    #[inline]
    fn new(id: ObjectId, origin: Origin, object: &Object, transform: Transform, look: &Look) -> Self {
        let (visible, &Look { tint, teleports }) = (object.visible && object.is_active(), look);
        Self { id, kind: object.kind, visible, transform, teleports, tint, origin, piece: None }
    }

    fn of_piece(Instance { id, appearance, transform, tint, teleports, .. }: Instance) -> Self {
        let (kind, origin, tint, piece) = (Kind::NONE, Origin::BLANK, Some(tint), Some(appearance));
        Self { id, kind, visible: true, transform, teleports, tint, origin, piece }
    }

    /// Whether both have one id, definition and kind. After a rollback, an id may stand for something else.
    pub fn is_same_object(&self, other: &Self) -> bool {
        (self.id, self.origin, self.kind, self.piece) == (other.id, other.origin, other.kind, other.piece)
    }

    /// What it looks like, if it has a model or a shape. `content` is its world's, here and below.
    pub fn appearance(&self, content: &Content) -> Option<AppearanceId> {
        if self.id.whole() == self.id { content.blueprint(self.origin).appearance } else { self.piece }
    }

    /// Linear RGBA, multiplying its materials.
    pub fn tint(&self, content: &Content) -> [f32; 4] {
        self.tint.unwrap_or_else(|| content.blueprint(self.origin).tint)
    }

    /// The light that it gives while it is visible.
    pub fn light(&self, content: &Content) -> Option<Light> {
        content.def(self.origin).light
    }
}

impl World {
    /// Visits the objects of the state and the wheels and the pieces of items that are drawn, in no set order.
    /// This is for hosts: rules must not use it.
    pub fn each_shown(&self, mut visit: impl FnMut(Shown)) {
        let mut query = self.ecs.query::<(&ObjectId, &Origin, &Object, &Transform, &Look)>();
        for (&id, &origin, object, &transform, look) in &mut query {
            visit(Shown::new(id, origin, object, transform, look));
        }
        crate::systems::vehicle::each_drawn_wheel(self, |wheel| visit(Shown::of_piece(wheel)));
        super::items::each_piece(self, |Piece { id, origin, transform, instance }| {
            let unseen =
                Shown::new(id, origin, &self.content.blueprint(origin).object, transform, &Look::default());
            visit(Shown { kind: Kind::NONE, origin, ..instance.map_or(unseen, Shown::of_piece) });
        });
    }

    /// Visits all other objects: the static ones that no game has changed. They stay as they are for as long as
    /// [`scenery_revision`](Self::scenery_revision) does.
    pub fn each_shown_static(&self, mut visit: impl FnMut(Shown)) {
        for (id, it) in (0..).map(ObjectId::scenery).zip(&self.content.statics.objects) {
            if !self.directory.is_changed(id) {
                let blueprint = self.content.blueprint(it.origin);
                visit(Shown::new(id, it.origin, &blueprint.object, blueprint.start, &Look::default()));
            }
        }
    }

    /// The [`Scenery::revision`](super::Scenery::revision) of this state, without a snapshot.
    pub fn scenery_revision(&self) -> u64 {
        value::hash(self.content.look_hash(), self.resources.get::<Ids>().changed()).hash
    }
}
