//! A texture's smaller copies, averaged in linear light, and what its alpha is for.

use std::sync::LazyLock;

use tickwork_sim::math::Vec4;

use crate::model::{Alpha, Texture};

/// Stands in for a missing texture: magenta and grey checks, which nobody takes for the real thing.
pub fn placeholder() -> Texture {
    let check =
        |at: u32| if (at / 8 + at / 512).is_multiple_of(2) { [230, 40, 200, 255] } else { [70, 70, 70, 255] };
    Texture::new(64, 64, (0..64 * 64).map(check).collect())
}

/// A texture whose see-through texels are mostly quite clear is a cut-out with soft edges.
pub fn alpha_of(texture: &Texture) -> Alpha {
    let count =
        |range: std::ops::Range<u8>| texture.pixels.iter().filter(|texel| range.contains(&texel[3])).count();
    match (count(0..8), count(8..248)) {
        (0, 0) => Alpha::Opaque,
        (clear, partial) if partial * 8 < clear.min(texture.pixels.len() - clear) => Alpha::Cutout(0.5),
        _ => Alpha::Blend,
    }
}

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    })
});

fn to_srgb(linear: f32) -> u8 {
    let above = LINEAR.partition_point(|&step| step < linear).clamp(1, 255);
    (above - usize::from(linear - LINEAR[above - 1] < LINEAR[above] - linear)) as u8
}

/// The next smaller level. Colours are weighted by alpha, so that what is clear leaves no fringe.
pub fn halved(texture: &Texture) -> Option<Texture> {
    let &Texture { width: wide, height: high, .. } = texture;
    if wide.max(high) == 1 {
        return None;
    }
    let (width, height, linear) = ((wide / 2).max(1), (high / 2).max(1), &*LINEAR);
    let average = |x: u32, y: u32| {
        let texels = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
            texture.pixels[((y * 2 + down).min(high - 1) * wide + (x * 2 + right).min(wide - 1)) as usize]
        });
        if texels.iter().all(|texel| *texel == texels[0]) {
            return texels[0];
        }
        let weighted = |[r, g, b, a]: [u8; 4]| {
            Vec4::new(linear[r as usize], linear[g as usize], linear[b as usize], 1.0) * (f32::from(a) + 0.01)
        };
        let sum: Vec4 = texels.into_iter().map(weighted).sum();
        let [r, g, b] = (sum.truncate() / sum.w).to_array().map(to_srgb);
        [r, g, b, (sum.w / 4.0).round() as u8]
    };
    let pixels = (0..width * height).map(|at| average(at % width, at / width)).collect();
    Some(Texture::new(width, height, pixels))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(pixels: &[[u8; 4]]) -> Texture {
        Texture::new(pixels.len() as u32, 1, pixels.to_vec())
    }

    #[test]
    fn levels_average_light_and_ignore_what_is_clear() {
        assert_eq!(halved(&row(&[[0, 0, 0, 255], [255; 4]])).unwrap().pixels, [[188, 188, 188, 255]]);
        assert_eq!(halved(&row(&[[0; 4], [255, 0, 0, 255]])).unwrap().pixels, [[255, 0, 0, 128]]);
        assert!((0..=255).all(|code| to_srgb(LINEAR[code as usize]) == code));
    }

    #[test]
    fn alpha_is_told_from_the_texels() {
        assert_eq!(alpha_of(&row(&[[255; 4]])), Alpha::Opaque);
        assert_eq!(alpha_of(&row(&[[0; 4], [255; 4]])), Alpha::Cutout(0.5));
        assert_eq!(alpha_of(&row(&[[0; 4], [128; 4]])), Alpha::Blend);
    }
}
