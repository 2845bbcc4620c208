//! The values of the secrets that a scanner found, which are held in memory only to keep them out of answers.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use probe_engine::{earlier_sidecar_name, sidecar_name};
use probe_sdk::facts::{Fact, Secret, Secrets};
use probe_sdk::secrets::TextKind;
use probe_sdk::text::Lines;
use probe_sdk::{Select, path, secrets, text};
use serde::Deserialize;
use serde_json::Value;

use crate::{Project, View};

/// Anything shorter would be masked all over ordinary text.
const SHORTEST_VALUE: usize = 4;

/// Shared by the views of a project, so that a secret of one revision is withheld in all.
#[derive(Clone, Default)]
pub struct KnownSecrets(Arc<RwLock<BTreeMap<String, Certainty>>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Its file has changed since the scan, and it stands on a line that looks like the secret's.
    Likely,
    /// It stands where the scanner found it.
    Sure,
}

impl KnownSecrets {
    /// The text with a `*` for each character of a known secret.
    pub fn mask(&self, mut text: String) -> String {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut present: Vec<&String> = values.keys().filter(|value| text.contains(*value)).collect();
        // One may be part of another.
        present.sort_by_key(|value| std::cmp::Reverse(value.len()));
        for value in present {
            text = text.replace(value, &"*".repeat(value.chars().count()));
        }
        text
    }

    /// Masks every string in `json`.
    pub fn mask_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.mask(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// The values that stand where the scanner found them. Only these justify deleting anything.
    pub fn sure(&self) -> Vec<String> {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        values.iter().filter(|(_, certainty)| **certainty == Certainty::Sure).map(|(value, _)| value.clone()).collect()
    }

    fn add(&self, value: &str, certainty: Certainty) {
        if value.len() < SHORTEST_VALUE || (certainty == Certainty::Likely && value.contains(char::is_whitespace)) {
            return;
        }
        let mut values = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let known = values.entry(value.to_owned()).or_insert(certainty);
        *known = certainty.max(*known);
    }

    pub fn any_in(&self, bytes: &[u8]) -> bool {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        !values.is_empty() && {
            let text = text::decode(bytes.to_owned());
            values.keys().any(|value| text.contains(value))
        }
    }
}

impl Project {
    /// The secrets of the work tree, if a scanner has been there, and those of every view so far.
    pub fn secrets(&self) -> &KnownSecrets {
        if self
            .registry()
            .providers(Secrets::KIND.name())
            .any(|id| self.places().output.join(sidecar_name(id)).exists())
            && let Ok(view) = self.now()
        {
            view.secrets();
        }
        &self.known_secrets
    }
}

impl View {
    /// It runs the scanners that probe.toml switches on. Of the others it takes the last result, even a stale one.
    pub fn secrets(&self) -> &KnownSecrets {
        for id in self.providers(&[Secrets::KIND]) {
            let session = self.session();
            if self.registry().find(id).is_ok_and(|probe| session.config().is_on(probe)) {
                // Whoever asks for its findings hears of a failure. Here the last result has to do.
                let _ = session.need([id]);
            }
            if !self.secrets_read.lock().unwrap_or_else(PoisonError::into_inner).insert((id, session.has_run(id))) {
                continue;
            }
            let current = session.facts_of::<Secrets>(id).ok().or_else(|| self.stored_secrets(&sidecar_name(id)));
            for found in current.into_iter().chain(self.stored_secrets(&earlier_sidecar_name(id))) {
                for same_file in found.secrets.chunk_by(|left, right| left.path == right.path) {
                    self.read_values(same_file);
                }
            }
        }
        &self.known_secrets
    }

    /// The text of a file as it may be shown.
    pub fn concealed_text(&self, file: &str) -> String {
        let text = self.secrets().mask(self.text(file));
        secrets::mask_as(&text, TextKind::of(file, self.is_source(file))).into_owned()
    }

    /// Code as it may be shown: without the known secrets, and without what looks like one.
    pub fn concealed(&self, code: &str) -> String {
        let code = self.secrets().mask(code.to_owned());
        secrets::mask_code(&code).into_owned()
    }

    /// A file that is gone may have been moved, so then the same lines of the files with its extension are searched.
    fn read_values(&self, same_file: &[Secret]) {
        let file = same_file[0].path.as_str();
        let snapshot = self.session().snapshot();
        let has_moved = snapshot.resolve(file).is_none();
        let files = if has_moved { snapshot.files(&Select::extensions([path::extension(file)])) } else { vec![file] };
        for content in files.into_iter().map(|file| self.text(file)) {
            let lines = Lines::new(&content);
            for secret in same_file {
                let on_its_line = lines.get(secret.line).and_then(|line| secret.find_in_line(line));
                if let Some(value) = on_its_line {
                    self.known_secrets.add(value, if has_moved { Certainty::Likely } else { Certainty::Sure });
                } else if !has_moved {
                    for value in text::lines(&content).filter_map(|line| secret.find_in_line(line)) {
                        self.known_secrets.add(value, Certainty::Likely);
                    }
                }
            }
        }
    }

    /// It is not checked against a record, since a wrong one could only mask more.
    fn stored_secrets(&self, name: &str) -> Option<Arc<Secrets>> {
        #[derive(Deserialize)]
        struct Stored {
            data: Secrets,
        }
        let file = self.output.join(name);
        file.symlink_metadata().ok().filter(|found| found.is_file())?;
        Some(Arc::new(serde_json::from_slice::<Stored>(&std::fs::read(file).ok()?).ok()?.data))
    }
}
