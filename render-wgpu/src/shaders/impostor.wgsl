// A far instance as one quad, showing the nearest of its kit's pictures. `material.frames` counts the pictures
// around and up, and `material.half_size.x` is the radius that each one spans.

struct Card {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) @interpolate(flat, either) slot: u32,
    @location(3) @interpolate(flat, either) tint: vec4f,
    // The columns of the instance's adjugate; the first also has its radius in metres.
    @location(4) @interpolate(flat, either) turn_x: vec4f,
    @location(5) @interpolate(flat, either) turn_y: vec3f,
    @location(6) @interpolate(flat, either) turn_z: vec3f,
}

@vertex
fn card(@builtin(vertex_index) index: u32, @location(0) slot: u32) -> Card {
    let instance = instances[slot];
    let rows = world_rows(instance);
    let turn = adjugate(rows);
    let center = vec4f(material.center, 1.0) * rows;
    let to_eye = unit(turn * (projection.eye.xyz - center * projection.eye.w));
    let yaw = atan2(to_eye.x, to_eye.z + 1e-9);
    let column = fract((round(yaw / TAU * material.frames.x) + 0.5) / material.frames.x);
    let row = clamp(round(asin(clamp(to_eye.y, -1.0, 1.0)) / (TAU / 4.0) * material.frames.y), 0.0, material.frames.y - 1.0);

    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
    let right = vec3f(cos(yaw), 0.0, -sin(yaw));
    let reach = (right * corner.x + cross(to_eye, right) * corner.y) * material.half_size.x;
    var out: Card;
    out.position = vec4f(material.center + reach, 1.0) * rows;
    out.clip = projection.clip_from_world * vec4f(out.position, 1.0);
    out.uv = vec2f(column, 0.0) + (vec2f(0.0, row + 0.5) + corner * vec2f(0.5, -0.5)) / material.frames;
    out.slot = slot;
    out.tint = instance.tint;
    out.turn_x = vec4f(turn[0], distance(out.position, center) * 0.5);
    out.turn_y = turn[1];
    out.turn_z = turn[2];
    return out;
}

// Under this coverage a texel is clear. Larger: thin trunks vanish in the distance.
const CARD_CUTOFF = 0.4;

@fragment
fn card_color(in: Card) -> @location(0) vec4f {
    let color = textureSample(colors, filtered, in.uv);
    let bumps = textureSample(normals, filtered, in.uv);
    if color.a < CARD_CUTOFF {
        discard;
    }
    // The pictures are black where they are clear, so filtering has multiplied them by their coverage.
    let normal = unit((bumps.xyz / bumps.a - 0.5) * mat3x3f(in.turn_x.xyz, in.turn_y, in.turn_z));
    let surface = Surface(in.position, normal, color.rgb / color.a * in.tint.rgb, vec3f(0.0), 1.0, in.turn_x.w);
    return vec4f(highlighted(shade(surface), in.slot, surface), 1.0);
}

@fragment
fn card_depth(in: Card) {
    if textureSample(colors, filtered, in.uv).a < CARD_CUTOFF {
        discard;
    }
}
