//! Compares the listed files with what the journal has.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use probe_answers::Project;
use probe_engine::Registry;
use probe_os::{Kind, Stat};
use probe_render::patch::{EXECUTABLE_MODE, FILE_MODE, LINK_MODE};
use probe_sdk::{Digest, Select};
use probe_source::{ChangeKind, FileChange, Snapshot, Stamp, pair_renames};
use rayon::prelude::*;

use crate::journal::{Change, Journal, LARGEST_BODY, Version, Withheld};
use crate::secrets::{is_likely_secret, is_transient};

pub(crate) struct Scanner {
    root: PathBuf,
    registry: Registry,
    /// As of the last batch.
    pub(crate) files: BTreeMap<String, Version>,
    /// The stamps that vouch for those.
    stamps: BTreeMap<String, Stamp>,
}

/// What differs from the last batch.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) changes: Vec<Change>,
    pub(crate) bodies: BTreeMap<Digest, Vec<u8>>,
    /// A file was being written while it was read, and is left for the next scan.
    pub(crate) is_torn: bool,
    /// The first file that could not be read for another cause than its permissions.
    pub(crate) trouble: Option<String>,
    stamps: Vec<(String, Stamp)>,
    /// Of each listed file, before it was read.
    seen: Vec<Option<Stamp>>,
}

pub(crate) enum Reading {
    /// The stamp is there if it is old enough to vouch for the content.
    Whole(Version, Option<Vec<u8>>, Option<Stamp>),
    Torn,
    Failed(std::io::Error),
    Gone,
}

pub(crate) fn listed(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.files(&Select::all()).into_iter().chain(snapshot.links()).filter(|file| !is_transient(file)).collect()
}

impl Scanner {
    pub(crate) fn new(project: &Project, files: BTreeMap<String, Version>) -> Self {
        Self {
            root: project.places().root.clone(),
            registry: project.registry().clone(),
            files,
            stamps: BTreeMap::new(),
        }
    }

    pub(crate) fn scan(&self, snapshot: &Snapshot, journal: &Journal) -> Scan {
        let listed = listed(snapshot);
        let seen: Vec<Option<Stamp>> = listed.par_iter().map(|file| self.stamp(file)).collect();
        let look = |(file, stamp): (&&str, &Option<Stamp>)| {
            let reading = (stamp.is_none() || self.stamps.get(*file) != stamp.as_ref())
                .then(|| read(&self.root, file, &self.registry))?;
            Some((
                (*file).to_owned(),
                match reading {
                    // Most files that are read have not changed, and their bodies would only take room.
                    Reading::Whole(version, _, stamp)
                        if let Some(known) = self
                            .files
                            .get(*file)
                            .filter(|known| (known.digest, known.mode) == (version.digest, version.mode)) =>
                    {
                        Reading::Whole(known.clone(), None, stamp)
                    }
                    other => other,
                },
            ))
        };
        let mut scan = Scan::default();
        let mut present = BTreeSet::from_iter(listed.iter().copied());
        let mut new = BTreeMap::new();
        for (file, reading) in listed.par_iter().zip(&seen).filter_map(look).collect::<Vec<_>>() {
            match reading {
                Reading::Whole(version, body, stamp) => {
                    scan.stamps.extend(stamp.map(|stamp| (file.clone(), stamp)));
                    scan.bodies.extend(body.map(|body| (version.digest, body)));
                    new.extend((self.files.get(&file) != Some(&version)).then_some((file, version)));
                }
                Reading::Torn => scan.is_torn = true,
                Reading::Gone => drop(present.remove(file.as_str())),
                Reading::Failed(error) => _ = scan.trouble.get_or_insert(format!("cannot read {file}: {error}")),
            }
        }
        // What is in a folder that cannot be read has not gone.
        let is_hidden = |file: &str| snapshot.unlistable().any(|spot| probe_sdk::path::is_inside(file, &spot.path));
        let gone = self.files.iter().filter(|(file, _)| !present.contains(file.as_str()) && !is_hidden(file)).map(
            |(file, version)| {
                let is_ignored = snapshot.is_ignored(file) && self.root.join(file).symlink_metadata().is_ok();
                (
                    file,
                    Version {
                        withheld: if is_ignored { Some(Withheld::Ignored) } else { version.withheld },
                        ..version.clone()
                    },
                )
            },
        );
        let gone: BTreeMap<&String, Version> = gone.collect();

        let kind = |file: &String| if self.files.contains_key(file) { ChangeKind::Modified } else { ChangeKind::Added };
        let changes =
            new.keys().map(|file| (file, kind(file))).chain(gone.keys().map(|file| (*file, ChangeKind::Deleted)));
        let changes: Vec<FileChange> =
            changes.map(|(file, kind)| FileChange { path: file.clone(), kind, from: None }).collect();
        let has_additions = changes.iter().any(|change| change.kind == ChangeKind::Added);
        let may_be_renamed = gone.iter().filter(|_| has_additions);
        let old_bodies: BTreeMap<Digest, Vec<u8>> =
            may_be_renamed.filter_map(|(_, version)| Some((version.digest, journal.body(version).ok()??))).collect();
        let withheld: BTreeSet<Digest> =
            gone.values().filter(|version| version.withheld.is_some()).map(|version| version.digest).collect();
        // Without a body, only an identical file is a rename.
        let content = |change: &FileChange| {
            let version = new
                .get(&change.path)
                .or(gone.get(&change.path))
                .filter(|version| version.withheld != Some(Withheld::Ignored))?;
            let is_withheld = withheld.contains(&version.digest);
            let body = scan.bodies.get(&version.digest).or(old_bodies.get(&version.digest)).filter(|_| !is_withheld);
            Some(body.cloned().unwrap_or_else(|| version.digest.to_string().into()))
        };
        let described = pair_renames(changes, content).into_iter().map(|file| {
            let earlier = file.from.as_ref().unwrap_or(&file.path);
            Change {
                old: gone.get(earlier).or(self.files.get(earlier)).cloned(),
                new: new.get(&file.path).cloned(),
                file,
            }
        });
        scan.changes = described.collect();
        scan.seen = seen;
        scan
    }

