//! A TOML value that knows where it was written, and the readers that turn one into a number, a vector or
//! a choice. Lists and tables are shared, so a prefab costs nothing to copy into its objects.

use std::fmt::Display;
use std::sync::Arc;

use tickwork_sim::math::{self, Quat, Vec3};
use tickwork_sim::value::{Value, nearest};
use tickwork_sim::{PlayerId, limits};

use super::hints;
use crate::Error;

/// A stretch of one of the files that were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spot {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

/// What is wrong at a spot.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub at: Spot,
    /// The keys that lead to it, with dots between them.
    pub key: String,
    pub message: String,
    /// The fault of a file that is named here, which is shown instead.
    pub elsewhere: Option<Error>,
}

pub(crate) type Read<T> = Result<T, Fault>;

impl Fault {
    pub fn new(at: Spot, message: impl Into<String>) -> Self {
        Self { at, key: String::new(), message: message.into(), elsewhere: None }
    }

    /// The same fault, seen from the table that holds `key`.
    pub fn within(mut self, key: &str) -> Self {
        self.key = if self.key.is_empty() { key.to_owned() } else { format!("{key}.{}", self.key) };
        self
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: Spot,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Flag(bool),
    Signed(i64),
    /// Past `i64::MAX`, as a seed may be.
    Unsigned(u64),
    /// Always finite.
    Decimal(f64),
    Text(Arc<str>),
    List(Arc<[Node]>),
    /// In the order of the keys.
    Table(Arc<[Entry]>),
}

/// A key of a table, and its value.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Arc<str>,
    pub at: Spot,
    pub node: Node,
}

impl Entry {
    /// Reads the value, naming the key in any fault.
    pub fn read<'a, T>(&'a self, how: impl FnOnce(&'a Node) -> Read<T>) -> Read<T> {
        how(&self.node).map_err(|fault| fault.within(&self.key))
    }

    /// The fault of a key that is none of `known`.
    pub fn unknown(&self, known: &[&str]) -> Fault {
        Fault::new(self.at, format!("unknown key `{}`; {}", self.key, suggestion(&self.key, known)))
    }
}

/// The nearest of `known`, or else all of them.
pub(crate) fn suggestion(word: &str, known: &[&str]) -> String {
    const MOST_LISTED: usize = 40;
    if let Some(near) = nearest(word, known.iter().copied()) {
        return format!("did you mean `{near}`?");
    }
    let listed: Vec<_> = known.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "there are none".to_owned(),
        1..=MOST_LISTED => format!("the known ones are {}", listed.join(", ")),
        _ => format!("the known ones include {}", listed.join(", ")),
    }
}

/// Sets the fields of `$target` from the keys of the same names, each through its reader. Any other key is
/// a fault, but for those after `also`, which the caller reads itself.
macro_rules! fields {
    ($node:expr, $target:expr, { $($field:ident: $how:expr),* $(,)? } $(, also [$($also:expr),*])?) => {{
        let also: &[&str] = &[$($($also),*)?];
        for entry in $node.entries()? {
            match &*entry.key {
                $(stringify!($field) => $target.$field = entry.read($how)?.into(),)*
                key if also.contains(&key) => {}
                _ => return Err(entry.unknown(&[&[$(stringify!($field)),*][..], also].concat())),
            }
        }
    }};
}
pub(crate) use fields;

