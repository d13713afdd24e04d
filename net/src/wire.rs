//! Numbers as few bytes or bits: LEB128 and exponential Golomb codes, with zigzag for signs.

/// Bytes that no Tickwork peer sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;

pub(crate) type Parsed<T = ()> = Result<T, Malformed>;

pub(crate) fn require(holds: bool) -> Parsed {
    if holds { Ok(()) } else { Err(Malformed) }
}

pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub(crate) fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -(number as i64 & 1)
}

pub(crate) trait Put {
    fn number(&mut self, number: u64);

    fn counted(&mut self, bytes: &[u8]);

    fn signed(&mut self, number: i64) {
        self.number(zigzag(number));
    }

    /// `u64::MAX` reads back as `None`.
    fn optional(&mut self, number: Option<u64>) {
        self.number(number.map_or(0, |number| number.wrapping_add(1)));
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// What is left to read.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn byte(&mut self) -> Parsed<u8> {
        self.0.split_off_first().copied().ok_or(Malformed)
    }

    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub fn number(&mut self) -> Parsed<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Malformed)
    }

    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        self.number()?.try_into().map_err(|_| Malformed)
    }

    pub fn signed(&mut self) -> Parsed<i64> {
        self.number().map(unzigzag)
    }

    pub fn optional(&mut self) -> Parsed<Option<u64>> {
        self.number().map(|number| number.checked_sub(1))
    }

    pub fn counted(&mut self) -> Parsed<&'a [u8]> {
        let length: usize = self.narrow()?;
        self.0.split_off(..length).ok_or(Malformed)
    }

    pub fn text(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(self.counted()?).into_owned())
    }

    pub fn finish(self) -> Parsed {
        require(self.0.is_empty())
    }
}

/// The most bits that are put or taken at once.
const MOST_BITS: u32 = 48;

/// Appends bits to bytes, the lowest first.
pub(crate) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, count: 0 }
    }

    #[inline]
    pub fn put(&mut self, bits: u64, count: u32) {
        debug_assert!(count <= MOST_BITS && bits >> count == 0);
        self.pending |= bits << self.count;
        self.count += count;
        while self.count >= 8 {
            self.out.push(self.pending as u8);
            (self.pending, self.count) = (self.pending >> 8, self.count - 8);
        }
    }

    /// A number under 2 to the `order` takes that many bits and one, and each doubling takes two more.
    #[inline]
    pub fn golomb(&mut self, number: u64, order: u32) {
        let raised = number + (1 << order);
        let length = raised.ilog2();
        self.put(1 << (length - order), length - order + 1);
        self.put(raised - (1 << length), length);
    }

    /// Fills the last byte.
    pub fn finish(mut self) {
        self.put(0, 7);
    }
}

/// Reads what a [`BitWriter`] wrote, and no byte more.
pub(crate) struct BitReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    pending: u64,
    count: u32,
}

impl<'r, 'a> BitReader<'r, 'a> {
    pub fn new(reader: &'r mut Reader<'a>) -> Self {
        Self { reader, pending: 0, count: 0 }
    }

    #[inline]
    pub fn take(&mut self, count: u32) -> Parsed<u64> {
        while self.count < count {
            self.pending |= u64::from(self.reader.byte()?) << self.count;
            self.count += 8;
        }
        let bits = self.pending & ((1 << count) - 1);
        (self.pending, self.count) = (self.pending >> count, self.count - count);
        Ok(bits)
    }

    pub fn golomb(&mut self, order: u32) -> Parsed<u64> {
        for length in order..=MOST_BITS {
            if self.take(1)? == 1 {
                return Ok(self.take(length)? + (1 << length) - (1 << order));
            }
        }
        Err(Malformed)
    }
}
