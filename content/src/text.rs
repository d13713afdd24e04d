//! Text as people save it.
//!
//! A byte-order mark names the encoding. Without one, UTF-16 shows by its zero bytes, and UTF-8 by being
//! valid. What is left is a Windows code page, which has to be guessed: in Windows-1251 whole words are
//! made of bytes above 127, while in Latin-1 such bytes stand among ASCII letters. A short name can fool
//! the guess, so look-ups by name also try it in the other code page.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1251, WINDOWS_1252};

/// Bytes looked at for the zeros of UTF-16.
const SAMPLE: usize = 4096;

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1251 or Latin-1.
///
/// Line ends are kept as they are.
///
/// ```
/// use tickwork_content::text::decode;
///
/// assert_eq!(decode(b"\xff\xfeh\0i\0"), "hi");
/// assert_eq!(decode(b"caf\xe9"), "café");
/// assert_eq!(decode(b"\xf1\xf2\xe5\xed\xe0.png"), "стена.png");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked_encoding(bytes), 0));
    if encoding == UTF_8 {
        decode_name(&bytes[mark..])
    } else {
        encoding.decode_without_bom_handling(&bytes[mark..]).0
    }
}

/// Decodes a name from a binary file. Lines that are valid UTF-8 stay so, whatever their neighbours are.
pub(crate) fn decode_name(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    let cyrillic: i64 = lines().filter(|line| str::from_utf8(line).is_err()).map(cyrillic_evidence).sum();
    let page = if cyrillic > 0 { WINDOWS_1251 } else { WINDOWS_1252 };
    let decode =
        |line| str::from_utf8(line).map_or_else(|_| page.decode_without_bom_handling(line).0, Cow::Borrowed);
    Cow::Owned(lines().map(decode).collect())
}

/// What `name` would be had its code page been guessed the other way.
pub(crate) fn other_reading(name: &str) -> Option<String> {
    if name.is_ascii() {
        return None;
    }
    [(WINDOWS_1251, WINDOWS_1252), (WINDOWS_1252, WINDOWS_1251)].into_iter().find_map(|(guess, other)| {
        let (bytes, _, lossy) = guess.encode(name);
        (!lossy).then(|| other.decode_without_bom_handling(&bytes).0.into_owned())
    })
}

fn unmarked_encoding(bytes: &[u8]) -> &'static Encoding {
    let units = bytes[..bytes.len().min(SAMPLE)].as_chunks::<2>().0;
    let zeros = |side: usize| units.iter().filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count();
    match (zeros(0), zeros(1)) {
        (first, second) if second > units.len() / 8 + 4 * first => UTF_16LE,
        (first, second) if first > units.len() / 8 + 4 * second => UTF_16BE,
        _ => UTF_8,
    }
}

/// Pairs of high letters, less pairs of a high letter and an ASCII one.
fn cyrillic_evidence(line: &[u8]) -> i64 {
    let weigh = |pair: &[u8]| match (pair[0] >= 0xc0, pair[1] >= 0xc0) {
        (true, true) => 1,
        (true, false) => -i64::from(pair[1].is_ascii_alphabetic()),
        (false, true) => -i64::from(pair[0].is_ascii_alphabetic()),
        (false, false) => 0,
    };
    line.windows(2).map(weigh).sum()
}
