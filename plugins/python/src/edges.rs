//! Turns the imports of one file into edges.

use std::sync::OnceLock;

use probe_sdk::facts::{Edge, EdgeKind, File, Resolution, UnresolvedReason};
use probe_sdk::mentions::whole_words;
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::modules::{Module, Walk};
use crate::resolver::{Found, Resolver};
use crate::syntax::{Form, Import, OWN_NAME};

/// Build backends write modules of these names.
const VERSION_MODULES: [&str; 4] = ["_version", "version", "__version__", "__about__"];
/// The modules of these endings are generated, whether git ignores them or not.
const GENERATED_ENDINGS: [&str; 2] = ["_pb2", "_pb2_grpc"];
/// With one of these, an `__init__.py` may have names that it does not spell out.
const SIGNS_OF_HIDDEN_NAMES: [&str; 8] =
    ["import *", "__getattr__", "globals()", "locals()", "vars()", "setattr(", "sys.modules", "exec("];

/// What the edges of all files share.
pub(crate) struct Surroundings<'a> {
    cx: &'a Context,
    /// The places where files may be hidden.
    hidden: BlindScope,
    /// The text of each file, which is read when it is first needed. Most that are needed are a package's `__init__`.
    texts: FxHashMap<&'a str, OnceLock<Option<String>>>,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(cx: &'a Context, files: &[&'a str]) -> Self {
        Self {
            cx,
            hidden: BlindScope::of(&cx.hidden(&crate::sources::select())),
            texts: files.iter().map(|file| (*file, OnceLock::new())).collect(),
        }
    }

    fn text(&self, file: &str) -> Option<&str> {
        self.texts.get(file)?.get_or_init(|| self.cx.read_text(file).ok()).as_deref()
    }

    fn spells_out(&self, package: Module<'_>, name: &str) -> bool {
        package.files().any(|file| self.text(file).is_none_or(|text| whole_words(text, name).next().is_some()))
    }

    /// False only if `from package import name` is sure to fail.
    fn may_define(&self, package: Module<'_>, name: &str) -> bool {
        let hides_names = |text: &str| SIGNS_OF_HIDDEN_NAMES.iter().any(|sign| text.contains(sign));
        name.starts_with("__")
            || self.spells_out(package, name)
            || package.files().any(|file| self.text(file).is_some_and(hides_names))
    }
}

pub(crate) fn of_file(surroundings: &Surroundings<'_>, resolver: &Resolver<'_>, imports: &[Import]) -> File {
    let mut file = File::new(resolver.importer, Vec::new());
    file.only_declares = file.path.ends_with(".pyi");
    let mut builder = Builder { surroundings, resolver, file, first_of_import: 0, loaded: FxHashSet::default() };
    for import in imports {
        let expanded = with_own_name(import, resolver.importer);
        let import = expanded.as_ref().unwrap_or(import);
        builder.first_of_import = builder.file.imports.len();
        let level = import.module.len() - import.module.trim_start_matches('.').len();
        let parts: Vec<&str> = import.module[level..].split('.').filter(|part| !part.is_empty()).collect();
        if import.form == Form::Computed {
            builder.add_computed(import, level, &parts);
        } else if import.names.is_empty() {
            builder.add_module(import, level, &parts);
        }
        for name in &import.names {
            builder.add_name(import, level, &parts, name);
        }
    }
    builder.file
}

/// Makes a name that starts with `__name__` a relative one.
fn with_own_name(import: &Import, importer: &str) -> Option<Import> {
    let rest = import.module.strip_prefix(OWN_NAME)?;
    let stem = path::file_name(importer).split('.').next().unwrap_or_default();
    // The file's own module, from the package that its relative imports start in.
    let own =
        if stem == "__init__" { format!("..{}", path::file_name(path::parent(importer))) } else { format!(".{stem}") };
    let mut expanded = import.clone();
    expanded.module = match rest.strip_prefix('.') {
        Some(_) if stem == "__init__" => rest.to_owned(),
        Some(above) if above.starts_with('.') => above.to_owned(),
        _ => own + rest,
    };
    Some(expanded)
}

