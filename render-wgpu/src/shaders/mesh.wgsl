// Meshes: morphing, skinning, texture wraps and the fragment stage of each pass.

const MAP_NONE = 0u;
const MAP_MESH = 1u;
const MAP_FLAT = 2u;
const MAP_CYLINDER = 3u;
const MAP_SPHERE = 4u;
const MAP_FACES = 5u;

const BILLBOARD_NONE = 0u;
const BILLBOARD_UPRIGHT = 2u;

// The dressings past 0.
const RULED = 1u;
const CLAY = 2u;
const WALL_CLAY = vec3f(0.7, 0.59, 0.45);
const FLOOR_CLAY = vec3f(0.34, 0.38, 0.42);

struct Corner {
    @location(0) slot: u32,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,
    @location(3) uv: vec2f,
    @location(4) color: vec4f,
    @location(8) node: u32,
}

struct Bend {
    @location(5) bones: vec4u,
    @location(6) weights: vec4f,
    @location(7) offsets: vec2u,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // Texture coordinates; for a wrap that is worked out at each pixel, a place in the object's space.
    @location(2) mapped: vec3f,
    @location(3) color: vec4f,
    @location(4) tint: vec4f,
    // The instance's slot, and its style.
    @location(5) @interpolate(flat, either) instance: vec2u,
}

// Looks along the axis on which `weight` is largest, with the picture upright.
fn along_axis(place: vec3f, weight: vec3f) -> vec2f {
    if weight.z >= max(weight.x, weight.y) {
        return vec2f(place.x, -place.y);
    }
    return select(vec2f(-place.z, -place.y), place.xz, weight.y >= weight.x);
}

fn turned_to_view(rows: mat3x4f) -> mat3x4f {
    if material.billboard == BILLBOARD_NONE {
        return rows;
    }
    var turn = projection.facing;
    if material.billboard == BILLBOARD_UPRIGHT {
        let right = unit(turn[0] * vec3f(1.0, 0.0, 1.0) + vec3f(1e-6, 0.0, 0.0));
        turn = mat3x3f(right, vec3f(0.0, 1.0, 0.0), vec3f(-right.z, 0.0, right.x));
    }
    let turned = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz) * transpose(turn);
    return mat3x4f(vec4f(turned[0], rows[0].w), vec4f(turned[1], rows[1].w), vec4f(turned[2], rows[2].w));
}

// `at_rest` is the corner in the model's space, which wraps are measured in.
fn placed(corner: Corner, at_rest: vec3f, position: vec3f, normal: vec3f) -> Point {
    let instance = instances[corner.slot];
    let rows = turned_to_view(world_rows(instance));
    var out: Point;
    out.position = vec4f(position, 1.0) * rows;
    out.clip = projection.clip_from_world * vec4f(out.position, 1.0);
    if instance.hidden != 0u && poses[instance.hidden - 1u + corner.node / 4u][corner.node % 4u] != 0.0 {
        // Every corner of a hidden node goes to one point, out of sight.
        out.clip = vec4f(2.0, 2.0, 2.0, 1.0);
    }
    out.normal = unit(normal * adjugate(rows));
    out.color = corner.color * material.color;
    out.tint = instance.tint;
    out.instance = vec2u(corner.slot, instance.style);
    out.mapped = vec3f(corner.uv, 0.0);
    if material.mapping > MAP_MESH {
        let scale = sqrt(rows[0].xyz * rows[0].xyz + rows[1].xyz * rows[1].xyz + rows[2].xyz * rows[2].xyz);
        out.mapped = (at_rest - material.center) / material.half_size;
        if material.mapping == MAP_FLAT {
            out.mapped = vec3f(along_axis(out.mapped, -material.half_size * scale * vec3f(1.0, 1.0, 0.999)) * 0.5 + 0.5, 0.0);
        } else if material.mapping == MAP_FACES {
            out.mapped = at_rest * scale;
        }
    }
    return out;
}

@vertex
fn rigid(corner: Corner) -> Point {
    return placed(corner, corner.position, corner.position, corner.normal);
}

fn skin_rows(first: u32, bend: Bend) -> mat3x4f {
    var rows = mat3x4f();
    for (var index = 0; index < 4; index++) {
        let at = first + bend.bones[index] * 3u;
        rows += mat3x4f(poses[at], poses[at + 1u], poses[at + 2u]) * bend.weights[index];
    }
    return rows;
}

