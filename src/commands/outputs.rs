//! Checks, before any work is done, that a command's outputs can be written and will harm nothing.

use std::path::{Path, PathBuf};

use super::console::warn_of;
use super::exit::Failure;
use crate::harness::{OutputFile, OutputKind};

/// Whether a path stands for standard output.
pub(super) fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Refuses an output that is an input or another output, that may not replace what is there, or that can't be made.
/// If all are fine, it moves aside what earlier runs left in their way, and says where that went.
pub(super) fn clear<'a>(
    outputs: impl IntoIterator<Item = (&'a Path, OutputKind)>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let is_device = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    let files: Vec<_> =
        outputs.into_iter().filter(|(path, _)| !is_device(path) && !is_standard_output(path)).collect();
    if files.is_empty() {
        return Ok(());
    }
    refuse_clashes(&files, inputs)?;
    for &(path, kind) in &files {
        OutputFile::check(path, kind).map_err(|error| Failure::writing(path, error))?;
    }
    for (path, kind) in files {
        warn_of(OutputFile::make_room(path, kind).map_err(|error| Failure::writing(path, error))?);
    }
    Ok(())
}

fn refuse_clashes<'a>(
    outputs: &[(&Path, OutputKind)],
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let inputs: Vec<_> = inputs.into_iter().map(resolved).collect();
    for (at, &(path, kind)) in outputs.iter().enumerate() {
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Failure::writing(path, "this names a folder, not a file"));
        }
        let (target, disturbed) = (resolved(path), OutputFile::disturbs(path, kind));
        let disturbed: Vec<_> = disturbed.iter().map(|file| resolved(file)).collect();
        let touches = |file: &Path| {
            file == target
                || disturbed.iter().any(|other| other == file)
                || (kind == OutputKind::RotatedReplay && OutputFile::rotates_into(&target, file))
        };
        let others = outputs.iter().enumerate().filter(|(other, _)| *other != at);
        let others = others.map(|(_, (path, _))| (resolved(path), "another output"));
        let mut taken = inputs.iter().map(|file| (file.clone(), "an input")).chain(others);
        if let Some((file, role)) = taken.find(|(file, _)| touches(file)) {
            let (path, file) = (path.display(), file.display());
            return Err(Failure::unusable(format_args!(
                "{path}: writing it would replace {file}, {role} of this command; choose another name"
            )));
        }
    }
    Ok(())
}

/// A file that an option may name, as an output.
pub(super) fn named(path: &Option<PathBuf>, kind: OutputKind) -> Option<(&Path, OutputKind)> {
    Some((path.as_deref()?, kind))
}

/// The same for every way of naming a file, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
