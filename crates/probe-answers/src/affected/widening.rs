//! Selects more than the facts show, where a use cannot be seen, and says why.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::facts::{File, UnresolvedReason};
use probe_sdk::{BlindSpotKind, Diagnostic, path};

use super::dependents::{Dependents, is_bounded};
use super::reach::{Extent, Reach};
use super::{Facts, Step};
use crate::blind_spots::in_graph::{GraphBlindSpots, blind_lines};
use crate::blind_spots::languages;
use crate::queries::Types;
use crate::{View, package_links};

pub(super) struct Widening<'a> {
    view: &'a View,
    now: &'a Facts,
    before: Option<&'a Facts>,
    dependents: &'a Dependents<'a>,
    diagnostics: Vec<Diagnostic>,
    /// For the reason of each step that a changed file's widening made, the position of its diagnostic.
    by_reason: BTreeMap<String, usize>,
    taken_folders: BTreeSet<String>,
    taken_packages: BTreeSet<usize>,
    /// From each package to those that depend on it.
    package_dependents: OnceCell<Graph>,
}

impl<'a> Widening<'a> {
    pub(super) fn new(
        view: &'a View,
        now: &'a Facts,
        before: Option<&'a Facts>,
        dependents: &'a Dependents<'a>,
    ) -> Self {
        Self {
            view,
            now,
            before,
            dependents,
            diagnostics: Vec::new(),
            by_reason: BTreeMap::new(),
            taken_folders: BTreeSet::new(),
            taken_packages: BTreeSet::new(),
            package_dependents: OnceCell::new(),
        }
    }

    pub(super) fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The widening that made `step`, if one did.
    pub(super) fn behind(&self, step: &Step) -> Option<&Diagnostic> {
        let of_changed_file = self.by_reason.get(&step.reason).map(|&position| &self.diagnostics[position]);
        let of_importer =
            |spot: &&Diagnostic| spot.path.as_ref() == Some(&step.path) && spot.message.contains(&step.reason);
        of_changed_file.or_else(|| self.diagnostics.iter().find(of_importer))
    }

    /// Takes the package of `file` and its dependents, or everything if it is in the root's or in none.
    pub(super) fn take_package_of(&mut self, file: &str, cause: &str, kind: BlindSpotKind, reach: &mut Reach<'a>) {
        // A deleted file belongs to the package that it was in, even if that is gone too.
        let facts = self.before.filter(|_| !self.view.is_listed(file)).unwrap_or(self.now);
        let folder = facts.packages.owner(file).map_or("", |owner| facts.packages.packages[owner].folder());
        let label = self.label(folder);
        let scope =
            if folder.is_empty() { "everything is".to_owned() } else { format!("{label} and its dependents are") };
        self.diagnostics
            .push(Diagnostic::new("unseen-use", format!("{cause}, so {scope} selected")).path(file).blind(kind));
        self.take_folder(folder, &format!("is in {label}, where {file} changed: {cause}"), reach);
        if !folder.is_empty() {
            self.take_dependents(
                folder,
                &format!("is in a package that depends on {label}, where {file} changed: {cause}"),
                reach,
            );
        }
    }

    pub(super) fn take_all_of(&mut self, file: &str, folder: &str, cause: &str, reach: &mut Reach<'a>) {
        let label = self.label(folder);
        let scope = if folder.is_empty() { "everything is".to_owned() } else { format!("all of {label} is") };
        self.diagnostics.push(
            Diagnostic::new("unseen-use", format!("{cause}, so {scope} selected"))
                .path(file)
                .blind(BlindSpotKind::Other),
        );
        self.take_folder(folder, &format!("is in {label}, where {file} changed: {cause}"), reach);
    }

    pub(super) fn take_files(
        &mut self,
        changed: &str,
        files: &[String],
        label: &str,
        cause: &str,
        reach: &mut Reach<'a>,
    ) {
        let spot = Diagnostic::new("unseen-use", format!("{cause}, so {label} are selected"));
        self.diagnostics.push(spot.path(changed).blind(BlindSpotKind::Other));
        let reason = format!("is selected since {changed} changed: {cause}");
        for file in files {
            reach.seed_path(file, Extent::Loading, None, &reason);
        }
        self.by_reason.insert(reason, self.diagnostics.len() - 1);
    }

    fn label(&self, folder: &str) -> String {
        let package =
            self.now.packages.in_folder(folder).first().map(|&index| self.now.packages.packages[index].label());
        if folder.is_empty() { "the repository" } else { package.unwrap_or(folder) }.to_owned()
    }

