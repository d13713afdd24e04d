//! Pixels in memory, and the files that they become.

use crate::{Gpu, RenderError};

/// A frame that has been read back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Waits for a texture and copies it. It must be 8-bit RGBA or BGRA, and allow `COPY_SRC`.
    pub fn read(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Self, RenderError> {
        let order = match texture.format().remove_srgb_suffix() {
            wgpu::TextureFormat::Rgba8Unorm => [0, 1, 2],
            wgpu::TextureFormat::Bgra8Unorm => [2, 1, 0],
            other => return Err(RenderError::Encode(format!("{other:?} is not 8-bit RGBA or BGRA"))),
        };
        let texels = gpu.guarded(|| gpu.read(texture))??;
        let pixels = texels.into_iter().map(|texel| order.map(|channel| texel[channel])).collect();
        Ok(Self { width: texture.width(), height: texture.height(), pixels })
    }

    /// The pixel `x` from the left and `y` from the top.
    ///
    /// # Panics
    /// Outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        assert!(x < self.width && y < self.height, "({x}, {y}) is outside the picture");
        self.pixels[y as usize * self.width as usize + x as usize]
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, RenderError> {
        write_png([self.width, self.height], std::slice::from_ref(&self.pixels), None)
            .map_err(RenderError::encode)
    }
}

fn write_png(
    size: [u32; 2],
    frames: &[Vec<[u8; 3]>],
    seconds: Option<f64>,
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    if let Some(seconds) = seconds {
        let per_second = if seconds < 10.0 { 6000 } else { 1 };
        encoder.set_animated(frames.len() as u32, 0)?;
        encoder.set_frame_delay((seconds * f64::from(per_second)).round() as u16, per_second)?;
    }
    let mut writer = encoder.write_header()?;
    frames.iter().try_for_each(|pixels| writer.write_image_data(pixels.as_flattened()))?;
    writer.finish()?;
    Ok(bytes)
}

/// A kind of animated image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnimationFormat {
    /// 256 colours a frame, and at most 50 frames a second.
    Gif,
    /// Animated PNG: exact colours and timing.
    Apng,
}

/// A looping animated image, built a frame at a time.
pub struct Animation {
    format: AnimationFormat,
    size: [u32; 2],
    seconds_per_frame: f64,
    frames: Vec<Vec<[u8; 3]>>,
}

tickwork_sim::brief_debug!(Animation { format, size, seconds_per_frame });

impl Animation {
    /// The most memory that the frames may take before they are encoded.
    const MOST_BYTES: u64 = 4 << 30;

    /// Starts an animation of `frames` pictures of `size` pixels; more than 4 GiB of them is an error.
    pub fn new(
        format: AnimationFormat,
        size: [u32; 2],
        frames: u32,
        seconds_per_frame: f64,
    ) -> Result<Self, RenderError> {
        let [width, height] = size;
        if !size.iter().all(|side| (1..=u16::MAX.into()).contains(side)) {
            return Err(RenderError::Size { size, limit: u16::MAX.into() });
        }
        let most = Self::MOST_BYTES / (u64::from(width) * u64::from(height) * 3);
        if u64::from(frames) > most {
            let cause =
                format!("an animation of {width} × {height} pixels has at most {most} frames, not {frames}");
            return Err(RenderError::Encode(cause));
        }
        Ok(Self { format, size, seconds_per_frame, frames: Vec::new() })
    }

    /// Adds a frame.
    pub fn push(&mut self, picture: &Picture) -> Result<(), RenderError> {
        let whole = picture.pixels.len() as u64 == u64::from(picture.width) * u64::from(picture.height);
        if [picture.width, picture.height] != self.size || !whole {
            return Err(RenderError::encode("the frames of an animation must be of one size"));
        }
        self.frames.push(picture.pixels.clone());
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(self) -> Result<Vec<u8>, RenderError> {
        match self.format {
            _ if self.frames.is_empty() => Err(RenderError::encode("an animation needs a frame")),
            AnimationFormat::Apng => {
                write_png(self.size, &self.frames, Some(self.seconds_per_frame)).map_err(RenderError::encode)
            }
            AnimationFormat::Gif => self.write_gif().map_err(RenderError::encode),
        }
    }

    /// GIF counts hundredths of a second, and players slow down a frame of under two. So each frame ends at the
    /// hundredth nearest its true end, and one that would be too short is dropped.
    fn write_gif(&self) -> Result<Vec<u8>, gif::EncodingError> {
        /// From 1 (the best palette) to 30 (the quickest).
        const SPEED: i32 = 10;
        let [width, height] = self.size.map(|side| side as u16);
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        let mut shown = 0.0;
        for (number, pixels) in (1..).zip(&self.frames) {
            let delay = (f64::from(number) * self.seconds_per_frame * 100.0).round() - shown;
            if delay >= 2.0 || number == 1 {
                let mut frame = gif::Frame::from_rgb_speed(width, height, pixels.as_flattened(), SPEED);
                frame.delay = (delay as u16).max(2);
                shown += f64::from(frame.delay);
                encoder.write_frame(&frame)?;
            }
        }
        encoder.into_inner()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::AnimationDecoder;
    use image::codecs::{gif::GifDecoder, png::PngDecoder};

    use super::*;

    #[test]
    fn animations_keep_their_colours_and_their_length() {
        for (format, fps) in
            [(AnimationFormat::Apng, 60), (AnimationFormat::Gif, 30), (AnimationFormat::Gif, 60)]
        {
            let mut animation = Animation::new(format, [3, 2], fps, 1.0 / f64::from(fps)).unwrap();
            for frame in 0..fps {
                animation
                    .push(&Picture { width: 3, height: 2, pixels: vec![[frame as u8, 9, 200]; 6] })
                    .unwrap();
            }
            let file = Cursor::new(animation.finish().unwrap());
            let frames = match format {
                AnimationFormat::Gif => GifDecoder::new(file).unwrap().into_frames(),
                AnimationFormat::Apng => PngDecoder::new(file).unwrap().apng().unwrap().into_frames(),
            };
            let frames = frames.collect_frames().unwrap();
            let seconds: f64 =
                frames.iter().map(|frame| std::time::Duration::from(frame.delay()).as_secs_f64()).sum();
            assert!((seconds - 1.0).abs() < 0.015, "{format:?} at {fps}: {seconds}");
            assert_eq!(frames[0].buffer().get_pixel(2, 1).0, [0, 9, 200, 255]);
            assert!(u32::from(frames.last().unwrap().buffer().get_pixel(0, 0)[0]) >= fps - 2);
        }
    }

    #[test]
    fn impossible_animations_are_errors() {
        assert!(Animation::new(AnimationFormat::Gif, [0, 5], 1, 0.1).is_err());
        assert!(Animation::new(AnimationFormat::Gif, [1280, 720], 1_000_000, 0.1).is_err());
        assert!(Animation::new(AnimationFormat::Apng, [4, 4], 0, 0.1).unwrap().finish().is_err());
    }
}
