//! Images into pixels.

mod dds;

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use tickwork_sim::limits;

use crate::Error;
use crate::model::{Image, Texture};

/// Pixels that one byte of a file can hold. A one-bit PNG of a single colour comes closest, at about 8,250.
const PIXELS_PER_BYTE: u64 = 8500;
/// Pixels that a WebP file of any length may have: a few dozen bytes hold one of a single colour.
const FLAT_WEBP: u64 = 4096 * 4096;

/// The formats that start with a signature. Listed, since another crate may turn on more of `image`'s decoders.
const SIGNED: [ImageFormat; 4] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Bmp];

impl Image {
    /// Decodes a PNG, JPEG, WebP, BMP, TGA or DDS image. The bytes decide the format, whatever the name says.
    pub fn decode(&self) -> Result<Texture, Error> {
        let decode = || {
            let bytes = self.bytes.as_deref().ok_or_else(|| Error::because("the image was not found"))?;
            if bytes.starts_with(b"DDS ") { dds::decode(bytes) } else { decode_common(bytes, &self.name) }
        };
        decode().map_err(|error| error.or_in(self.name.as_ref()))
    }
}

fn decode_common(bytes: &[u8], name: &str) -> Result<Texture, Error> {
    let damaged = |error| Error::because(format!("the image can't be decoded: {error}"));
    // TGA has no signature, and its header can look like an icon's.
    let format = (image::guess_format(bytes).ok().filter(|format| SIGNED.contains(format)))
        .or_else(|| name.to_ascii_lowercase().ends_with(".tga").then_some(ImageFormat::Tga))
        .ok_or_else(|| Error::because("this is not a PNG, JPEG, WebP, BMP, TGA or DDS image"))?;
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let pixels = u64::from(width) * u64::from(height);
    if pixels > PIXELS_PER_BYTE * bytes.len() as u64 && !(format == ImageFormat::WebP && pixels <= FLAT_WEBP)
    {
        return Err(Error::because(format!("{} bytes can't hold {width} × {height} pixels", bytes.len())));
    }
    let rgba = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8();
    let mut pixels = rgba.as_chunks::<4>().0.to_vec();
    // Old programs pad pixels to 32 bits with zeros, which is not to say that they are invisible.
    if matches!(format, ImageFormat::Bmp | ImageFormat::Tga) && pixels.iter().all(|pixel| pixel[3] == 0) {
        pixels.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
    Ok(Texture { width, height, pixels })
}

fn check_size(width: u32, height: u32) -> Result<(), Error> {
    let limit = limits::TEXTURE_SIDE;
    match width.max(height) {
        _ if width == 0 || height == 0 => Err(Error::because("the image has no pixels")),
        side if side > limit => {
            Err(Error::because(format!("{width} × {height} pixels is over the limit of {limit} a side")))
        }
        _ => Ok(()),
    }
}
