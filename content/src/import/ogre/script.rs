//! The syntax of Ogre's scripts: lines of words, any of which may head a block in braces.

use std::ops::Range;

use tickwork_sim::limits;

use crate::Error;
use crate::import::{Result, nodes};

#[derive(Default)]
pub(super) struct Line {
    /// Never empty, save for a block that no line heads.
    pub words: Vec<String>,
    pub block: Vec<Line>,
}

/// The lines at the top of a script, and the fault that ended it early if one did.
pub(super) fn parse(text: &str) -> (Vec<Line>, Result<()>) {
    // The line whose block is open at each level, under one that stands for the file.
    let mut open = vec![Line::default()];
    let mut outcome = read(text, &mut open);
    if open.len() > 1 && outcome.is_ok() {
        outcome = Err(Error::because("the closing `}` is missing").at_span(text, text.len()..text.len()));
    }
    while close(&mut open) {}
    (open.pop().unwrap_or_default().block, outcome)
}

fn read(text: &str, open: &mut Vec<Line>) -> Result<()> {
    let (mut at, mut on_new_line) = (0, true);
    while let Some(span) = next_token(text, at) {
        at = span.end;
        let fault = |cause: String| Err(Error::because(cause).at_span(text, span.clone()));
        let depth = open.len();
        let lines = &mut open[depth - 1].block;
        match &text[span.clone()] {
            "{" if depth > limits::DEPTH => return fault(nodes::too_deep()),
            "{" => {
                let head = lines.pop_if(|line| line.block.is_empty()).unwrap_or_default();
                open.push(head);
            }
            "}" if depth == 1 => return fault("there is a `}` too many".to_owned()),
            "}" => _ = close(open),
            "\n" | "\r" => {}
            comment if comment.starts_with("//") || comment.starts_with("/*") => continue,
            word => {
                if std::mem::take(&mut on_new_line) {
                    lines.push(Line::default());
                }
                let last = lines.len() - 1;
                lines[last].words.push(word.trim_matches('"').to_owned());
                continue;
            }
        }
        on_new_line = true;
    }
    Ok(())
}

/// Ends the innermost block; `false` if none is open.
fn close(open: &mut Vec<Line>) -> bool {
    let [.., outer, inner] = &mut open[..] else { return false };
    outer.block.push(std::mem::take(inner));
    open.pop().is_some()
}

fn next_token(text: &str, at: usize) -> Option<Range<usize>> {
    let ends_line = |c: char| matches!(c, '\n' | '\r');
    let start = at + text[at..].find(|c: char| ends_line(c) || !c.is_whitespace())?;
    let rest = &text[start..];
    let length = match rest.as_bytes() {
        [b'{' | b'}' | b'\n' | b'\r', ..] => Some(1),
        [b'/', b'/', ..] => rest.find(ends_line),
        [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
        [b'"', ..] => rest[1..]
            .find(|c| c == '"' || ends_line(c))
            .map(|end| end + 1 + usize::from(rest[end + 1..].starts_with('"'))),
        _ => (rest.char_indices().skip(1))
            .find(|&(at, c)| c.is_whitespace() || matches!(c, '{' | '}') || rest[at..].starts_with("//"))
            .map(|(at, _)| at),
    };
    Some(start..start + length.unwrap_or(rest.len()))
}
