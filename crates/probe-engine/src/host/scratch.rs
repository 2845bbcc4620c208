//! The temporary folders that external tools work in.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use probe_exec::TemporaryFolder;
use probe_sdk::host::ScratchFolder;
use probe_sdk::{ProbeError, path};

use crate::run::Run;

pub(super) struct Scratch {
    folder: TemporaryFolder,
    run: Arc<Run>,
}

impl Scratch {
    pub(super) fn new(run: &Arc<Run>) -> Result<Self, ProbeError> {
        let folder = run.inputs.tools.environment().temporary_folder();
        let folder = folder.map_err(|error| ProbeError::failed("scratch", error.to_string()))?;
        Ok(Self { folder, run: run.clone() })
    }

    /// Creates something at `path`. A mount on the way is refused: it leads into the repository.
    fn create(&self, path: &str, create: impl Fn(&Path) -> io::Result<()>) -> Result<(), ProbeError> {
        let attempt = || {
            let inside = path::join("", path).ok_or(io::ErrorKind::InvalidInput)?;
            let target = probe_os::below(self.path(), &inside)?;
            if path::ancestors(&inside).any(|above| self.path().join(above).is_symlink()) {
                return Err(io::ErrorKind::ReadOnlyFilesystem.into());
            }
            create(&target)
                .or_else(|_| fs::create_dir_all(target.parent().unwrap_or(&target)).and_then(|()| create(&target)))
        };
        attempt().map_err(|error: io::Error| {
            ProbeError::failed("scratch", format!("cannot put {path} in a temporary folder: {error}; check TMPDIR"))
        })
    }
}

impl ScratchFolder for Scratch {
    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), ProbeError> {
        self.create(path, |target| fs::write(target, bytes))
    }

    fn make_executable(&self, path: &str) -> Result<(), ProbeError> {
        self.create(path, |target| probe_os::set_mode(target, 0o700))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ProbeError> {
        let inside = path::join("", path).ok_or(io::ErrorKind::InvalidInput.into());
        let bytes = inside.and_then(|inside| fs::read(probe_os::below(self.path(), &inside)?));
        bytes.map_err(|error| ProbeError::failed("scratch", format!("the tool left no {path}: {}", error.kind())))
    }

    fn mount(&self, path: &str) -> Result<(), ProbeError> {
        match self.run.inputs.snapshot.commit() {
            Some(commit) => self.create(path, |_| commit.lay_out(path, self.path())),
            None => self.create(path, |target| {
                probe_os::link_folder(&probe_os::below(&self.run.inputs.places.root, path)?, target)
            }),
        }
    }

    fn relativize(&self, text: &str) -> String {
        strip(&strip(text, self.path()), &self.run.inputs.places.root)
    }
}

/// Makes the paths in `text` that start with `folder` relative to it.
pub(super) fn strip(text: &str, folder: &Path) -> String {
    if folder.parent().is_none() {
        return text.to_owned();
    }
    // On Windows, tools write a path either way.
    let own = folder.to_string_lossy();
    let with_slashes = probe_os::with_slashes(folder);
    let stripped = strip_spelt(text, &own);
    if own == with_slashes { stripped } else { strip_spelt(&stripped, &with_slashes) }
}

fn strip_spelt(text: &str, folder: &str) -> String {
    let is_name_part = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let mut stripped = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(folder) {
        stripped.push_str(before);
        rest = after;
        // A short root such as /app also occurs inside other paths.
        if before.ends_with(is_name_part) || after.starts_with(is_name_part) {
            stripped.push_str(folder);
        } else if let Some(below) = after.strip_prefix(std::path::is_separator) {
            rest = below;
        } else {
            stripped.push('.');
        }
    }
    stripped + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_stripped() {
        let stripped = strip("'/app/a.ts' in /app, not src/app/b.ts or /apple", Path::new("/app"));
        assert_eq!(stripped, "'a.ts' in ., not src/app/b.ts or /apple");
    }
}
