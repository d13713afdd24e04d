// A particle as one quad. Colours are premultiplied, so that one blend state both covers and adds.

// No particle is drawn narrower than this many pixels; it gets fainter instead. Smaller: rain flickers.
const THINNEST = 1.5;

struct Sprite {
    // With its size.
    @location(0) position: vec4f,
    // With its angle.
    @location(1) streak: vec4f,
    @location(2) color: vec4f,
    @location(3) cell: vec4f,
    // Whether it glows, its noise, its chance and its age.
    @location(4) style: vec4f,
}

struct SpritePoint {
    @builtin(position) clip: vec4f,
    // From -1 to 1 each way, then its depth and its size in metres.
    @location(0) place: vec4f,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat, either) cell: vec4f,
    @location(3) @interpolate(flat, either) style: vec4f,
}

// Light wraps right round a particle, and no shadow falls on it.
fn scattered_light(position: vec3f, normal: vec3f) -> vec3f {
    var light = surroundings(normal);
    for (var index = 0u; index < lighting.light_count; index++) {
        let ray = incoming(lighting.lights[index], position);
        light += lighting.lights[index].color * ray.w * (0.55 + 0.45 * dot(normal, ray.xyz));
    }
    return light;
}

@vertex
fn sprite_corner(@builtin(vertex_index) index: u32, sprite: Sprite) -> SpritePoint {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
    let center = sprite.position.xyz - sprite.streak.xyz * 0.5;
    let to_eye = unit(projection.eye.xyz - center);
    let depth = dot(projection.eye.xyz - center, projection.facing[2]);
    let size = max(sprite.position.w, max(depth * projection.pixel * THINNEST, 1e-6));
    var up = projection.facing * vec3f(-sin(sprite.streak.w), cos(sprite.streak.w), 0.0);
    var right = cross(up, projection.facing[2]);
    let seen = sprite.streak.xyz - to_eye * dot(sprite.streak.xyz, to_eye);
    if length(seen) > 1e-5 {
        up = normalize(seen);
        right = cross(up, to_eye);
    }
    let extent = vec2f(size, size + length(seen));
    let position = center + (right * corner.x * extent.x + up * corner.y * extent.y) * 0.5;

    var color = sprite.color;
    color.a = saturate(color.a) * sprite.position.w * (sprite.position.w + length(seen)) / (extent.x * extent.y);
    // It fades before it would fill the picture, and before the far plane cuts it.
    color.a *= smoothstep(projection.near, projection.near + max(sprite.position.w, 0.6), depth);
    color.a *= 1.0 - smoothstep(0.6, 1.0, depth / lighting.far);
    if sprite.style.x == 0.0 {
        let normal = unit(right * corner.x + up * corner.y + to_eye * 0.6);
        color = vec4f(soften(color.rgb * scattered_light(center, normal)), color.a);
    }
    let clip = projection.clip_from_world * vec4f(position, 1.0);
    return SpritePoint(clip, vec4f(corner, clip.w, size), color, sprite.cell, sprite.style);
}

fn lattice(corner: vec2u) -> f32 {
    var bits = corner.x * 0x9e3779b1u + corner.y * 0x85ebca77u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return f32((bits ^ (bits >> 13u)) & 0xffffu) / 65535.0;
}

// Value noise from 0 to 1, for places that are not negative.
fn noise(place: vec2f) -> f32 {
    let corner = vec2u(place);
    let share = smoothstep(vec2f(0.0), vec2f(1.0), fract(place));
    let below = mix(lattice(corner), lattice(corner + vec2u(1u, 0u)), share.x);
    return mix(below, mix(lattice(corner + vec2u(0u, 1u)), lattice(corner + 1u), share.x), share.y);
}

// A soft dot, with its rim eaten away by noise that drifts as it ages.
fn puff(place: vec2f, style: vec4f) -> vec4f {
    let inside = saturate(1.0 - dot(place, place));
    if style.y == 0.0 {
        return vec4f(vec3f(1.0), smoothstep(0.0, 0.9, inside));
    }
    let own = place + 2.0 + style.z * 97.0;
    let lumps = noise(own * 1.9 + style.w) * 0.55 + noise(own * 4.3 - style.w) * 0.3 + noise(own * 9.1) * 0.15;
    let ragged = smoothstep(0.0, 0.9, inside * (lumps * 1.5 + 0.1) - 0.15 * (1.0 - inside));
    return mix(vec4f(vec3f(1.0), smoothstep(0.0, 0.9, inside)), vec4f(vec3f(0.7 + 0.6 * lumps), ragged), style.y);
}

@fragment
fn sprite_color(in: SpritePoint) -> @location(0) vec4f {
    let margin = min(0.5 / vec2f(textureDimensions(colors)), in.cell.zw * 0.5);
    let uv = in.cell.xy + clamp((in.place.xy * vec2f(0.5, -0.5) + 0.5) * in.cell.zw, margin, in.cell.zw - margin);
    var own = textureSample(colors, filtered, uv);
    if material.mapping == MAP_NONE {
        own = puff(in.place.xy, in.style);
    }
    // It thins toward a solid behind it, so that no line shows where the two cross.
    let solid = textureLoad(solid_depths, min(vec2u(in.clip.xy), textureDimensions(solid_depths) - 1u), 0).r;
    let gap = projection.near * lighting.far / mix(projection.near, lighting.far, solid) - in.place.z;
    let color = in.color * own;
    let alpha = color.a * saturate(gap / (in.place.w * 0.3));
    return select(vec4f(color.rgb * alpha, alpha), vec4f(color.rgb * alpha, 0.0), in.style.x != 0.0);
}
