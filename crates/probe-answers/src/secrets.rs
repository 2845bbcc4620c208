//! The values of the secrets that a scanner found, which are held in memory only to keep them out of answers.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use probe_sdk::facts::{Fact, Secrets};
use probe_sdk::secrets;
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

    pub fn any_in(&self, bytes: &[u8]) -> bool {
        let values = self.0.read().unwrap_or_else(PoisonError::into_inner);
        !values.is_empty() && {
            let text = probe_sdk::text::decode(bytes.to_owned());
            values.iter().any(|value| text.contains(value))
        }
    }
}

impl Project {
    /// The secrets of the work tree, if a scanner has been there, and those of every view so far.
    pub fn secrets(&self) -> &KnownSecrets {
        if self.registry().providers(Secrets::KIND.name()).any(|id| sidecar_of(&self.places().output, id).exists())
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
            let found = session.slice::<Secrets>(id).ok().or_else(|| self.stored_secrets(id).map(Arc::new));
            for same_file in
                found.iter().flat_map(|found| found.secrets.chunk_by(|left, right| left.path == right.path))
            {
                let content = self.text(&same_file[0].path);
                let values = same_file.iter().filter_map(|secret| secret.find_in(&content));
                let values: Vec<String> =
                    values.filter(|value| value.len() >= SHORTEST_VALUE).map(str::to_owned).collect();
                self.known_secrets.0.write().unwrap_or_else(PoisonError::into_inner).extend(values);
            }
        }
        &self.known_secrets
    }

    /// Code as it may be shown: without the known secrets, and without what looks like one.
    pub fn concealed(&self, code: &str) -> String {
        secrets::mask(&self.secrets().mask(code.to_owned())).into_owned()
    }

    /// It is not checked against a record, since a wrong one could only mask more.
    fn stored_secrets(&self, id: &str) -> Option<Secrets> {
        #[derive(Deserialize)]
        struct Stored {
            data: Secrets,
        }
        let file = sidecar_of(&self.output, id);
        file.symlink_metadata().ok().filter(|found| found.is_file())?;
        Some(serde_json::from_slice::<Stored>(&std::fs::read(file).ok()?).ok()?.data)
    }
}

fn sidecar_of(output: &std::path::Path, id: &str) -> PathBuf {
    output.join(probe_engine::sidecar_name(id))
}
