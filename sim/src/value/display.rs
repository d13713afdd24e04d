//! A value on one line, for people. Decimals get as many digits as tell them from their neighbours.

use std::fmt::{self, Display, Formatter};

use super::Value;
use super::token::has_axes;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("{}"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Uint(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Id(id) => write!(f, "{id}"),
            Self::Bytes(bytes) => {
                f.write_str("0x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Option(None) => f.write_str("none"),
            Self::Option(Some(inner)) => inner.fmt(f),
            Self::List(items) => list(f, ["[", "]"], items, |f, item| item.fmt(f)),
            Self::Map(entries) => list(f, ["{", "}"], entries, |f, (key, value)| write!(f, "{key}: {value}")),
            Self::Struct { name, fields } if has_axes(name) => {
                list(f, ["(", ")"], fields, |f, axis| axis.1.fmt(f))
            }
            Self::Struct { fields, .. } => {
                list(f, ["{", "}"], fields, |f, (name, value)| write!(f, "{}: {value}", name.escape_debug()))
            }
            Self::Variant { name, value } if **value == Self::Unit => write!(f, "{}", name.escape_debug()),
            Self::Variant { name, value } => write!(f, "{}({value})", name.escape_debug()),
        }
    }
}

fn list<T>(
    f: &mut Formatter<'_>,
    [open, close]: [&str; 2],
    items: &[T],
    show: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (place, item) in items.iter().enumerate() {
        f.write_str(if place == 0 { "" } else { ", " })?;
        show(f, item)?;
    }
    f.write_str(close)
}
