//! Changes files so that all change or none does, even across a crash.
//!
//! The old contents are saved first, and then `pending.json` names them. While that file exists, the
//! change is not final, and whoever finds it rolls the change back. Renaming it to `last.json` makes
//! it final, and renaming it back is an undo.
//!
//! A full disk must not stop a rollback. So while the change is not final, each old file stays alive under a
//! second name in `originals`, and is restored by a rename.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use probe_cache::AtomicWriter;
use probe_cache::durable::{self, Staged};
use probe_sdk::Digest;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::edits::read;
use crate::{Error, FileEdit};

const FIRST_VERSION: u32 = 1;
/// It can delete files. A change that deletes none is still written in the first version.
const DELETING_VERSION: u32 = 2;
const PENDING: &str = "pending.json";
const LAST: &str = "last.json";
const ORIGINALS: &str = "originals";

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
        let originals = self.folder.join(ORIGINALS);
        fs::create_dir_all(&originals).map_err(|error| unwritable(&originals, &error))?;
        for (number, edit) in edits.iter().enumerate() {
            // Across file systems there are no links, and a rollback has to write the saved copy.
            let _ = fs::hard_link(self.root.join(&edit.path), self.original(number));
        }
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

    /// On an error, the change is not final, and the caller must roll back.
    pub(crate) fn commit(&self) -> Result<(), Error> {
        self.rename(PENDING, LAST)?;
        self.sweep();
        Ok(())
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.folder.join(PENDING).exists()
    }

    /// Restores the files of a change that is not final. `None` if there is none. If some cannot be restored, the others
    /// are, and the change stays pending.
    pub(crate) fn roll_back(&self) -> Result<Option<Restored>, Error> {
        let Some(manifest) = self.manifest(PENDING)? else {
            self.sweep();
            return Ok(None);
        };
        let mut restored = Restored::default();
        let mut stuck = Vec::new();
        for (number, changed) in manifest.files.iter().enumerate() {
            if let Err(error) = self.roll_back_file(number, changed, &mut restored) {
                stuck.push((changed.path.clone(), error));
            }
        }
        let (files, causes): (Vec<String>, Vec<Error>) = stuck.into_iter().unzip();
        if let Some(cause) = causes.into_iter().next() {
            return Err(Error::StillEdited { files, cause: Box::new(cause) });
        }
        // If it stays, the next session finds nothing left to restore.
        let _ = fs::remove_file(self.folder.join(PENDING));
        self.sweep();
        Ok(Some(restored))
    }

    fn roll_back_file(&self, number: usize, changed: &Changed, restored: &mut Restored) -> Result<(), Error> {
        let file = self.root.join(&changed.path);
        let present = self.present(changed);
        if present.is_some() {
            // A write that was cut short leaves its temporary file.
            AtomicWriter::new(file.parent().unwrap_or(&self.root).to_owned()).sweep(std::time::Duration::ZERO);
        }
        if present == Some(changed.before) {
            return Ok(());
        }
        if present != Some(changed.after) {
            let kept = changed.before.map(|digest| self.keep(changed, digest)).transpose()?;
            restored.left.push((changed.path.clone(), kept));
            return Ok(());
        }
        if !self.put_original_back(number, changed) {
            self.restore(changed, self.stage(changed, &file)?)?;
        }
        restored.files.push(changed.path.clone());
        Ok(())
    }

    /// Returns whether it could.
    fn put_original_back(&self, number: usize, changed: &Changed) -> bool {
        let original = self.original(number);
        let file = self.root.join(&changed.path);
        let is_intact = fs::read(&original).is_ok_and(|bytes| Some(Digest::of(bytes)) == changed.before);
        is_intact
            && fs::rename(original, &file).is_ok()
            && probe_os::sync_folder(file.parent().unwrap_or(&self.root)).is_ok()
    }

    /// Copies the old content to where no sweep removes it.
    fn keep(&self, changed: &Changed, digest: Digest) -> Result<PathBuf, Error> {
        let kept = self.folder.join(format!("kept/{digest}"));
        write(&kept, &self.saved(changed, digest)?)?;
        Ok(kept)
    }

    /// Restores the files of the last final change. It restores none if one was edited since, or there is no room for all.
    pub(crate) fn undo(&self) -> Result<Restored, Error> {
        let manifest = self.manifest(LAST)?.ok_or(Error::NothingToUndo)?;
        let mut due = Vec::new();
        let mut edited = Vec::new();
        for changed in &manifest.files {
            match self.present(changed) {
                Some(present) if present == changed.before => {}
                Some(present) if present == changed.after => due.push((changed, self.root.join(&changed.path))),
                _ => edited.push(changed.path.as_str()),
            }
        }
        if !edited.is_empty() {
            return Err(Error::EditedSinceRepair(edited.join(", ")));
        }
        let not_undone = |cause: Error| Error::NotUndone(Box::new(cause));
        let staged: Result<Vec<_>, Error> = due.iter().map(|(changed, file)| self.stage(changed, file)).collect();
        let staged = staged.map_err(not_undone)?;
        self.rename(LAST, PENDING).map_err(not_undone)?;
        let mut files = Vec::new();
        for ((changed, _), staged) in due.iter().zip(staged) {
            // The rollback tries a file that fails again, and reports it.
            if self.restore(changed, staged).is_ok() {
                files.push(changed.path.clone());
            }
        }
        let mut restored = self.roll_back()?.unwrap_or_default();
        restored.files.splice(..0, files);
        Ok(restored)
    }

    /// The old content of the file, written beside it. `None` for a file that the change made.
    fn stage<'a>(&self, changed: &Changed, file: &'a Path) -> Result<Option<Staged<'a>>, Error> {
        let Some(digest) = changed.before else { return Ok(None) };
        Staged::new(file, &self.saved(changed, digest)?).map(Some).map_err(|error| unwritable(file, &error))
    }

    fn restore(&self, changed: &Changed, staged: Option<Staged<'_>>) -> Result<(), Error> {
        let file = self.root.join(&changed.path);
        let restored = staged.map_or_else(|| fs::remove_file(&file), Staged::put_in_place);
        let with_mode = restored.and_then(|()| changed.mode.map_or(Ok(()), |mode| probe_os::set_mode(&file, mode)));
        with_mode.map_err(|error| unwritable(&file, &error))
    }

    fn original(&self, number: usize) -> PathBuf {
        self.folder.join(format!("{ORIGINALS}/{number}"))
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
        fs::rename(self.folder.join(from), &target).map_err(|error| unwritable(&target, &error))?;
        // It has happened either way. At worst a crash takes it back, which leaves a state that the next session knows.
        let _ = probe_os::sync_folder(&self.folder);
        Ok(())
    }

    /// Removes the originals, and the bodies that an undo does not need. What stays only takes room.
    fn sweep(&self) {
        let _ = fs::remove_dir_all(self.folder.join(ORIGINALS));
        let Ok(last) = self.manifest(LAST) else { return };
        let needed: BTreeSet<PathBuf> =
            last.iter().flat_map(|last| &last.files).filter_map(|changed| Some(self.body(changed.before?))).collect();
        for body in fs::read_dir(self.folder.join("bodies")).into_iter().flatten().flatten() {
            if !needed.contains(&body.path()) {
                let _ = fs::remove_file(body.path());
            }
        }
    }
}

fn write(file: &Path, bytes: &[u8]) -> Result<(), Error> {
    durable::write(file, bytes).map_err(|error| unwritable(file, &error))
}

fn unwritable(file: &Path, error: &io::Error) -> Error {
    Error::Unwritable { path: file.to_owned(), cause: error.kind() }
}
