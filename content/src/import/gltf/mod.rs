//! glTF 2.0, as JSON or as GLB.
//!
//! Every node becomes a joint, but only the nodes of the default scene place their meshes.

mod clips;
mod compression;
mod data;
mod extensions;
mod field;
mod json;
mod materials;
mod primitive;
mod scene;

use serde::de::DeserializeOwned;

use self::data::Data;
use super::{Importer, Result};
use crate::{Error, text};

pub(super) fn read(bytes: &[u8], importer: &mut Importer<'_>) -> Result<()> {
    let (json, chunk) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let text = text::decode(json)?;
    let text = text.trim_end_matches('\0');
    check_header(&parse(text)?, importer)?;
    let document: json::Document = parse(text)?;
    let data = Data::new(&document, chunk, importer);
    let placed = scene::read(&data, importer)?;
    for (index, animation) in document.animations.iter().enumerate() {
        let clip = clips::read(animation, &placed, &data, importer);
        importer.rig.clips.push(clip.map_err(|error| error.within(format_args!("animation {index}")))?);
    }
    Ok(())
}

/// The JSON chunk, and the binary chunk if there is one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let cut_off =
        |at: usize| Error::because(format!("the file is cut off after {} bytes", bytes.len())).at_byte(at);
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(|| cut_off(at))?;
        Ok(u32::from_le_bytes(*word) as usize)
    };
    let chunk = |at: usize| {
        let length = word(at)?;
        let body = bytes.get(at + 8..).and_then(|rest| rest.get(..length)).ok_or_else(|| cut_off(at))?;
        Ok((&bytes[at + 4..at + 8], body))
    };
    let version = word(4)?;
    if version != 2 {
        return Err(wrong_version(&version.to_string()).at_byte(4));
    }
    let (b"JSON", json) = chunk(12)? else {
        return Err(Error::because("the first chunk is not JSON").at_byte(12));
    };
    let next = 20 + json.len();
    let binary = if next + 8 <= word(8)? { Some(chunk(next)?) } else { None };
    Ok((json, binary.filter(|(kind, _)| *kind == b"BIN\0").map(|(_, body)| body)))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let fault = Error::because(format!("this is not valid glTF: {cause}")).at_span(text, at..at + 1);
        let near = &text.as_bytes()[at.saturating_sub(16).min(text.len())..(at + 2).min(text.len())];
        let comma = near.windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit());
        if comma { fault.with_help("if this is a decimal comma, write a point") } else { fault }
    })
}

fn check_header(header: &json::Header, importer: &mut Importer<'_>) -> Result<()> {
    let version = header.asset.version.as_ref().map(|version| version.to_string().replace('"', ""));
    match version {
        None => Err(Error::because("this is not glTF: it has no `asset.version`")),
        Some(version) if !version.starts_with('2') => Err(wrong_version(&version)),
        Some(_) => extensions::check(header, importer),
    }
}

fn wrong_version(version: &str) -> Error {
    Error::because(format!("this is glTF {version}, and only glTF 2 is read"))
}
