// Lights, shadows and the sky.

const DIRECTIONAL = 0u;
const POINT = 1u;
const SPOT = 2u;

struct Light {
    position: vec3f,
    range: f32,
    direction: vec3f,
    // The cosine of half of a spot light's cone.
    edge: f32,
    color: vec3f,
    kind: u32,
    // Its run of `tiles`.
    first_tile: u32,
    tile_count: u32,
}

// One projection's square of the shadow atlas.
struct Tile {
    clip_from_world: mat4x4f,
    corner: vec2f,
    side: f32,
    // The width of a texel in metres; for a lamp, at one metre from it.
    texel: f32,
}

struct Lighting {
    // The view's right, up and forward, the first two scaled to reach the picture's edges.
    rays: mat3x3f,
    ambient: vec3f,
    light_count: u32,
    zenith: vec3f,
    far: f32,
    horizon: vec3f,
    highlight: u32,
    ground: vec3f,
    // Shadow taps each way.
    taps: u32,
    lights: array<Light, 32>,
    tiles: array<Tile, 12>,
}

@group(2) @binding(0) var<uniform> lighting: Lighting;
@group(2) @binding(1) var atlas: texture_depth_2d;
@group(2) @binding(2) var compared: sampler_comparison;
@group(2) @binding(3) var occlusion: texture_2d<f32>;
@group(2) @binding(4) var solid_depths: texture_2d<f32>;

fn sky(direction: vec3f) -> vec3f {
    let up = 1.0 - saturate(direction.y);
    let above = mix(lighting.zenith, lighting.horizon, up * up * up * up);
    let down = 1.0 - saturate(-direction.y * 1.3);
    return select(above, mix(lighting.ground, lighting.horizon, down * down * down), direction.y < 0.0);
}

// Where a point is in a tile's clip space. It is first lifted off its surface, further as the light grazes it, so
// that the filter does not find the surface in its own shadow.
fn in_tile(index: u32, position: vec3f, lift: vec3f) -> vec3f {
    let clip = lighting.tiles[index].clip_from_world * vec4f(position + lift * lighting.tiles[index].texel, 1.0);
    return clip.xyz / clip.w;
}

fn filtered_shadow(index: u32, place: vec3f) -> f32 {
    let texel = 1.0 / f32(textureDimensions(atlas).x);
    let side = lighting.tiles[index].side;
    let inside = clamp((place.xy * vec2f(0.5, -0.5) + 0.5) * side, vec2f(texel * 3.0), vec2f(side - texel * 3.0));
    let taps = lighting.taps;
    let first = lighting.tiles[index].corner + inside - f32(taps - 1u) * 0.5 * texel;
    var lit = 0.0;
    for (var tap = 0u; tap < taps * taps; tap++) {
        let step = vec2f(f32(tap % taps), f32(tap / taps));
        lit += textureSampleCompareLevel(atlas, compared, first + step * texel, place.z);
    }
    return smoothstep(0.0, 1.0, lit / f32(taps * taps));
}

// The finest cascade that holds the point, fading into the next at its rim.
fn sun_shadow(light: Light, position: vec3f, lift: vec3f) -> f32 {
    var lit = 0.0;
    var left = 1.0;
    for (var index = light.first_tile; index < light.first_tile + light.tile_count && left > 0.0; index++) {
        let place = in_tile(index, position, lift);
        let share = saturate((0.98 - max(abs(place.x), abs(place.y))) * 12.0);
        if share > 0.0 {
            lit += left * share * filtered_shadow(index, place);
            left *= 1.0 - share;
        }
    }
    return lit + left;
}

fn lamp_shadow(light: Light, position: vec3f, lift: vec3f) -> f32 {
    let away = position - light.position;
    var index = light.first_tile;
    if light.tile_count == 6u {
        let size = abs(away);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        index += axis * 2u + u32(away[axis] < 0.0);
    }
    return filtered_shadow(index, in_tile(index, position, lift * length(away)));
}

struct Surface {
    position: vec3f,
    normal: vec3f,
    color: vec3f,
    emitted: vec3f,
    // The share of the surroundings that it sees.
    open: f32,
    // Metres towards each light at which its shadow is looked up: an impostor is not where it was cast from.
    thickness: f32,
}

// The way to a light, and the share of it that comes this far.
fn incoming(light: Light, position: vec3f) -> vec4f {
    var to_light = -light.direction;
    var strength = 1.0;
    if light.kind != DIRECTIONAL {
        let offset = light.position - position;
        let out = dot(offset, offset) / (light.range * light.range);
        let window = saturate(1.0 - out);
        to_light = unit(offset);
        strength = window * window / (1.0 + 20.0 * out);
        if light.kind == SPOT {
            strength *= smoothstep(light.edge, mix(light.edge, 1.0, 0.3), -dot(to_light, light.direction));
        }
    }
    return vec4f(to_light, strength);
}

