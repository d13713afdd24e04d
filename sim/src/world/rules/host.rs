//! Commands that are the sim's own. Only the host sends them, and they have no packed form, so no peer or client can.

use super::registry::{Entry, Reader};
use super::{Data, Rules, reader};
use crate::Command;

#[derive(Default)]
struct HostCommands(Vec<Entry<Reader>>);

/// Marks the rules of a stand-in for a game that is not at hand.
#[derive(Default)]
struct IgnoresUnknown;

impl Rules {
    pub(crate) fn host_command<T: Data>(&mut self, name: &'static str) {
        self.extensions.of::<HostCommands>().0.push(reader::<T>(name));
    }

    /// Passes over commands that are not registered, in place of refusing their frames.
    #[doc(hidden)]
    pub fn ignore_unknown_commands(&mut self) {
        self.extensions.of::<IgnoresUnknown>();
    }

    /// What reads a command, if its sender has one of that name.
    pub(crate) fn reader_of(&self, command: &Command) -> Option<&Entry<Reader>> {
        let own = self.extensions.get::<HostCommands>().filter(|_| command.player.is_none());
        self.commands.iter().chain(own.into_iter().flat_map(|it| &it.0)).find(|it| it.name == command.name)
    }

    pub(crate) fn heeds(&self, command: &Command) -> bool {
        self.extensions.get::<IgnoresUnknown>().is_none() || self.reader_of(command).is_some()
    }
}
