//! Deletes an unused file or declaration, or drops an unused `export`. None is ever safe, since a use may be unseen.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{Deletion, Patch, Repair, path, text};

use super::UNUSED_FILE;

pub(super) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let imports = cx.all::<Imports>()?;
    let names = cx.all::<Names>()?;
    let files = Files::new(&imports, findings);
    let exports = Exports::new(cx, &names, findings);
    let repair = |finding: &Finding| {
        if finding.rule == UNUSED_FILE.id { files.deletion(cx, finding) } else { exports.removal(cx, finding) }
    };
    Ok(findings.iter().filter_map(repair).collect())
}

struct Files<'a> {
    importers: BTreeMap<&'a str, Vec<&'a str>>,
    reported: BTreeSet<&'a str>,
}

impl<'a> Files<'a> {
    fn new(imports: &'a Imports, findings: &'a [Finding]) -> Self {
        let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in &imports.files {
            for target in file.imports.iter().flat_map(|edge| edge.targets()) {
                importers.entry(target).or_default().push(&file.path);
            }
        }
        let reported = findings.iter().filter(|finding| finding.rule == UNUSED_FILE.id);
        Self { importers, reported: reported.map(|finding| &*finding.path).collect() }
    }

    /// The files that import it go too, if they are all reported. Otherwise they would break.
    fn deletion(&self, cx: &Context, finding: &Finding) -> Option<Repair> {
        let mut files = BTreeSet::new();
        let mut pending = vec![&*finding.path];
        while let Some(file) = pending.pop() {
            if !self.reported.contains(file) {
                return None;
            }
            if files.insert(file) {
                pending.extend(self.importers.get(file).into_iter().flatten());
            }
        }
        let label = match files.len() - 1 {
            0 => "delete the file".to_owned(),
            others => format!("delete the file, and the {} that it is imported by", text::count(others, "unused file")),
        };
        let patches: Option<Vec<Patch>> = files.iter().map(|file| Patch::delete(cx, file).ok()).collect();
        Some(Repair::new(finding, "delete-file", label, patches?))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Exported<'a> {
    file: &'a str,
    name: &'a str,
}

struct Exports<'a> {
    /// For each declaration, where it is passed on.
    reexports: BTreeMap<Exported<'a>, Vec<Exported<'a>>>,
    imported: BTreeSet<Exported<'a>>,
    /// For each file, what can be deleted once its reported exports and their re-exports are gone.
    deletions: BTreeMap<&'a str, Vec<Deletion>>,
}

impl<'a> Exports<'a> {
    fn new(cx: &Context, names: &'a Names, findings: &'a [Finding]) -> Self {
        let mut reexports: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut imported = BTreeSet::new();
        for file in &names.files {
            for export in &file.exports {
                if let Some(origin) = &export.origin
                    && let Some(declarer) = origin.path.as_deref()
                {
                    let declaration = Exported { file: declarer, name: &origin.name };
                    reexports.entry(declaration).or_default().push(Exported { file: &file.path, name: &export.name });
                }
            }
            for import in file.imports.iter().filter(|import| !import.reexport) {
                let Some(target) = import.target.as_deref() else { continue };
                imported.extend(import.names.iter().map(|name| Exported { file: target, name }));
            }
        }
        let mut exports = Self { reexports, imported, deletions: BTreeMap::new() };
        let mut unused: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for finding in findings.iter().filter(|finding| finding.rule != UNUSED_FILE.id) {
            for Exported { file, name } in exports.with_reexports(finding).unwrap_or_default() {
                unused.entry(file).or_default().push(name);
            }
        }
        exports.deletions = unused.into_iter().map(|(file, names)| (file, deletions(cx, file, &names))).collect();
        exports
    }

    /// The export of the finding, and then its re-exports. `None` if an unused file imports one, which must go first.
    fn with_reexports(&self, finding: &'a Finding) -> Option<Vec<Exported<'a>>> {
        let declaration = Exported { file: &finding.path, name: &finding.subject };
        let all = [&[declaration][..], self.reexports.get(&declaration).map_or(&[][..], Vec::as_slice)].concat();
        all.iter().all(|export| !self.imported.contains(export)).then_some(all)
    }

    fn deletion_of(&self, Exported { file, name }: Exported<'_>) -> Option<&Deletion> {
        self.deletions.get(file)?.iter().find(|deletion| deletion.exports.iter().any(|own| own == name))
    }

    /// A declaration that its own file uses stays. Any other would be left dead, which many compilers refuse.
    fn removal(&self, cx: &Context, finding: &'a Finding) -> Option<Repair> {
        let declaration = self.with_reexports(finding)?[0];
        let deletion = self.deletion_of(declaration);
        let mut patches = self.patches(cx, declaration).filter(|patches| !patches.is_empty())?;
        let own = patches.len();
        let names = deletion.map_or(std::slice::from_ref(&finding.subject), |deletion| &deletion.exports);
        for name in names {
            let reexports: &BTreeMap<Exported<'_>, _> = &self.reexports;
            for &reexport in reexports.get(&Exported { name, ..declaration }).into_iter().flatten() {
                patches.extend(self.patches(cx, reexport)?);
            }
        }
        let mut label = if deletion.is_some() { "delete the declaration" } else { "drop the `export`" }.to_owned();
        let others: BTreeSet<String> =
            names.iter().filter(|name| **name != finding.subject).map(|name| format!("`{name}`")).collect();
        if !others.is_empty() {
            label += &format!(", with the unused {}", Vec::from_iter(others).join(", "));
        }
        if patches.len() > own {
            label += ", and its re-exports";
        }
        if deletion.is_some_and(|deletion| deletion.has_calls) {
            label += "; this also deletes calls that run as the file loads";
        }
        Some(Repair::new(
            finding,
            if deletion.is_some() { "delete-declaration" } else { "drop-export" },
            label,
            patches,
        ))
    }

    fn patches(&self, cx: &Context, export: Exported<'_>) -> Option<Vec<Patch>> {
        let Some(deletion) = self.deletion_of(export) else { return dropping(cx, export) };
        let edits = Some(&deletion.edits).filter(|edits| !edits.is_empty())?;
        edits.iter().map(|(span, text)| Patch::replace(cx, export.file, span.clone(), text).ok()).collect()
    }
}

fn deletions(cx: &Context, file: &str, names: &[&str]) -> Vec<Deletion> {
    let delete = cx.languages().into_iter().find(|language| language.has_file(file)).and_then(|own| own.delete_exports);
    let text = cx.read_text(file).ok();
    delete.zip(text).map_or_else(Vec::new, |(delete, text)| delete(&text, path::extension(file), names))
}

/// `None` if the file's language knows no way to drop that export alone.
fn dropping(cx: &Context, Exported { file, name }: Exported<'_>) -> Option<Vec<Patch>> {
    let drop_export = cx.languages().into_iter().find(|language| language.has_file(file))?.drop_export?;
    let text = cx.read_text(file).ok()?;
    let spans = drop_export(&text, path::extension(file), name)?;
    spans.into_iter().map(|span| Patch::replace(cx, file, span, "").ok()).collect()
}
