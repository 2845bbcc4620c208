//! The output folder: sidecars, artifacts, run.json, and in `local/` what only this checkout needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use probe_cache::{AtomicWriter, Entry, Seal};
use probe_sdk::host::Remark;
use probe_sdk::{Digest, Status};
use probe_source::{Git, Stamp, StatMemo};

use crate::record::Record;
use crate::{Error, Places, lock};

const LOCAL: &str = "local";
const MEMO: &str = "local/stat-memo";
/// For a folder that the user named, which may hold files of theirs.
const OWN_FILES: &str = "/.gitignore\n/artifacts/\n/local/\n/run.json\n/slices/\n";

pub(crate) struct OutputFolder {
    folder: PathBuf,
    writer: AtomicWriter,
    ignore_rules: &'static str,
    /// False if git tracks part of `local/`, for then a pull request could have planted it.
    trusts_local: bool,
    pub(crate) memo: Arc<StatMemo>,
    /// Takes the place of the folder, for a session that leaves no output.
    in_memory: Option<Mutex<BTreeMap<String, Vec<u8>>>>,
}

pub fn sidecar_name(probe: &str) -> String {
    format!("slices/{probe}.json")
}

/// The last complete sidecar of a probe that finds secrets, from before a run that was cut short.
pub fn earlier_sidecar_name(probe: &str) -> String {
    format!("local/earlier-{probe}.json")
}

pub(crate) fn artifact_name(name: &str) -> String {
    format!("artifacts/{name}")
}

impl OutputFolder {
    pub(crate) fn open(places: &Places, git: Option<&Git>, uses_memo: bool, is_written: bool) -> Result<Self, Error> {
        let folder = places.output.clone();
        let mut written = ["slices", LOCAL, "local/tmp", "local/records"].map(|name| folder.join(name)).into_iter();
        if let Some(link) = written.find(|path| path.is_symlink()) {
            return Err(Error::Usage(format!("{} is a link; remove it, or pass --out DIR", link.display())));
        }
        let trusts_local = !git.is_some_and(|git| git.tracks(&folder.join(LOCAL)));
        let memo = (uses_memo && trusts_local).then(|| read_file(&folder.join(MEMO))).flatten();
        Ok(Self {
            writer: AtomicWriter::new(folder.join("local/tmp")),
            ignore_rules: if places.has_default_output() { "*\n" } else { OWN_FILES },
            trusts_local: trusts_local && is_written,
            in_memory: (!is_written).then(Mutex::default),
            memo: Arc::new(StatMemo::from_bytes(memo.unwrap_or_default())),
            folder,
        })
    }

    /// Creates the folder, so that one that cannot be written is known before any work is done.
    pub(crate) fn prepare(&self) -> Result<(), Error> {
        if self.folder.join(".gitignore").symlink_metadata().is_ok() {
            return Ok(());
        }
        self.write(".gitignore", self.ignore_rules.as_bytes()).map_err(|error| self.unwritable(error))
    }

    pub(crate) fn unwritable(&self, error: io::Error) -> Error {
        let folder = self.folder.display();
        Error::Usage(format!("cannot write to {folder}: {error}; make room, or pass --out DIR and --cache-dir DIR"))
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.folder.join(name).is_file()
    }

    /// Whether the file has this content.
    pub(crate) fn holds(&self, name: &str, digest: Digest) -> bool {
        if self.in_memory.is_some() {
            return self.read(name, digest).is_some();
        }
        let Some(stamp) = Stamp::at(&self.folder.join(name)) else { return false };
        self.memo.get(&stamp).map_or_else(
            || self.read(name, digest).inspect(|_| self.memo.put(&stamp, digest.as_bytes())).is_some(),
            |known| known == digest.as_bytes(),
        )
    }

    /// The file's bytes, if they have this digest.
    pub(crate) fn read(&self, name: &str, digest: Digest) -> Option<Vec<u8>> {
        let bytes = self
            .in_memory
            .as_ref()
            .map_or_else(|| read_file(&self.folder.join(name)), |files| lock(files).get(name).cloned());
        bytes.filter(|bytes| Digest::of(bytes) == digest)
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let Some(files) = &self.in_memory else { return self.writer.write(&self.path_to_change(name)?, bytes) };
        lock(files).insert(name.to_owned(), bytes.to_owned());
        Ok(())
    }

    pub(crate) fn remove(&self, name: &str) {
        if self.in_memory.is_none() {
            let _ = self.path_to_change(name).and_then(fs::remove_file);
        }
    }

    /// Copies the probe's sidecar, if that is complete.
    pub(crate) fn keep_as_earlier(&self, probe: &str) -> io::Result<()> {
        let complete = self
            .record(probe)
            .filter(|record| record.status != Status::Skipped && record.worst_remark() <= Remark::Gap);
        let bytes = complete.and_then(|record| self.read(&sidecar_name(probe), record.sidecar));
        bytes.map_or(Ok(()), |bytes| self.write(&earlier_sidecar_name(probe), &bytes))
    }

    /// The record of the probe's sidecar.
    pub(crate) fn record(&self, probe: &str) -> Option<Record> {
        Record::from_payload(self.read_local(&format!("local/records/{probe}"))?.payload())
    }

    /// The commit that was checked out when the probe's sidecar was last found to be current.
    pub(crate) fn commit(&self, probe: &str) -> Option<String> {
        String::from_utf8(self.read_local(&format!("local/records/{probe}.commit"))?.into_payload()).ok()
    }

    pub(crate) fn keep_record(&self, probe: &str, record: &Entry, commit: Option<&str>) -> io::Result<()> {
        let commit = Entry::new(Vec::new(), Vec::new(), commit.unwrap_or_default().into());
        self.write_local(&format!("local/records/{probe}"), record)?;
        self.write_local(&format!("local/records/{probe}.commit"), &commit)
    }

    pub(crate) fn save_memo(&self) {
        if let Some(bytes) = self.memo.to_bytes().filter(|_| self.trusts_local) {
            // It is only a hint.
            let _ = self.write(MEMO, &bytes);
        }
    }

    fn read_local(&self, name: &str) -> Option<Entry> {
        Seal::default().open(name, self.trusts_local.then(|| read_file(&self.folder.join(name)))??)
    }

    fn write_local(&self, name: &str, entry: &Entry) -> io::Result<()> {
        let is_current = || self.read_local(name).is_some_and(|stored| stored.payload() == entry.payload());
        if !self.trusts_local || is_current() { Ok(()) } else { self.write(name, &Seal::default().close(name, entry)) }
    }

    fn path_to_change(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        if path.parent().is_some_and(Path::is_symlink) {
            Err(io::Error::other("its folder is a link"))
        } else {
            Ok(path)
        }
    }
}

/// Reads a plain file, and nothing that a link could lead to.
fn read_file(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read(path).ok())
}
