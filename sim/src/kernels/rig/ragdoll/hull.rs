//! The capsule or the box that lies nearest to a limb's skin.

use super::{distance_to, mean};
use crate::kernels::rig::frame::arc;
use crate::math::{Mat3, Quat, Vec3, atan2, max};

/// The share of the points that may stick out of each side of a shape. Less: a buckle or a spike makes it fat.
const OUTLIERS: f32 = 0.02;
/// The least half thickness, as a share of the model's size. Thinner: a flat limb tunnels, and spins about its length.
const THINNEST: f32 = 0.012;
/// How much nearer to the skin a box must be than a capsule, which collides faster and catches on nothing.
const BOX_ADVANTAGE: f32 = 0.6;
/// The fewest points that show a shape.
const FEWEST: usize = 8;

/// A limb's shape.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    /// Along Y.
    Capsule {
        radius: f32,
        half_length: f32,
    },
    Box {
        half: Vec3,
    },
}

/// Where a bone ends that has no one bone after it: as far past the middle of its skin as its joint is before that.
pub(super) fn far_end(pivot: Vec3, points: &[Vec3]) -> Vec3 {
    if points.is_empty() { pivot } else { 2.0 * mean(points.iter().copied()) - pivot }
}

fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    values[((values.len() - 1) as f32 * share).round() as usize]
}

/// The frame whose Y is `along`, turned about that to lie with the widest spread of the points.
fn frame_along(along: Vec3, points: &[Vec3]) -> Quat {
    let (frame, middle) = (arc(Vec3::Y, along), mean(points.iter().copied()));
    let flat = points.iter().map(|&point| frame.conjugate() * (point - middle));
    let moments = mean(flat.map(|it| Vec3::new(it.x * it.x, it.z * it.z, it.x * it.z)));
    let (cosine, sine) = (moments.x - moments.y, 2.0 * moments.z);
    let is_round = (cosine * cosine + sine * sine).sqrt() < 0.25 * (moments.x + moments.y);
    if is_round { frame } else { frame * Quat::from_rotation_y(-0.5 * atan2(sine, cosine)) }
}

/// The direction in which the points spread most, by power iteration.
fn longest(points: &[Vec3], guess: Vec3) -> Vec3 {
    let middle = mean(points.iter().copied());
    let spread = |axis: Vec3| mean(points.iter().map(|&it| (it - middle) * (it - middle).dot(axis)));
    let covariance = Mat3::from_cols(spread(Vec3::X), spread(Vec3::Y), spread(Vec3::Z));
    (0..24).fold(guess.normalize_or(Vec3::Y), |axis, _| (covariance * axis).normalize_or(axis))
}

/// The centre and the half size of the box in a frame. It takes in the joint if that is just outside.
fn extents(points: &[Vec3], joint: Vec3, frame: Quat, thinnest: f32) -> (Vec3, Vec3) {
    let side = |share: f32| {
        Vec3::from(Vec3::AXES.map(|axis| quantile(points.iter().map(|it| it.dot(frame * axis)), share)))
    };
    let (low, high) = (side(OUTLIERS), side(1.0 - OUTLIERS));
    let joint = frame.conjugate() * joint;
    let is_near = joint.distance(joint.max(low).min(high)) < 2.0 * thinnest;
    let (low, high) = if is_near { (low.min(joint), high.max(joint)) } else { (low, high) };
    (frame * (low + high) * 0.5, ((high - low) * 0.5).max(Vec3::splat(thinnest)))
}

/// A form with its centre and its rotation. `span` is the bone, which `leads_on` if another starts at its end.
pub(super) fn fit(points: &[Vec3], span: [Vec3; 2], leads_on: bool, size: f32) -> (Form, Vec3, Quat) {
    let (along, thinnest) = (span[1] - span[0], THINNEST * size);
    if points.len() < FEWEST {
        let form = Form::Capsule { radius: thinnest, half_length: max(0.5 * along.length(), 0.1 * thinnest) };
        return (form, span[0].midpoint(span[1]), arc(Vec3::Y, along));
    }
    // Of three frames, a later one must give a plainly smaller box.
    let frames = [frame_along(along, points), Quat::IDENTITY, frame_along(longest(points, along), points)];
    let boxes = frames.map(|frame| (frame, extents(points, span[0], frame, thinnest)));
    let volume = |it: &(Quat, (Vec3, Vec3))| (it.1.1 / size).element_product();
    let smaller = |best, next| if volume(&next) < 0.9 * volume(&best) { next } else { best };
    let (frame, (center, half)) = boxes[1..].iter().copied().fold(boxes[0], smaller);

    let lengthwise = if half.y > 0.8 * half.max_element() { 1 } else { half.max_position() };
    let axis = frame * Vec3::AXES[lengthwise];
    let radius =
        max(quantile(points.iter().map(|&it| (it - center).reject_from(axis).length()), 0.65), thinnest);
    // Where the skin goes on into the next bone, the cap reaches into that, or the joint would be a notch.
    let half_length = max(half[lengthwise] - radius * if leads_on { 0.5 } else { 0.9 }, 0.1 * thinnest);
    let core = [center - axis * half_length, center + axis * half_length];
    let off_capsule: f32 = points.iter().map(|&it| (distance_to(it, core) - radius).abs()).sum();
    let off_box = points.iter().map(|&point| {
        let outside = (frame.conjugate() * (point - center)).abs() - half;
        if outside.max_element() > 0.0 { outside.max(Vec3::ZERO).length() } else { -outside.max_element() }
    });
    // A capsule would stand well out of a flat chest or foot, and roll.
    let is_flat = radius > 1.3 * half.min_element();
    let is_slender = half[lengthwise] > 1.8 * radius;
    if is_flat || !is_slender && off_box.sum::<f32>() < BOX_ADVANTAGE * off_capsule {
        (Form::Box { half }, center, frame)
    } else {
        (Form::Capsule { radius, half_length }, center, arc(Vec3::Y, axis))
    }
}
