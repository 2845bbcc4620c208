//! The scripts of each package.json, run by the package manager whose lockfile covers it.

use probe_javascript::packages::slice::{Package, Packages};
use probe_sdk::facts::{Task, TaskPurpose};
use probe_sdk::path;

use crate::tasks::{named_task, task};

pub(crate) fn tasks(packages: &Packages) -> Vec<Task> {
    let mut tasks = Vec::new();
    for package in &packages.packages {
        let manager = manager_of(package, packages);
        if package.lockfile.as_deref().is_some_and(|lockfile| path::parent(lockfile) == package.folder()) {
            tasks.push(task(&package.manifest, TaskPurpose::Install, format!("{manager} install")));
        }
        // The package manager itself runs `install`, and `npm init` writes a test that only fails.
        let is_for_people =
            |(name, runs): &(&String, &String)| *name != "install" && !runs.contains("no test specified");
        for (name, runs) in package.scripts.iter().filter(is_for_people) {
            if let Some(mut task) = named_task(&package.manifest, &format!("{manager} run"), name) {
                task.runs = Some(runs.trim().to_owned());
                tasks.push(task);
            }
        }
    }
    tasks
}

fn manager_of<'a>(package: &Package, packages: &'a Packages) -> &'a str {
    let lockfile = package.lockfile.as_deref().map(path::file_name);
    let by_lockfile =
        lockfile.map(|name| ["pnpm", "yarn", "bun"].into_iter().find(|manager| name.starts_with(manager)));
    let declared = packages.package_manager.as_ref().map(|manager| manager.name.as_str());
    by_lockfile.unwrap_or(declared).unwrap_or("npm")
}
