//! DirectDraw Surface: the largest level of the first image.

use super::check_size;
use crate::Error;
use crate::model::Texture;

const HEADER: usize = 128;
/// With the extension of Direct3D 10.
const LONG_HEADER: usize = 148;

const HAS_ALPHA: u32 = 0x1;
const ONLY_ALPHA: u32 = 0x2;
const HAS_CODE: u32 = 0x4;
const PALETTED: u32 = 0x20;
const LUMINANCE: u32 = 0x2_0000;

enum Layout {
    /// Blocks of 4 × 4 pixels: the bytes in one, and what unpacks it.
    Blocks(usize, fn(&[u8]) -> [[u8; 4]; 16]),
    /// The bytes in a pixel, and the bits that hold red, green, blue and alpha.
    Masked(usize, [u32; 4]),
    /// 256 colours, then a byte a pixel.
    Paletted,
}

pub(super) fn decode(bytes: &[u8]) -> Result<Texture, Error> {
    let (height, width) = (word(bytes, 12)?, word(bytes, 16)?);
    check_size(width, height).map_err(|error| error.at_byte(12))?;
    let (layout, start) = layout(bytes)?;
    let (columns, rows) = (width as usize, height as usize);
    let body = |length: usize| bytes.get(start..start + length).ok_or_else(|| cut_off(bytes));
    let pixels = match layout {
        Layout::Blocks(size, unpack) => {
            let across = columns.div_ceil(4);
            let blocks = body(across * rows.div_ceil(4) * size)?;
            let mut pixels = vec![[0; 4]; columns * rows];
            for (index, block) in blocks.chunks(size).enumerate() {
                let (left, top) = (index % across * 4, index / across * 4);
                let kept = (columns - left).min(4);
                for (row, line) in (top..rows).zip(unpack(block).chunks(4)) {
                    pixels[row * columns + left..][..kept].copy_from_slice(&line[..kept]);
                }
            }
            pixels
        }
        Layout::Masked(size, masks) => {
            body(columns * rows * size)?.chunks(size).map(|pixel| unmask(pixel, masks)).collect()
        }
        Layout::Paletted => {
            let (palette, indices) = body(1024 + columns * rows)?.split_at(1024);
            indices.iter().map(|&index| palette.as_chunks().0[usize::from(index)]).collect()
        }
    };
    Ok(Texture { width, height, pixels })
}

/// How the pixels are stored, and where they start.
fn layout(bytes: &[u8]) -> Result<(Layout, usize), Error> {
    let flags = word(bytes, 80)?;
    if flags & HAS_CODE == 0 {
        let (bits, red) = (word(bytes, 88)?, word(bytes, 92)?);
        let alpha = if flags & (HAS_ALPHA | ONLY_ALPHA) == 0 { 0 } else { word(bytes, 104)? };
        let layout = match bits {
            8 if flags & PALETTED != 0 => Layout::Paletted,
            8 | 16 if flags & LUMINANCE != 0 => Layout::Masked(bits as usize / 8, [red, red, red, alpha]),
            8 | 16 | 24 | 32 => {
                Layout::Masked(bits as usize / 8, [red, word(bytes, 96)?, word(bytes, 100)?, alpha])
            }
            _ => return Err(Error::because(format!("pixels of {bits} bits are not supported")).at_byte(88)),
        };
        return Ok((layout, HEADER));
    }
    let code = word(bytes, 84)?.to_le_bytes();
    // Older codes are given the DXGI number of the same format.
    let format = match &code {
        b"DX10" => word(bytes, HEADER)?,
        b"DXT1" => 71,
        b"DXT2" | b"DXT3" => 74,
        b"DXT4" | b"DXT5" => 77,
        b"ATI1" | b"BC4U" => 80,
        b"ATI2" | b"BC5U" => 83,
        _ => {
            return Err(
                Error::because(format!("the format `{}` is not supported", code.escape_ascii())).at_byte(84)
            );
        }
    };
    let layout = match format {
        27..=29 => Layout::Masked(4, [0xff, 0xff00, 0xff_0000, 0xff00_0000]),
        61 => Layout::Masked(1, [0xff, 0xff, 0xff, 0]),
        70..=72 => Layout::Blocks(8, |block| unpack(block, bcdec_rs::bc1)),
        73..=75 => Layout::Blocks(16, |block| unpack(block, bcdec_rs::bc2)),
        76..=78 => Layout::Blocks(16, |block| unpack(block, bcdec_rs::bc3)),
        79 | 80 => Layout::Blocks(8, |block| channel(block).map(|grey| [grey, grey, grey, 255])),
        82 | 83 => Layout::Blocks(16, |block| {
            let (red, green) = (channel(&block[..8]), channel(&block[8..]));
            std::array::from_fn(|n| [red[n], green[n], 0, 255])
        }),
        85 => Layout::Masked(2, [0xf800, 0x07e0, 0x001f, 0]),
        86 => Layout::Masked(2, [0x7c00, 0x03e0, 0x001f, 0x8000]),
        87 | 90 | 91 => Layout::Masked(4, [0xff_0000, 0xff00, 0xff, 0xff00_0000]),
        88 | 92 | 93 => Layout::Masked(4, [0xff_0000, 0xff00, 0xff, 0]),
        97..=99 => Layout::Blocks(16, |block| unpack(block, bcdec_rs::bc7)),
        _ => return Err(Error::because(format!("DXGI format {format} is not supported")).at_byte(HEADER)),
    };
    Ok((layout, if &code == b"DX10" { LONG_HEADER } else { HEADER }))
}

fn unpack(block: &[u8], codec: fn(&[u8], &mut [u8], usize)) -> [[u8; 4]; 16] {
    let mut pixels = [[0; 4]; 16];
    codec(block, pixels.as_flattened_mut(), 16);
    pixels
}

/// A block of one channel.
fn channel(block: &[u8]) -> [u8; 16] {
    let mut values = [0; 16];
    bcdec_rs::bc4(block, &mut values, 4, false);
    values
}

/// A channel with no bits is full, so that pixels with no alpha are opaque.
fn unmask(pixel: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let bits = pixel.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    masks.map(u64::from).map(|mask| ((bits & mask) * 255 + mask / 2).checked_div(mask).unwrap_or(255) as u8)
}

fn word(bytes: &[u8], at: usize) -> Result<u32, Error> {
    bytes
        .get(at..)
        .and_then(<[u8]>::first_chunk)
        .map(|word| u32::from_le_bytes(*word))
        .ok_or_else(|| cut_off(bytes))
}

fn cut_off(bytes: &[u8]) -> Error {
    Error::because("the image is cut off").at_byte(bytes.len())
}
