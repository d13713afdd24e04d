//! The `tickwork` command.

use std::process::ExitCode;

use tickwork::content::Resources;
use tickwork::{Plain, Program};

fn main() -> ExitCode {
    let mut files = Resources::new();
    files.add_file("yard.toml", include_bytes!("../demo/yard.toml"));
    files.add_file("yard.inputs.toml", include_bytes!("../demo/yard.inputs.toml"));
    Program::new(Plain).built_in("yard.toml", files).demo_inputs("yard.inputs.toml").run()
}
