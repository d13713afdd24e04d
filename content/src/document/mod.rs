//! TOML files read into trees that remember where each value was written, so that a fault found at any
//! later stage can show its line.

mod excerpts;
mod hints;
mod node;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tickwork_sim::limits;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use self::excerpts::Excerpt;
use self::excerpts::Patchwork;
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
        let number = self.add(file)?;
        self.parse(number, &Patchwork::without(&self.files[number as usize].1, &[]))
    }

    /// [`read`](Self::read), but most of a long list of objects is left as excerpts, for [`objects`](Self::objects).
    pub fn read_scene(&mut self, file: &Found) -> Result<(Node, Vec<Excerpt>), Error> {
        let number = self.add(file)?;
        let text = &self.files[number as usize].1;
        let excerpts = excerpts::find(text, number);
        Ok((self.parse(number, &Patchwork::without(text, &excerpts))?, excerpts))
    }

    pub fn objects(&self, excerpt: &Excerpt) -> Read<Vec<Node>> {
        let parsed = self.parse(excerpt.file, &Patchwork::of(&self.files[excerpt.file as usize].1, excerpt));
        let root =
            parsed.map_err(|error| Fault { elsewhere: Some(error), ..Fault::new(Spot::default(), "") })?;
        root.tables("object").map(<[Node]>::to_vec)
    }

    fn parse(&self, number: u32, patchwork: &Patchwork) -> Result<Node, Error> {
        let ((file, text), builder) = (&self.files[number as usize], Builder { file: number, patchwork });
        let table = DeTable::parse(&patchwork.text).map_err(|error| {
            syntax_error(
                file.path(),
                text,
                error.span().map(|span| patchwork.original(span)),
                error.message(),
            )
        })?;
        let whole = Spot { file: number, ..Spot::default() };
        builder.table(whole, table.into_inner(), 0).map_err(|fault| self.error(fault))
    }

    /// Keeps a file's text, and returns its number.
    fn add(&mut self, file: &Found) -> Result<u32, Error> {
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
        self.files.push((file.clone(), text));
        Ok(self.files.len() as u32 - 1)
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

fn syntax_error(file: &Path, text: &str, span: Option<Range<usize>>, message: &str) -> Error {
    let Some(span) = span else { return Error::new(file, message) };
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let line = &text[start..before.len() + after.find('\n').unwrap_or(after.len())];
    let located = Error::new(file, message).at_span(text, span);
    match hints::cause(line, before.len() - start, message) {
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
struct Builder<'a> {
    file: u32,
    patchwork: &'a Patchwork,
}

impl Builder<'_> {
    fn spot(&self, span: Range<usize>) -> Spot {
        let span = self.patchwork.original(span);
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
