//! The files that a tool reads from outside the repository: where they are, what identifies them, and how old they are.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use probe_sdk::{Database, Digest, Tool, ToolVersion, text};
use probe_source::{Stamp, StatMemo};
use serde::Serialize;

use crate::Tools;
use crate::environment::user_caches;

const SECONDS_A_DAY: u64 = 24 * 60 * 60;

/// A tool's database, where the installed version of the tool keeps it.
pub(crate) struct Located {
    folder: PathBuf,
    files: &'static str,
    /// Each of these names the folder to some version of the tool.
    variables: [&'static str; 2],
}

impl Located {
    pub(crate) fn of(tool: &Tool, tools: &Tools) -> Option<Self> {
        let declared = tool.database.as_ref()?;
        let database: &Database = match tools.version(tool) {
            ToolVersion::Found { version, .. } => declared.in_version(&version),
            _ => declared,
        };
        let variables = [database.variable, declared.variable];
        let folder = match variables.iter().filter_map(std::env::var_os).find(|folder| !folder.is_empty()) {
            Some(chosen) => std::path::absolute(chosen).ok()?,
            None => user_caches()?.join(database.default_folder),
        };
        Some(Self { folder, files: database.files, variables })
    }

    /// The variables that lead the tool to it.
    pub(crate) fn variables(&self) -> [(OsString, OsString); 2] {
        self.variables.map(|name| (name.into(), self.folder.clone().into()))
    }

    /// Each part's file, by the part's name.
    fn parts(&self) -> BTreeMap<String, PathBuf> {
        let Some((above, below)) = self.files.split_once("*/") else { return BTreeMap::new() };
        let entries = fs::read_dir(self.folder.join(above)).into_iter().flatten().flatten();
        let parts = entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path().join(below))));
        parts.filter(|(_, file)| file.is_file()).collect()
    }

    /// A part that cannot be read is left out, as if it were not there.
    pub(crate) fn digests(&self, memo: &StatMemo) -> BTreeMap<String, Digest> {
        self.parts().into_iter().filter_map(|(name, file)| Some((name, digest(&file, memo)?))).collect()
    }
}

fn digest(file: &Path, memo: &StatMemo) -> Option<Digest> {
    let stamp = Stamp::at(file)?;
    if let Some(known) = memo.get(&stamp).and_then(|known| known.try_into().ok()) {
        return Some(Digest::from_bytes(known));
    }
    let digest =
        Digest::from_bytes(blake3::Hasher::new().update_reader(fs::File::open(file).ok()?).ok()?.finalize().into());
    memo.put(&stamp, digest.as_bytes());
    Some(digest)
}

/// How long ago a tool's database was fetched. It depends on the clock, so it is in no sidecar.
#[derive(Debug, Clone, Serialize)]
pub struct DatabaseAge {
    pub tool: &'static str,
    pub parts: Vec<String>,
    /// Whole days since the oldest part's file was written.
    pub age_days: u64,
}

impl DatabaseAge {
    /// `None` if the tool has no database on this machine.
    pub fn of(tool: &Tool, tools: &Tools) -> Option<Self> {
        let parts = Located::of(tool, tools)?.parts();
        let oldest = parts.values().filter_map(|file| file.metadata().ok()?.modified().ok()).min()?;
        let age_days = oldest.elapsed().unwrap_or_default().as_secs() / SECONDS_A_DAY;
        Some(Self { tool: tool.name, parts: parts.into_keys().collect(), age_days })
    }
}

impl std::fmt::Display for DatabaseAge {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let age = match self.age_days {
            0 => "less than a day".to_owned(),
            days => text::count(days as usize, "day"),
        };
        write!(formatter, "the database of {} ({}) is {age} old", self.tool, self.parts.join(", "))
    }
}
