//! bisect.json: all that a session is. Its verdicts decide everything else.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use probe_cache::durable;
use serde::{Deserialize, Serialize};

use crate::{Error, Judged};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    version: u32,
    pub(crate) verdicts: Vec<Judged>,
    /// The probes to run on each commit. Without any, all that start no program.
    pub(crate) probes: Vec<String>,
    /// The scratch folder, once there is one.
    pub(crate) folder: Option<PathBuf>,
}

impl State {
    pub(crate) fn new(probes: Vec<String>) -> Self {
        Self { version: VERSION, verdicts: Vec::new(), probes, folder: None }
    }

    /// `None` if there is no session.
    pub(crate) fn read(file: &Path) -> Result<Option<Self>, Error> {
        let damaged =
            |error: &dyn std::fmt::Display| Error::StateDamaged { file: file.to_owned(), cause: error.to_string() };
        let bytes = match std::fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| damaged(&error))?,
        };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        match value["version"].as_u64() {
            Some(other) if other != u64::from(VERSION) => {
                Err(Error::StateTooNew { file: file.to_owned(), found: other, known: VERSION })
            }
            _ => serde_json::from_value(value).map(Some).map_err(|error| damaged(&error)),
        }
    }

    pub(crate) fn write(&self, file: &Path) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(self).expect("a state serialises") + "\n";
        durable::write(file, text.as_bytes()).map_err(|error| Error::Unwritable { path: file.to_owned(), cause: error })
    }
}
