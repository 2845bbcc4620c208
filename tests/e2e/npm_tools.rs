//! The real tools that some tests are judged by, installed from npm at the versions in tests/tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::support::{Ran, copy, workspace};

/// A copy of tests/tools with its node_modules.
pub(crate) fn folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
        // A runner that gives each test a process of its own gets here several times at once.
        let lock = fs::File::create(folder.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        copy(&workspace().join("tests/tools"), &folder);
        let manifest = fs::read(folder.join("package.json")).unwrap();
        let done = folder.join("installed.json");
        if fs::read(&done).ok().as_ref() != Some(&manifest) {
            Ran::of(
                Command::new("npm").args(["install", "--ignore-scripts", "--legacy-peer-deps"]).current_dir(&folder),
            )
            .ok();
            fs::write(done, manifest).unwrap();
        }
        folder
    })
}

/// Node, about to run a script in that folder.
pub(crate) fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(folder().join(script));
    command
}