    fn take_folder(&mut self, folder: &str, reason: &str, reach: &mut Reach<'a>) {
        if path::ancestors(folder).any(|above| self.taken_folders.contains(above)) {
            return;
        }
        self.taken_folders.insert(folder.to_owned());
        self.by_reason.insert(reason.to_owned(), self.diagnostics.len() - 1);
        // A package without sources is still selected, by its manifest.
        let prefix = path::child(folder, "");
        let packages = &self.now.packages.packages;
        let manifests = packages[packages.partition_point(|package| package.manifest < prefix)..]
            .iter()
            .map(|package| package.manifest.as_str());
        let sources = self.now.imports.files_under(folder).iter().map(|file| file.path.as_str());
        for file in sources.chain(manifests.take_while(|manifest| manifest.starts_with(&prefix))) {
            reach.seed(file, Extent::Loading, None, reason);
        }
    }

    /// The root's package has the configs that all others share, and depends on many of them for its scripts. So only its
    /// tests are taken, and no package is taken for depending on it.
    fn take_dependents(&mut self, folder: &str, reason: &str, reach: &mut Reach<'a>) {
        self.by_reason.insert(reason.to_owned(), self.diagnostics.len() - 1);
        let packages = &self.now.packages;
        let graph = self.package_dependents.get_or_init(|| {
            let links = package_links::between(packages, &self.now.imports).into_keys();
            Graph::new(
                packages.packages.len(),
                links.filter(|&(_, to)| !packages.packages[to].folder().is_empty()).map(|(from, to)| (to, from)),
            )
        });
        let reached = graph.search(packages.in_folder(folder).iter().copied(), usize::MAX, |index| {
            !self.taken_packages.contains(&index)
        });
        for (index, _) in reached.order.into_iter().filter(|(index, _)| self.taken_packages.insert(*index)) {
            let package = &packages.packages[index];
            reach.seed(&package.manifest, Extent::Loading, None, reason);
            for file in self.now.imports.files_under(package.folder()) {
                if packages.owner(&file.path) == Some(index)
                    && (!package.folder().is_empty() || self.dependents.is_test(&file.path))
                {
                    reach.seed(&file.path, Extent::Loading, None, reason);
                }
            }
        }
    }

    /// Takes the files that may import files like `changed` without the graph showing it.
    pub(super) fn take_blind_importers(
        &mut self,
        in_graph: &GraphBlindSpots<'a>,
        changed: &[&str],
        reach: &mut Reach<'a>,
    ) {
        let view = self.view;
        let can_import = |file: &File| changed.iter().any(|changed| view.registry().can_import(&file.path, changed));
        let influences = self.now.influences.influences.iter();
        let bounded: BTreeSet<(&str, u32)> = influences
            .filter_map(|influence| influence.dependents.first().map(|file| file.as_str()).zip(influence.computed_line))
            .collect();
        for file in self.now.imports.files.iter().filter(|file| !is_bounded(view, &file.path)) {
            if let Some(line) =
                blind_lines(file).find(|line| can_import(file) && !bounded.contains(&(file.path.as_str(), *line)))
            {
                let spot = Diagnostic::new("computed-import", "computes an import, which may load any changed file");
                self.take_importer(file, spot.line(line).blind(BlindSpotKind::Computed), reach);
            } else if let Some(&kind) = self.now.unread.get(file.path.as_str()).filter(|_| can_import(file)) {
                self.take_importer(
                    file,
                    Diagnostic::new("unread-file", "cannot be read, and may import any changed file").blind(kind),
                    reach,
                );
            } else if let Some(line) = self.import_of_generated_code(file) {
                let spot = Diagnostic::new(
                    "ignored-import",
                    "imports an ignored file, which may import or be built from any changed file",
                );
                self.take_importer(file, spot.line(line).blind(BlindSpotKind::Other), reach);
            }
        }
        for (file, edge, kind) in in_graph.open_imports().into_iter().filter(|(file, ..)| can_import(file)) {
            let cause = format!("imports `{}`, whose target is not seen and may use any changed file", edge.specifier);
            self.take_importer(file, Diagnostic::new("unseen-import", cause).line(edge.line).blind(kind), reach);
        }
    }

    fn import_of_generated_code(&self, file: &File) -> Option<u32> {
        let ignored = file
            .imports
            .iter()
            .filter(|edge| edge.reason == Some(UnresolvedReason::Ignored) && Types::Skip.admits(edge));
        let mut of_code =
            ignored.filter(|edge| !languages::is_data(&edge.specifier) && path::extension(&edge.specifier) != "css");
        of_code.next().map(|edge| edge.line)
    }

    /// The message of `spot` continues a sentence that the file's path begins.
    fn take_importer(&mut self, file: &'a File, mut spot: Diagnostic, reach: &mut Reach<'a>) {
        if reach.seed(&file.path, Extent::Code, spot.line, &spot.message) {
            spot.message = format!("it {}, so it and its importers are selected", spot.message);
            self.diagnostics.push(spot.path(&file.path));
        }
    }
}
