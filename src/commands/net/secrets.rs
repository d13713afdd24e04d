//! `key` and `ticket`: files that only their owner may read.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::args;
use crate::commands::console::say;
use crate::commands::exit::{Failure, Outcome, Status};
use crate::net::{Access, Key, NetError, Ticket, limits};

/// More than any key or ticket takes.
const LARGEST: u64 = 64 << 10;

pub(in crate::commands) fn key(args: &args::Key) -> Outcome {
    create(&args.file, (Key::generate().to_hex() + "\n").as_bytes())?;
    say(format_args!("wrote {}: keep it secret, and give clients only tickets", args.file.display()))?;
    Ok(Status::Fine)
}

pub(in crate::commands) fn ticket(args: &args::Ticket) -> Outcome {
    let ticket = read_key(&args.key)?.ticket(args.server, Access::user(args.user).role(args.part.role()))?;
    if args.out.is_file() && read_ticket(&args.out).is_ok() {
        fs::remove_file(&args.out).map_err(|error| Failure::writing(&args.out, error))?;
    }
    create(&args.out, &ticket.to_bytes())?;
    let (file, uses, hours) =
        (args.out.display(), limits::TICKET_USES, limits::TICKET_LIFETIME.as_secs() / 3600);
    say(format_args!(
        "wrote {file}: good for {uses} connections in {hours} hours, to the server now at {}",
        args.server
    ))?;
    Ok(Status::Fine)
}

pub(super) fn read_key(path: &Path) -> Result<Key, Failure> {
    read(path, |bytes| encoding_rs::UTF_8.decode(bytes).0.parse())
}

pub(super) fn read_ticket(path: &Path) -> Result<Ticket, Failure> {
    read(path, Ticket::from_bytes)
}

fn read<T>(path: &Path, parse: impl Fn(&[u8]) -> Result<T, NetError>) -> Result<T, Failure> {
    let (mut bytes, at) =
        (Vec::new(), |cause: String| Failure::unusable(format_args!("{}: {cause}", path.display())));
    let read = File::open(path).and_then(|file| file.take(LARGEST).read_to_end(&mut bytes));
    read.map_err(|error| at(format!("cannot read it: {error}")))?;
    parse(&bytes).map_err(|error| at(error.to_string()))
}

/// A secret is private from its first byte, so it has no temporary name as other outputs do.
fn create(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Failure::writing(path, "something else has this name; choose another")
        }
        _ => Failure::writing(path, error),
    })?;
    file.write_all(bytes).and_then(|()| file.sync_all()).map_err(|error| {
        let _ = fs::remove_file(path);
        Failure::writing(path, error)
    })
}