struct Builder<'a> {
    surroundings: &'a Surroundings<'a>,
    resolver: &'a Resolver<'a>,
    file: File,
    /// Where the edges of the present import start.
    first_of_import: usize,
    /// The files that have an edge so far, each with whether that is type-only and whether it is lazy.
    loaded: FxHashSet<(&'a str, bool, bool)>,
}

impl<'a> Builder<'a> {
    /// `import a.b`, or a string.
    fn add_module(&mut self, import: &Import, level: usize, parts: &[&str]) {
        let walk = match self.resolver.find(level, parts) {
            Found::Local(walk) => walk,
            _ if import.form == Form::Reference => return,
            found => return self.add_outside(import, &found, None),
        };
        let names_a_member = matches!(import.form, Form::Patch | Form::Reference | Form::App);
        if names_a_member && walk.end().is_some() {
            self.add_end(import, &import.module, &walk);
        } else if !names_a_member {
            self.add_whole(import, &import.module, &walk, parts);
        }
    }

    /// `from a.b import name`, where the name may be a submodule.
    fn add_name(&mut self, import: &Import, level: usize, parts: &[&str], name: &str) {
        let longer = [parts, &[name]].concat();
        let walk = match self.resolver.find(level, &longer) {
            Found::Local(walk) => walk,
            found => return self.add_outside(import, &found, Some(name).filter(|name| *name != "*")),
        };
        let submodule = || format!("{}{}{name}", import.module, if parts.is_empty() { "" } else { "." });
        let package = walk.end().filter(|module| module.is_package);
        // A package's own `__init__.py` cannot take from itself what it has not defined.
        let may_define = |package: Module<'_>| {
            package.source != Some(self.resolver.importer) && self.surroundings.may_define(package, name)
        };
        match walk.missing {
            // A name that the package defines hides a mere folder.
            0 if walk.ends_at_namespace && self.package_of(&walk).is_some_and(may_define) => {
                self.add_module(import, level, parts)
            }
            1 if name == "*" => {
                self.add_whole(import, &import.module, &Walk { missing: 0, ..walk.clone() }, parts);
                self.add_listed_submodules(import, &walk);
            }
            // It is a name in the module or package `a.b`.
            1 if package.map_or(!walk.ends_at_namespace, may_define) => {
                self.add_end(import, &import.module, &walk);
                let may_be_a_submodule = package.is_some_and(|package| !self.surroundings.spells_out(package, name));
                let is_doubted = level == 0 && self.is_only_in_a_namesake(&walk, parts, name);
                let mut of_this_import = self.file.imports[self.first_of_import..].iter_mut();
                if let Some(edge) =
                    of_this_import.rfind(|edge| edge.specifier == import.module && edge.kind != EdgeKind::Parent)
                {
                    edge.submodules.extend(may_be_a_submodule.then(|| name.to_owned()));
                    edge.is_doubted |= is_doubted;
                }
            }
            // It is a submodule, which is there or is missing.
            0 | 1 => self.add_whole(import, &submodule(), &walk, &longer),
            // `a.b` itself is missing.
            _ => self.add_whole(import, &import.module, &walk, &longer),
        }
    }

    /// Whether the module at the end of the walk lacks `name`, while another with its dotted name has it.
    fn is_only_in_a_namesake(&self, walk: &Walk<'a>, parts: &[&str], name: &str) -> bool {
        let index = self.resolver.repository.index;
        let has_several_roots = parts.first().is_some_and(|top| index.top_level(top).len() > 1);
        let Some(module) = walk.end().filter(|_| has_several_roots) else { return false };
        let others: Vec<Module<'_>> = index.namesakes(parts).into_iter().filter(|other| *other != module).collect();
        !others.is_empty()
            && !self.surroundings.may_define(module, name)
            && others.into_iter().any(|other| self.surroundings.spells_out(other, name))
    }

    /// The package that holds what the walk ends at.
    fn package_of(&self, walk: &Walk<'a>) -> Option<Module<'a>> {
        self.resolver.repository.index.module(path::parent(&walk.path)).filter(|module| module.is_package)
    }

    /// For a name that must be a module in all its `parts`.
    fn add_whole(&mut self, import: &Import, specifier: &str, walk: &Walk<'a>, parts: &[&str]) {
        // A plain module can make up submodules, as `six` does. So can a compiled one.
        let repository = self.resolver.repository;
        let may_have_submodules = |module: Module<'_>| {
            repository.extends_its_path(module) || module.source.is_none_or(|source| !source.ends_with(".py"))
        };
        if walk.end().is_some_and(|module| walk.missing == 0 || (!module.is_package && may_have_submodules(module))) {
            return self.add_end(import, specifier, walk);
        }
        let edge = match parts.get(parts.len() - walk.missing) {
            None => Edge::to_folder(specifier, import.line, import.column, &walk.path),
            Some(name) => self.missing(import, specifier, walk, name),
        };
        // Before an absolute import counts as broken, its other readings are tried.
        if edge.reason == Some(UnresolvedReason::NotFound) && !specifier.starts_with('.') {
            let taken = parts.last().copied().filter(|name| import.names.iter().any(|taken| taken == name));
            let is_complete =
                |other: &Walk<'a>| other.path != walk.path && other.missing <= usize::from(taken.is_some());
            if let Some(other) = self.resolver.beside(parts).filter(is_complete).filter(|other| other.end().is_some()) {
                return self.add_end(import, if other.missing == 0 { specifier } else { &import.module }, &other);
            }
            if walk.is_far_guess || repository.layout.is_installed(self.resolver.importer, parts[0]) {
                return self.add_outside(import, &Found::Installed, taken);
            }
        }
        self.add_parents(import, specifier, &walk.modules);
        self.push(import, edge);
    }

    fn add_end(&mut self, import: &Import, specifier: &str, walk: &Walk<'a>) {
        let Some((&module, parents)) = walk.modules.split_last() else { return };
        self.add_parents(import, specifier, parents);
        self.add_edge(import, specifier, module, None);
    }

    /// The importer's own packages have loaded before it, so the import does not run them.
    fn add_parents(&mut self, import: &Import, specifier: &str, parents: &[Module<'a>]) {
        for &package in parents {
            let Some(file) = package.files().last() else { continue };
            let is_known = |type_only, lazy| self.loaded.contains(&(file, type_only, lazy));
            let is_loaded = is_known(false, false) || is_known(import.scope.type_only, import.scope.lazy);
            if !is_loaded && !path::is_inside(self.resolver.importer, path::parent(file)) {
                self.add_edge(import, specifier, package, Some(EdgeKind::Parent));
            }
        }
    }

    fn add_edge(&mut self, import: &Import, specifier: &str, module: Module<'a>, kind: Option<EdgeKind>) {
        let mut edge = Edge::new(specifier, import.line, import.column, module.files().next());
        edge.runtime_target = module.files().nth(1).map(Into::into);
        edge.kind = kind.unwrap_or_default();
        self.loaded.extend(module.files().map(|file| (file, import.scope.type_only, import.scope.lazy)));
        self.push(import, edge);
    }

    /// `from package import *` also loads the submodules that the package's `__all__` lists.
    fn add_listed_submodules(&mut self, import: &Import, walk: &Walk<'a>) {
        let text = walk.end().and_then(|package| self.surroundings.text(package.source?)).unwrap_or_default();
        let listed = text.split_once("__all__").map_or("", |(_, rest)| rest).split(['"', '\'']);
        for name in listed.filter(|name| !name.is_empty() && !name.contains('/')) {
            if let Some(module) = self.resolver.repository.index.module(&path::child(&walk.path, name)) {
                self.add_edge(import, &import.module, module, None);
            }
        }
    }

    /// The edge for the submodule `name`, which the package at the end of the walk has no listed file for.
    fn missing(&self, import: &Import, specifier: &str, walk: &Walk<'a>, name: &str) -> Edge {
        let Surroundings { cx, hidden, .. } = self.surroundings;
        let stem = path::child(&walk.path, name);
        let candidates = [format!("{stem}.py"), format!("{stem}/__init__.py")];
        let behind_a_link = candidates.iter().find_map(|file| cx.resolve(file));
        let mut edge = Edge::new(specifier, import.line, import.column, behind_a_link);
        if behind_a_link.is_some() {
            return edge;
        }
        let repository = self.resolver.repository;
        let is_built = name == "_version"
            || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || (VERSION_MODULES.contains(&name) && cx.is_ignored(&candidates[0]));
        let is_compiled = repository.index.has_native_code && name.starts_with('_');
        if is_built || is_compiled || walk.end().is_some_and(|package| repository.extends_its_path(package)) {
            edge.resolution = Resolution::Virtual;
            edge.reason = None;
        } else if hidden.overlaps(&stem) || hidden.covers(&candidates[0]) {
            edge.reason = Some(UnresolvedReason::Unseen);
        } else if import.scope.guarded {
            edge.reason = Some(UnresolvedReason::Optional);
        } else if candidates.iter().any(|file| cx.is_ignored(file)) {
            edge.reason = Some(UnresolvedReason::Ignored);
        }
        edge
    }

    /// `taken` is a name that the import takes from the module. The names of one import share an edge.
    fn add_outside(&mut self, import: &Import, found: &Found<'_>, taken: Option<&str>) {
        let taken = taken.filter(|_| matches!(found, Found::Standard | Found::Installed)).map(str::to_owned);
        let mut of_this_import = self.file.imports[self.first_of_import..].iter_mut();
        if let Some(known) = of_this_import.find(|edge| edge.module().is_some()) {
            return known.submodules.extend(taken);
        }
        let mut edge = Edge::new(&import.module, import.line, import.column, None);
        edge.submodules.extend(taken);
        let top = import.module.split('.').next().map(str::to_owned);
        match found {
            Found::Standard => (edge.resolution, edge.reason, edge.builtin) = (Resolution::Builtin, None, top),
            Found::Installed => (edge.resolution, edge.reason, edge.package) = (Resolution::Package, None, top),
            _ => edge.reason = Some(UnresolvedReason::OutsideRoot),
        }
        self.push(import, edge);
    }

    /// A name with a literal package at its start leads to the modules there that fit. Any other is a blind spot.
    fn add_computed(&mut self, import: &Import, level: usize, parts: &[&str]) {
        let (start, package) = match parts.split_last() {
            Some((start, package)) if !import.module.ends_with('.') => (*start, package),
            _ => ("", parts),
        };
        if level > 0 || !package.is_empty() {
            match self.resolver.find(level, package) {
                Found::Local(walk) if walk.missing == 0 && walk.end().is_none_or(|module| module.is_package) => {
                    let specifier = format!("{}*", import.module);
                    self.add_parents(import, &specifier, &walk.modules);
                    for file in self.resolver.repository.index.files_starting(&path::child(&walk.path, start)) {
                        let module = Module { source: Some(file), ..Module::default() };
                        self.add_edge(import, &specifier, module, Some(EdgeKind::Glob));
                    }
                }
                // Only a member of that module is computed.
                Found::Local(walk) if walk.end().is_some() => return self.add_end(import, &import.module, &walk),
                // A folder without an `__init__.py` is not found by its name alone.
                Found::Installed
                    if !self.resolver.repository.layout.is_installed(self.resolver.importer, package[0]) => {}
                found @ (Found::Standard | Found::Installed) => return self.add_outside(import, &found, None),
                _ => {}
            }
        }
        self.file.computed_imports.push(import.line);
    }

    /// One import gets one edge for each place that it leads to.
    fn push(&mut self, import: &Import, mut edge: Edge) {
        if edge.kind == EdgeKind::Import {
            edge.kind = match import.form {
                Form::Statement => EdgeKind::Import,
                Form::Patch => EdgeKind::Mock,
                _ => EdgeKind::Dynamic,
            };
        }
        edge.type_only = import.scope.type_only || self.file.only_declares;
        edge.optional = import.scope.guarded;
        edge.lazy = import.scope.lazy || edge.kind == EdgeKind::Glob;
        let known = if edge.kind == EdgeKind::Glob { &[] } else { &self.file.imports[self.first_of_import..] };
        let is_the_same = |other: &Edge| {
            (&other.specifier, &other.target, other.kind, other.resolution)
                == (&edge.specifier, &edge.target, edge.kind, edge.resolution)
        };
        if !known.iter().any(is_the_same) {
            self.file.imports.push(edge);
        }
    }
}
