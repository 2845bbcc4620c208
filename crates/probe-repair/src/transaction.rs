//! Changes files so that all change or none does, even across a crash.
//!
//! The old contents are saved first, and then `pending.json` names them. While that file exists, the
//! change is not final, and whoever finds it rolls the change back. Renaming it to `last.json` makes
//! it final, and renaming it back is an undo.

use std::path::{Path, PathBuf};
use std::{fs, io};

use probe_cache::{AtomicWriter, durable};
use probe_sdk::Digest;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::FileEdit;
use crate::edits::read;

const FIRST_VERSION: u32 = 1;
/// It can delete files. A change that deletes none is still written in the first version.
const DELETING_VERSION: u32 = 2;
const PENDING: &str = "pending.json";
const LAST: &str = "last.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    files: Vec<Changed>,
}

#[derive(Serialize, Deserialize)]
struct Changed {
    path: String,
    /// Also the name of the old content in `bodies`. `None` for a new file.
    before: Option<Digest>,
    /// `None` for a deleted file.
    after: Option<Digest>,
    /// The permissions of a deleted file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
}

pub(crate) struct Transactions {
    root: PathBuf,
    folder: PathBuf,
}

/// What a rollback did.
#[derive(Default)]
pub(crate) struct Restored {
    pub(crate) files: Vec<String>,
    /// Those that someone edited since, each with where its old content is kept.
    pub(crate) left: Vec<(String, Option<PathBuf>)>,
}

impl Transactions {
    pub(crate) fn new(root: &Path, folder: &Path) -> Self {
        Self { root: root.to_owned(), folder: folder.to_owned() }
    }

    /// Writes the edits. On an error, the caller must roll back.
    pub(crate) fn begin(&self, edits: &[FileEdit]) -> Result<(), Error> {
        let changed = |edit: &FileEdit| Changed {
            path: edit.path.clone(),
            before: edit.before.as_ref().map(Digest::of),
            after: edit.after.as_ref().map(Digest::of),
            mode: edit.mode,
        };
        let version = if edits.iter().any(|edit| edit.after.is_none()) { DELETING_VERSION } else { FIRST_VERSION };
        let manifest = Manifest { version, files: edits.iter().map(changed).collect() };
        let bodies = edits.par_iter().filter_map(|edit| edit.before.as_ref());
        bodies.try_for_each(|bytes| write(&self.body(Digest::of(bytes)), bytes))?;
        write(&self.folder.join(PENDING), &serde_json::to_vec_pretty(&manifest).expect("a manifest serialises"))?;
        edits.par_iter().try_for_each(|edit| {
            if read(&self.root, &edit.path).as_ref() != Ok(&edit.before) {
                return Err(Error::ChangedSincePreview(edit.path.clone()));
            }
            let file = self.root.join(&edit.path);
            match &edit.after {
                Some(bytes) => write(&file, bytes),
                None => fs::remove_file(&file).map_err(|error| unwritable(&file, &error)),
            }
        })
    }

    pub(crate) fn commit(&self) -> Result<(), Error> {
        self.rename(PENDING, LAST)?;
        self.sweep()
    }

    /// Restores the files of a change that is not final. `None` if there is none.
    pub(crate) fn roll_back(&self) -> Result<Option<Restored>, Error> {
        let Some(manifest) = self.manifest(PENDING)? else { return Ok(None) };
        let mut restored = Restored::default();
        for changed in &manifest.files {
            let (file, present) = (self.root.join(&changed.path), self.present(changed));
            if present == Some(changed.after) {
                match changed.before {
                    Some(digest) => write(&file, &self.saved(changed, digest)?)?,
                    None => fs::remove_file(&file).map_err(|error| unwritable(&file, &error))?,
                }
                if let Some(mode) = changed.mode {
                    probe_os::set_mode(&file, mode).map_err(|error| unwritable(&file, &error))?;
                }
                restored.files.push(changed.path.clone());
            } else if present != Some(changed.before) {
                let kept = changed.before.map(|digest| (self.folder.join(format!("kept/{digest}")), digest));
                kept.iter().try_for_each(|(kept, digest)| write(kept, &self.saved(changed, *digest)?))?;
                restored.left.push((changed.path.clone(), kept.map(|(kept, _)| kept)));
            }
            // A write that was cut short leaves its temporary file.
            present.into_iter().for_each(|_| {
                AtomicWriter::new(file.parent().unwrap_or(&self.root).to_owned()).sweep(std::time::Duration::ZERO)
            });
        }
        let pending = self.folder.join(PENDING);
        fs::remove_file(&pending).map_err(|error| unwritable(&pending, &error))?;
        self.sweep().map(|()| Some(restored))
    }

