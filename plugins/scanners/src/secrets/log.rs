//! What gitleaks' log says it has read. It skips files with only a line at the level `debug`, and exits with 0.

use std::collections::BTreeMap;

use probe_sdk::{Output, path};

/// Why it skipped a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Skip {
    /// An allowlist has its path.
    Allowlist,
    /// For any other cause, such as first bytes that look like those of a binary format.
    Other,
}

#[derive(Default)]
pub(super) struct Log {
    /// The files and folders that it skipped.
    skipped: BTreeMap<String, Skip>,
    pub(super) bytes_read: Option<usize>,
    /// Whether it failed to read something.
    pub(super) has_errors: bool,
}

impl Log {
    /// Leaves in `output` only the warnings and errors, since the other lines may quote a secret.
    pub(super) fn take(output: &mut Output) -> Self {
        let mut log = Self::default();
        let mut complaints = Vec::new();
        for line in output.stderr.lines() {
            // A line is a time, a level, a message, and then fields.
            let mut words = line.splitn(3, ' ').skip(1);
            let level = words.next().unwrap_or_default();
            let rest = words.next().unwrap_or_default();
            let message = rest.split('=').next().unwrap_or_default().to_lowercase();
            if matches!(level, "WRN" | "ERR" | "FTL") || line.starts_with("Error: unknown") {
                complaints.push(line);
                log.has_errors |= level == "ERR" || message.contains("skipping") || message.contains("issue reading");
            } else if let Some(count) = message.strip_prefix("scanned ~") {
                log.bytes_read = count.split(' ').next().and_then(|count| count.parse().ok());
            } else if message.starts_with("skipping") && !message.starts_with("skipping finding") {
                let skip = if message.contains("allowlist") { Skip::Allowlist } else { Skip::Other };
                log.skipped.extend(path_in(rest).map(|path| (path, skip)));
            }
        }
        output.stderr = complaints.join("\n");
        output.stdout.clear();
        log
    }

    pub(super) fn skip_of(&self, file: &str) -> Option<Skip> {
        path::ancestors(file).find_map(|place| self.skipped.get(place)).copied()
    }
}

/// The value of the field `path`, which is in quotes unless it is plain ASCII.
fn path_in(fields: &str) -> Option<String> {
    let (_, value) = fields.split_once(" path=")?;
    let path: String = match value.starts_with('"') {
        true => serde_json::Deserializer::from_str(value).into_iter().next()?.ok()?,
        false => value.split(' ').next()?.to_owned(),
    };
    Some(path.replace(std::path::MAIN_SEPARATOR, "/"))
}
