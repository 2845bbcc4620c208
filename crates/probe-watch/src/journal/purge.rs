//! Takes a secret out of the journal that was stored before a scanner found it.

use std::collections::BTreeSet;

use probe_sdk::text;
use rusqlite::{Connection, params};

use crate::journal::{Draft, Error, Fault, Journal, Version, Withheld, batches, json, parse, put_file, rows};

impl Journal {
    /// Deletes the bodies that have one of `secrets`, and the excerpts of the notes that do. Their files count as withheld.
    pub fn purge(&mut self, secrets: &[String]) -> Result<(), Error> {
        if secrets.is_empty() {
            return Ok(());
        }
        let has_one = |text: &str| secrets.iter().any(|secret| text.contains(secret));
        let digests: BTreeSet<String> = self.read(|connection| {
            let found = rows(connection, "SELECT digest, bytes FROM bodies", [], |row| {
                Ok(if has_one(&text::decode(row.get(1)?)) { Some(row.get(0)?) } else { None })
            })?;
            Ok(found.into_iter().flatten().collect())
        })?;
        let has_changed = self.write(|transaction| {
            let had_excerpts = drop_excerpts(transaction, has_one)?;
            if !digests.is_empty() {
                drop_bodies(transaction, &digests)?;
            }
            Ok(had_excerpts || !digests.is_empty())
        })?;
        // The free pages and the write-ahead log still have the bytes.
        if has_changed { self.compact().map(drop) } else { Ok(()) }
    }
}

fn drop_excerpts(connection: &Connection, has_secret: impl Fn(&str) -> bool) -> Result<bool, Fault> {
    let mut notes: Vec<(i64, Draft)> =
        rows(connection, "SELECT id, note FROM notes", [], |row| Ok((row.get(0)?, parse(row.get(1)?)?)))?;
    notes.retain(|(_, draft)| draft.excerpt.as_deref().is_some_and(&has_secret));
    for (id, draft) in &mut notes {
        draft.excerpt = None;
        connection.execute("UPDATE notes SET note = ? WHERE id = ?", params![json(draft), *id])?;
    }
    Ok(!notes.is_empty())
}

fn drop_bodies(connection: &Connection, digests: &BTreeSet<String>) -> Result<(), Fault> {
    let withhold = |version: &mut Version| {
        let is_dropped = version.withheld.is_none() && digests.contains(&version.digest.to_string());
        if is_dropped {
            version.withheld = Some(Withheld::Secret);
        }
        is_dropped
    };
    for digest in digests {
        connection.execute("DELETE FROM bodies WHERE digest = ?", [digest])?;
    }
    let files: Vec<(String, Version)> =
        rows(connection, "SELECT path, version FROM files", [], |row| Ok((row.get(0)?, parse(row.get(1)?)?)))?;
    for (path, mut version) in files {
        if withhold(&mut version) {
            put_file(connection, &path, &version)?;
        }
    }
    for mut batch in batches(connection, 0)? {
        let mut has_changed = false;
        for version in batch.changes.iter_mut().flat_map(|change| change.old.iter_mut().chain(&mut change.new)) {
            has_changed |= withhold(version);
        }
        if has_changed {
            connection.execute("UPDATE batches SET batch = ? WHERE id = ?", params![json(&batch), batch.id])?;
        }
    }
    Ok(())
}
