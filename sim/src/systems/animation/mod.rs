//! Animation that is part of the simulation.
//!
//! A tick only moves each [`Animator`]'s clocks and weights, and reports the markers that it passes. A pose
//! is worked out when something asks: one joint for an attachment, or all of them by a renderer.

mod animator;
mod api;
mod clip_set;
mod control;
mod gait;
mod posing;
mod ramp;
mod request;
mod schedule;
mod track;

pub use self::animator::Animator;
use self::animator::Samples;
pub use self::api::AnimatorMut;
use self::clip_set::ClipSet;
pub use self::control::BoneControl;
use self::control::BoneControls;
pub(crate) use self::posing::{Posture, Recovery, animated_poses, model_frame, shown_poses};
pub use self::ramp::Ease;
pub use self::request::{Change, ClipKey, Play};
use self::track::Cue;
use crate::math::{Mat4, Quat};
use crate::rig::{ClipSample, JointPose};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::ragdoll::Limp;
use crate::scene::view::{DebugKind, DebugLine, Instance};
use crate::scene::{AnimationDef, SoundId};
use crate::{
    Character, CharacterState, Content, Detail, EventKind, Object, ObjectId, Rules, Transform, World,
};

pub(crate) type Baked = ClipSet;

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Animator>("animation", |it, _| it.check());
    rules.hooks.joint_pose = joint;
    rules.built_in_component::<BoneControls>("tickwork_bone_controls", |it, _| it.check());
    rules.built_in_component::<Posture>("tickwork_posture", |it, _| it.check());
    rules.built_in_component::<Recovery>("tickwork_recovery", |it, _| it.check());
}

/// Errors name the whole key, as in `animation.speed`.
pub(crate) fn bake(baking: &Baking<'_>, def: &AnimationDef) -> Checked<Baked> {
    let model =
        baking.model().ok_or_else(|| Invalid::new("animation", "needs a `model` to take its clips from"))?;
    let missing = || Invalid::new("animation.morph_to", "refers to a model that the scene does not have");
    let morph_to =
        def.morph_to.map(|id| baking.scene.models.get(id.index()).ok_or_else(missing)).transpose()?;
    for (index, marker) in def.markers.iter().enumerate() {
        check::sound(baking.scene, &format!("animation.markers.{index}.sound"), marker.sound)?;
    }
    let set = ClipSet::new(def, model, morph_to, baking.scene.settings.tick_rate);
    let mut set = set.map_err(|invalid| invalid.under("animation"))?;
    set.gaits.fit(&baking.def.motion);
    Ok(set)
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(Animator::new(self));
    }
}

#[derive(Default)]
struct Scratch {
    reports: Vec<Report>,
}

/// An event that waits to be put in the order of its object.
struct Report {
    /// The object, and then the order in which its animator spoke.
    order: (ObjectId, usize),
    kind: EventKind,
    detail: Detail,
    sound: Option<SoundId>,
}

fn clip_set(content: &Content, origin: Origin) -> Option<&ClipSet> {
    content.blueprint(origin).part()
}

