//! MSZIP: deflate in blocks of up to 32 KiB, each of which may refer back into the one before.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};
use tickwork_sim::limits;

use super::HEADER;
use crate::Error;
use crate::import::cursor::Cursor;
use crate::import::{Importer, Result};

/// The file as it would be without compression, header included.
pub(super) fn unpack(bytes: &[u8], importer: &mut Importer<'_>) -> Result<Vec<u8>> {
    let mut cursor = Cursor::new(bytes);
    let mut unpacked = cursor.take(HEADER)?.to_vec();
    let stated = cursor.long()?;
    if stated as u64 > limits::MODEL_BYTES {
        let cause = format!("it would unpack to {stated} bytes, which is over the limit of 1 GiB");
        return Err(Error::because(cause).at_byte(HEADER));
    }
    importer.spend::<u8>(stated).map_err(|error| error.at_byte(HEADER))?;
    let mut inflater = Box::<DecompressorOxide>::default();
    // Exporters disagree on whether the stated size counts the header.
    while unpacked.len() + HEADER < stated || cursor.rest().get(4..6) == Some(b"CK") {
        let (at, start) = (cursor.offset(), unpacked.len());
        let (size, packed) = (cursor.short()?, cursor.short()?);
        let damaged = || Error::because("a compressed block is damaged").at_byte(at);
        let block = cursor.take(packed)?.strip_prefix(b"CK").ok_or_else(damaged)?;
        if start + size > stated + HEADER {
            return Err(Error::because(format!("it unpacks to more than the {stated} bytes that it states"))
                .at_byte(at));
        }
        unpacked.resize(start + size, 0);
        inflater.init();
        let (status, _, written) =
            decompress(&mut inflater, block, &mut unpacked, start, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF);
        if status != TINFLStatus::Done || written != size {
            return Err(damaged());
        }
    }
    Ok(unpacked)
}
