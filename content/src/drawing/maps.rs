//! A material's images, made ready for a shader.

use tickwork_sim::math::Vec3;

use crate::model::Texture;

/// How steep a height map's slopes are: from black to white is this share of the image's width.
const RELIEF: f32 = 0.01;

/// For a material that ignores alpha, in whose smaller levels a clear texel must count as much as any other.
pub fn opaque(mut texture: Texture) -> Texture {
    texture.pixels.iter_mut().for_each(|texel| texel[3] = 255);
    texture
}

/// `colors` with the alpha that `mask` holds: in its own alpha, or in its brightness if that is solid.
pub fn masked(colors: &Texture, mask: &Texture) -> Texture {
    let has_alpha = mask.pixels.iter().any(|texel| texel[3] < 255);
    let (width, height) = (colors.width.max(mask.width), colors.height.max(mask.height));
    let texel = |at: u32| {
        let nearest = |of: &Texture| {
            of.pixels[(at / width * of.height / height * of.width + at % width * of.width / width) as usize]
        };
        let ([red, green, blue, _], mask) = (nearest(colors), nearest(mask));
        [red, green, blue, if has_alpha { mask[3] } else { mask[1] }]
    };
    Texture::new(width, height, (0..width * height).map(texel).collect())
}

/// The levels of a normal map, largest first. A grey image is a height map, and its slopes are taken.
pub fn normal_levels(texture: Texture) -> Vec<Texture> {
    let grey =
        texture.pixels.iter().all(|[red, green, blue, _]| red.abs_diff(*green).max(red.abs_diff(*blue)) < 8);
    let halved = |above: &Texture| {
        let (width, height) = ((above.width / 2).max(1), (above.height / 2).max(1));
        let average = |at: u32| {
            let four = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(right, down)| wrapped(above, at % width * 2 + right, at / width * 2 + down));
            [0, 1, 2, 3].map(|part| ((four.iter().map(|it| u32::from(it[part])).sum::<u32>() + 2) / 4) as u8)
        };
        let level = || Texture::new(width, height, (0..width * height).map(average).collect());
        (above.width.max(above.height) > 1).then(level)
    };
    std::iter::successors(Some(if grey { slopes(&texture) } else { texture }), halved).collect()
}

fn wrapped(texture: &Texture, x: u32, y: u32) -> [u8; 4] {
    texture.pixels[(y % texture.height * texture.width + x % texture.width) as usize]
}

fn slopes(heights: &Texture) -> Texture {
    let &Texture { width, height, .. } = heights;
    let level = |x, y| f32::from(wrapped(heights, x, y)[1]) / 255.0 * RELIEF * width as f32;
    let normal = |at: u32| {
        let (x, y) = (at % width + width, at / width + height);
        let normal = Vec3::new(level(x - 1, y) - level(x + 1, y), level(x, y + 1) - level(x, y - 1), 2.0);
        (normal.normalize().extend(1.0) * 127.5 + 128.0).to_array().map(|part| part as u8)
    };
    Texture::new(width, height, (0..width * height).map(normal).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(pixels: &[[u8; 4]]) -> Texture {
        Texture::new(pixels.len() as u32, 1, pixels.to_vec())
    }

    #[test]
    fn the_colours_of_an_opaque_material_hold_in_its_smaller_levels() {
        let texture = opaque(row(&[[255, 0, 0, 0], [0, 0, 255, 255]]));
        assert_eq!(crate::drawing::halved(&texture).unwrap().pixels, [[188, 0, 188, 255]]);
    }

    #[test]
    fn a_mask_of_any_size_gives_its_alpha_or_else_its_brightness() {
        for mask in [[[0, 0, 0, 255], [255; 4]], [[255, 255, 255, 0], [0, 0, 0, 255]]] {
            assert_eq!(masked(&row(&[[9, 8, 7, 6]]), &row(&mask)).pixels, [[9, 8, 7, 0], [9, 8, 7, 255]]);
        }
    }

    #[test]
    fn normals_average_as_vectors_and_heights_become_slopes() {
        assert_eq!(
            normal_levels(row(&[[0, 128, 200, 255], [255, 128, 200, 0]]))[1].pixels,
            [[128, 128, 200, 128]]
        );
        let ramp: Vec<_> = (0..=255).map(|level| [level, level, level, 255]).collect();
        assert_eq!(normal_levels(row(&ramp))[0].pixels[100], [126, 128, 255, 255]);
    }
}
