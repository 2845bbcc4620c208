//! A reviewer's notes. One is saved before anyone sees it, and offered until it is acknowledged.

use probe_sdk::text;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::journal::{Batch, Error, Fault, Journal, checked_name, json, now_ms, parse, rows};

const LONGEST_TEXT: usize = 3000;
const LONGEST_EXCERPT: usize = 1000;

/// What a note says, and where. Its JSON is stored.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub text: String,
    pub batch: Option<i64>,
    pub path: Option<String>,
    /// The first and the last, from 1, in the file as the batch left it.
    pub lines: Option<(u32, u32)>,
    /// The lines are ones that the batch removed, and count in the file as it was before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// Those lines' text, where the journal has the body.
    pub excerpt: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Note {
    pub id: i64,
    pub time_ms: i64,
    /// Whoever made the batch, or else holds the claim now. `None` is anyone.
    pub to: Option<String>,
    #[serde(flatten)]
    pub draft: Draft,
    /// How often it has been listed before.
    pub offered: u32,
    pub acknowledged: bool,
}

impl Draft {
    /// Its file and lines, as in `a.ts:3-5`.
    pub fn place(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(match self.lines {
            None => path.clone(),
            Some((first, last)) if first == last => format!("{path}:{first}"),
            Some((first, last)) => format!("{path}:{first}-{last}"),
        })
    }
}

impl Note {
    pub fn addressee(&self) -> &str {
        self.to.as_deref().unwrap_or("anyone")
    }
}

impl Journal {
    /// Without a batch, the note goes with the last one that changed its file, or with the last of all if it has no file.
    pub fn add_note(&mut self, mut draft: Draft, to: Option<&str>) -> Result<Note, Error> {
        draft.text = draft.text.trim().to_owned();
        if draft.text.is_empty() || draft.text.len() > LONGEST_TEXT {
            return Err(Error::BadNoteText(LONGEST_TEXT));
        }
        let has_the_file = |batch: &Batch| {
            draft.path.as_ref().is_none_or(|path| batch.changes.iter().any(|change| change.file.path == *path))
        };
        let since = draft.batch.or(self.newest()?.filter(|_| draft.path.is_none())).map_or(0, |id| id - 1);
        let batch = self
            .batches_since(since)?
            .into_iter()
            .rfind(|batch| draft.batch.map_or_else(|| has_the_file(batch), |id| id == batch.id));
        if let Some(id) = draft.batch.filter(|_| !batch.as_ref().is_some_and(has_the_file)) {
            return Err(if batch.is_some() { Error::FileNotInBatch(id) } else { Error::UnknownBatch(id) });
        }
        draft.batch = batch.as_ref().map(|batch| batch.id);
        let mut changes = batch.iter().flat_map(|batch| &batch.changes);
        draft.removed |= draft.lines.is_some()
            && changes.any(|change| Some(&change.file.path) == draft.path.as_ref() && change.new.is_none());
        draft.excerpt = self.excerpt(&draft, batch.as_ref())?;

        let id = self.write(|transaction| {
            let recipient =
                to.map(checked_name).transpose()?.or(batch.as_ref().and_then(|batch| batch.author.as_deref()));
            transaction.execute(
                "INSERT INTO notes (time_ms, recipient, note) VALUES (?, ?, ?)",
                params![now_ms(), recipient, json(&draft)],
            )?;
            Ok(transaction.last_insert_rowid())
        })?;
        self.notes(None, true)?.into_iter().find(|note| note.id == id).ok_or(Error::ResetMeanwhile)
    }

    /// The oldest first. With `reader`, only those for that name or for anyone.
    pub fn notes(&self, reader: Option<&str>, with_acknowledged: bool) -> Result<Vec<Note>, Error> {
        let query = "SELECT id, time_ms, coalesce(recipient, (SELECT value FROM settings WHERE key = 'claim')) AS addressee, note, offered, \
                     acknowledged_ms IS NOT NULL FROM notes WHERE (?1 IS NULL OR addressee IS NULL OR addressee = ?1) \
                     AND (?2 OR acknowledged_ms IS NULL) ORDER BY id";
        self.read(|connection| {
            rows(connection, query, params![reader.map(str::trim), with_acknowledged], |row| {
                let id = row.get(0)?;
                let time_ms = row.get(1)?;
                let to = row.get(2)?;
                Ok(Note {
                    id,
                    time_ms,
                    to,
                    draft: parse(row.get(3)?)?,
                    offered: row.get(4)?,
                    acknowledged: row.get(5)?,
                })
            })
        })
    }

    pub fn mark_offered(&mut self, notes: &[Note]) -> Result<(), Error> {
        let query = "UPDATE notes SET offered = offered + 1 WHERE id = ? AND acknowledged_ms IS NULL";
        self.write(|transaction| {
            Ok(notes.iter().try_for_each(|note| transaction.execute(query, [note.id]).map(drop))?)
        })
    }

    /// All of them or, if one is unknown, none. Doing it twice is harmless.
    pub fn acknowledge(&mut self, ids: &[i64]) -> Result<(), Error> {
        self.write(|transaction| {
            for id in ids {
                if transaction.execute(
                    "UPDATE notes SET acknowledged_ms = coalesce(acknowledged_ms, ?) WHERE id = ?",
                    [now_ms(), *id],
                )? == 0
                {
                    return Err(Fault::Refused(format!("there is no note {id}; `probe notes` lists them")));
                }
            }
            Ok(())
        })
    }

    fn excerpt(&self, draft: &Draft, batch: Option<&Batch>) -> Result<Option<String>, Error> {
        let (Some(path), Some((first, last))) = (&draft.path, draft.lines) else { return Ok(None) };
        let version = match batch.and_then(|batch| batch.changes.iter().find(|change| change.file.path == *path)) {
            Some(change) if draft.removed => change.old.clone(),
            Some(change) => change.new.clone(),
            None => self.files()?.and_then(|mut files| files.remove(path)),
        };
        let Some(content) = version.map(|version| self.body(&version)).transpose()?.flatten().map(text::decode) else {
            return Ok(None);
        };
        let lines: Vec<&str> = text::lines(&content).collect();
        let chosen = lines.get((first as usize).saturating_sub(1)..last as usize);
        let chosen = chosen
            .ok_or_else(|| Error::NoSuchLines { path: path.to_owned(), lines: text::count(lines.len(), "line") })?;
        let excerpt = chosen.join("\n");
        Ok(Some(excerpt[..excerpt.floor_char_boundary(LONGEST_EXCERPT)].to_owned()))
    }
}
