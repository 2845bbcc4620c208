//! Imports that a change broke, although they look sound. Once `users.py` is gone, `import users` reads like the import
//! of an installed package, and only the base shows that it is none.

use std::collections::BTreeSet;

use probe_sdk::Finding;
use probe_sdk::facts::{Edge, Imports, Packages, Resolution, UNRESOLVED_IMPORT};
use probe_source::{ChangeKind, CommitId, FileChange};

use super::known::Renames;
use crate::{Error, Project, View};

/// `changes` lead from the commit `base` to `now`.
pub(super) fn find(
    project: &Project,
    now: &View,
    base: CommitId,
    changes: &[FileChange],
) -> Result<Vec<Finding>, Error> {
    let mut gone = BTreeSet::new();
    for change in changes {
        let deleted = (change.kind == ChangeKind::Deleted).then_some(change.path.as_str());
        gone.extend(change.from.as_deref().or(deleted).filter(|file| now.is_source(file)));
    }
    if gone.is_empty() {
        return Ok(Vec::new());
    }
    let before = project.at(base, now.session().config().text())?;
    let earlier_imports = before.all::<Imports>()?;
    let to_earlier = Renames::of(changes).reversed();

    let mut findings = Vec::new();
    for file in &now.all::<Imports>()?.files {
        let earlier_path = to_earlier.moved(&file.path);
        let Some(earlier) = earlier_imports.file(&earlier_path) else { continue };
        for edge in file.imports.iter().filter(|edge| edge.resolution == Resolution::Package) {
            let Some(target) = lost_target(edge, &earlier.imports, &gone) else { continue };
            let present_names = dependencies(&*now.all()?, &file.path);
            // The name of a dependency need not be that of its modules, so any new one may have taken the file's place.
            let may_be_installed = edge.package.as_ref().is_some_and(|name| present_names.contains(name))
                || !present_names.is_subset(&dependencies(&*before.all()?, &earlier_path));
            if !may_be_installed {
                let message = format!("`{}` led to {target}, which is gone, and names no dependency", edge.specifier);
                let finding = Finding::new(&UNRESOLVED_IMPORT, &file.path, message).subject(&edge.specifier);
                findings.push(finding.line(edge.line).column(edge.column));
            }
        }
    }
    probe_engine::fingerprint(&mut findings);
    Ok(findings)
}

/// The file that is gone, if the same import led to one among the `earlier` imports of its file.
fn lost_target<'a>(edge: &Edge, earlier: &'a [Edge], gone: &BTreeSet<&str>) -> Option<&'a str> {
    let same = earlier.iter().filter(|old| edge.module_paths().any(|name| name == old.specifier));
    same.filter_map(|old| old.targets().find(|target| gone.contains(target))).last()
}

fn dependencies(packages: &Packages, file: &str) -> BTreeSet<String> {
    let declared = packages.around(file).flat_map(|index| &packages.packages[index].dependencies);
    declared.map(|dependency| dependency.name.clone()).collect()
}
