//! Selects more than the facts show, where a use cannot be seen, and says why.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use probe_graph::Graph;
use probe_sdk::facts::{File, UnresolvedReason};
use probe_sdk::{BlindSpotKind, Diagnostic, Role, path};

use super::Facts;
use super::dependents::{Dependents, is_bounded};
use super::reach::{Extent, Reach};
use super::reason::{BlindImport, Membership, Reason, Scope, UnseenUse};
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
            taken_folders: BTreeSet::new(),
            taken_packages: BTreeSet::new(),
            package_dependents: OnceCell::new(),
        }
    }

    pub(super) fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// Takes the package of `file` and its dependents, or everything if it is in the root's or in none.
    pub(super) fn take_package_of(&mut self, file: &str, cause: &str, kind: BlindSpotKind, reach: &mut Reach<'a>) {
        // A deleted file belongs to the package that it was in, even if that is gone too.
        let facts = self.before.filter(|_| !self.view.is_listed(file)).unwrap_or(self.now);
        let folder_of = |owner: usize| facts.packages.packages[owner].folder();
        let mut folder = facts.packages.owner(file).map_or("", folder_of);
        // A manifest without code, as for the styles of some templates, does not keep the code around it from reading them.
        let sources_under =
            |folder| facts.imports.files_under(folder).iter().filter(|own| self.view.is_source(&own.path));
        let mut around = facts.packages.around(file).map(|index| &facts.packages.packages[index]);
        if let Some(own) = around.find(|package| package.folder() == folder && package.manifest != file)
            && sources_under(folder).all(|source| self.view.registry().role_of(&source.path) == Role::Config)
            && let Some(outer) = around.find(|other| path::extension(&other.manifest) != path::extension(&own.manifest))
        {
            folder = outer.folder();
        }
        if let Some((label, files)) = self.of_its_language(file, folder) {
            let unseen = self.note(file, cause, Scope::Files(label), kind);
            for own in files {
                reach.seed(own, Extent::Loading, None, Reason::Widened(unseen.clone(), Membership::Listed));
            }
            return;
        }
        let scope = self.label(folder).map_or(Scope::Everything, Scope::PackageAndDependents);
        let unseen = self.note(file, cause, scope, kind);
        self.take_folder(folder, &Reason::Widened(unseen.clone(), Membership::Inside), reach);
        if !folder.is_empty() {
            self.take_dependents(folder, &Reason::Widened(unseen, Membership::Dependent), reach);
        }
    }

    /// For a file that stands among the code of the root's package: all files but those of the packages in other languages,
    /// with a name for them. `None` if there is no such package, or if the file may be meant for all.
    fn of_its_language(&self, file: &str, folder: &str) -> Option<(String, Vec<&'a str>)> {
        let Facts { imports, packages, .. } = self.now;
        let (top, _) = file.split_once('/').filter(|_| folder.is_empty())?;
        let kind_of = |file: &str| {
            packages.owner(file).map(|owner| &packages.packages[owner]).map(|own| path::extension(&own.manifest))
        };
        let around = imports.files_under(top).iter().filter(|own| self.view.is_source(&own.path));
        let in_the_root = around
            .filter(|own| packages.owner(&own.path).is_some_and(|owner| packages.packages[owner].folder().is_empty()));
        let kinds: BTreeSet<&str> = in_the_root.filter_map(|own| kind_of(&own.path)).collect();
        let is_foreign = |own: &str| {
            let package = packages.owner(own).map(|owner| &packages.packages[owner]);
            package.is_some_and(|package| {
                !package.folder().is_empty() && !kinds.contains(path::extension(&package.manifest))
            })
        };
        let manifests = packages.packages.iter().map(|package| package.manifest.as_str());
        let (foreign, own): (Vec<&str>, Vec<&str>) =
            imports.files.iter().map(|own| own.path.as_str()).chain(manifests).partition(|own| is_foreign(own));
        (!kinds.is_empty() && !foreign.is_empty())
            .then(|| ("all files but those of the projects in other languages".to_owned(), own))
    }

    pub(super) fn take_all_of(&mut self, file: &str, folder: &str, cause: &str, reach: &mut Reach<'a>) {
        let scope = self.label(folder).map_or(Scope::Everything, Scope::Folder);
        let unseen = self.note(file, cause, scope, BlindSpotKind::Other);
        self.take_folder(folder, &Reason::Widened(unseen, Membership::Inside), reach);
    }

    pub(super) fn take_files(
        &mut self,
        changed: &str,
        files: &[String],
        label: String,
        cause: &str,
        reach: &mut Reach<'a>,
    ) {
        let unseen = self.note(changed, cause, Scope::Files(label), BlindSpotKind::Other);
        for file in files {
            reach.seed_path(file, Extent::Loading, None, Reason::Widened(unseen.clone(), Membership::Listed));
        }
    }

    fn note(&mut self, changed: &str, cause: &str, scope: Scope, kind: BlindSpotKind) -> Rc<UnseenUse> {
        let unseen = UnseenUse { changed: changed.to_owned(), cause: cause.to_owned(), scope };
        self.diagnostics.push(Diagnostic::new("unseen-use", unseen.message()).path(changed).blind(kind));
        Rc::new(unseen)
    }

    /// The name of the package in `folder`, or else the folder's. `None` for the root.
    fn label(&self, folder: &str) -> Option<String> {
        let package =
            self.now.packages.in_folder(folder).first().map(|&index| self.now.packages.packages[index].label());
        (!folder.is_empty()).then(|| package.unwrap_or(folder).to_owned())
    }

    fn take_folder(&mut self, folder: &str, reason: &Reason<'a>, reach: &mut Reach<'a>) {
        if path::ancestors(folder).any(|above| self.taken_folders.contains(above)) {
            return;
        }
        self.taken_folders.insert(folder.to_owned());
        // A package without sources is still selected, by its manifest.
        let prefix = path::child(folder, "");
        let packages = &self.now.packages.packages;
        let manifests = packages[packages.partition_point(|package| package.manifest < prefix)..]
            .iter()
            .map(|package| package.manifest.as_str());
        let sources = self.now.imports.files_under(folder).iter().map(|file| file.path.as_str());
        for file in sources.chain(manifests.take_while(|manifest| manifest.starts_with(&prefix))) {
            reach.seed(file, Extent::Loading, None, reason.clone());
        }
    }

    /// The root's package has the configs that all others share, and depends on many of them for its scripts. So only its
    /// tests are taken, and no package is taken for depending on it.
    fn take_dependents(&mut self, folder: &str, reason: &Reason<'a>, reach: &mut Reach<'a>) {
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
            reach.seed(&package.manifest, Extent::Loading, None, reason.clone());
            for file in self.now.imports.files_under(package.folder()) {
                if packages.owner(&file.path) == Some(index)
                    && (!package.folder().is_empty() || self.dependents.is_test(&file.path))
                {
                    reach.seed(&file.path, Extent::Loading, None, reason.clone());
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
        // Generated code is made from data or from code of its own language.
        let has_data = changed.iter().any(|changed| !view.is_source(changed));
        let influences = self.now.influences.influences.iter();
        let bounded: BTreeSet<(&str, u32)> = influences
            .filter_map(|influence| influence.dependents.first().map(|file| file.as_str()).zip(influence.computed_line))
            .collect();
        for file in self.now.imports.files.iter().filter(|file| !is_bounded(view, &file.path)) {
            if let Some(line) =
                blind_lines(file).find(|line| can_import(file) && !bounded.contains(&(file.path.as_str(), *line)))
            {
                self.take_importer(file, Some(line), BlindImport::Computed, reach);
            } else if let Some(&kind) = self.now.unread.get(file.path.as_str()).filter(|_| can_import(file)) {
                self.take_importer(file, None, BlindImport::Unread(kind), reach);
            } else if let Some(line) = self.import_of_generated_code(file).filter(|_| has_data || can_import(file)) {
                self.take_importer(file, Some(line), BlindImport::OfIgnoredFile, reach);
            }
        }
        for (file, edge, kind) in in_graph.open_imports().into_iter().filter(|(file, ..)| can_import(file)) {
            let import = BlindImport::OfUnseenTarget { specifier: &edge.specifier, kind };
            self.take_importer(file, Some(edge.line), import, reach);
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

    fn take_importer(&mut self, file: &'a File, line: Option<u32>, import: BlindImport<'a>, reach: &mut Reach<'a>) {
        if reach.seed(&file.path, Extent::Code, line, Reason::BlindImport(import)) {
            self.diagnostics.push(import.diagnostic(&file.path, line));
        }
    }
}
