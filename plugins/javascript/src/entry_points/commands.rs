//! The folders that the scripts of a package.json give to a command.

use probe_sdk::path;

use super::mentions::is_a_mere_list;
use super::repository::Repository;
use crate::project::{Manifest, documents};

/// The words that come before the program that is meant.
const LAUNCHERS: [&str; 8] = ["bunx", "cross-env", "dotenv", "exec", "npx", "pnpm", "run", "yarn"];

pub(super) struct GivenFolder<'a> {
    pub(super) folder: String,
    pub(super) program: &'a str,
    pub(super) script: &'a str,
    pub(super) manifest: &'a Manifest,
}

/// Those that hold scripts, other than the package's own folder.
pub(super) fn given_folders<'a>(repository: &'a Repository<'_>) -> Vec<GivenFolder<'a>> {
    let mut found = Vec::new();
    for manifest in repository.layout.manifests.all() {
        for (script, commands) in documents::entries(&manifest.json["scripts"]) {
            for command in commands.as_str().unwrap_or_default().split(['&', ';', '|']) {
                let is_a_prefix = |word: &&str| word.contains('=') || word.starts_with('-') || LAUNCHERS.contains(word);
                let mut words = command.split_whitespace().skip_while(is_a_prefix);
                let Some(program) = words.next().filter(|program| !is_a_mere_list(program)) else { continue };
                let values = words.map(|word| word.rsplit('=').next().unwrap_or(word).trim_matches(['"', '\'']));
                for folder in values.filter_map(|value| path::join(manifest.folder(), value)) {
                    if !path::is_inside(manifest.folder(), &folder) && !repository.under(&folder).is_empty() {
                        found.push(GivenFolder { folder, program, script, manifest });
                    }
                }
            }
        }
    }
    found
}
