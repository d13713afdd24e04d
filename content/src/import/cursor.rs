//! Reading binary formats. Every read is checked, and every fault knows its byte.

use tickwork_sim::math::Vec3;

use super::Result;
use crate::Error;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    /// From the start of the file to the end of what may be read.
    bytes: &'a [u8],
    at: usize,
    pub big_endian: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, big_endian: false }
    }

    /// From the start of the file.
    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::because(cause).at_byte(self.at)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let rest = self.rest();
        let cut_off = || {
            self.fault(format!("the data is cut off: {length} bytes are needed, and {} are left", rest.len()))
        };
        let taken = rest.get(..length).ok_or_else(cut_off)?;
        self.at += length;
        Ok(taken)
    }

    /// The next `count` items of `size` bytes, as a cursor of their own.
    pub fn part(&mut self, count: usize, size: usize) -> Result<Self> {
        let start = self.at;
        self.take(count.saturating_mul(size))?;
        Ok(Self { bytes: &self.bytes[..self.at], at: start, ..*self })
    }

    /// `count` items of `size` bytes each. Nothing is allocated for a count that the bytes can't hold.
    pub fn list<T>(
        &mut self,
        count: usize,
        size: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = self.part(count, size)?;
        (0..count).map(|_| item(&mut items)).collect()
    }

    /// The next bytes, least significant first.
    fn ordered<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.take(N)?);
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.ordered().map(u8::from_le_bytes)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.u8()? != 0)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.ordered().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.ordered().map(u32::from_le_bytes)
    }

    /// A count or an index of 16 bits.
    pub fn short(&mut self) -> Result<usize> {
        self.u16().map(usize::from)
    }

    /// A count or an index of 32 bits.
    pub fn long(&mut self) -> Result<usize> {
        Ok(self.u32()? as usize)
    }

    /// It may be infinite or not a number.
    pub fn any_f32(&mut self) -> Result<f32> {
        self.ordered().map(f32::from_le_bytes)
    }

    /// It may be infinite or not a number.
    pub fn any_f64(&mut self) -> Result<f64> {
        self.ordered().map(f64::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32> {
        let value = self.any_f32()?;
        if value.is_finite() {
            Ok(value)
        } else {
            Err(Error::because("a number is not finite").at_byte(self.at - 4))
        }
    }

    pub fn vec3(&mut self) -> Result<Vec3> {
        Ok(Vec3::new(self.f32()?, self.f32()?, self.f32()?))
    }

    /// A name that ends with the byte `end`.
    pub fn name(&mut self, end: u8) -> Result<String> {
        let length = self
            .rest()
            .iter()
            .position(|&byte| byte == end)
            .ok_or_else(|| self.fault("a name is cut off"))?;
        Ok(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into_owned())
    }
}
