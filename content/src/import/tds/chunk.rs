//! The chunks that a `.3ds` file is a tree of, and the values that many of them hold.

use tickwork_sim::math::Vec3;

use crate::Error;
use crate::import::Result;
use crate::import::cursor::Cursor;

/// An id of two bytes, and a length of four that counts these too.
const HEADER: usize = 6;

/// The id and the body of the next chunk in `parent`.
pub(super) fn next<'a>(parent: &mut Cursor<'a>) -> Result<Option<(u16, Cursor<'a>)>> {
    let (start, left) = (parent.offset(), parent.rest().len());
    if left < HEADER {
        return Ok(None);
    }
    match (parent.u16()?, parent.long()?) {
        // Padding.
        (0, 0) => Ok(None),
        (id, length) if (HEADER..=left).contains(&length) => Ok(Some((id, parent.part(length - HEADER, 1)?))),
        (id, length) => {
            let cause = format!(
                "chunk {id:#06x} claims {length} bytes, and {left} are left: the file is cut off or damaged"
            );
            Err(Error::because(cause).at_byte(start))
        }
    }
}

/// A point or a direction, turned from Z-up to Y-up.
pub(super) fn point(cursor: &mut Cursor<'_>) -> Result<Vec3> {
    cursor.vec3().map(|point| Vec3::new(point.x, point.z, -point.y))
}
