//! The values of the secrets that a scanner found, which are held in memory only to keep them out of answers.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

use probe_engine::{earlier_sidecar_name, sidecar_name};
use probe_sdk::facts::{Fact, Secret, Secrets};
use probe_sdk::{Select, path, secrets, text};
use serde::Deserialize;
use serde_json::Value;

use crate::{Project, View};

/// Anything shorter would be masked all over ordinary text.
const SHORTEST_VALUE: usize = 4;

/// Shared by the views of a project, so that a secret of one revision is withheld in all.
#[derive(Clone, Default)]
pub struct KnownSecrets(Arc<RwLock<BTreeSet<String>>>);

impl KnownSecrets {
    /// The text with a `*` for each character of a known secret.
    pub fn mask(&self, mut text: String) -> String {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut present: Vec<&String> = values.iter().filter(|value| text.contains(*value)).collect();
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

    pub fn any_in(&self, bytes: &[u8]) -> bool {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        !values.is_empty() && {
            let text = text::decode(bytes.to_owned());
            values.iter().any(|value| text.contains(value))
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
            if self.registry().get(id).is_ok_and(|probe| session.config().is_on(probe)) {
                // Whoever asks for its findings hears of a failure. Here the last result has to do.
                let _ = session.need([id]);
            }
            if !self.secrets_read.lock().unwrap_or_else(PoisonError::into_inner).insert((id, session.has_run(id))) {
                continue;
            }
            let current = session.slice::<Secrets>(id).ok().or_else(|| self.stored_secrets(&sidecar_name(id)));
            for found in current.into_iter().chain(self.stored_secrets(&earlier_sidecar_name(id))) {
                let files = found.secrets.chunk_by(|left, right| left.path == right.path);
                let values = files.flat_map(|same_file| self.values_of(same_file));
                let values: Vec<String> = values.filter(|value| value.len() >= SHORTEST_VALUE).collect();
                self.known_secrets.0.write().unwrap_or_else(PoisonError::into_inner).extend(values);
            }
        }
        &self.known_secrets
    }

    /// Code as it may be shown: without the known secrets, and without what looks like one.
    pub fn concealed(&self, code: &str) -> String {
        secrets::mask(&self.secrets().mask(code.to_owned())).into_owned()
    }

    /// A file that is gone may have been moved, so then the same lines of the files with its extension are searched.
    fn values_of(&self, same_file: &[Secret]) -> Vec<String> {
        let (file, snapshot) = (same_file[0].path.as_str(), self.session().snapshot());
        if snapshot.resolve(file).is_some() {
            let content = self.text(file);
            return same_file.iter().filter_map(|secret| secret.find_in(&content)).map(str::to_owned).collect();
        }
        let mut values = Vec::new();
        for content in snapshot.files(&Select::extensions([path::extension(file)])).iter().map(|file| self.text(file)) {
            let find =
                |secret: &Secret| secret.find_in(text::lines(&content).nth(secret.line.checked_sub(1)? as usize)?);
            values.extend(same_file.iter().filter_map(find).map(str::to_owned));
        }
        values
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
