//! Bits in bytes, lowest first, and a code in which small numbers are short.

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    count: usize,
}

impl BitWriter {
    /// Writes a bit, and returns it.
    pub fn flag(&mut self, set: bool) -> bool {
        if self.count.is_multiple_of(8) {
            self.bytes.push(0);
        }
        self.bytes[self.count / 8] |= u8::from(set) << (self.count % 8);
        self.count += 1;
        set
    }

    pub fn bits(&mut self, value: u64, width: u32) {
        for bit in 0..width {
            self.flag(value >> bit & 1 == 1);
        }
    }

    /// Exponential Golomb: `order + 1` bits for a number under 2^`order`, and two more for each doubling.
    pub fn number(&mut self, value: u64, order: u32) {
        let shifted = value + (1 << order);
        self.bits(0, shifted.ilog2() - order);
        self.flag(true);
        self.bits(shifted, shifted.ilog2());
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

/// Every read is `None` once the bytes run out.
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    count: usize,
}

/// Bits in the largest number that is written: a difference of differences of 32-bit values.
const WIDEST: u32 = 40;

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, count: 0 }
    }

    pub fn flag(&mut self) -> Option<bool> {
        let set = self.bytes.get(self.count / 8)? >> (self.count % 8) & 1 == 1;
        self.count += 1;
        Some(set)
    }

    pub fn bits(&mut self, width: u32) -> Option<u64> {
        (0..width).try_fold(0, |value, bit| Some(value | u64::from(self.flag()?) << bit))
    }

    pub fn number(&mut self, order: u32) -> Option<u64> {
        for width in order..=WIDEST {
            if self.flag()? {
                return Some((self.bits(width)? | 1 << width) - (1 << order));
            }
        }
        None
    }
}
