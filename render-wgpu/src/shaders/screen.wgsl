// Passes over a whole viewport: ambient occlusion, its blur, and the copy to the host's target.

struct Screen {
    // The tangents of half of the field of view, across and up.
    spread: vec2f,
    near: f32,
    far: f32,
}

@group(0) @binding(0) var<uniform> screen: Screen;
@group(0) @binding(1) var depths: texture_2d<f32>;
@group(0) @binding(2) var source: texture_2d<f32>;

struct Pixel {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Pixel {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Pixel(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn inside(pixel: vec2i) -> vec2i {
    return clamp(pixel, vec2i(0), vec2i(textureDimensions(depths)) - 1);
}

// Metres along the view's forward.
fn depth_at(pixel: vec2i) -> f32 {
    return screen.near * screen.far / mix(screen.near, screen.far, textureLoad(depths, inside(pixel), 0).r);
}

// In the view's space, with x right, y down and z forward.
fn point_at(pixel: vec2i) -> vec3f {
    let place = (vec2f(inside(pixel)) + 0.5) / vec2f(textureDimensions(depths)) * 2.0 - 1.0;
    return vec3f(place * screen.spread, 1.0) * depth_at(pixel);
}

// The step to whichever neighbour is on the same surface.
fn tangent(pixel: vec2i, here: vec3f, step: vec2i) -> vec3f {
    let after = point_at(pixel + step) - here;
    let before = here - point_at(pixel - step);
    let take_after = (abs(after.z) < abs(before.z) && any(inside(pixel + step) != pixel)) || all(inside(pixel - step) == pixel);
    return select(before, after, take_after);
}

const TAPS = 12;

// How much of the hemisphere over each pixel is open. Each pixel of a 4 × 4 block tries other directions, and the
// blur averages exactly one block, so no noise is left.
@fragment
fn occlude(in: Pixel) -> @location(0) vec4f {
    let pixel = vec2i(in.clip.xy);
    let here = point_at(pixel);
    if here.z > screen.far * 0.99 {
        return vec4f(1.0);
    }
    let normal = normalize(cross(tangent(pixel, here, vec2i(0, 1)), tangent(pixel, here, vec2i(1, 0))));
    // About a metre, but neither a speck nor a large part of the picture.
    let view_height = 2.0 * screen.spread.y * here.z;
    let reach = clamp(1.0, view_height * 0.03, view_height * 0.14);
    let pixels = reach / view_height * f32(textureDimensions(depths).y);
    let block = f32((pixel.x & 3) * 4 + (pixel.y & 3));
    var hidden = 0.0;
    for (var tap = 0; tap < TAPS; tap++) {
        let out = (f32(tap) + fract(block * 0.4375 + 0.03)) / f32(TAPS);
        let angle = f32(tap) * 2.39996 + block * 0.392699;
        let offset = point_at(pixel + vec2i(round(vec2f(cos(angle), sin(angle)) * (1.0 + out * pixels)))) - here;
        let distance = max(length(offset), 1e-6);
        hidden += saturate(dot(offset, normal) / distance - 0.12) * saturate(2.0 - distance / reach * 1.2);
    }
    return vec4f(max(1.0 - 2.1 * hidden / f32(TAPS), 0.15));
}

@fragment
fn blur(in: Pixel) -> @location(0) vec4f {
    let pixel = vec2i(in.clip.xy);
    let depth = depth_at(pixel);
    var sum = vec2f(0.0);
    for (var tap = 0; tap < 16; tap++) {
        let other = inside(pixel + vec2i(tap & 3, tap >> 2u) - 2);
        let weight = saturate(1.5 - abs(depth_at(other) - depth) / (depth * 0.04));
        sum += vec2f(textureLoad(source, other, 0).r, 1.0) * weight;
    }
    return vec4f(sum.x / sum.y);
}

fn drawn(in: Pixel) -> vec3f {
    return textureLoad(source, vec2u(in.uv * vec2f(textureDimensions(source))), 0).rgb;
}

@fragment
fn copy_linear(in: Pixel) -> @location(0) vec4f {
    return vec4f(drawn(in), 1.0);
}

// For a target that does not encode sRGB by itself.
@fragment
fn copy_encoded(in: Pixel) -> @location(0) vec4f {
    let color = drawn(in);
    return vec4f(select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308)), 1.0);
}
