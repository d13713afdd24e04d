//! Numbers as few bytes: LEB128, with zigzag for signs.

/// Bytes that no Tickwork peer sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed;

pub(crate) type Parsed<T = ()> = Result<T, Malformed>;

pub(crate) fn require(holds: bool) -> Parsed {
    if holds { Ok(()) } else { Err(Malformed) }
}

pub(crate) trait Put {
    fn number(&mut self, number: u64);

    fn counted(&mut self, bytes: &[u8]);

    fn signed(&mut self, number: i64) {
        self.number(((number << 1) ^ (number >> 63)) as u64);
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
        self.number().map(|zigzag| (zigzag >> 1) as i64 ^ -(zigzag as i64 & 1))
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
