//! The JSON Lines record of one session: what was shown, what was chosen, and what came of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde_json::json;

const VERSION: u32 = 1;

pub(crate) struct Record {
    pub(crate) path: PathBuf,
    file: fs::File,
}

impl Record {
    pub(crate) fn create(folder: &Path) -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let path = folder.join(format!("sessions/{}-{}.jsonl", now.as_millis(), std::process::id()));
        fs::create_dir_all(folder.join("sessions"))?;
        let mut record = Self { file: fs::File::create_new(&path)?, path };
        record.add([json!({ "event": "started", "version": VERSION, "time": now.as_secs() })])?;
        Ok(record)
    }

    pub(crate) fn add(&mut self, events: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        let lines: Result<String, _> =
            events.into_iter().map(|event| serde_json::to_string(&event).map(|line| line + "\n")).collect();
        self.file.write_all(lines?.as_bytes())
    }
}
