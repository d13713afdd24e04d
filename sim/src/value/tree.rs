//! Between a [`Value`] and its tokens.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::Value;
use super::error::Fault;
use super::token::{MAX_DEPTH, Name, Sink, Source, Token};

/// Grows a tree from tokens, which it does not trust to be in order.
#[derive(Default)]
pub(super) struct Builder {
    open: SmallVec<[Open; 4]>,
    done: Option<Value>,
}

enum Open {
    Some,
    Variant(Cow<'static, str>),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>, Option<Value>),
    Struct(Cow<'static, str>, Vec<(Cow<'static, str>, Value)>, Option<Cow<'static, str>>),
}

impl Builder {
    pub(super) fn finish(self) -> Result<Value, Fault> {
        self.done.ok_or_else(Fault::malformed)
    }

    fn begin(&mut self, open: Open) -> Result<(), Fault> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        self.open.push(open);
        Ok(())
    }

    /// Hands a whole value to whatever waits for it.
    fn complete(&mut self, mut value: Value) -> Result<(), Fault> {
        loop {
            match self.open.last_mut() {
                None => self.done = Some(value),
                Some(Open::List(items)) => items.push(value),
                Some(Open::Map(entries, key)) => match key.take() {
                    Some(key) => entries.push((key, value)),
                    None => *key = Some(value),
                },
                Some(Open::Struct(_, fields, field)) => {
                    fields.push((field.take().ok_or_else(Fault::malformed)?, value));
                }
                Some(Open::Some | Open::Variant(_)) => {
                    value = match self.open.pop() {
                        Some(Open::Variant(name)) => Value::Variant { name, value: Box::new(value) },
                        _ => Value::Option(Some(Box::new(value))),
                    };
                    continue;
                }
            }
            return Ok(());
        }
    }
}

impl Sink for Builder {
    fn put(&mut self, token: Token<'_>) -> Result<(), Fault> {
        let value = match token {
            Token::Unit => Value::Unit,
            Token::Bool(value) => Value::Bool(value),
            Token::Int(value) => Value::Int(value),
            Token::Uint(value) => Value::Uint(value),
            Token::F32(value) => Value::F32(value),
            Token::F64(value) => Value::F64(value),
            Token::Text(text) => Value::Text(text.to_owned()),
            Token::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            Token::Id(id) => Value::Id(id),
            Token::None => Value::Option(None),
            Token::Some => return self.begin(Open::Some),
            Token::List => return self.begin(Open::List(Vec::new())),
            Token::Map => return self.begin(Open::Map(Vec::new(), None)),
            Token::Struct(name) => return self.begin(Open::Struct(name.keep(), Vec::new(), None)),
            Token::Variant(name) => return self.begin(Open::Variant(name.keep())),
            Token::Field(name) => {
                let Some(Open::Struct(_, _, field @ None)) = self.open.last_mut() else {
                    return Err(Fault::malformed());
                };
                *field = Some(name.keep());
                return Ok(());
            }
            Token::End => match self.open.pop() {
                Some(Open::List(items)) => Value::List(items),
                Some(Open::Map(entries, None)) => Value::Map(entries),
                Some(Open::Struct(name, fields, None)) => Value::Struct { name, fields },
                _ => return Err(Fault::malformed()),
            },
        };
        self.complete(value)
    }
}

/// Yields the tokens of a tree.
pub(super) struct Walker<'a> {
    next: Option<&'a Value>,
    open: SmallVec<[Rest<'a>; 8]>,
}

/// What is left of a container.
enum Rest<'a> {
    List(std::slice::Iter<'a, Value>),
    Map(std::slice::Iter<'a, (Value, Value)>, Option<&'a Value>),
    Struct(std::slice::Iter<'a, (Cow<'static, str>, Value)>),
}

impl<'a> Walker<'a> {
    pub(super) fn new(value: &'a Value) -> Self {
        Self { next: Some(value), open: SmallVec::new() }
    }

    fn enter(&mut self, value: &'a Value) -> Token<'a> {
        match value {
            Value::Unit => Token::Unit,
            Value::Bool(value) => Token::Bool(*value),
            Value::Int(value) => Token::Int(*value),
            Value::Uint(value) => Token::Uint(*value),
            Value::F32(value) => Token::F32(*value),
            Value::F64(value) => Token::F64(*value),
            Value::Text(text) => Token::Text(text),
            Value::Bytes(bytes) => Token::Bytes(bytes),
            Value::Id(id) => Token::Id(*id),
            Value::Option(None) => Token::None,
            Value::Option(Some(inner)) => {
                self.next = Some(inner);
                Token::Some
            }
            Value::Variant { name, value } => {
                self.next = Some(value);
                Token::Variant(Name::Borrowed(name))
            }
            Value::List(items) => {
                self.open.push(Rest::List(items.iter()));
                Token::List
            }
            Value::Map(entries) => {
                self.open.push(Rest::Map(entries.iter(), None));
                Token::Map
            }
            Value::Struct { name, fields } => {
                self.open.push(Rest::Struct(fields.iter()));
                Token::Struct(Name::Borrowed(name))
            }
        }
    }
}

impl<'a> Source<'a> for Walker<'a> {
    fn next(&mut self) -> Result<Token<'a>, Fault> {
        if let Some(value) = self.next.take() {
            return Ok(self.enter(value));
        }
        let value = match self.open.last_mut().ok_or_else(Fault::malformed)? {
            Rest::List(items) => items.next(),
            Rest::Map(entries, waiting) => waiting.take().or_else(|| {
                let (key, value) = entries.next()?;
                *waiting = Some(value);
                Some(key)
            }),
            Rest::Struct(fields) => match fields.next() {
                Some((name, value)) => {
                    self.next = Some(value);
                    return Ok(Token::Field(Name::Borrowed(name)));
                }
                None => None,
            },
        };
        Ok(match value {
            Some(value) => self.enter(value),
            None => {
                self.open.pop();
                Token::End
            }
        })
    }
}