    /// Whether a file that `matters` has been written since the scan looked at it.
    pub(crate) fn is_outdated(&self, scan: &Scan, snapshot: &Snapshot, matters: impl Fn(&str) -> bool + Sync) -> bool {
        listed(snapshot).par_iter().zip(&scan.seen).any(|(file, seen)| matters(file) && self.stamp(file) != *seen)
    }

    fn stamp(&self, file: &str) -> Option<Stamp> {
        Stamp::without_following(&self.root.join(file))
    }

    /// Moves on to the state of a scan whose changes are in the journal.
    pub(crate) fn accept(&mut self, scan: Scan) {
        for change in &scan.changes {
            self.files.remove(change.old_path());
            self.stamps.remove(change.old_path());
        }
        self.files.extend(scan.changes.into_iter().filter_map(|change| Some((change.file.path, change.new?))));
        self.stamps.extend(scan.stamps);
    }
}

/// Reads a file, and checks that it was not written meanwhile.
pub(crate) fn read(root: &Path, file: &str, registry: &Registry) -> Reading {
    let path = root.join(file);
    let stamp = Stamp::without_following(&path);
    // Taken before the read: by its end, a write in the same instant as the last could no longer be told apart.
    let settled_stamp = stamp.filter(Stamp::is_settled);
    let Some(found) =
        Stat::without_following(&path).ok().filter(|found| matches!(found.kind, Some(Kind::File | Kind::Link)))
    else {
        return Reading::Gone;
    };
    let content = || -> std::io::Result<(Digest, Option<Vec<u8>>)> {
        if found.kind == Some(Kind::Link) {
            let target = fs::read_link(&path)?.into_os_string().into_encoded_bytes();
            return Ok((Digest::of(&target), Some(target)));
        }
        // Since it was seen, it may have become a link, or a pipe that would block.
        let mut opened = probe_os::open_without_following(&path)?.take(found.size);
        let mut bytes = Vec::new();
        if found.size > LARGEST_BODY {
            return Ok((Digest::from_bytes(blake3::Hasher::new().update_reader(opened)?.finalize().into()), None));
        }
        opened.read_to_end(&mut bytes).map(|_| (Digest::of(&bytes), Some(bytes)))
    };
    let content = content();
    if stamp.is_none() || Stamp::without_following(&path) != stamp {
        return Reading::Torn;
    }
    let (digest, body, is_readable) = match content {
        Ok((digest, body)) => (digest, body, true),
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => (
            Digest::of(format!(
                "{} {:?}",
                found.size,
                (found.modified_ns / 1_000_000_000, found.modified_ns % 1_000_000_000)
            )),
            None,
            false,
        ),
        Err(error) => return Reading::Failed(error),
    };
    let is_wide_text = |bytes: &[u8]| bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]);
    let text = body.as_deref().filter(|bytes| !bytes.contains(&0) || is_wide_text(bytes));
    let withheld = match (&body, text) {
        _ if is_likely_secret(file, registry.language_of(file).is_some(), text.unwrap_or_default()) => {
            Some(Withheld::Secret)
        }
        (None, _) => Some(if is_readable { Withheld::Large } else { Withheld::Unreadable }),
        (Some(_), None) => Some(Withheld::Binary),
        (Some(_), Some(_)) => None,
    };
    let mode = match found.is_executable {
        _ if found.kind == Some(Kind::Link) => LINK_MODE,
        false => FILE_MODE,
        true => EXECUTABLE_MODE,
    };

    Reading::Whole(
        Version { digest, size: found.size, mode, withheld },
        body.filter(|_| withheld.is_none()),
        settled_stamp,
    )
}
