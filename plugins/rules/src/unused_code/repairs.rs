//! Deletes an unused file, or drops an unused `export`. Neither is ever safe, since a use may be unseen.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{Patch, Repair, path, text};

use super::UNUSED_FILE;

pub(super) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let imports = cx.all::<Imports>()?;
    let names = cx.all::<Names>()?;
    let files = Files::new(&imports, findings);
    let exports = Exports::new(&names);
    let repair = |finding: &Finding| {
        if finding.rule == UNUSED_FILE.id { files.deletion(cx, finding) } else { exports.hiding(cx, finding) }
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
}

impl<'a> Exports<'a> {
    fn new(names: &'a Names) -> Self {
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
        Self { reexports, imported }
    }

    fn hiding(&self, cx: &Context, finding: &'a Finding) -> Option<Repair> {
        let declaration = Exported { file: &finding.path, name: &finding.subject };
        let reexports = self.reexports.get(&declaration).map_or(&[][..], Vec::as_slice);
        // An export that an unused file imports can go only after that file.
        if reexports.iter().chain([&declaration]).any(|export| self.imported.contains(export)) {
            return None;
        }
        let mut patches = removal(cx, declaration).filter(|patches| !patches.is_empty())?;
        let own = patches.len();
        for &reexport in reexports {
            patches.extend(removal(cx, reexport)?);
        }
        let label = if patches.len() > own { "drop the `export`, and its re-exports" } else { "drop the `export`" };
        Some(Repair::new(finding, "drop-export", label, patches))
    }
}

/// `None` if the file's language knows no way to drop that export alone.
fn removal(cx: &Context, Exported { file, name }: Exported<'_>) -> Option<Vec<Patch>> {
    let drop_export = cx.languages().into_iter().find(|language| language.has_file(file))?.drop_export?;
    let text = cx.read_text(file).ok()?;
    let spans = drop_export(&text, path::extension(file), name)?;
    spans.into_iter().map(|span| Patch::replace(cx, file, span, "").ok()).collect()
}
