//! Checks, before any work is done, that a command's outputs can be written and will harm nothing.

use std::path::{Path, PathBuf};

use super::exit::Failure;
use crate::harness::OutputFile;

/// Whether a path stands for standard output.
pub(super) fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Refuses an output that is an input or another output, or that can't be made.
pub(super) fn clear<'a>(
    outputs: impl IntoIterator<Item = &'a Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let is_device = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    let files: Vec<_> =
        outputs.into_iter().filter(|path| !is_device(path) && !is_standard_output(path)).collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut taken: Vec<_> =
        inputs.into_iter().map(|path| (resolved(path), "an input of this command")).collect();
    for path in &files {
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Failure::writing(path, "this names a folder, not a file"));
        }
        let target = resolved(path);
        let touched = [target.with_added_extension("partial"), target];
        if let Some((file, role)) = taken.iter().find(|(file, _)| touched.contains(file)) {
            let (path, file) = (path.display(), file.display());
            return Err(Failure::unusable(format_args!(
                "{path}: writing it would replace {file}, {role}; choose another name"
            )));
        }
        taken.extend(touched.map(|file| (file, "another output of this command")));
    }
    // What a crash left under a partial name may be all there is of a recording: a mere trial spares it.
    for path in files.into_iter().filter(|path| !resolved(path).with_added_extension("partial").exists()) {
        OutputFile::create(path).map_err(|error| Failure::writing(path, error))?.discard();
    }
    Ok(())
}

/// The same for every way of naming a file, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
