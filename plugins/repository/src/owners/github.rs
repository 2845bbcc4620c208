//! GitHub's rules: patterns as in .gitignore, without negation or ranges. A line with a mistake is skipped whole.

use probe_sdk::Diagnostic;

use crate::owners::{Reading, entries, is_owner, split_pattern, with_literal_braces};

/// The first that exists counts.
pub(crate) const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const LARGEST_FILE: usize = 3 << 20;

pub(crate) fn read(content: &str, reading: &mut Reading<'_>) {
    if content.len() > LARGEST_FILE {
        let message = "GitHub does not load a CODEOWNERS of over 3 MB, so no file has an owner; shorten it";
        reading.notes.push(Diagnostic::new("too-large", message).path(reading.file));
        return;
    }
    for (line, entry) in entries(content) {
        let (pattern, rest) = split_pattern(entry);
        let owners: Vec<&str> = rest.split('#').next().unwrap_or_default().split_whitespace().collect();
        if let Some(cause) = unsupported_syntax(pattern) {
            reading.skip(line, cause);
        } else if let Some(word) = owners.iter().find(|word| !is_owner(word)) {
            reading.skip(line, &format!("`{word}` is not a user, a team or an email address"));
        } else if let Some(rule) = reading.add(line, pattern, globs(pattern)) {
            rule.owners = owners.into_iter().map(str::to_owned).collect();
        }
    }
}

fn unsupported_syntax(pattern: &str) -> Option<&'static str> {
    if pattern.starts_with('!') {
        Some("GitHub does not negate a pattern with `!`")
    } else if pattern.starts_with("\\#") {
        Some("GitHub has no escape for a leading `#`")
    } else if pattern.replace("\\[", "").contains('[') {
        Some("GitHub has no ranges in `[ ]`")
    } else {
        None
    }
}

fn globs(pattern: &str) -> Vec<String> {
    let name = with_literal_braces(pattern.trim_end_matches('/'));
    // A slash anywhere but at the end ties the pattern to the root.
    let glob = if name.contains('/') { name.trim_start_matches('/').to_owned() } else { format!("**/{name}") };
    if name.is_empty() {
        Vec::new()
    } else if pattern.ends_with('/') {
        vec![format!("{glob}/**")]
    } else if glob.ends_with("/*") || glob == "*" || glob.ends_with("/**") {
        // Unlike in .gitignore, `docs/*` does not reach into the folders in docs.
        vec![glob]
    } else {
        vec![format!("{glob}/**"), glob]
    }
}
