//! The batches as patches for `git apply`.

use std::collections::{BTreeMap, BTreeSet};

use probe_render::patch::Side;
use probe_sdk::path;
use serde::Serialize;

use crate::journal::{Batch, Change, Error, Journal, Version, Withheld};

#[derive(Debug, Default)]
pub struct Series {
    /// Each batch that has a patch, with it.
    pub patches: Vec<(i64, Vec<u8>)>,
    /// The files that are left out.
    pub lacking: BTreeMap<String, Lack>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    /// A body should be in the journal, and is not.
    Missing,
    /// A file that is left out stands where its folder must be, or in the folder that it replaces.
    Blocked,
    #[serde(untagged)]
    Withheld(Withheld),
}

impl Lack {
    /// Continues "the file".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Missing => "has a body that the journal lacks",
            Self::Blocked => "takes the place of a file that is left out",
            Self::Withheld(withheld) => withheld.reason(),
        }
    }
}

impl Journal {
    /// A file that lacks a body anywhere is left out everywhere, since its later patches would not apply.
    ///
    /// Within one stream, `git apply` removes all files before it writes any. So with `is_one_stream`,
    /// a file that goes or comes after an earlier change has only its net change, in its last batch.
    pub fn export(&self, since: i64, prefix: &str, is_one_stream: bool) -> Result<Series, Error> {
        let mut batches = self.batches_since(since)?;
        let mut series = Series::default();
        let mut seen = BTreeSet::new();
        let mut tangled = BTreeSet::new();
        for change in batches.iter().flat_map(|batch| &batch.changes) {
            for version in change.versions() {
                if self.body(version)?.is_none() {
                    let lack = version.withheld.map_or(Lack::Missing, Lack::Withheld);
                    series.lacking.extend([change.old_path(), &change.file.path].map(|path| (path.to_owned(), lack)));
                }
            }
            let is_plain_edit = change.file.from.is_none()
                && change.old.as_ref().zip(change.new.as_ref()).is_some_and(|(old, new)| old.mode == new.mode);
            for path in BTreeSet::from([change.old_path(), &change.file.path]) {
                tangled.extend((!seen.insert(path) && !is_plain_edit && is_one_stream).then(|| path.to_owned()));
            }
        }
        let above: BTreeSet<&str> =
            series.lacking.keys().flat_map(|file| path::ancestors(path::parent(file))).collect();
        let is_blocked = |file: &&str| {
            !series.lacking.contains_key(*file)
                && (above.contains(file) || path::ancestors(file).any(|folder| series.lacking.contains_key(folder)))
        };
        let blocked: Vec<_> =
            seen.into_iter().filter(is_blocked).map(|file| (file.to_owned(), Lack::Blocked)).collect();
        series.lacking.extend(blocked);

        // Apart, the two sides of a rename can be treated each by its own path.
        let is_special = |path: &str| tangled.contains(path) || series.lacking.contains_key(path);
        for batch in &mut batches {
            batch.changes = batch
                .changes
                .drain(..)
                .flat_map(|change| {
                    if is_special(change.old_path()) || is_special(&change.file.path) {
                        apart(change)
                    } else {
                        vec![change]
                    }
                })
                .collect();
            batch.changes.retain(|change| !series.lacking.contains_key(&change.file.path));
        }
        fold(&mut batches, &tangled);

        for batch in &batches {
            let patch =
                batch.changes.iter().map(|change| self.patch(change, prefix)).collect::<Result<Vec<_>, _>>()?.concat();
            let author = batch.author.as_ref().map(|author| format!(", by {author}")).unwrap_or_default();
            series.patches.extend(
                (!patch.is_empty())
                    .then(|| (batch.id, [format!("# batch {}{author}\n", batch.id).into_bytes(), patch].concat())),
            );
        }
        Ok(series)
    }

    fn patch(&self, change: &Change, prefix: &str) -> Result<Vec<u8>, Error> {
        let read = |file: &str, version: &Option<Version>| {
            version
                .as_ref()
                .map(|version| {
                    Ok::<_, Error>((path::child(prefix, file), self.body(version)?.unwrap_or_default(), version.mode))
                })
                .transpose()
        };
        let sides = [read(change.old_path(), &change.old)?, read(&change.file.path, &change.new)?];
        let [old, new] =
            sides.each_ref().map(|side| side.as_ref().map(|(path, bytes, mode)| Side { path, bytes, mode: *mode }));
        Ok(probe_render::patch::file(old, new))
    }
}

/// A rename as a deletion and an addition.
fn apart(mut change: Change) -> Vec<Change> {
    let Some(from) = change.file.from.take() else { return vec![change] };
    let mut deletion = Change { old: change.old.take(), new: None, file: change.file.clone() };
    deletion.file.path = from;
    vec![deletion, change]
}

fn fold(batches: &mut [Batch], paths: &BTreeSet<String>) {
    let mut first = BTreeMap::new();
    let mut last = BTreeMap::new();
    for (id, change) in batches
        .iter()
        .flat_map(|batch| batch.changes.iter().map(|change| (batch.id, change)))
        .filter(|(_, change)| paths.contains(&change.file.path))
    {
        first.entry(change.file.path.clone()).or_insert_with(|| change.old.clone());
        last.insert(change.file.path.clone(), id);
    }
    for batch in batches {
        batch.changes.retain(|change| last.get(&change.file.path).is_none_or(|id| *id == batch.id));
        batch
            .changes
            .iter_mut()
            .for_each(|change| change.old = first.remove(&change.file.path).unwrap_or(change.old.take()));
    }
}
