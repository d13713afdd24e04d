// What every pass over the scene's geometry binds.

const TAU = 6.2831853;
const FRAME_SHIFT = 2u;

// One projection: a view, a shadow cascade, or one face of a lamp.
struct Projection {
    clip_from_world: mat4x4f,
    // A place where w is 1; the direction towards the eye where it is 0.
    eye: vec4f,
    // The right, up and back of the view that billboards turn to, one of its pixels at one metre, and its near plane.
    facing: mat3x3f,
    pixel: f32,
    near: f32,
}

struct Instance {
    // The rows of its world matrix.
    rows: array<vec4f, 3>,
    tint: vec4f,
    // Where its bones' rows and its morph weights start in `poses`.
    bones: u32,
    morphs: u32,
    // One past where its hidden nodes start in `poses`; 0 if it has none.
    hidden: u32,
    // Its dressing, and from `FRAME_SHIFT` up its flip-book's frame.
    style: u32,
}

struct Offset {
    position: vec3f,
    weight: u32,
    normal: vec3f,
}

struct Material {
    color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    center: vec3f,
    roughness: f32,
    half_size: vec3f,
    metallic: f32,
    tiling: vec2f,
    frames: vec2f,
    rest_bones: u32,
    mapping: u32,
    unlit: u32,
    uses_alpha: u32,
    glow: vec3f,
    bumps: f32,
    // Multiply texture coordinates by these from the left.
    to_normals: mat2x4f,
    to_glows: mat2x4f,
    billboard: u32,
}

@group(0) @binding(0) var<uniform> projection: Projection;
@group(0) @binding(1) var<storage> instances: array<Instance>;
@group(0) @binding(2) var<storage> poses: array<vec4f>;
@group(0) @binding(3) var<storage> offsets: array<Offset>;

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var colors: texture_2d<f32>;
// In tangent space; an impostor's are in the model's.
@group(1) @binding(2) var normals: texture_2d<f32>;
@group(1) @binding(3) var glows: texture_2d<f32>;
@group(1) @binding(4) var filtered: sampler;

// Multiply a point by it from the left.
fn world_rows(instance: Instance) -> mat3x4f {
    return mat3x4f(instance.rows[0], instance.rows[1], instance.rows[2]);
}

// The inverse of the rows' linear part, up to a positive factor. It takes a direction back when on its left, and a
// normal forward when on its right.
fn adjugate(rows: mat3x4f) -> mat3x3f {
    let x = cross(rows[1].xyz, rows[2].xyz);
    let inverse = mat3x3f(x, cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    return inverse * select(1.0, -1.0, dot(x, rows[0].xyz) < 0.0);
}

fn unit(v: vec3f) -> vec3f {
    let largest = max(max(abs(v.x), abs(v.y)), abs(v.z));
    return select(vec3f(0.0, 1.0, 0.0), normalize(v / largest), largest > 0.0);
}