impl Node {
    pub fn table(at: Spot, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        Self { at, data: Data::Table(entries.into()) }
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.at, message)
    }

    /// The fault of the file that this names.
    pub fn fault_in(&self, error: Error) -> Fault {
        Fault { elsewhere: Some(error), ..self.fault("") }
    }

    /// The fault of a value of the wrong sort.
    pub fn expected(&self, what: impl Display) -> Fault {
        let found = match &self.data {
            Data::Flag(flag) => flag.to_string(),
            Data::Signed(number) => number.to_string(),
            Data::Unsigned(number) => number.to_string(),
            Data::Decimal(number) => format!("{number:?}"),
            Data::Text(text) => hints::found_text(text),
            Data::List(items) => format!("a list of {}{}", items.len(), hints::found_list(items)),
            Data::Table(_) => "a table".to_owned(),
        };
        self.fault(format!("expected {what}, found {found}"))
    }

    pub fn entries(&self) -> Read<&[Entry]> {
        match &self.data {
            Data::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table, as in { key = value }")),
        }
    }

    /// Checks that it is a table with no keys but these.
    pub fn only(&self, known: &[&str]) -> Read<()> {
        let stranger = self.entries()?.iter().find(|entry| !known.contains(&&*entry.key));
        stranger.map_or(Ok(()), |entry| Err(entry.unknown(known)))
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Data::Table(entries) = &self.data else { return None };
        entries.binary_search_by(|entry| (*entry.key).cmp(key)).ok().map(|at| &entries[at])
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn optional<'a, T>(&'a self, key: &str, how: impl FnOnce(&'a Self) -> Read<T>) -> Read<Option<T>> {
        self.entry(key).map(|entry| entry.read(how)).transpose()
    }

    pub fn required<'a, T>(&'a self, key: &str, how: impl FnOnce(&'a Self) -> Read<T>) -> Read<T> {
        self.optional(key, how)?.ok_or_else(|| self.fault(format!("`{key}` is missing")))
    }

    /// The one entry that it has of `keys`, if any.
    pub fn at_most_one(&self, keys: &[&str], rule: &str) -> Read<Option<&Entry>> {
        let mut present = keys.iter().filter_map(|key| self.entry(key));
        match (present.next(), present.next()) {
            (Some(a), Some(b)) => {
                let (first, second) = if a.at.start <= b.at.start { (a, b) } else { (b, a) };
                Err(Fault::new(second.at, format!("`{}` can't go with `{}`: {rule}", second.key, first.key)))
            }
            (one, _) => Ok(one),
        }
    }

    pub fn items(&self) -> Read<&[Self]> {
        match &self.data {
            Data::List(items) => Ok(items),
            _ => Err(self.expected("a list, as in [a, b]")),
        }
    }

    pub fn list<'a, T>(&'a self, how: impl FnMut(&'a Self) -> Read<T>) -> Read<Vec<T>> {
        self.items()?.iter().map(how).collect()
    }

    /// Its items; a lone value serves as a list of one.
    pub fn one_or_more(&self) -> &[Self] {
        self.items().unwrap_or(std::slice::from_ref(self))
    }

    /// The tables written as `[[key]]`.
    pub fn tables(&self, key: &str) -> Read<&[Self]> {
        match self.entry(key) {
            None => Ok(&[]),
            Some(Entry { node: Self { data: Data::Table(_), .. }, at, .. }) => {
                Err(Fault::new(*at, format!("write [[{key}]], in double brackets: a file may have many")))
            }
            Some(entry) => entry.read(Self::items),
        }
    }

    pub fn flag(&self) -> Read<bool> {
        match self.data {
            Data::Flag(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn str(&self) -> Read<&str> {
        match &self.data {
            Data::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    pub fn text(&self) -> Read<String> {
        self.str().map(str::to_owned)
    }

    /// The name of a file or folder.
    pub fn path(&self) -> Read<&str> {
        match self.str()? {
            "" => Err(self.fault("the path is empty")),
            path if path.contains(char::is_control) => {
                Err(self.fault(format!("the path holds a control character; {}", hints::BACKSLASHES)))
            }
            path => Ok(path),
        }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Read<T> {
        let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>();
        let word = self.str().map_err(|_| self.expected(format_args!("one of {:?}", names())))?;
        match choices.iter().find(|choice| choice.0 == word) {
            Some(choice) => Ok(choice.1),
            None => Err(self.fault(format!("unknown choice `{word}`; {}", suggestion(word, &names())))),
        }
    }

    /// A whole number from `low` to `high`. A decimal with no fraction serves.
    pub fn whole_in<T>(&self, low: T, high: T) -> Read<T>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        /// Past this a decimal no longer says which whole number was meant.
        const EXACT: f64 = (1_u64 << 53) as f64;
        let number = match self.data {
            Data::Signed(number) => Some(i128::from(number)),
            Data::Unsigned(number) => Some(i128::from(number)),
            Data::Decimal(number) if number.fract() == 0.0 && number.abs() <= EXACT => Some(number as i128),
            _ => None,
        };
        number
            .and_then(|number| T::try_from(number).ok())
            .filter(|number| *number >= low && *number <= high)
            .ok_or_else(|| self.expected(format_args!("a whole number from {low} to {high}")))
    }

    pub fn count(&self) -> Read<u32> {
        self.whole_in(0, u32::MAX)
    }

    pub fn long(&self) -> Read<u64> {
        self.whole_in(0, u64::MAX)
    }

    pub fn player(&self) -> Read<PlayerId> {
        self.whole_in(0, limits::PLAYERS as u8 - 1).map(PlayerId)
    }

    pub fn double(&self) -> Read<f64> {
        match self.data {
            Data::Signed(number) => Ok(number as f64),
            Data::Unsigned(number) => Ok(number as f64),
            Data::Decimal(number) => Ok(number),
            _ => Err(self.expected("a number")),
        }
    }

    pub fn number(&self) -> Read<f32> {
        let number = self.double()? as f32;
        if number.is_finite() { Ok(number) } else { Err(self.expected("a number between -3e38 and 3e38")) }
    }

    /// Degrees, as radians.
    pub fn angle(&self) -> Read<f32> {
        self.number().map(f32::to_radians)
    }

    /// Exactly `N` numbers; `what` describes them.
    pub fn numbers<const N: usize>(&self, what: &str) -> Read<[f32; N]> {
        let items = self.items().ok().filter(|items| items.len() == N).ok_or_else(|| self.expected(what))?;
        let mut numbers = [0.0; N];
        for (number, item) in numbers.iter_mut().zip(items) {
            *number = item.number()?;
        }
        Ok(numbers)
    }

    /// Any count of numbers. Since the count can't give a decimal comma away, the spacing has to.
    pub fn number_list(&self) -> Read<Vec<f32>> {
        if hints::has_decimal_commas(self.items()?) {
            return Err(self.fault(hints::AMBIGUOUS_COMMAS));
        }
        self.list(Self::number)
    }

    pub fn vector(&self) -> Read<Vec3> {
        self.numbers("three numbers, as in [0, 1.5, 0]").map(Vec3::from)
    }

    /// An axis scaled by degrees, as one scaled by radians.
    pub fn spin(&self) -> Read<Vec3> {
        Ok(self.vector()?.map(f32::to_radians))
    }

    pub fn rotation(&self) -> Read<Quat> {
        let [pitch, yaw, roll] = self.numbers("[pitch, yaw, roll] in degrees")?.map(f32::to_radians);
        Ok(math::rotation(pitch, yaw, roll))
    }

    /// `N` numbers, or one for them all.
    pub fn spread<const N: usize>(&self) -> Read<[f32; N]> {
        match self.data {
            Data::List(_) => self.numbers(&format!("one number, or a list of {N}")),
            _ => Ok([self.number()?; N]),
        }
    }

    pub fn scale(&self) -> Read<Vec3> {
        self.spread().map(Vec3::from)
    }

    pub fn rgb(&self) -> Read<[f32; 3]> {
        self.numbers("linear [red, green, blue], as in [0.8, 0.1, 0.1]")
    }

    pub fn rgba(&self) -> Read<[f32; 4]> {
        const WHAT: &str = "linear [red, green, blue] or [red, green, blue, alpha], as in [0.8, 0.1, 0.1]";
        match self.items().map(<[_]>::len) {
            Ok(4) => self.number_list().and_then(|_| self.numbers(WHAT)),
            _ => self.numbers(WHAT).map(|[red, green, blue]| [red, green, blue, 1.0]),
        }
    }

    /// As data whose type only the game knows.
    pub fn value(&self) -> Read<Value> {
        Ok(match &self.data {
            Data::Flag(flag) => Value::Bool(*flag),
            Data::Signed(number) => Value::Int(*number),
            Data::Unsigned(number) => Value::Uint(*number),
            Data::Decimal(number) => Value::F64(*number),
            Data::Text(text) => Value::Text(text.to_string()),
            Data::List(items) if hints::has_decimal_commas(items) => {
                return Err(self.fault(hints::AMBIGUOUS_COMMAS));
            }
            Data::List(_) => Value::List(self.list(Self::value)?),
            Data::Table(entries) => {
                let pair = |entry: &Entry| Ok((Value::Text(entry.key.to_string()), entry.read(Self::value)?));
                Value::Map(entries.iter().map(pair).collect::<Read<_>>()?)
            }
        })
    }

    /// How far a key with dots in it leads: the spot of the last value on the way that exists.
    pub fn locate(&self, key: &str) -> Spot {
        let (mut node, mut rest) = (self, key);
        while !rest.is_empty() {
            // A key may itself hold dots, so try each one as its end.
            let ends = rest.match_indices('.').map(|(at, _)| at).chain([rest.len()]);
            let Some((next, end)) = ends.into_iter().find_map(|end| Some((node.step(&rest[..end])?, end)))
            else {
                break;
            };
            (node, rest) = (next, rest.get(end + 1..).unwrap_or_default());
        }
        node.at
    }

    fn step(&self, part: &str) -> Option<&Self> {
        match &self.data {
            Data::List(items) => items.get(part.parse::<usize>().ok()?),
            _ => self.get(part),
        }
    }
}
