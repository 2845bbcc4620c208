//! The output folder: sidecars, artifacts, run.json, and in `local/` what only this checkout needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use probe_cache::{AtomicWriter, Entry, References, Seal};
use probe_sdk::host::Remark;
use probe_sdk::{Digest, Status};
use probe_source::{Git, Stamp, StatMemo};

use crate::export::{Exported, finds_secrets};
use crate::registry::Probe;
use crate::{CacheMode, Error, Options, Output, Subject};

const LOCAL: &str = "local";
const OBJECTS: &str = "local/objects";
const RECORDS: &str = "local/records";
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
    written: Output,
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
    /// `memo` is that of an earlier session, if its snapshot is used again.
    pub(crate) fn open(git: Option<&Git>, options: &Options, memo: Option<Arc<StatMemo>>) -> Result<Self, Error> {
        let places = &options.places;
        let folder = places.output.clone();
        let mut folders = ["slices", LOCAL, "local/tmp", OBJECTS, RECORDS].map(|name| folder.join(name)).into_iter();
        if let Some(link) = folders.find(|path| path.is_symlink()) {
            return Err(Error::Usage(format!("{} is a link; remove it, or pass --out DIR", link.display())));
        }
        let trusts_local = !git.is_some_and(|git| git.tracks(&folder.join(LOCAL)));
        let uses_memo = options.cache_mode == CacheMode::Use
            && trusts_local
            && (matches!(options.subject, Subject::WorkTree) || options.output != Output::Nothing);
        let stored_memo =
            || StatMemo::from_bytes(uses_memo.then(|| read_file(&folder.join(MEMO))).flatten().unwrap_or_default());
        Ok(Self {
            writer: AtomicWriter::new(folder.join("local/tmp")),
            ignore_rules: if places.has_default_output() { "*\n" } else { OWN_FILES },
            trusts_local,
            written: options.output,
            memo: memo.unwrap_or_else(|| Arc::new(stored_memo())),
            folder,
        })
    }

    /// Whether this session writes the probe's sidecar and artifacts. Every command needs the last that a scanner
    /// for secrets has written.
    pub(crate) fn exports(&self, probe: Probe) -> bool {
        self.written == Output::Sidecars || (self.written == Output::Report && finds_secrets(probe))
    }

    /// Where the checkout keeps its objects. A session that leaves no output does not create the output folder for them.
    pub(crate) fn objects_folder(&self) -> Option<PathBuf> {
        (self.trusts_local && (self.written != Output::Nothing || self.folder.is_dir()))
            .then(|| self.folder.join(OBJECTS))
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
        let Some(stamp) = Stamp::at(&self.folder.join(name)) else { return false };
        self.memo.get(&stamp).map_or_else(
            || self.read(name, digest).inspect(|_| self.memo.put(&stamp, digest.as_bytes())).is_some(),
            |known| known == digest.as_bytes(),
        )
    }

    /// The file's bytes, if they have this digest.
    pub(crate) fn read(&self, name: &str, digest: Digest) -> Option<Vec<u8>> {
        read_file(&self.folder.join(name)).filter(|bytes| Digest::of(bytes) == digest)
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        if self.written == Output::Nothing { Ok(()) } else { self.writer.write(&self.path_to_change(name)?, bytes) }
    }

    /// Returns the digest of the whole.
    pub(crate) fn write_parts(&self, name: &str, parts: &[&[u8]]) -> io::Result<Digest> {
        self.writer.write_parts(&self.path_to_change(name)?, parts)?;
        Ok(Digest::of_joined(parts))
    }

    pub(crate) fn remove(&self, name: &str) {
        let _ = self.path_to_change(name).and_then(fs::remove_file);
    }

    /// Copies the probe's sidecar, if that is complete.
    pub(crate) fn keep_as_earlier(&self, probe: &str) -> io::Result<()> {
        let complete = self
            .record(probe)
            .filter(|Exported { record, .. }| record.status != Status::Skipped && record.worst_remark() <= Remark::Gap);
        let bytes = complete.and_then(|exported| self.read(&sidecar_name(probe), exported.file?.digest));
        bytes.map_or(Ok(()), |bytes| self.write(&earlier_sidecar_name(probe), &bytes))
    }

    /// The record of the probe's sidecar.
    pub(crate) fn record(&self, probe: &str) -> Option<Exported> {
        postcard::from_bytes(self.read_local(&format!("{RECORDS}/{probe}"))?.payload()).ok()
    }

    /// The objects that those records refer to.
    pub(crate) fn objects_of_records(&self) -> BTreeSet<Digest> {
        let records = fs::read_dir(self.folder.join(RECORDS)).into_iter().flatten().flatten();
        records.flat_map(|record| References::claimed_by(&record.path()).local_objects).collect()
    }

    /// The commit that was checked out when the probe's sidecar was last found to be current.
    pub(crate) fn commit(&self, probe: &str) -> Option<String> {
        String::from_utf8(self.read_local(&format!("{RECORDS}/{probe}.commit"))?.into_payload()).ok()
    }

    pub(crate) fn keep_record(&self, probe: Probe, exported: &Exported, commit: Option<&str>) -> io::Result<()> {
        let name = format!("{RECORDS}/{}", probe.info.id);
        let payload = postcard::to_stdvec(exported).expect("a record serialises");
        self.write_local(&name, &Entry::new(exported.record.references(probe), payload))?;
        self.write_local(&format!("{name}.commit"), &Entry::plain(commit.unwrap_or_default().into()))
    }

    pub(crate) fn save_memo(&self) {
        if self.trusts_local
            && self.written != Output::Nothing
            && let Some(bytes) = self.memo.to_bytes()
        {
            // It is only a hint.
            let _ = self.write(MEMO, &bytes);
        }
    }

    fn read_local(&self, name: &str) -> Option<Entry> {
        Seal::default().open(name, &self.trusts_local.then(|| read_file(&self.folder.join(name)))??)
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
pub(crate) fn read_file(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read(path).ok())
}
