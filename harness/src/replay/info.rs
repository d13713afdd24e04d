//! What a recording says of itself.

use std::fmt;

use crate::error::Printable;

/// The facts of a replay or save that can be had without its game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplayInfo {
    /// Whether it is a save.
    pub is_save: bool,
    /// The version of the bytes.
    pub format: u32,
    /// The number of Tickwork's rules that it was recorded under.
    pub rules: u32,
    /// The game's name; empty for a plain scene.
    pub game: String,
    /// The number of the game's rules.
    pub game_rules: u32,
    /// Of the scene that it starts in.
    pub content_hash: u64,
    /// A seed that the host chose in place of the scene's.
    pub seed: Option<u64>,
    /// Ticks a second.
    pub tick_rate: u32,
    /// The tick of the starting state.
    pub first_tick: u64,
    /// The last tick that a step made.
    pub last_tick: u64,
    /// `Sim::checksum` at the last tick, unless the recording was cut off or failed between keyframes.
    pub checksum: Option<u64>,
    /// Whether every tick's state is stored.
    pub full: bool,
    /// Whether its recorder never finished it.
    pub cut_off: bool,
    /// The error of the step after the last tick, if the run ended in one.
    pub fault: Option<String>,
    /// The tick and name of each change of level.
    pub levels: Vec<(u64, String)>,
    /// How many states are stored.
    pub keyframes: u64,
    /// Where its bytes go.
    pub bytes: Sizes,
}

/// Bytes of a file, by what they hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// The whole file.
    pub total: u64,
    /// Scenes.
    pub content: u64,
    /// Stored states.
    pub keyframes: u64,
    /// Inputs, checksums and events.
    pub ticks: u64,
}

impl fmt::Display for ReplayInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, rules, game_rules, first_tick, last_tick, tick_rate, keyframes, bytes, .. } = self;
        let seconds = (last_tick - first_tick) as f64 / f64::from(*tick_rate);
        if self.is_save {
            writeln!(f, "save of tick {first_tick}, at {tick_rate} Hz")?;
        } else {
            writeln!(f, "replay of ticks {first_tick} to {last_tick}: {seconds:.1} s at {tick_rate} Hz")?;
        }
        writeln!(f, "  format     {format}, rules {rules}")?;
        if !self.game.is_empty() {
            writeln!(f, "  game       {}, rules {game_rules}", Printable(&self.game))?;
        }
        writeln!(f, "  content    {:016x}", self.content_hash)?;
        if let Some(checksum) = self.checksum {
            writeln!(f, "  checksum   {checksum:016x}")?;
        }
        for (tick, name) in &self.levels {
            writeln!(f, "  level      {} from tick {tick}", Printable(name))?;
        }
        if let Some(fault) = &self.fault {
            writeln!(f, "  ends in    {}", Printable(fault))?;
        }
        if self.cut_off {
            writeln!(f, "  cut off    after tick {last_tick}: its recorder did not finish")?;
        }
        let Sizes { total, content, keyframes: states, ticks } = bytes;
        write!(
            f,
            "  bytes      {total}: {content} of scenes, {states} of {keyframes} keyframes, {ticks} of steps"
        )
    }
}
