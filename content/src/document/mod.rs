//! TOML files read into trees that remember where each value was written, so that a fault found at any
//! later stage can show its line.

mod hints;
mod node;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tickwork_sim::limits;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use self::node::{Data, Entry, Fault, Node, Read, Spot, fields, suggestion};
use crate::{Error, Found, Place, text};

/// The only `format` of scenes and scripts so far.
const FORMAT: u32 = 1;

/// The files that have been read, by [`Spot::file`].
#[derive(Debug, Default)]
pub(crate) struct Sources {
    files: Vec<(Found, String)>,
    bytes: u64,
}

impl Sources {
    pub fn read(&mut self, file: &Found) -> Result<Node, Error> {
        let bytes = file.read(limits::SCENE_BYTES)?;
        self.bytes += bytes.len() as u64;
        if self.bytes > limits::SCENE_BYTES {
            let limit = limits::SCENE_BYTES >> 20;
            let cause = format!("with this file, the scene and its includes pass the limit of {limit} MiB");
            return Err(Error::new(file.path(), cause));
        }
        let text = tidy(&text::decode_strictly(&bytes).map_err(|error| error.or_in(file.path()))?);
        if text.contains('\0') {
            return Err(Error::new(file.path(), "expected a TOML file, but this is not text"));
        }
        let builder = Builder { file: self.files.len() as u32 };
        let root = match DeTable::parse(&text) {
            Ok(table) => builder.table(builder.spot(0..0), table.into_inner(), 0),
            Err(error) => return Err(syntax_error(file.path(), &text, &error)),
        };
        self.files.push((file.clone(), text));
        root.map_err(|fault| self.error(fault))
    }

    /// Whether there has been nothing but white space, as a failed export leaves.
    pub fn is_blank(&self) -> bool {
        self.files.iter().all(|(_, text)| text.trim().is_empty())
    }

    /// The file that a value was written in.
    pub fn file_of(&self, at: Spot) -> &Found {
        &self.files[at.file as usize].0
    }

    pub fn error(&self, fault: Fault) -> Error {
        let (file, text) = &self.files[fault.at.file as usize];
        let mut here = match &*fault.key {
            "" => Error::new(file.path(), fault.message),
            key => Error::new(file.path(), format_args!("`{key}`: {}", fault.message)),
        };
        // A whole file has no line of its own.
        if fault.at.end > 0 {
            here = here.at_span(text, fault.at.start as usize..fault.at.end as usize);
        }
        match (fault.elsewhere, here.place()) {
            (Some(there), Some(Place::Line { line, .. })) if there.help().is_none() => {
                there.with_help(format_args!("it is named at {}:{line}", file.path().display()))
            }
            (there, _) => there.unwrap_or(here),
        }
    }
}

/// Undoes what old editors do and TOML forbids: bare carriage returns, and padding at the end.
fn tidy(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

fn syntax_error(file: &Path, text: &str, error: &toml::de::Error) -> Error {
    let Some(span) = error.span() else { return Error::new(file, error.message()) };
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let line = &text[start..before.len() + after.find('\n').unwrap_or(after.len())];
    let located = Error::new(file, error.message()).at_span(text, span);
    match hints::cause(line, before.len() - start, error.message()) {
        Some(cause) => located.with_help(cause),
        None => located,
    }
}

/// Refuses a file of a later format before its keys can be called unknown.
pub(crate) fn check_format(root: &Node) -> Read<()> {
    let check = |format: &Node| match format.count()? {
        FORMAT => Ok(()),
        other => Err(format.fault(format!("this build reads format {FORMAT}, not {other}"))),
    };
    root.optional("format", check).map(drop)
}

/// Turns the parser's tree into ours.
struct Builder {
    file: u32,
}

impl Builder {
    fn spot(&self, span: Range<usize>) -> Spot {
        Spot { file: self.file, start: span.start as u32, end: span.end as u32 }
    }

    fn table(&self, at: Spot, table: DeTable<'_>, depth: usize) -> Read<Node> {
        let mut entries = Vec::with_capacity(table.len());
        for (key, value) in table {
            let node = self.node(value, depth + 1).map_err(|fault| fault.within(key.get_ref()))?;
            entries.push(Entry { at: self.spot(key.span()), key: Arc::from(&**key.get_ref()), node });
        }
        Ok(Node::table(at, entries))
    }

    fn node(&self, value: Spanned<DeValue<'_>>, depth: usize) -> Read<Node> {
        let at = self.spot(value.span());
        if depth > limits::DEPTH {
            return Err(Fault::new(at, format!("values nest past the limit of {} levels", limits::DEPTH)));
        }
        let data = match value.into_inner() {
            DeValue::Table(table) => return self.table(at, table, depth),
            DeValue::Array(items) => {
                Data::List(items.into_iter().map(|item| self.node(item, depth + 1)).collect::<Read<_>>()?)
            }
            DeValue::String(text) => Data::Text(Arc::from(&*text)),
            DeValue::Boolean(flag) => Data::Flag(flag),
            DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
                .map(Data::Signed)
                .or_else(|_| u64::from_str_radix(whole.as_str(), whole.radix()).map(Data::Unsigned))
                .map_err(|_| Fault::new(at, "the number does not fit in 64 bits"))?,
            DeValue::Float(decimal) => match decimal.as_str().parse::<f64>() {
                Ok(number) if number.is_finite() => Data::Decimal(number),
                _ => return Err(Fault::new(at, "numbers must be finite: not NaN, and not infinite")),
            },
            DeValue::Datetime(_) => {
                return Err(Fault::new(
                    at,
                    "no key takes a date or a time; write seconds, or text in quotes",
                ));
            }
        };
        Ok(Node { at, data })
    }
}
