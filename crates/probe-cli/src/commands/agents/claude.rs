//! The files in which Claude Code finds its instructions.
//!
//! It reads AGENTS.md only if none of its own files is in or above the folder where it starts. An `@AGENTS.md` import is not
//! enough, since it is not followed from a subfolder without approval. So its own files get the section itself.

use std::collections::BTreeMap;
use std::path::Path;

use probe_answers::Project;
use probe_sdk::{Role, path};

use crate::Error;

const SHARED: &str = "CLAUDE.md";
const SHARED_IN_SETTINGS: &str = ".claude/CLAUDE.md";
const PERSONAL: &str = "CLAUDE.local.md";

/// What a new CLAUDE.md starts with, so that it hides nothing that AGENTS.md says.
pub(super) const NEW_FILE: &str = "@AGENTS.md\n";

/// The files that need the section besides AGENTS.md, from the root. They may not exist yet.
pub(super) fn instruction_files(project: &Project) -> Result<Vec<String>, Error> {
    let root = &project.places().root;
    for name in [SHARED, SHARED_IN_SETTINGS] {
        if root.join(name).exists() {
            return Ok(vec![name.to_owned()]);
        }
    }
    // It is a link to an AGENTS.md that is about to be written, or to nothing.
    if root.join(SHARED).is_symlink() {
        return Ok(Vec::new());
    }
    if root.ancestors().any(hides_agents_file) {
        return Ok(vec![SHARED.to_owned()]);
    }
    // Fixtures, templates and copies of other projects have instructions that are not this project's.
    let is_own = |file: &&str| {
        let is_a_copy = file.split('/').any(|name| matches!(name, "vendor" | "third_party"));
        !is_a_copy && project.registry().role_of(file) == Role::Ordinary
    };
    let view = project.now()?;
    Ok(outermost(&Vec::from_iter(view.files().into_iter().filter(is_own))))
}

/// The user's own ~/.claude/CLAUDE.md is read beside AGENTS.md.
fn hides_agents_file(folder: &Path) -> bool {
    let is_home =
        std::env::home_dir().and_then(|home| probe_os::canonical(&home).ok()).is_some_and(|home| home == folder);
    folder.join(SHARED).exists()
        || folder.join(PERSONAL).exists()
        || (!is_home && folder.join(SHARED_IN_SETTINGS).exists())
}

/// The instructions among `files` that have none in a folder above them.
fn outermost(files: &[&str]) -> Vec<String> {
    let mut by_folder = BTreeMap::new();
    for file in files.iter().filter(|file| path::file_name(file) == SHARED) {
        let folder = path::parent(file);
        by_folder.insert(folder.strip_suffix("/.claude").unwrap_or(folder), *file);
    }
    let mut found = Vec::new();
    for (folder, file) in &by_folder {
        if !path::ancestors(folder).skip(1).any(|above| by_folder.contains_key(above)) {
            found.push((*file).to_owned());
        }
    }
    found
}