pub(crate) fn step(world: &mut World) {
    let mut reports = std::mem::take(&mut world.scratch.systems.of::<Scratch>().reports);
    type Walker<'a> = Option<(&'a Character, hecs::Satisfies<&'a Limp>)>;
    let animated = world.ecs.query_mut::<(&mut Animator, &Origin, &Object, &ObjectId, Walker<'_>)>();
    for (animator, &origin, object, &id, character) in animated {
        let Some(set) = clip_set(&world.content, origin).filter(|_| object.is_active()) else { continue };
        if let Some((character, is_limp)) = character {
            animator.follow(
                set,
                if is_limp { CharacterState::Idle } else { character.state() },
                character.pace(),
            );
        }
        animator.step(set, &mut |cue| {
            let (kind, detail, sound) = match cue {
                Cue::Marker(marker) => (EventKind::Marker, Detail::Name(marker.name.clone()), marker.sound),
                Cue::End { clip } => (EventKind::ClipEnd, Detail::Clip(clip), None),
            };
            reports.push(Report { order: (id, reports.len()), kind, detail, sound });
        });
    }
    reports.sort_unstable_by_key(|report| report.order);
    for Report { order: (id, _), kind, detail, sound } in reports.drain(..) {
        let sound = world.cue_at(id, sound);
        world.events.push(kind, id, None).with(detail).sound = sound;
    }
    world.scratch.systems.of::<Scratch>().reports = reports;
}

/// An object's clips; none if it has no animator.
fn samples(world: &World, id: ObjectId, origin: Origin) -> Samples {
    let set = clip_set(&world.content, origin);
    set.and_then(|set| world.peek(id, |animator: &Animator| animator.samples(set))).unwrap_or_default()
}

/// Where a joint is in its object's space, after `Blueprint::model_offset`; at rest if the object has no animator.
fn joint(world: &World, id: ObjectId, joint: u32) -> Transform {
    let posed = world.peek(id, Origin::clone).and_then(|origin| {
        let rig = &world.content.model(origin)?.rig;
        let matrix = match posing::is_posed(world, id) {
            true => rig.matrix_of(&shown_poses(world, id, origin, rig), joint),
            false => rig.pose_joint(&samples(world, id, origin), joint),
        };
        Some(world.content.blueprint(origin).model_offset().compose(&decompose(&matrix)))
    });
    posed.unwrap_or_default()
}

/// The same for a blueprint, with no clip playing.
pub(crate) fn joint_at_rest(content: &Content, origin: Origin, joint: u32) -> Transform {
    let rest = content.model(origin).map(|model| decompose(&model.rig.pose_joint(&[], joint)));
    content.blueprint(origin).model_offset().compose(&rest.unwrap_or_default())
}

/// The transform nearest to a matrix, and finite whatever the matrix: clips hide a part by scaling it to 0.
fn decompose(matrix: &Mat4) -> Transform {
    /// Metres, and times. Larger: products of these could overflow.
    const MOST: f32 = 1e12;
    if !matrix.to_cols_array().iter().all(|number| number.abs() < MOST) {
        return Transform::IDENTITY;
    }
    let (scale, rotation, position) = matrix.to_scale_rotation_translation();
    let rotation = crate::math::Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    Transform { position, rotation, scale }
}

/// Fills in the clips and morph weights of the instances, which are in id order.
pub(crate) fn capture(
    world: &World,
    instances: &mut [Instance],
    clips: &mut Vec<ClipSample>,
    morphs: &mut Vec<f32>,
) {
    if world.ecs.query::<&Animator>().iter().next().is_none() {
        return;
    }
    for instance in instances {
        world.peek(instance.id, |animator: &Animator| {
            let origin = world.peek(instance.id, Origin::clone)?;
            let set = clip_set(&world.content, origin)?;
            let starts = (clips.len() as u32, morphs.len() as u32);
            // A spawner is drawn as its item, whose model may be another.
            if world.content.appearances()[instance.appearance.0 as usize].model
                == world.content.def(origin).model
            {
                clips.extend_from_slice(&animator.samples(set));
                animator.morph_weights(set, morphs);
            }
            (instance.clips, instance.morphs) = (starts.0..clips.len() as u32, starts.1..morphs.len() as u32);
            Some(())
        });
    }
}

/// Fills in the joints of the instances, which are in id order, that are not as their clips have them.
pub(crate) fn capture_poses(world: &World, instances: &mut [Instance], poses: &mut Vec<JointPose>) {
    if world.ecs.query::<posing::Posed<'_>>().iter().next().is_none() {
        return;
    }
    for instance in instances.iter_mut().filter(|instance| posing::is_posed(world, instance.id)) {
        let Some(origin) = world.peek(instance.id, Origin::clone) else { continue };
        let (start, drawn) =
            (poses.len() as u32, &world.content.appearances()[instance.appearance.0 as usize]);
        if drawn.model == world.content.def(origin).model {
            posing::list_changes(world, instance.id, origin, poses);
        }
        instance.poses = start..poses.len() as u32;
    }
}

/// Adds a line from each joint of each animated model to its parent.
pub(crate) fn skeletons(world: &World, lines: &mut Vec<DebugLine>) {
    type Skeletal<'a> = hecs::Or<&'a Animator, posing::Posed<'a>>;
    let mut query = world.ecs.query::<(&ObjectId, &Origin, &Object, &Transform)>().with::<Skeletal<'_>>();
    let mut animated: Vec<_> = query.iter().filter(|(.., object, _)| object.is_active()).collect();
    animated.sort_unstable_by_key(|(id, ..)| **id);
    let (mut pose, mut changes) = (Vec::new(), Vec::new());
    for (&id, &origin, _, transform) in animated {
        let Some(rig) = world.content.model(origin).map(|model| &model.rig) else { continue };
        changes.clear();
        posing::list_changes(world, id, origin, &mut changes);
        rig.pose_with(&samples(world, id, origin), &changes, &mut pose);
        let model = transform.compose(&world.content.blueprint(origin).model_offset());
        let place = |joint: &Mat4| model.to_world(joint.w_axis.truncate());
        let bones = rig.joints.iter().zip(&pose).filter_map(|(joint, matrix)| {
            let (from, to) = (place(&pose[joint.parent? as usize]), place(matrix));
            (from != to && (from - to).is_finite()).then_some(DebugLine {
                from,
                to,
                kind: DebugKind::Skeleton,
            })
        });
        lines.extend(bones);
    }
}
