//! The packages' own scripts, and the commands that install their dependencies.

use probe_sdk::facts::{Scripts, Task, TaskPurpose};

use crate::tasks::{named_task, task};

pub(crate) fn tasks(scripts: &Scripts) -> Vec<Task> {
    let mut tasks = Vec::new();
    for package in &scripts.packages {
        if let Some(install) = &package.install {
            tasks.push(task(&package.manifest, TaskPurpose::Install, install.clone()));
        }
        for script in package.scripts.iter().filter(|script| script.is_for_people) {
            if let Some(task) = named_task(&package.manifest, &package.runner, &script.name) {
                tasks.push(Task { runs: Some(script.command.trim().to_owned()), ..task });
            }
        }
    }
    tasks
}
