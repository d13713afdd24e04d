//! Decoding images.

use std::io::Cursor;

use image::{ImageFormat, RgbImage};
use tickwork_content::Error;
use tickwork_content::model::{Image, Texture};

use crate::assert_says;
use crate::samples::dds;

fn decode(name: &str, bytes: Vec<u8>) -> Result<Texture, Error> {
    Image::new(name, bytes).decode()
}

fn coded(code: &[u8; 4]) -> [u32; 7] {
    [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0]
}

/// Red above blue.
fn encoded(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(8, 32, |_, y| if y < 16 { [255, 0, 0] } else { [0, 0, 255] }.into())
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

#[test]
fn common_formats_decode_top_row_first_whatever_their_name() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Tga]
    {
        let texture = decode("a.TGA", encoded(format)).unwrap();
        assert_eq!((texture.width, texture.height), (8, 32));
        let rounded = |pixel: [u8; 4]| pixel.map(|level| level > 128);
        assert_eq!(
            [texture.pixels[0], texture.pixels[255]].map(rounded),
            [[true, false, false, true], [false, false, true, true]]
        );
    }
}

#[test]
fn dds_blocks_are_cropped_to_the_image() {
    let (red, blue) = ([0, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0, 0, 0, 0, 0, 0, 0]);
    let alphas: [(&[u8; 4], &[u8], u8); 3] =
        [(b"DXT1", &[], 255), (b"DXT3", &[0x88; 8], 0x88), (b"DXT5", &[70, 0, 0, 0, 0, 0, 0, 0], 70)];
    for (code, block, alpha) in alphas {
        let texture = decode("a.dds", dds(5, 2, coded(code), &[block, &red, block, &blue].concat())).unwrap();
        assert_eq!(
            (texture.pixels.len(), &texture.pixels[8..]),
            (10, &[[255, 0, 0, alpha], [0, 0, 255, alpha]][..])
        );
    }
}

#[test]
fn dds_pixels_follow_their_masks() {
    let long_header = [&[28, 0, 0, 0][..], &[0; 16], &[1, 2, 3, 4]].concat();
    for (format, body, pixel) in [
        ([0x41, 0, 32, 0xff_0000, 0xff00, 0xff, 0xff00_0000], &[1, 2, 3, 4][..], [3, 2, 1, 4]),
        ([0x40, 0, 24, 0xff_0000, 0xff00, 0xff, 0], &[1, 2, 3], [3, 2, 1, 255]),
        ([0x40, 0, 16, 0xf800, 0x07e0, 0x1f, 0], &[0xe0, 0x87], [132, 255, 0, 255]),
        ([0x2_0001, 0, 16, 0xff, 0, 0, 0xff00], &[9, 7], [9, 9, 9, 7]),
        (coded(b"DX10"), &long_header, [1, 2, 3, 4]),
    ] {
        assert_eq!(decode("a.dds", dds(1, 1, format, body)).unwrap().pixels, [pixel]);
    }
}

#[test]
fn forged_sizes_and_unknown_formats_are_refused() {
    let tga = |side: u16| {
        [&encoded(ImageFormat::Tga)[..12], &crate::samples::shorts(&[side, side, 24, 0])].concat()
    };
    for (bytes, message) in [
        (dds(16_385, 1, coded(b"DXT1"), &[]), "over the limit of 16384 a side"),
        (dds(16_384, 16_384, coded(b"DXT1"), &[]), "at byte 128: the image is cut off"),
        (dds(4, 4, coded(b"UYVY"), &[]), "the format `UYVY` is not supported"),
        (tga(20_000), "over the limit of 16384 a side"),
        (tga(10_000), "20 bytes can't hold 10000 × 10000 pixels"),
        (encoded(ImageFormat::Png)[..60].to_vec(), "a.tga: the image can't be decoded"),
    ] {
        assert_says(decode("a.tga", bytes).unwrap_err(), message);
    }
    assert_says(
        decode("a.ktx2", b"\xabKTX 20".into()).unwrap_err(),
        "not a PNG, JPEG, WebP, BMP, TGA or DDS",
    );
}

#[test]
fn a_large_webp_of_one_colour_is_no_forgery() {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(1024, 1024, [128, 128, 255].into()).write_to(&mut bytes, ImageFormat::WebP).unwrap();
    assert_eq!(decode("a.webp", bytes.into_inner()).unwrap().pixels[1_000_000], [128, 128, 255, 255]);
}
