//! The targets of Makefiles, the recipes of justfiles, and the shell scripts in a folder called scripts.

use probe_sdk::facts::Task;
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::tasks::named_task;

const RUNNERS: [(&str, &[&str]); 2] =
    [("make", &["Makefile", "makefile", "GNUmakefile"]), ("just", &["justfile", "Justfile", ".justfile"])];
const SCRIPT_FOLDERS: [&str; 2] = ["scripts", "script"];

pub(crate) fn tasks(cx: &Context) -> Vec<Task> {
    let mut tasks = Vec::new();
    for (runner, names) in RUNNERS {
        for file in cx.files(&Select::names(names.iter().copied())) {
            let content = cx.read_text(file).unwrap_or_default();
            let first = tasks.len();
            for task in text::lines(&content).filter_map(|line| named_task(file, runner, target(line)?)) {
                // A target may have several rules.
                if !tasks[first..].contains(&task) {
                    tasks.push(task);
                }
            }
        }
    }
    tasks.extend(cx.files(&Select::extensions(["sh"])).into_iter().filter_map(shell_script));
    tasks
}

/// The name that a line such as `test: build` or `test *arguments:` defines.
fn target(line: &str) -> Option<&str> {
    let (head, rest) = line.split_once(':')?;
    let name = head.trim_start_matches('@').split(' ').next()?;
    let is_an_assignment = rest.starts_with(['=', ':']) || head.contains(" =") || head.contains("?=");
    // A name with a dot or a slash is a file to make.
    (!is_an_assignment && !name.contains(['.', '/'])).then_some(name)
}

fn shell_script(file: &str) -> Option<Task> {
    let folder = path::parent(file);
    let name = path::file_name(file);
    let folder_name = Some(path::file_name(folder)).filter(|name| SCRIPT_FOLDERS.contains(name))?;
    let task = named_task(file, "", name.strip_suffix(".sh")?)?;
    let command = format!("bash {folder_name}/{name}");
    Some(Task { command, folder: path::shown(path::parent(folder)).into(), ..task })
}
