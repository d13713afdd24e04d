//! Where a new game gets Tickwork from.

use std::path::{Path, PathBuf};

use crate::commands::args;
use crate::commands::exit::Failure;

pub(super) enum Source {
    Folder(PathBuf),
    Git { url: String, revision: Option<String> },
    Registry,
}

impl Source {
    pub fn chosen(args: &args::New) -> Result<Self, Failure> {
        match (&args.git, &args.path) {
            (Some(url), _) => Ok(Self::Git { url: url.clone(), revision: None }),
            (_, Some(folder)) => Self::folder(folder).ok_or_else(|| {
                Failure::unusable(format_args!(
                    "{}: this is not the top folder of Tickwork's source",
                    folder.display()
                ))
            }),
            _ => Self::of_this_program().ok_or_else(|| {
                Failure::unusable(
                    "this program cannot tell where its Tickwork came from: give --git URL or --path DIR",
                )
            }),
        }
    }

    fn folder(folder: &Path) -> Option<Self> {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let is_ours = manifest.lines().any(|line| line.trim() == r#"name = "tickwork""#);
        std::path::absolute(folder).ok().filter(|_| is_ours).map(Self::Folder)
    }

    fn of_this_program() -> Option<Self> {
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR"));
        // `cargo package` flattens the workspace away, so only a registry can supply the other crates.
        let packaged = !include_str!("../../../Cargo.toml").contains("[workspace]");
        if packaged {
            Some(Self::Registry)
        } else {
            // A checkout of cargo's own may be cleared away, and is on no other machine.
            let is_cargos = built_in.join(".cargo-ok").exists();
            Self::installed_from_git().or_else(|| Self::folder(built_in).filter(|_| !is_cargos))
        }
    }

    fn installed_from_git() -> Option<Self> {
        let program = std::env::current_exe().ok()?;
        let notes = std::fs::read_to_string(program.parent()?.parent()?.join(".crates.toml")).ok()?;
        Self::noted(&notes, program.file_name()?.to_str()?)
    }

    /// Where `program` came from, by the notes that cargo keeps of what it has installed.
    fn noted(notes: &str, program: &str) -> Option<Self> {
        let listed = format!("\"{program}\"");
        let line =
            notes.lines().find(|line| line.starts_with("\"tickwork-cli ") && line.contains(&listed))?;
        let (place, revision) = line.split_once(" (git+")?.1.split_once(")\"")?.0.rsplit_once('#')?;
        Some(Self::Git { url: place.split('?').next()?.to_owned(), revision: Some(revision.to_owned()) })
    }

    /// The keys of the dependency that say where it is.
    pub fn keys(&self) -> String {
        // A JSON string is also a TOML one.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Folder(folder) => format!("path = {}", quoted(&folder.to_string_lossy())),
            Self::Git { url, revision: None } => format!("git = {}", quoted(url)),
            Self::Git { url, revision: Some(revision) } => {
                format!("git = {}, rev = {}", quoted(url), quoted(revision))
            }
            Self::Registry => format!("version = \"={}\"", env!("CARGO_PKG_VERSION")),
        }
    }

    /// The versions of its dependencies that Tickwork was tested with, where they are at hand.
    pub fn lock_file(&self) -> Option<Vec<u8>> {
        let Self::Folder(folder) = self else { return None };
        std::fs::read(folder.join("Cargo.lock")).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn only_the_program_that_was_installed_from_git_points_there() {
        let notes = r#"[v1]
"coins 0.1.0 (git+file:///coins#111)" = ["coins"]
"tickwork-cli 0.1.0 (git+file:///tickwork?branch=main#abc)" = ["tickwork"]"#;
        assert_eq!(
            Source::noted(notes, "tickwork").unwrap().keys(),
            r#"git = "file:///tickwork", rev = "abc""#
        );
        assert!(Source::noted(notes, "coins").is_none());
        assert!(
            Source::noted(r#""tickwork-cli 0.1.0 (path+file:///cli)" = ["tickwork"]"#, "tickwork").is_none()
        );
    }
}
