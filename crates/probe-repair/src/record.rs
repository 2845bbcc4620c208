//! The JSON Lines record of one session: what was shown, what was chosen, and what came of it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use probe_answers::KnownSecrets;
use probe_sdk::secrets;
use serde::Serialize;
use serde_json::{Value, json};

const VERSION: u32 = 1;

pub(crate) struct Record {
    pub(crate) path: PathBuf,
    file: fs::File,
    known_secrets: KnownSecrets,
}

impl Record {
    pub(crate) fn create(folder: &Path, known_secrets: KnownSecrets) -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let path = folder.join(format!("sessions/{}-{}.jsonl", now.as_millis(), std::process::id()));
        fs::create_dir_all(folder.join("sessions"))?;
        let mut record = Self { file: fs::File::create_new(&path)?, path, known_secrets };
        record.add([json!({ "event": "started", "version": VERSION, "time": now.as_secs() })])?;
        Ok(record)
    }

    pub(crate) fn add(&mut self, events: impl IntoIterator<Item = impl Serialize>) -> io::Result<()> {
        let mut lines = String::new();
        for event in events {
            let mut event = serde_json::to_value(event)?;
            self.known_secrets.mask_json(&mut event);
            mask_code(&mut event);
            lines += &format!("{event}\n");
        }
        self.file.write_all(lines.as_bytes())
    }
}

/// Masks the fields that quote the repository's code.
fn mask_code(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask_code),
        Value::Object(fields) => {
            for (name, field) in fields {
                match field {
                    Value::String(code) if name == "preview" || name == "replacement" => {
                        *code = secrets::mask_code(code).into_owned();
                    }
                    _ => mask_code(field),
                }
            }
        }
        _ => {}
    }
}
