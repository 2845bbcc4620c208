//! The watch journal: each batch of changes with the bodies of its files, and the notes on them.
//!
//! It is the user's data and no cache. One SQLite file holds it all, so a batch with its bodies, a
//! note, a collection and a reset are each one transaction.

mod batch;
mod error;
mod export;
mod notes;
mod purge;
mod upkeep;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use batch::{Batch, Cause, Change, Impact, LARGEST_BODY, Version, Withheld};
pub use error::Error;
pub use export::{Lack, Series};
pub use notes::{Draft, Note};
use probe_answers::Project;
use probe_sdk::Digest;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use upkeep::Collected;

const VERSION: u32 = 1;
const FILE: &str = "journal.sqlite";

pub struct Journal {
    connection: Connection,
    file: PathBuf,
    inode: Option<u64>,
}

/// Why a step on the database failed. It becomes an [`Error`] that names the file.
enum Fault {
    Database(Box<dyn std::error::Error>),
    Refused(String),
}

impl<E: std::error::Error + 'static> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Database(Box::new(error))
    }
}

impl Fault {
    fn of(self, file: &Path) -> Error {
        match self {
            Self::Refused(cause) => Error::Refused(cause),
            Self::Database(cause) => Error::Unusable { file: file.to_owned(), cause: cause.to_string() },
        }
    }
}

impl Journal {
    /// The folder of the project's journal and watcher. One that began before `git init` stays where it is.
    pub fn folder(project: &Project) -> Result<PathBuf, Error> {
        let usual = project.state_folder()?.join("watch");
        let earlier = project.places().state(None).ok();
        Ok(earlier
            .map(|state| state.join("watch"))
            .filter(|earlier| !usual.exists() && earlier.exists())
            .unwrap_or(usual))
    }

    /// The project's journal, [purged](Self::purge) of the secrets that a scanner has found.
    pub fn of(project: &Project) -> Result<Self, Error> {
        let mut journal = Self::open(&Self::folder(project)?)?;
        journal.purge(&project.secrets().sure())?;
        Ok(journal)
    }

    /// Opens the journal in `folder`, which is created if there is none.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let file = folder.join(FILE);
        let connect = || {
            probe_os::create_private_folder(folder)?;
            // SQLite does not wait for a lock while it switches a new file to its write-ahead log.
            let _turn = probe_os::lock_folder(folder)?;
            let mut connection = Connection::open(&file)?;
            connection.busy_timeout(Duration::from_secs(30))?;
            match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
                0 => {
                    connection.pragma_update(None, "journal_mode", "WAL")?;
                    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                    transaction.execute_batch(include_str!("journal/schema.sql"))?;
                    transaction.pragma_update(None, "user_version", VERSION)?;
                    transaction.commit()?;
                }
                VERSION => {}
                other => {
                    return Err(Fault::Refused(format!(
                        "the journal {} has version {other}, and this probe reads version {VERSION}; upgrade probe",
                        file.display()
                    )));
                }
            }
            connection.pragma_update(None, "synchronous", "FULL")?;
            connection.pragma_update(None, "journal_size_limit", 4 << 20)?;
            Ok(connection)
        };
        Ok(Self { connection: connect().map_err(|fault: Fault| fault.of(&file))?, inode: inode_of(&file), file })
    }

    /// If its file was deleted or replaced, this goes on with the one that others would open. A new
    /// one starts from the same files. Returns whether it had to.
    pub fn follow_its_file(&mut self) -> Result<bool, Error> {
        if inode_of(&self.file) == self.inode {
            return Ok(false);
        }
        let mut new = Self::open(self.file.parent().unwrap_or(&self.file))?;
        if let (None, Some(files)) = (new.files()?, self.files()?) {
            let with_body = |(path, version)| {
                let body = self.body(&version).ok().flatten();
                (path, version, body)
            };
            new.take_baseline(files.into_iter().map(with_body))?;
        }
        *self = new;
        Ok(true)
    }

    /// The work tree as of the last batch. `None` before the baseline.
    pub fn files(&self) -> Result<Option<BTreeMap<String, Version>>, Error> {
        self.read(|connection| {
            let rows =
                rows(connection, "SELECT path, version FROM files", [], |row| Ok((row.get(0)?, parse(row.get(1)?)?)))?;
            Ok(setting(connection, "baseline")?.map(|_| rows.into_iter().collect()))
        })
    }

    /// Records the first state. The files come with their bodies, and are taken one at a time.
    pub fn take_baseline(
        &mut self,
        files: impl Iterator<Item = (String, Version, Option<Vec<u8>>)>,
    ) -> Result<(), Error> {
        self.write(|transaction| {
            for (path, version, body) in files {
                put_file(transaction, &path, &version)?;
                body.map_or(Ok(()), |bytes| put_body(transaction, version.digest, &bytes))?;
            }
            set(transaction, "baseline", Some(&now_ms().to_string()))
        })
    }

    /// Records a batch, and gives it its id and its author. `bodies` are the new ones.
    pub fn append(&mut self, batch: &mut Batch, bodies: &BTreeMap<Digest, Vec<u8>>) -> Result<(), Error> {
        self.write(|transaction| {
            bodies.iter().try_for_each(|(digest, bytes)| put_body(transaction, *digest, bytes))?;
            for change in &batch.changes {
                transaction.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([change.old_path()])?;
            }
            for change in &batch.changes {
                change.new.iter().try_for_each(|version| put_file(transaction, &change.file.path, version))?;
            }
            batch.author = setting(transaction, "claim")?;
            transaction
                .execute("INSERT INTO batches (author, batch) VALUES (?, ?)", params![batch.author, json(batch)])?;
            batch.id = transaction.last_insert_rowid();
            Ok(())
        })
    }

    /// The batches after the one with this id, the oldest first.
    pub fn batches_since(&self, id: i64) -> Result<Vec<Batch>, Error> {
        self.read(|connection| batches(connection, id))
    }

    /// The id of the oldest batch.
    pub fn oldest(&self) -> Result<Option<i64>, Error> {
        self.read(|connection| Ok(connection.query_row("SELECT min(id) FROM batches", [], |row| row.get(0))?))
    }

    /// The id of the newest batch.
    pub fn newest(&self) -> Result<Option<i64>, Error> {
        self.read(|connection| Ok(connection.query_row("SELECT max(id) FROM batches", [], |row| row.get(0))?))
    }

    /// `None` if it was withheld, or has been collected.
    pub fn body(&self, version: &Version) -> Result<Option<Vec<u8>>, Error> {
        self.read(|connection| {
            let mut query = connection.prepare_cached("SELECT bytes FROM bodies WHERE digest = ?")?;
            let bytes: Option<Vec<u8>> = query.query_row([version.digest.to_string()], |row| row.get(0)).optional()?;
            Ok(bytes.filter(|bytes| version.withheld.is_none() && Digest::of(bytes) == version.digest))
        })
    }

    pub fn claim(&self) -> Result<Option<String>, Error> {
        self.read(|connection| setting(connection, "claim"))
    }

    pub fn set_claim(&mut self, name: Option<&str>) -> Result<(), Error> {
        self.write(|transaction| set(transaction, "claim", name.map(checked_name).transpose()?))
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        work(&self.connection).map_err(|fault| fault.of(&self.file))
    }

    fn write<T>(&mut self, work: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>) -> Result<T, Error> {
        let attempt = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|fault: Fault| fault.of(&self.file))
    }
}

pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

fn inode_of(file: &Path) -> Option<u64> {
    probe_os::Stat::at(file).ok().map(|found| found.inode)
}

fn checked_name(name: &str) -> Result<&str, Fault> {
    let is_plain = !name.trim().is_empty() && name.len() <= 100 && !name.contains(char::is_control);
    is_plain.then(|| name.trim()).ok_or_else(|| Fault::Refused("a name is one line of at most 100 bytes".to_owned()))
}

fn rows<T>(
    connection: &Connection,
    query: &str,
    values: impl rusqlite::Params,
    read: impl Fn(&rusqlite::Row<'_>) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    connection.prepare_cached(query)?.query_and_then(values, read)?.collect()
}

fn batches(connection: &Connection, since: i64) -> Result<Vec<Batch>, Fault> {
    rows(connection, "SELECT id, batch FROM batches WHERE id > ? ORDER BY id", [since], |row| {
        Ok(Batch { id: row.get(0)?, ..parse(row.get(1)?)? })
    })
}

fn setting(connection: &Connection, key: &str) -> Result<Option<String>, Fault> {
    Ok(connection.query_row("SELECT value FROM settings WHERE key = ?", [key], |row| row.get(0)).optional()?)
}

fn set(connection: &Connection, key: &str, value: Option<&str>) -> Result<(), Fault> {
    connection.execute("DELETE FROM settings WHERE key = ?", [key])?;
    value.map(|value| connection.execute("INSERT INTO settings VALUES (?, ?)", [key, value])).transpose()?;
    Ok(())
}

fn put_file(connection: &Connection, path: &str, version: &Version) -> Result<(), Fault> {
    Ok(connection
        .prepare_cached("INSERT OR REPLACE INTO files VALUES (?, ?)")?
        .execute([path, &json(version)])
        .map(drop)?)
}

fn put_body(connection: &Connection, digest: Digest, bytes: &[u8]) -> Result<(), Fault> {
    Ok(connection
        .prepare_cached("INSERT OR IGNORE INTO bodies VALUES (?, ?)")?
        .execute(params![digest.to_string(), bytes])
        .map(drop)?)
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the journal's types serialise")
}

fn parse<T: DeserializeOwned>(text: String) -> Result<T, Fault> {
    Ok(serde_json::from_str(&text)?)
}
