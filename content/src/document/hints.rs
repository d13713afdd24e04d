//! Names the usual causes of TOML that doesn't parse, or doesn't say what its writer meant: habits from
//! other languages and locales, and what word processors do to text.

use super::node::{Data, Node};

pub(super) const BACKSLASHES: &str =
    "between double quotes a backslash starts an escape, so write paths with / or between 'single quotes'";
pub(super) const AMBIGUOUS_COMMAS: &str = "some commas here look like decimal commas: write 1.5, not 1,5; \
    if they do part numbers, put a space after each";
const DECIMAL_COMMA: &str = "a decimal comma? Write 1.5, not 1,5, and 1000, not 1,000";

/// The likely cause of a syntax error at byte `column` of `line`.
pub(super) fn cause(line: &str, column: usize, message: &str) -> Option<String> {
    let code = code_of(line);
    let has = |set: &str| code.contains(|letter| set.contains(letter));
    let cause = if line.contains('\\')
        && (message.contains("escape") || message.contains("unicode") || !is_closed(line))
    {
        BACKSLASHES
    } else if has("“”„‘’«»") || !is_closed(line) && line.contains(['“', '”', '’']) {
        "these are curly (smart) quotes; write straight ones: \""
    } else if has("−–—") {
        "this is a typographic dash; write a plain minus: -"
    } else if let Some(odd) = code.chars().find(|&letter| is_invisible(letter)) {
        return Some(format!("there is an invisible character here, U+{:04X}; retype it", u32::from(odd)));
    } else if code.trim_start().starts_with("```") {
        "this is a Markdown fence; delete it, and the one that closes it"
    } else if has(";") {
        "part the items of a list with commas, not semicolons, and start a comment with #"
    } else if code.contains("//") || code.contains("/*") {
        "a comment starts with #"
    } else if has_decimal_comma_near(line, column) {
        DECIMAL_COMMA
    } else if has_bare_point(&code) {
        "a decimal point needs a digit on each side: 0.5 and 1.0, not .5 and 1."
    } else if ["True", "False", "TRUE", "FALSE"].iter().any(|word| code.contains(word)) {
        "true and false are written in small letters"
    } else if has(":") {
        "write key = value, with an equals sign"
    } else {
        return None;
    };
    Some(cause.to_owned())
}

fn is_invisible(letter: char) -> bool {
    letter.is_whitespace() && !letter.is_ascii() || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{feff}')
}

/// The line without its comment and the insides of its strings, and the quote that is left open.
fn scan(line: &str) -> (String, Option<char>) {
    let (mut code, mut quote, mut escaped) = (String::new(), None, false);
    for letter in line.chars() {
        match (quote, letter) {
            (Some(_), _) if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) if letter == open => quote = None,
            (Some(_), _) => {}
            (None, '#') => break,
            (None, '"' | '\'') => quote = Some(letter),
            (None, _) => code.push(letter),
        }
    }
    (code, quote)
}

fn code_of(line: &str) -> String {
    scan(line).0
}

fn is_closed(line: &str) -> bool {
    scan(line).1.is_none()
}

/// Whether the run of digits and commas that the error touches has a comma between two digits.
fn has_decimal_comma_near(line: &str, column: usize) -> bool {
    let bytes = line.as_bytes();
    let in_number = |byte: &&u8| byte.is_ascii_digit() || b",.-".contains(byte);
    let (before, after) = bytes.split_at(column.min(bytes.len()));
    let before = before.trim_ascii_end();
    let start = before.len() - before.iter().rev().take_while(in_number).count();
    let end = bytes.len() - after.len() + after.iter().take_while(in_number).count();
    bytes[start..end].windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']))
}

fn has_bare_point(code: &str) -> bool {
    let value = format!("{} ", code.split_once('=').map_or(code, |(_, value)| value));
    value.as_bytes().windows(3).any(|three| {
        let (digit, blank) = (u8::is_ascii_digit, |byte| b" ,-[]}".contains(byte));
        three[1] == b'.' && (digit(&three[0]) && blank(&three[2]) || blank(&three[0]) && digit(&three[2]))
    })
}

/// Describes text that was found where something else belongs.
pub(super) fn found_text(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown: String = text.chars().take(SHOWN).collect();
    let hint = if text.trim().parse::<f64>().is_ok_and(f64::is_finite) || matches!(text, "true" | "false") {
        " (leave the quotes out)".to_owned()
    } else if text.trim().replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite) {
        format!(" ({DECIMAL_COMMA})")
    } else {
        String::new()
    };
    format!("the text {shown:?}{hint}")
}

/// What to add about a list of the wrong length.
pub(super) fn found_list(items: &[Node]) -> String {
    if items.windows(2).any(is_split_decimal) { format!(" ({DECIMAL_COMMA})") } else { String::new() }
}

/// Whether a list of whole numbers parts some with `, ` and others with a bare `,`, as in `[0,5, 1, 1]`.
/// Rows of a table, as in `[1,2,3, 4,5,6]`, don't count: no number has two decimal commas.
pub(super) fn has_decimal_commas(items: &[Node]) -> bool {
    let on_one_line = |pair: &[Node]| pair[1].at.start == pair[0].at.end + 2;
    items.iter().all(|item| matches!(item.data, Data::Signed(_)))
        && items.windows(2).any(is_split_decimal)
        && items.windows(2).any(on_one_line)
        && !items.windows(3).any(|three| three.windows(2).all(is_split_decimal))
}

fn is_split_decimal(pair: &[Node]) -> bool {
    matches!((&pair[0].data, &pair[1].data), (Data::Signed(_), Data::Signed(0..)))
        && pair[1].at.start == pair[0].at.end + 1
}
