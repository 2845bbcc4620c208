//! Imports that a change broke, although they look sound. Once `users.py` is gone, `import users` reads like the import
//! of an installed package, and only the base shows that it is none.

use std::collections::{BTreeMap, BTreeSet};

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
    let mut gone = BTreeMap::new();
    for change in changes {
        let deleted = (change.kind == ChangeKind::Deleted).then_some(change.path.as_str());
        // A file that git ignores from now on may still be there.
        let is_lost = |file: &&str| now.is_source(file) && !now.session().snapshot().is_ignored(file);
        gone.extend(change.from.as_deref().or(deleted).filter(is_lost).map(|file| (file, change.kind)));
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
        let lost: Vec<Lost<'_>> = earlier.imports.iter().filter_map(|edge| Lost::of(edge, &gone)).collect();
        for edge in file.imports.iter().filter(|edge| !edge.optional) {
            let Some(lost) = lost.iter().rfind(|lost| edge.module_paths().any(|name| name == lost.edge.specifier))
            else {
                continue;
            };
            let is_broken = match edge.resolution {
                Resolution::Package => {
                    let declared = dependencies(&*now.all()?, &file.path);
                    // The name of a dependency need not be that of its modules, so a new one may replace a deleted file.
                    let may_be_replaced =
                        !lost.was_moved && !declared.is_subset(&dependencies(&*before.all()?, &earlier_path));
                    !may_be_replaced && edge.package.as_ref().is_some_and(|name| !declared.contains(name))
                }
                // A deleted file may be generated or compiled from now on.
                Resolution::Virtual => lost.was_moved,
                Resolution::File => {
                    let is_now_a_hidden_name = edge.specifier != lost.edge.specifier;
                    let has_only_declarations = edge.target == lost.edge.target && edge.runtime_target.is_none();
                    is_now_a_hidden_name || (lost.was_moved && has_only_declarations && !edge.type_only)
                }
                _ => false,
            };
            if is_broken {
                let specifier = &lost.edge.specifier;
                let message =
                    format!("`{specifier}` led to {}, which is gone, and nothing is seen to replace it", lost.file);
                let finding = Finding::new(&UNRESOLVED_IMPORT, file.path, message).subject(specifier);
                findings.push(finding.line(edge.line).column(edge.column));
            }
        }
    }
    probe_engine::fingerprint(&mut findings);
    Ok(findings)
}

/// An import of the base that led to a file which is gone.
struct Lost<'a> {
    edge: &'a Edge,
    file: &'a str,
    was_moved: bool,
}

impl<'a> Lost<'a> {
    fn of(edge: &'a Edge, gone: &BTreeMap<&str, ChangeKind>) -> Option<Self> {
        let (file, kind) = edge.targets().find_map(|file| Some((file, gone.get(file)?)))?;
        Some(Self { edge, file, was_moved: *kind == ChangeKind::Renamed })
    }
}

fn dependencies(packages: &Packages, file: &str) -> BTreeSet<String> {
    let declared = packages.around(file).flat_map(|index| &packages.packages[index].dependencies);
    declared.map(|dependency| dependency.name.clone()).collect()
}