    /// Restores the files of the last final change, or none of them if one was edited since.
    pub(crate) fn undo(&self) -> Result<Restored, Error> {
        let manifest = self.manifest(LAST)?.ok_or(Error::NothingToUndo)?;
        let is_edited =
            |changed: &&Changed| ![Some(changed.after), Some(changed.before)].contains(&self.present(changed));
        let edited: Vec<&str> = manifest.files.iter().filter(is_edited).map(|changed| changed.path.as_str()).collect();
        if !edited.is_empty() {
            return Err(Error::EditedSinceRepair(edited.join(", ")));
        }
        manifest
            .files
            .iter()
            .try_for_each(|changed| changed.before.map_or(Ok(()), |digest| self.saved(changed, digest).map(drop)))?;
        self.rename(LAST, PENDING)?;
        Ok(self.roll_back()?.unwrap_or_default())
    }

    /// The digest of the file, if there is one. The outer `None` is for one that must not be touched.
    fn present(&self, changed: &Changed) -> Option<Option<Digest>> {
        read(&self.root, &changed.path).ok().map(|bytes| bytes.map(Digest::of))
    }

    fn body(&self, digest: Digest) -> PathBuf {
        self.folder.join(format!("bodies/{digest}"))
    }

    fn saved(&self, changed: &Changed, digest: Digest) -> Result<Vec<u8>, Error> {
        let bytes = fs::read(self.body(digest)).ok().filter(|bytes| Digest::of(bytes) == digest);
        bytes.ok_or_else(|| Error::DamagedCopy { file: changed.path.clone(), folder: self.folder.clone() })
    }

    fn manifest(&self, name: &str) -> Result<Option<Manifest>, Error> {
        let file = self.folder.join(name);
        let unusable =
            |cause: &dyn std::fmt::Display| Error::UnusableManifest { file: file.clone(), cause: cause.to_string() };
        match fs::read(&file).map(|bytes| serde_json::from_slice::<Manifest>(&bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unusable(&error)),
            Ok(Err(error)) => Err(unusable(&error)),
            Ok(Ok(manifest)) if !(FIRST_VERSION..=DELETING_VERSION).contains(&manifest.version) => {
                Err(unusable(&format!("it has version {}, which needs a newer probe", manifest.version)))
            }
            Ok(Ok(manifest)) => Ok(Some(manifest)),
        }
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let target = self.folder.join(to);
        fs::rename(self.folder.join(from), &target)
            .and_then(|()| probe_os::sync_folder(&self.folder))
            .map_err(|error| unwritable(&target, &error))
    }

    /// Removes the bodies that an undo does not need.
    fn sweep(&self) -> Result<(), Error> {
        let Ok(last) = self.manifest(LAST) else { return Ok(()) };
        let needed: Vec<PathBuf> =
            last.iter().flat_map(|last| &last.files).filter_map(|changed| Some(self.body(changed.before?))).collect();
        let spare = fs::read_dir(self.folder.join("bodies"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|body| !needed.contains(body));
        spare.into_iter().try_for_each(|body| fs::remove_file(&body).map_err(|error| unwritable(&body, &error)))
    }
}

fn write(file: &Path, bytes: &[u8]) -> Result<(), Error> {
    durable::write(file, bytes).map_err(|error| unwritable(file, &error))
}

fn unwritable(file: &Path, error: &io::Error) -> Error {
    Error::Unwritable { path: file.to_owned(), cause: error.kind() }
}
