//! Making the journal smaller.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use probe_sdk::text;
use rusqlite::Connection;
use serde::Serialize;

use crate::journal::{Error, FILE, Fault, Journal, Version, batches, json, parse, rows, set};

/// What SQLite needs for a row beyond its content, and for its own tables.
const ROW_BYTES: u64 = 300;
const BASE_BYTES: u64 = 64 << 10;

#[derive(Debug, Serialize)]
pub struct Collected {
    pub dropped_batches: usize,
    pub kept_batches: usize,
    pub bytes: u64,
}

impl Journal {
    /// Drops the oldest batches until the rest fit. The present bodies and all notes stay, whatever their size.
    pub fn collect(&mut self, max_bytes: u64) -> Result<Collected, Error> {
        let (dropped_batches, kept_batches) = self.write(|transaction| {
            let mut needed = present_bodies(transaction)?;
            let weight = |version: &Version| {
                ROW_BYTES + if version.withheld.is_none() { version.size + version.size / 8 } else { 0 }
            };
            let mut bytes = BASE_BYTES + needed.values().map(weight).sum::<u64>();
            let all = batches(transaction, 0)?;
            let mut kept = 0;
            for batch in all.iter().rev() {
                let versions = batch.changes.iter().flat_map(|change| change.versions());
                let further: BTreeMap<_, _> = versions
                    .map(|version| (version.digest.to_string(), version.clone()))
                    .filter(|(digest, _)| !needed.contains_key(digest))
                    .collect();
                bytes += ROW_BYTES + json(batch).len() as u64 + further.values().map(weight).sum::<u64>();
                if bytes > max_bytes {
                    transaction.execute("DELETE FROM batches WHERE id <= ?", [batch.id])?;
                    break;
                }
                needed.extend(further);
                kept += 1;
            }
            keep_only(transaction, &needed.into_keys().collect())?;
            Ok((all.len() - kept, kept))
        })?;
        Ok(Collected { dropped_batches, kept_batches, bytes: self.compact()? })
    }

    /// Forgets every batch and note. Unless it `keeps_files`, the next watcher takes a new baseline.
    pub fn reset(&mut self, is_forced: bool, keeps_files: bool) -> Result<(), Error> {
        self.write(|transaction| {
            let waiting: u32 =
                transaction
                    .query_row("SELECT count(*) FROM notes WHERE acknowledged_ms IS NULL", [], |row| row.get(0))?;
            if waiting > 0 && !is_forced {
                let notes = text::count(waiting as usize, "note");
                return Err(Fault::Refused(format!(
                    "a reset would lose {notes} that nobody has acknowledged; see `probe notes`, or add --force"
                )));
            }
            transaction.execute_batch("DELETE FROM batches; DELETE FROM notes;")?;
            if !keeps_files {
                transaction.execute("DELETE FROM files", [])?;
                set(transaction, "baseline", None)?;
            }
            keep_only(transaction, &present_bodies(transaction)?.into_keys().collect())
        })?;
        self.compact().map(drop)
    }

    /// Moves a journal that cannot be used out of the way, and returns where it went.
    pub fn put_aside(folder: &Path) -> Result<PathBuf, Error> {
        let aside = format!("{FILE}.{}.damaged", crate::journal::now_ms());
        for ending in ["-wal", "-shm", ""].into_iter().filter(|ending| folder.join(format!("{FILE}{ending}")).exists())
        {
            let moved =
                std::fs::rename(folder.join(format!("{FILE}{ending}")), folder.join(format!("{aside}{ending}")));
            moved.map_err(|error| Error::NotMoved { folder: folder.to_owned(), cause: error })?;
        }
        Ok(folder.join(aside))
    }

    /// Gives the free room back, and returns the size.
    pub(crate) fn compact(&self) -> Result<u64, Error> {
        self.read(|connection| {
            connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?;
            Ok(self.file.metadata()?.len())
        })
    }
}

fn present_bodies(connection: &Connection) -> Result<BTreeMap<String, Version>, Fault> {
    let versions: Vec<Version> = rows(connection, "SELECT version FROM files", [], |row| parse(row.get(0)?))?;
    Ok(versions.into_iter().map(|version| (version.digest.to_string(), version)).collect())
}

fn keep_only(connection: &Connection, needed: &BTreeSet<String>) -> Result<(), Fault> {
    let stored: Vec<String> = rows(connection, "SELECT digest FROM bodies", [], |row| Ok(row.get(0)?))?;
    let mut delete = connection.prepare("DELETE FROM bodies WHERE digest = ?")?;
    Ok(stored
        .iter()
        .filter(|digest| !needed.contains(*digest))
        .try_for_each(|digest| delete.execute([digest]).map(drop))?)
}
