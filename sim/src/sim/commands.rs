//! Commands to and from the few bytes that a network carries.

use crate::world::players;
use crate::world::rules::packing::WITH_NAMES;
use crate::{Command, ErrorKind, InputFrame, Result, Sim};

impl Sim {
    /// A command as a few bytes that only a sim with the same [`Fingerprint`](crate::Fingerprint) can read.
    /// Its sender is left out. It is an error if [`step`](Self::step) would refuse the command.
    pub fn pack_command(&self, command: &Command) -> Result<Vec<u8>> {
        let rules = &self.world().rules;
        let frame = InputFrame { commands: vec![command.clone()], ..InputFrame::default() };
        let read = players::admit(&frame, rules, self.content())?;
        let packed = rules.commands.iter().position(|entry| entry.name == command.name).and_then(|at| {
            let fields = (rules.packings[at].pack)(&read.first()?.1)?;
            let at = u8::try_from(at).ok().filter(|&at| at != WITH_NAMES)?;
            Some(fields.has_names.then_some(WITH_NAMES).into_iter().chain([at]).chain(fields.bytes).collect())
        });
        packed.ok_or_else(|| {
            ErrorKind::BadInput(format!("the command {:?} cannot be packed", command.name)).into()
        })
    }

    /// The game's command of this name with every field zero, for a person to fill in.
    #[doc(hidden)]
    pub fn blank_command(&self, name: &str) -> Option<Command> {
        let rules = &self.world().rules;
        let at = rules.commands.iter().position(|entry| entry.name == name)?;
        Some(Command::new(name, (rules.packings[at].blank)()?))
    }

    /// The command that `bytes` start with, and the bytes after it; `None` if they hold no valid command.
    pub fn unpack_command<'a>(&self, bytes: &'a [u8]) -> Option<(Command, &'a [u8])> {
        let rules = &self.world().rules;
        let named = bytes.strip_prefix(&[WITH_NAMES]);
        let (&at, fields) = named.unwrap_or(bytes).split_first()?;
        let (value, rest) = (rules.packings.get(usize::from(at))?.unpack)(named.is_some(), fields)?;
        let command = Command::new(rules.commands[usize::from(at)].name, value);
        command.value.non_finite().is_none().then_some((command, rest))
    }
}