fn direct(light: Light, surface: Surface, to_eye: vec3f, diffuse: vec3f, mirror: vec3f) -> vec3f {
    let ray = incoming(light, surface.position);
    let to_light = ray.xyz;
    var strength = ray.w;
    let facing = dot(surface.normal, to_light);
    if facing * strength <= 0.0 {
        return vec3f(0.0);
    }
    if light.tile_count > 0u {
        let slope = sqrt(saturate(1.0 - facing * facing));
        let lift = (surface.normal * (0.5 + 0.6 * f32(lighting.taps) * slope) + to_light);
        let position = surface.position + to_light * surface.thickness;
        if light.kind == DIRECTIONAL {
            strength *= sun_shadow(light, position, lift);
        } else {
            strength *= lamp_shadow(light, position, lift);
        }
    }
    // GGX, with Kelemen's visibility term.
    let half = unit(to_light + to_eye);
    let alpha = material.roughness * material.roughness;
    let along = saturate(dot(surface.normal, half));
    let spread = alpha / (along * along * (alpha * alpha - 1.0) + 1.0);
    let glancing = dot(to_light, half);
    let shine = spread * spread * 0.25 / max(glancing * glancing, 0.1);
    return (diffuse + mirror * shine) * light.color * (strength * facing);
}

// Ambient light is whole from above and takes a little of the sky's hue; it is dimmer from the sides, by an amount
// that depends on the side, so that two walls never merge; and it is dim and warm from below.
fn surroundings(direction: vec3f) -> vec3f {
    let brightest = max(max(lighting.zenith.r, lighting.zenith.g), max(lighting.zenith.b, 1e-3));
    let above = mix(vec3f(1.0), (lighting.zenith + 0.02) / (brightest + 0.02), 0.25) * 1.12;
    let side = 1.0 + dot(direction.xz, vec2f(0.09, 0.17));
    return lighting.ambient * mix(vec3f(0.56, 0.5, 0.44), above, direction.y * 0.5 + 0.5) * side;
}

// Leaves everything under the knee alone, and bends what is over it towards white without turning its hue.
fn soften(color: vec3f) -> vec3f {
    const KNEE = 0.76;
    let peak = max(color.r, max(color.g, color.b));
    if peak <= KNEE {
        return color;
    }
    let bent = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(bent), color * (bent / peak), 1.0 / (1.0 + 0.15 * (peak - bent)));
}

fn shade(surface: Surface) -> vec3f {
    if material.unlit != 0u {
        return surface.color + surface.emitted;
    }
    let offset = projection.eye.xyz - surface.position;
    let to_eye = unit(offset);
    // With no pictures of the surroundings to reflect, a rough metal keeps some diffuse light or it would be black.
    let metal = material.metallic * (1.0 - 0.75 * material.roughness);
    let diffuse = surface.color * (1.0 - metal);
    let mirror = mix(vec3f(0.04), surface.color, metal);
    var lit = vec3f(0.0);
    for (var index = 0u; index < lighting.light_count; index++) {
        lit += direct(lighting.lights[index], surface, to_eye, diffuse, mirror);
    }
    let grazing = pow(1.0 - saturate(dot(surface.normal, to_eye)), 5.0) * (1.0 - material.roughness);
    let reflected = (mirror * mix(1.0 - material.roughness, 1.0, metal) + grazing * 0.5);
    let ambient = diffuse * surroundings(surface.normal) + reflected * surroundings(reflect(-to_eye, surface.normal));
    let color = soften(lit * mix(1.0, surface.open, 0.45) + ambient * surface.open + surface.emitted);
    // Things fade into the sky before the far plane cuts them.
    let depth = -dot(offset, lighting.rays[2]) / lighting.far;
    return mix(color, sky(-to_eye), smoothstep(0.6, 1.0, depth));
}

struct SkyPoint {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn sky_corner(@builtin(vertex_index) index: u32) -> SkyPoint {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return SkyPoint(vec4f(corner, 0.0, 1.0), lighting.rays * vec3f(corner, 1.0));
}

@fragment
fn sky_color(in: SkyPoint) -> @location(0) vec4f {
    let direction = normalize(in.ray);
    var color = sky(direction);
    let sun = lighting.lights[0];
    if lighting.light_count > 0u && sun.kind == DIRECTIONAL {
        let off = 1.0 + dot(direction, sun.direction);
        let glow = 0.3 * exp(-off * 30.0) + 0.6 * exp(-off * 600.0) + 4.0 * (1.0 - smoothstep(1e-4, 2e-4, off));
        color += sun.color * lighting.horizon * glow * saturate(direction.y * 20.0);
    }
    return vec4f(color, 1.0);
}

struct LinePoint {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn line_end(@location(0) position: vec3f, @location(1) color: vec4f) -> LinePoint {
    // Pulled a little towards the eye, so that a line on a surface wins against it.
    let clip = projection.clip_from_world * vec4f(mix(position, projection.eye.xyz, 0.004), 1.0);
    // Faint lines show through only nearby, or a level's far rooms would pile up into a haze.
    let through = select(saturate(1.2 - clip.w * 0.1), 1.0, color.a > 0.5);
    return LinePoint(clip, vec4f(color.rgb, color.a * through));
}

@fragment
fn line_seen(in: LinePoint) -> @location(0) vec4f {
    return vec4f(in.color.rgb, 1.0);
}

@fragment
fn line_hidden(in: LinePoint) -> @location(0) vec4f {
    return in.color;
}
