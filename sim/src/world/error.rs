//! Why a sim could not start, step or do what a game asked.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::ObjectId;
use crate::scene::SceneError;
use crate::scene::check::Invalid;
use crate::value::ValueError;

/// The result of anything in a sim that can fail. Systems return it, so `?` works in them.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A failure, with the tick and system that it happened in.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Located>);

#[derive(Clone, PartialEq)]
struct Located {
    tick: Option<u64>,
    system: Option<String>,
    kind: ErrorKind,
}

/// What went wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The scene does not suit the game.
    #[error(transparent)]
    Scene(SceneError),
    /// The game's registrations clash.
    #[error("{0}")]
    Registration(String),
    /// A type was used that the game never registered.
    #[error(
        "`{type_name}` is not registered: call `rules.{register}::<{type_name}>(..)` in `Game::register`"
    )]
    #[non_exhaustive]
    Unregistered {
        /// The Rust type.
        type_name: &'static str,
        /// The method of [`Rules`](crate::Rules) that registers it.
        register: &'static str,
    },
    /// The object was despawned, or never existed.
    #[error("object {0} does not exist")]
    NoSuchObject(ObjectId),
    /// The object lacks a component.
    #[error("{object} has no `{component}`")]
    #[non_exhaustive]
    MissingComponent {
        /// Its name, or `#id`.
        object: String,
        /// The component's registered name.
        component: &'static str,
    },
    /// A NaN, an infinity or a number out of its range reached the state.
    #[error("{}: {reason}", [object.as_deref().unwrap_or(""), component, field].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join("."))]
    #[non_exhaustive]
    BadValue {
        /// Its name, or `#id`; `None` for a resource or an event.
        object: Option<String>,
        /// The registered name of the component, resource or event.
        component: String,
        /// The path to the field, with dots.
        field: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A spawn would pass the limit on objects.
    #[error("cannot spawn: the limit of {0} objects is reached")]
    ObjectLimit(u32),
    /// The call makes no sense, for the reason given.
    #[error("{0}")]
    Refused(String),
    /// A system panicked with this message.
    #[error("panicked: {0}")]
    Panic(String),
    /// A game's own error.
    #[error("{0}")]
    Game(String),
    /// One of the game's invariants does not hold.
    #[error("invariant {name:?} is broken: {message}")]
    #[non_exhaustive]
    Invariant {
        /// What it was registered as.
        name: &'static str,
        /// What it said.
        message: String,
    },
    /// An input frame was refused, and the state is as it was.
    #[error("bad input: {0}")]
    BadInput(String),
    /// A stored state was refused, and the state is as it was.
    #[error("cannot load the state: {0}")]
    BadState(String),
    /// The next level could not be loaded, and the state is as it was.
    #[error("cannot change to level {name:?}: {cause}")]
    #[non_exhaustive]
    Level {
        /// What the game asked for.
        name: String,
        /// What the host said.
        cause: String,
    },
}

impl Error {
    /// A game's own error.
    pub fn game(message: impl fmt::Display) -> Self {
        ErrorKind::Game(message.to_string()).into()
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The tick that the failed step was making.
    pub fn tick(&self) -> Option<u64> {
        self.0.tick
    }

    /// The game's system that failed.
    pub fn system(&self) -> Option<&str> {
        self.0.system.as_deref()
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        ErrorKind::Refused(reason.into()).into()
    }

    pub(crate) fn unregistered<T>(register: &'static str) -> Self {
        ErrorKind::Unregistered { type_name: std::any::type_name::<T>(), register }.into()
    }

    pub(crate) fn at(mut self, tick: u64) -> Self {
        self.0.tick.get_or_insert(tick);
        self
    }

    pub(crate) fn within(mut self, system: &str) -> Self {
        self.0.system.get_or_insert_with(|| system.to_owned());
        self
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Located { tick: None, system: None, kind }))
    }
}

impl From<SceneError> for Error {
    fn from(error: SceneError) -> Self {
        ErrorKind::Scene(error).into()
    }
}

impl From<ValueError> for Error {
    fn from(error: ValueError) -> Self {
        Self::refused(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.tick, &self.0.system) {
            (Some(tick), Some(system)) => write!(f, "tick {tick}, system `{system}`: ")?,
            (Some(tick), None) => write!(f, "tick {tick}: ")?,
            (None, Some(system)) => write!(f, "system `{system}`: ")?,
            (None, None) => {}
        }
        self.0.kind.fmt(f)
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns it print the sentence.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl Invalid {
    /// As the error of a running sim. `object` is a [`label`](crate::World::label).
    pub(crate) fn into_error(self, object: Option<String>, component: &str) -> Error {
        ErrorKind::BadValue { object, component: component.to_owned(), field: self.key, reason: self.message }
            .into()
    }
}

/// Runs a game's code, and turns a panic in it into an error.
pub(crate) fn catching<R>(code: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::from(ErrorKind::Panic(text.unwrap_or("(no message)").to_owned())))
    })
}
