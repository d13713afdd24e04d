//! The `tickwork` command.

fn main() {}
