//! From the bytes of a file to its text: UTF-8, or UTF-16 with a byte-order mark. No other encoding is guessed at.

use std::borrow::Cow;

use crate::Error;

/// What stands in the text for bytes that could not be decoded.
pub(crate) const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// The text of a model's file. Old exporters write comments and paths in a code page, which must not stop the
/// geometry from loading: such bytes become [`UNDECODED`].
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    decoded(bytes).map(|(text, _)| text)
}

/// The text of a file that a person wrote, every character of which may matter.
pub(crate) fn decode_strictly(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (text, malformed) = decoded(bytes)?;
    match text.find(UNDECODED).filter(|_| malformed) {
        Some(at) => {
            Err(Error::because("this character is not UTF-8: the file may be in a Windows code page")
                .at_span(&text, at..at)
                .with_help("save it as UTF-8"))
        }
        None => Ok(text),
    }
}

fn decoded(bytes: &[u8]) -> Result<(Cow<'_, str>, bool), Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.chars().take(2).any(|letter| letter == '\0') {
        let cause = "this is not text, or is UTF-16 without a byte-order mark";
        return Err(Error::because(cause).with_help("save it as UTF-8"));
    }
    Ok((text, malformed))
}
