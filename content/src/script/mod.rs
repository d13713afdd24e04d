//! Input scripts: what each player does, written by hand as stretches of ticks.

mod compress;
mod read;
mod timeline;
mod write;

use std::path::Path;
use std::sync::Arc;

use tickwork_sim::{Buttons, Channel, Command, InputFrame, InputNames, PlayerId, Sim};

use self::timeline::Timeline;
use crate::document::{Fault, Node, Sources, Spot};
use crate::{Error, Found};

/// Units of movement in a full push, and of angle in a degree: those of `PlayerInput`.
const MOVE_UNITS: f64 = 10_000.0;
const DEGREE_UNITS: f64 = 100.0;
/// Written for a yaw or pitch that goes back to the character's own.
const OWN: &str = "own";

/// The input of every tick, from a file of `[[input]]` and `[[command]]` entries.
///
/// ```
/// use tickwork_content::InputScript;
/// use tickwork_sim::{Buttons, InputFrame, InputNames, PlayerId};
///
/// let text = "[[input]]\nfrom = 60\nto = 300\nmove = [0, 1]\nbuttons = ['run']";
/// let script = InputScript::parse(text, "walk.toml", &InputNames::default())?;
/// assert_eq!(script.end(), 300);
///
/// let mut frame = InputFrame::default();
/// script.frame(100, &mut frame);
/// assert_eq!(frame.player(PlayerId(0)).buttons, Buttons::RUN);
/// # Ok::<(), tickwork_content::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct InputScript {
    entries: Vec<Entry>,
    /// By tick, and within a tick as written.
    commands: Vec<(u64, Command)>,
    /// The top-level `end`, which overrides the last tick that is mentioned.
    end: Option<u64>,
    /// By player number.
    timelines: Vec<Timeline>,
    /// The file, if it has commands, with where the value of each is written.
    written: Option<Arc<(Sources, Vec<Spot>)>>,
}

/// One `[[input]]`. What is `None` is left to other entries.
#[derive(Clone, Debug, Default, PartialEq)]
struct Entry {
    player: PlayerId,
    from: u64,
    /// `None`: for ever.
    to: Option<u64>,
    present: Option<bool>,
    movement: Option<[i16; 2]>,
    /// `Some(None)`: back to the character's own.
    yaw: Option<Option<u16>>,
    pitch: Option<Option<i16>>,
    buttons: Buttons,
    channels: [Option<i32>; Channel::COUNT],
}

impl InputScript {
    /// Reads a script file. `names` are the buttons, channels and commands of the game that it is for.
    ///
    /// # Errors
    /// If the file can't be read or is not a script; the error gives the line.
    pub fn open(path: impl AsRef<Path>, names: &InputNames) -> Result<Self, Error> {
        Self::load(&Found::at(path)?, names)
    }

    /// Reads a script from its text. `file` is what errors call it.
    ///
    /// # Errors
    /// If the text is not a script; the error gives the line.
    pub fn parse(text: &str, file: &str, names: &InputNames) -> Result<Self, Error> {
        Self::load(&Found::in_memory(file, text.as_bytes().to_vec()), names)
    }

    /// Reads a script from anywhere: a disk, an archive, or the game's own binary.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn load(file: &Found, names: &InputNames) -> Result<Self, Error> {
        let mut sources = Sources::default();
        let root = sources.read(file)?;
        if sources.is_blank() {
            return Err(Error::new(file.path(), "the file is empty; a script has [[input]] entries"));
        }
        let mut script = read::script(&root, names).map_err(|fault| sources.error(fault))?;
        let mut commands = root.tables("command").unwrap_or_default().to_vec();
        commands.sort_by_key(|command| command.required("tick", Node::long).ok());
        let spots: Vec<_> = commands.iter().map(|command| command.locate("value")).collect();
        script.written = (!spots.is_empty()).then(|| Arc::new((sources, spots)));
        Ok(script)
    }

    /// Whether `sim` would take the commands of its next step. Their form was checked on loading, but only a level knows
    /// the objects that they name.
    ///
    /// # Errors
    /// For the first that it would refuse; the error gives the line.
    #[doc(hidden)]
    pub fn check_commands(&self, sim: &Sim) -> Result<(), Error> {
        let first = self.commands.partition_point(|(at, _)| *at < sim.tick());
        for (number, (_, command)) in
            (first..).zip(&self.commands[first..]).take_while(|it| it.1.0 == sim.tick())
        {
            let mut frame = InputFrame::default();
            frame.commands.push(command.clone());
            sim.check_input(&frame).map_err(|error| match self.written.as_deref() {
                Some((sources, spots)) => sources.error(Fault::new(spots[number], error.to_string())),
                None => Error::new("the input script", error),
            })?;
        }
        Ok(())
    }

    /// A short script that gives exactly these frames, the first of them on `first_tick`. Only what a sim
    /// ignores is lost: the input of a player who is not present.
    pub fn from_frames<'a>(first_tick: u64, frames: impl IntoIterator<Item = &'a InputFrame>) -> Self {
        compress::script(first_tick, frames)
    }

    fn new(entries: Vec<Entry>, mut commands: Vec<(u64, Command)>, end: Option<u64>) -> Self {
        commands.sort_by_key(|(tick, _)| *tick);
        let players = entries.iter().map(|entry| entry.player.0).max().map_or(0..0, |last| 0..last + 1);
        let of_player = |number| entries.iter().filter(|entry| entry.player.0 == number).collect::<Vec<_>>();
        let timelines = players.map(|number| Timeline::new(&of_player(number))).collect();
        Self { entries, commands, end, timelines, written: None }
    }

    /// Fills `frame` with the input of `tick`. Ticks may be asked for in any order.
    pub fn frame(&self, tick: u64, frame: &mut InputFrame) {
        frame.players.clear();
        frame.players.extend(self.timelines.iter().map(|timeline| timeline.at(tick)));
        frame.commands.clear();
        let later = &self.commands[self.commands.partition_point(|(at, _)| *at < tick)..];
        frame
            .commands
            .extend(later.iter().take_while(|(at, _)| *at == tick).map(|(_, command)| command.clone()));
    }

    /// One past the last tick that the script mentions, or its `end` key if it has one.
    pub fn end(&self) -> u64 {
        self.end.unwrap_or_else(|| {
            let entries = self.entries.iter().map(|entry| entry.to.unwrap_or(entry.from.saturating_add(1)));
            entries.chain(self.commands.last().map(|(tick, _)| tick.saturating_add(1))).max().unwrap_or(0)
        })
    }

    /// Whether it says nothing of when to stop: it has no `end`, and is empty or has an entry with no `to`.
    pub fn is_open_ended(&self) -> bool {
        self.end.is_none() && (self.entries() == 0 || self.entries.iter().any(|entry| entry.to.is_none()))
    }

    /// Whether any `[[input]]` entry is this player's.
    #[doc(hidden)]
    pub fn has_input_of(&self, player: PlayerId) -> bool {
        self.timelines.get(usize::from(player.0)).is_some_and(|timeline| !timeline.is_empty())
    }

    /// How many `[[input]]` and `[[command]]` entries it has.
    pub fn entries(&self) -> usize {
        self.entries.len() + self.commands.len()
    }

    /// The script as a file. Buttons and channels that `names` lacks are written by number.
    pub fn to_toml(&self, names: &InputNames) -> String {
        write::Toml { script: self, names }.to_string()
    }
}
