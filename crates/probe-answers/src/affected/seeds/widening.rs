//! Selects more than the imports reach, where those cannot be seen, and says why.

use std::collections::BTreeSet;

use probe_engine::Error;
use probe_graph::Graph;
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use probe_slices::import_graph::{File, UnresolvedReason};
use probe_slices::package_graph::PackageGraph;
use probe_source::ChangeKind;

use super::Seeds;
use crate::affected::reach::{Extent, Reach};
use crate::blind_spots::in_graph::{GraphBlindSpots, blind_lines};
use crate::queries::Types;

impl<'a> Seeds<'a> {
    pub(super) fn outside_the_root(&mut self, changed: Option<&String>, reach: &mut Reach<'a>) -> Result<(), Error> {
        let (Some(changed), Some(git)) = (changed, self.view.session().git()) else { return Ok(()) };
        self.take(
            changed,
            &format!("it is outside the root {}, where nothing can be seen", git.prefix()),
            "",
            false,
            reach,
        )
    }

    pub(super) fn blind_importers(&mut self, reach: &mut Reach<'a>) {
        let depends = &self.view.session().config().affected.depends;
        for file in self
            .now
            .graph
            .files
            .iter()
            .filter(|file| !depends.iter().any(|rule| rule.bounds_computed && rule.files.matches(&file.path)))
        {
            let generated = file.imports.iter().find(|edge| {
                edge.reason == Some(UnresolvedReason::Ignored)
                    && Types::Skip.admits(edge)
                    && !matches!(path::extension(&edge.specifier), "json" | "css" | "wasm")
            });
            let (code, kind, line, cause) = match (blind_lines(file).next(), generated) {
                (Some(line), _) => (
                    "computed-import",
                    BlindSpotKind::Computed,
                    Some(line),
                    "computes an import, which may load any changed file",
                ),
                _ if self.has_its_own_require(file) => (
                    "computed-import",
                    BlindSpotKind::Computed,
                    None,
                    "makes a `require` under another name, which may load any changed file",
                ),
                _ if let Some(&kind) = self.now.unread.get(&file.path) => {
                    ("unread-file", kind, None, "cannot be read, and may import any changed file")
                }
                (_, Some(edge)) => (
                    "ignored-import",
                    BlindSpotKind::Other,
                    Some(edge.line),
                    "imports an ignored file, which may import or be built from any changed file",
                ),
                _ => continue,
            };
            self.select_importer(file, line, (code, kind), cause, reach);
        }
    }

    /// Selects the files with an import whose target a blind spot hides.
    pub(super) fn open_importers(&mut self, in_graph: &GraphBlindSpots<'a>, reach: &mut Reach<'a>) {
        for (file, edge, kind) in in_graph.open_imports() {
            let cause = format!("imports `{}`, whose target is not seen and may use any changed file", edge.specifier);
            self.select_importer(file, Some(edge.line), ("unseen-import", kind), &cause, reach);
        }
    }

    fn select_importer(
        &mut self,
        file: &'a File,
        line: Option<u32>,
        (code, kind): (&str, BlindSpotKind),
        cause: &str,
        reach: &mut Reach<'a>,
    ) {
        if reach.seed(&file.path, Extent::Code, line, cause) {
            let message = format!("it {cause}, so it and its importers are selected");
            let mut widening = Diagnostic::new(code, message).path(&file.path).blind(kind);
            widening.line = line;
            self.widened.push(widening);
        }
    }

    fn has_its_own_require(&self, file: &File) -> bool {
        let is_unseen = |text: String| {
            let calls = text.lines().filter(|line| line.contains("createRequire("));
            calls.into_iter().any(|line| !line.replace(' ', "").contains("require=") && !line.contains(".resolve"))
        };
        file.imports.iter().any(|edge| matches!(&*edge.specifier, "module" | "node:module"))
            && is_unseen(self.view.text(&file.path))
    }

    /// Takes the package of `file` and its dependents, or everything if it is in the root's or in none.
    pub(super) fn widen(&mut self, file: &str, cause: &str, reach: &mut Reach<'a>) -> Result<(), Error> {
        // A deleted file belongs to the package that it was in, even if that is gone too.
        let facts =
            self.change.before.filter(|_| self.paths.get(file) == Some(&ChangeKind::Deleted)).unwrap_or(self.now);
        let owner = facts.packages.owner(file).map_or("", |owner| facts.packages.packages[owner].folder());
        self.take(file, cause, owner, true, reach)
    }

    pub(super) fn take(
        &mut self,
        file: &str,
        cause: &str,
        folder: &str,
        with_dependents: bool,
        reach: &mut Reach<'a>,
    ) -> Result<(), Error> {
        let packages = &self.now.packages.packages;
        let number = |folder: &str| {
            let manifest = path::child(if folder == "." { "" } else { folder }, "package.json");
            packages.binary_search_by(|package| package.manifest.cmp(&manifest)).ok()
        };
        let own = number(folder);
        let label = own.map_or(folder, |own| packages[own].label());
        let scope = match (folder, with_dependents) {
            ("", _) => "everything is".to_owned(),
            (_, true) => format!("{label} and its dependents are"),
            (_, false) => format!("all of {label} is"),
        };
        self.widened.push(
            Diagnostic::new("unseen-use", format!("{cause}, so {scope} selected"))
                .path(file)
                .blind(BlindSpotKind::Other),
        );
        if !self.taken.insert((folder.to_owned(), with_dependents)) {
            return Ok(());
        }
        let mut dependents = BTreeSet::new();
        if with_dependents && !folder.is_empty() && own.is_some() {
            let slice = self.view.slice::<PackageGraph>(PackageGraph::ID)?;

            let graph = Graph::new(
                packages.len(),
                slice.edges.iter().filter_map(|edge| number(&edge.to_path).zip(number(&edge.from_path))),
            );
            dependents.extend(graph.search(own, usize::MAX, |_| true).order.into_iter().map(|(package, _)| package));
        }
        let whole = if folder.is_empty() { "the repository" } else { label };
        // A package without sources is still selected, by its manifest.
        let manifests = packages.iter().map(|package| package.manifest.as_str());
        for other in self.now.graph.files.iter().map(|file| file.path.as_str()).chain(manifests) {
            let reason = match path::is_inside(other, folder) {
                true => format!("is in {whole}, where {file} changed: {cause}"),
                false if self.now.packages.owner(other).is_some_and(|owner| dependents.contains(&owner)) => {
                    format!("is in a package that depends on {whole}, where {file} changed: {cause}")
                }
                false => continue,
            };
            reach.seed(other, Extent::Loading, None, &reason);
        }
        Ok(())
    }
}
