//! Cuts a long scene's list of objects into excerpts that can be parsed one at a time.
//!
//! The parser's tree of an object takes forty times its text, and ours ten times. So of a long list only the text is
//! kept, and each excerpt is parsed when its objects are wanted. The cuts are found with the parser's own lexer, which
//! knows a bracket from one in a string or a comment.

use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind::{Comma, Comment, LeftCurlyBracket, LeftSquareBracket, Newline};
use toml_parser::lexer::TokenKind::{RightCurlyBracket, RightSquareBracket, Whitespace};

/// Bytes in an excerpt, at least. Larger: more memory. A list shorter than this is parsed with its file.
const LEAST: usize = 1 << 18;

/// Whole objects, one after another.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub file: u32,
    pub range: Range<usize>,
    /// Whether they are items of `object = [...]`, as against `[[object]]` tables.
    inline: bool,
}

/// Text for the parser that is put together from stretches of a file, with the way back to each.
#[derive(Default)]
pub(super) struct Patchwork {
    pub text: String,
    /// Where each stretch starts, here and in the file.
    starts: Vec<(usize, usize)>,
}

impl Patchwork {
    /// A file without these excerpts of it.
    pub fn without(text: &str, excerpts: &[Excerpt]) -> Self {
        let (mut rest, mut from) = (Self::default(), 0);
        for excerpt in excerpts {
            rest.push(text, from..excerpt.range.start);
            from = excerpt.range.end;
        }
        rest.push(text, from..text.len());
        rest
    }

    /// An excerpt as a document of its own.
    pub fn of(text: &str, excerpt: &Excerpt) -> Self {
        let (before, after) = if excerpt.inline { ("object=[", "]") } else { ("", "") };
        let mut alone = Self { text: before.to_owned(), starts: vec![(0, excerpt.range.start)] };
        alone.push(text, excerpt.range.clone());
        alone.text.push_str(after);
        alone
    }

    fn push(&mut self, text: &str, range: Range<usize>) {
        self.starts.push((self.text.len(), range.start));
        self.text.push_str(&text[range]);
    }

    /// Where a span of this text is in the file.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let (here, there) = self.starts[self.starts.partition_point(|start| start.0 <= at) - 1];
            there + (at - here)
        };
        let start = place(span.start);
        start..if span.is_empty() { start } else { place(span.end - 1) + 1 }
    }
}

/// The excerpts that a file can do without, in order. What is left still has the list's last object, so the parser
/// finds any clash between the list and another key.
pub(super) fn find(text: &str, file: u32) -> Vec<Excerpt> {
    let mut excerpts = Vec::new();
    // Where the objects start that have been passed since the last cut, or since another table.
    let mut run = None;
    let mut boundary = |run: &mut Option<usize>, at: usize, inline: bool| {
        let start = *run.get_or_insert(at);
        if at - start >= LEAST {
            excerpts.push(Excerpt { file, range: start..at, inline });
            *run = Some(at);
        }
    };
    // The start of the present statement, and its first few tokens with no space between them.
    let (mut start, mut opening) = (0, String::new());
    let (mut depth, mut in_root) = (0_usize, true);
    for token in Source::new(text).lex().filter(|token| !matches!(token.kind(), Whitespace | Comment)) {
        let span = token.span().start()..token.span().end();
        match token.kind() {
            Newline if depth == 0 => {
                match &*opening {
                    "[[object]]" => boundary(&mut run, start, false),
                    header if header.starts_with("[object.") || header.starts_with("[[object.") => {}
                    other if other.starts_with('[') || in_root => run = None,
                    _ => {}
                }
                in_root &= !opening.starts_with('[');
                opening.clear();
                continue;
            }
            LeftSquareBracket | LeftCurlyBracket => depth += 1,
            RightSquareBracket | RightCurlyBracket => depth = depth.saturating_sub(1),
            Comma if depth == 1 && in_root && opening.starts_with("object=[") => {
                boundary(&mut run, span.end, true)
            }
            _ => {}
        }
        if opening.is_empty() {
            start = span.start;
        }
        if opening.len() <= "[[object]]".len() {
            opening.push_str(&text[span]);
        }
    }
    excerpts
}