fn bent_corner(corner: Corner, bend: Bend, bones: u32, morphs: u32) -> Corner {
    var out = corner;
    for (var index = bend.offsets.x; index < bend.offsets.y; index++) {
        let offset = offsets[index];
        let weight = poses[morphs + offset.weight / 4u][offset.weight % 4u];
        out.position += offset.position * weight;
        out.normal += offset.normal * weight;
    }
    let rows = skin_rows(bones, bend);
    out.position = vec4f(out.position, 1.0) * rows;
    out.normal = unit(out.normal * adjugate(rows));
    return out;
}

@vertex
fn bent(corner: Corner, bend: Bend) -> Point {
    let instance = instances[corner.slot];
    let posed = bent_corner(corner, bend, instance.bones, instance.morphs);
    var at_rest = corner.position;
    if material.mapping > MAP_MESH {
        at_rest = vec4f(at_rest, 1.0) * skin_rows(material.rest_bones, bend);
    }
    return placed(corner, at_rest, posed.position, posed.normal);
}

// A place in the textures, and how it changes from one pixel to the next.
struct Lookup {
    uv: vec2f,
    across: vec2f,
    down: vec2f,
}

fn lookup(in: Point) -> Lookup {
    let mapped = in.mapped;
    var uv = mapped.xy;
    let round = material.mapping == MAP_CYLINDER || material.mapping == MAP_SPHERE;
    if round {
        let down = select(0.5 - mapped.y * 0.5, acos(unit(mapped).y) * 2.0 / TAU, material.mapping == MAP_SPHERE);
        uv = vec2f(atan2(mapped.x, mapped.z) / TAU + 0.5, down);
    } else if material.mapping == MAP_FACES {
        uv = along_axis(mapped, abs(cross(dpdx(mapped), dpdy(mapped))));
    }
    // Coordinates jump at the seam of a round wrap and between frames, which must not pick a tiny level.
    var across = dpdx(uv);
    var down = dpdy(uv);
    if round {
        across.x -= floor(across.x + 0.5);
        down.x -= floor(down.x + 0.5);
    }
    uv *= material.tiling;
    let count = material.frames.x * material.frames.y;
    if count > 1.0 {
        let frame = f32(in.instance.y >> FRAME_SHIFT) + 0.5;
        let row = floor(frame / material.frames.x);
        let margin = min(0.5 * material.frames / vec2f(textureDimensions(colors)), vec2f(0.5));
        uv = (vec2f(floor(frame) - row * material.frames.x, row) + clamp(fract(uv), margin, 1.0 - margin)) / material.frames;
    }
    let scale = material.tiling / material.frames;
    return Lookup(uv, across * scale, down * scale);
}

fn in_map(at: Lookup, rows: mat2x4f) -> Lookup {
    return Lookup(vec4f(at.uv, 1.0, 0.0) * rows, vec4f(at.across, 0.0, 0.0) * rows, vec4f(at.down, 0.0, 0.0) * rows);
}

fn texel(in: Point) -> vec4f {
    if material.mapping == MAP_NONE {
        return vec4f(1.0);
    }
    if material.mapping <= MAP_FLAT && material.frames.x * material.frames.y == 1.0 {
        return textureSample(colors, filtered, in.mapped.xy * material.tiling);
    }
    let at = lookup(in);
    return textureSampleGrad(colors, filtered, at.uv, at.across, at.down);
}

fn emitted(in: Point) -> vec3f {
    if all(material.glow == vec3f(0.0)) {
        return material.emissive;
    }
    let at = in_map(lookup(in), material.to_glows);
    return material.emissive + material.glow * textureSampleGrad(glows, filtered, at.uv, at.across, at.down).rgb;
}

// The normal, bent by the normal map. The tangents are found from how the coordinates change across the screen, so they
// need no attribute, and are right for skins, mirrored halves and every wrap.
fn bumped(in: Point) -> vec3f {
    let normal = unit(in.normal);
    if material.bumps == 0.0 {
        return normal;
    }
    let at = in_map(lookup(in), material.to_normals);
    let across = dpdx(in.position);
    let down = dpdy(in.position);
    let winding = sign(at.across.x * at.down.y - at.across.y * at.down.x);
    let right = (across * at.down.y - down * at.across.y) * winding;
    let up = (across * at.down.x - down * at.across.x) * winding;
    let slope = (textureSampleGrad(normals, filtered, at.uv, at.across, at.down).xy * 255.0 - 128.0) / 127.0;
    let aside = unit(right - normal * dot(normal, right)) * slope.x + unit(up - normal * dot(normal, up)) * slope.y;
    return unit(aside * material.bumps * abs(winding) + normal * sqrt(max(1.0 - dot(slope, slope), 0.01)));
}

