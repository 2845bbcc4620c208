//! Gives each component to a project. `ts-projects` lists only scripts.

use std::collections::BTreeMap;

use probe_sdk::path;

use crate::project::{Layout, Manifest, Project};
use crate::ts_projects::slice::TsProject;

/// A component joins the project whose config an editor would apply to it, or else a generated one for its package.
pub(crate) fn with_components(projects: &[TsProject], components: &[&str], layout: &Layout) -> Vec<TsProject> {
    let mut by_name: BTreeMap<String, TsProject> =
        projects.iter().map(|project| (project.name.clone(), project.clone())).collect();
    for &file in components {
        let owner = layout.owner(file);
        let config = owner.includer.or(owner.editors).filter(|config| by_name.contains_key(&config.config));
        let name = config.map_or_else(|| generated_name(layout, file), |config: &Project| config.config.clone());
        let project = by_name.entry(name.clone()).or_insert_with(|| TsProject { name, ..TsProject::default() });
        project.files.push(file.to_owned());
    }
    by_name.values_mut().for_each(|project| project.files.sort());
    by_name.into_values().collect()
}

fn generated_name(layout: &Layout, file: &str) -> String {
    let package = layout.manifests.above(path::parent(file)).next().map(Manifest::folder);
    format!("{} (generated)", package.filter(|folder| !folder.is_empty()).unwrap_or("."))
}