// The material's own colour, before the instance's tint.
fn own_color(in: Point) -> vec4f {
    let color = in.color * texel(in);
    return vec4f(color.rgb, select(1.0, color.a, material.uses_alpha != 0u));
}

// Thin lines a metre apart and the faintest checks, fading out before they would shimmer.
fn ruling(position: vec3f, normal: vec3f) -> f32 {
    let width = max(fwidth(position), vec3f(1e-5));
    let crossing = step(abs(normal), vec3f(0.75));
    let lines = saturate((0.008 - abs(fract(position + 0.5) - 0.5)) / width + 0.5) * crossing;
    let fade = saturate(1.0 - width * 7.0);
    let waves = mix(vec3f(1.0), clamp((0.5 - abs(fract(position * 0.5 + 0.25) * 2.0 - 1.0)) / width, vec3f(-1.0), vec3f(1.0)) * fade, crossing);
    let line = lines * fade;
    return (1.0 - 0.2 * max(line.x, max(line.y, line.z))) * (1.0 + 0.035 * waves.x * waves.y * waves.z);
}

fn openness(clip: vec4f) -> f32 {
    return textureLoad(occlusion, min(vec2u(clip.xy), textureDimensions(occlusion) - 1u), 0).r;
}

fn highlighted(color: vec3f, slot: u32, surface: Surface) -> vec3f {
    let rim = 1.0 - abs(dot(surface.normal, unit(projection.eye.xyz - surface.position)));
    return mix(color, vec3f(1.0, 0.55, 0.08), f32(slot == lighting.highlight) * (0.14 + 0.5 * rim * rim * rim));
}

fn lit(in: Point, front: bool, color: vec3f, open: f32) -> vec3f {
    let normal = bumped(in) * select(-1.0, 1.0, front);
    let dressing = in.instance.y & ((1u << FRAME_SHIFT) - 1u);
    let ruled = select(1.0, ruling(in.position, normal), dressing >= RULED);
    let clay = mix(WALL_CLAY, FLOOR_CLAY, smoothstep(0.45, 0.8, normal.y));
    let surface = Surface(in.position, normal, select(color * in.tint.rgb, clay, dressing == CLAY) * ruled, emitted(in), open, 0.0);
    return highlighted(shade(surface), in.instance.x, surface);
}

@fragment
fn opaque(in: Point, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return vec4f(lit(in, front, own_color(in).rgb, openness(in.clip)), 1.0);
}

// Alpha becomes a step one pixel wide at the cut-off, which coverage then smooths where there are samples.
@fragment
fn cutout(in: Point, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let own = own_color(in);
    let coverage = saturate((own.a - material.cutoff) / max(fwidth(own.a), 1e-4) + 1.0);
    let color = lit(in, front, own.rgb, openness(in.clip));
    if coverage < 0.5 {
        discard;
    }
    return vec4f(color, coverage * 2.0 - 1.0);
}

@fragment
fn blended(in: Point, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let own = own_color(in);
    let alpha = select(own.a, step(material.cutoff, own.a), material.cutoff > 0.0);
    return vec4f(lit(in, front, own.rgb, 1.0), saturate(alpha * in.tint.a));
}

// In passes that cannot blend, what is more than half there is there.
fn is_clear(alpha: f32) -> bool {
    return alpha < select(0.5, material.cutoff, material.cutoff > 0.0);
}

@fragment
fn masked_depth(in: Point) {
    if is_clear(own_color(in).a) {
        discard;
    }
}

@fragment
fn slot(in: Point) -> @location(0) u32 {
    if own_color(in).a < max(material.cutoff, 0.05) {
        discard;
    }
    return in.instance.x + 1u;
}

struct Baked {
    @location(0) color: vec4f,
    @location(1) normal: vec4f,
}

@fragment
fn baked(in: Point, @builtin(front_facing) front: bool) -> Baked {
    let own = own_color(in);
    let out = Baked(vec4f(own.rgb + emitted(in), 1.0), vec4f(bumped(in) * select(-0.5, 0.5, front) + 0.5, 1.0));
    if is_clear(own.a) {
        discard;
    }
    return out;
}
