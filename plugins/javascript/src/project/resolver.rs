//! Resolves a specifier to what it names.
//!
//! The compiler's rules come first, so the answer is the compiler's wherever it has one. Then come
//! the rules of bundlers and package managers, for what the compiler leaves unresolved on a bare clone.

mod candidates;
mod packages;
mod patterns;
mod specifiers;

use std::sync::{Arc, LazyLock};

use probe_sdk::facts::UnresolvedReason;
use probe_sdk::{Context, Diagnostic, path};

use self::candidates::Rules;
use self::packages::PackageResolver;
pub(crate) use self::specifiers::{module_path, quoted};
use crate::frameworks;
use crate::project::aliases::{Aliases, Expansion};
use crate::project::{Layout, Manifest, Manifests, Owner, Project, Reach, package_name, roles};
use crate::syntax::is_declaration_file;

/// The modules of frameworks and bundler plugins that look like packages.
static VIRTUAL_PREFIXES: LazyLock<Vec<&str>> =
    LazyLock::new(|| frameworks::every(|framework| framework.virtual_modules));

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Resolved {
    File {
        target: String,
        runtime_target: Option<String>,
        package: Option<String>,
    },
    Package(String),
    Builtin,
    Virtual,
    /// With the paths at which the file was sought, less the endings that were tried.
    Unresolved(UnresolvedReason, Vec<String>),
}

/// Which conditions of a package's `exports` apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Loader {
    /// An import or export statement, which is `require` in a file that compiles to CommonJS.
    Statement,
    Import,
    Require,
}

pub(crate) struct Resolver {
    layout: Arc<Layout>,
    aliases: Aliases,
    packages: PackageResolver,
}

/// A file, with all that decides how its specifiers resolve.
pub(crate) struct Importer<'a> {
    resolver: &'a Resolver,
    file: &'a str,
    folder: &'a str,
    owner: Owner<'a>,
    manifest: Option<&'a Manifest>,
    alias_scope: Option<&'a str>,
    rules: Rules<'a>,
    is_commonjs: bool,
    /// It runs only in a test runner.
    is_for_tests: bool,
}

impl Resolver {
    pub(crate) fn new(cx: &Context, reach: Reach) -> Self {
        let layout = Arc::new(Layout::load(cx, reach));
        Self { aliases: Aliases::load(cx, &layout.manifests), packages: PackageResolver::new(layout.clone()), layout }
    }

    /// Whether a test runner's config has an alias. It costs less than a resolver does.
    pub(crate) fn has_test_aliases(cx: &Context) -> bool {
        Aliases::load(cx, &Manifests::load(cx)).has_any_for_tests()
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// One diagnostic for each manifest or config that is broken, or that cannot be read.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Diagnostic> {
        self.layout.faults().chain(self.aliases.unread.iter().cloned())
    }

    pub(crate) fn importer<'a>(&'a self, file: &'a str) -> Importer<'a> {
        let folder = path::parent(file);
        let owner = self.layout.owner(file);
        let manifest = self.layout.manifests.above(folder).next();
        let rules = Rules::new(&self.layout, owner.editors);
        let is_commonjs = match path::extension(file) {
            "cts" | "cjs" => true,
            "mts" | "mjs" => false,
            _ if owner.editors.is_some_and(Project::bundles_commonjs) => true,
            _ => rules.strategy == "node16" && manifest.is_none_or(|manifest| manifest.json["type"] != "module"),
        };
        let alias_scope = self.aliases.scope(folder);
        Importer {
            is_for_tests: alias_scope.is_some() && is_for_tests(file, manifest),
            resolver: self,
            file,
            folder,
            owner,
            manifest,
            alias_scope,
            rules,
            is_commonjs,
        }
    }
}

/// A package among the tests of another is an app that those tests build, so its own files are judged apart.
fn is_for_tests(file: &str, manifest: Option<&Manifest>) -> bool {
    let app = manifest.map(Manifest::folder).filter(|folder| roles::is_in_test_folder(folder));
    roles::is_for_tests(&file[app.map_or(0, |folder| folder.len() + 1)..])
}

fn is_generated(name: &str) -> bool {
    frameworks::all().any(|framework| framework.generated_modules.contains(&name))
}

fn is_relative(specifier: &str) -> bool {
    matches!(specifier.as_bytes(), [b'.'] | [b'.', b'.'] | [b'.', b'/' | b'\\', ..] | [b'.', b'.', b'/' | b'\\', ..])
}

impl<'a> Importer<'a> {
    /// Two importers with the same scope find the same for every specifier that is not relative. Where they
    /// find nothing, the reason may differ, since that depends on what is ignored around each.
    pub(crate) fn scope(&self) -> [usize; 5] {
        let address = |project: Option<&Project>| project.map_or(0, |project| std::ptr::from_ref(project).addr());
        let manifest = self.manifest.map_or(0, |manifest| manifest.index + 1);
        let aliases = self.alias_scope.map_or(0, |scope| self.resolver.aliases.id(scope));
        [
            address(self.owner.editors),
            address(self.owner.includer),
            manifest * 4 + usize::from(self.is_for_tests) * 2 + usize::from(self.is_commonjs),
            aliases,
            self.layout().manifests.workspace_id(self.folder),
        ]
    }

    /// Whether what `specifier` resolves to depends on the importer's folder, and not only on its scope.
    pub(crate) fn depends_on_folder(specifier: &str) -> bool {
        specifier.starts_with('.') || specifier.contains('!')
    }

    pub(crate) fn resolve(&self, written: &str, loader: Loader) -> Resolved {
        let resolve = |specifier: &str| match specifier {
            "" => Resolved::Unresolved(UnresolvedReason::NotFound, Vec::new()),
            _ if is_relative(specifier) => self.relative(specifier),
            _ => self.not_relative(specifier, loader),
        };
        // Bundlers' syntax is `loader!./file?query#fragment`, but a file's name may hold `!` and `#` too.
        let plain = written.split('?').next().unwrap_or(written);
        match (resolve(plain), written.rsplit_once('!'), plain.rsplit_once('#')) {
            (Resolved::Package(_) | Resolved::Unresolved(..), Some((_, last)), _) => self.resolve(last, loader),
            (Resolved::Unresolved(UnresolvedReason::NotFound, _), _, Some((start, _))) if !start.is_empty() => {
                resolve(start)
            }
            (resolved, ..) => resolved,
        }
    }

    /// Resolves a path that names a file as it is, as `new URL` and `/// <reference path>` do.
    pub(crate) fn resolve_path(&self, written: &str) -> Resolved {
        let written = written.split(['?', '#']).next().unwrap_or(written);
        match path::join(self.folder, &written.replace('\\', "/")) {
            None => Resolved::Unresolved(UnresolvedReason::OutsideRoot, Vec::new()),
            Some(target) => {
                let exact = self.rules.find(&target).map(Into::into);
                exact
                    .or_else(|| self.rules.as_file(&target))
                    .map_or_else(|| self.missing([target]), |found| self.file(found, None))
            }
        }
    }

    /// The paths that `paths`, `baseUrl` and the bundlers' aliases make of a specifier that is not relative.
    pub(crate) fn aliased_paths(&self, specifier: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for project in self.projects() {
            paths.extend(substitute(project, specifier).0.into_iter().map(|(path, _)| path));
            paths.extend(project.path_option("baseUrl").and_then(|base| path::join(base, specifier)));
        }
        paths.extend(self.expansions(specifier).map(|expansion| expansion.path));
        paths
    }

    /// The file that an alias of a test runner puts in the place of `specifier`.
    pub(crate) fn under_test(&self, specifier: &str) -> Option<String> {
        let mut expansions =
            self.expansions(specifier).filter(|expansion| expansion.is_for_tests && !is_relative(specifier));
        expansions.find_map(|expansion| self.rules.load(&expansion.path, false))
    }

    fn expansions<'s>(&'s self, specifier: &'s str) -> impl Iterator<Item = Expansion> {
        self.alias_scope.into_iter().flat_map(move |scope| self.resolver.aliases.expand(scope, specifier))
    }

    /// An alias for tests often repeats one that the build has where it cannot be read. So other code takes it too, unless
    /// the specifier means something without it, or it leads to a stand-in.
    fn takes(&self, expansion: &Expansion, specifier: &str) -> bool {
        if !expansion.is_for_tests || self.is_for_tests {
            return true;
        }
        let manifests = &self.layout().manifests;
        let name = package_name(specifier);
        let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
        let is_declared = |manifest: &Manifest| manifest.dependency(name).or(manifest.dependency(&types)).is_some();
        let is_a_module = manifests.above(self.folder).any(is_declared)
            || self.is_virtual(specifier)
            || nodejs_built_in_modules::BUILTINS.contains(&specifier);
        let within = expansion.path.strip_prefix(self.manifest.map_or("", Manifest::folder)).unwrap_or(&expansion.path);
        let replaces_it = roles::is_stand_in(within) && !roles::is_stand_in(specifier);
        !is_a_module && !replaces_it
    }

    fn is_virtual(&self, specifier: &str) -> bool {
        let aliases = &self.resolver.aliases;
        let is_provided = |scope| aliases.is_framework_module(scope, specifier) || aliases.is_fetched(scope, specifier);
        self.alias_scope.is_some_and(is_provided) || VIRTUAL_PREFIXES.iter().any(|prefix| specifier.starts_with(prefix))
    }

    /// The file in `__mocks__` that stands in for a mocked module.
    pub(crate) fn manual_mock(&self, specifier: &str, mocked: &Resolved) -> Option<String> {
        let load =
            |folder: &str, name: &str| self.rules.load(&path::join(folder, &format!("__mocks__/{name}"))?, false);
        if let Resolved::File { target, runtime_target, package: None } = mocked {
            let target = runtime_target.as_ref().unwrap_or(target);
            let name = path::file_name(target);
            return load(path::parent(target), name).or_else(|| load(path::parent(target), name.rsplit_once('.')?.0));
        }
        let name = specifier.strip_prefix("node:").unwrap_or(specifier);
        path::ancestors(self.folder).filter(|_| !is_relative(specifier)).find_map(|above| load(above, name))
    }

    fn layout(&self) -> &'a Layout {
        &self.resolver.layout
    }

    fn projects(&self) -> impl Iterator<Item = &'a Project> {
        let Owner { includer, editors } = self.owner;
        editors
            .into_iter()
            .chain(includer.filter(|includer| editors.is_none_or(|editors| editors.config != includer.config)))
    }

    fn relative(&self, specifier: &str) -> Resolved {
        let specifier = if specifier.contains('\\') { &specifier.replace('\\', "/") } else { specifier };
        let Some(candidate) = path::join(self.folder, specifier) else {
            return Resolved::Unresolved(UnresolvedReason::OutsideRoot, Vec::new());
        };
        let is_folder = matches!(path::file_name(specifier), "" | "." | "..");
        if let Some(found) = self.rules.as_compiler(&candidate, is_folder) {
            return self.file(found, None);
        }

        // `rootDirs` lays several folders over each other.
        let root_dirs = || self.projects().flat_map(|project| project.list_option("rootDirs"));
        let within = root_dirs().filter(|root| path::is_inside(&candidate, root)).max_by_key(|root| root.len());
        let overlaid = within.into_iter().flat_map(|within| {
            let rest = candidate[within.len()..].trim_start_matches('/');
            root_dirs().filter(move |root| *root != within).map(move |root| path::child(root, rest))
        });
        let candidates: Vec<String> = [candidate.clone()].into_iter().chain(overlaid).collect();
        match self.rules.first_of(&candidates, is_folder) {
            Some(found) => self.file(found, None),
            None if is_generated(path::file_name(specifier)) => Resolved::Virtual,
            None => self.missing(candidates),
        }
    }

    fn not_relative(&self, specifier: &str, loader: Loader) -> Resolved {
        let (mapped, mut claimed) = self.mapped(specifier);
        if let Some(found) = mapped {
            return self.file(found, None);
        }
        if let Some(resolved) = by_scheme(specifier).or_else(|| self.in_own_package(specifier, loader)) {
            return resolved;
        }
        for expansion in self.expansions(specifier).filter(|expansion| self.takes(expansion, specifier)) {
            if let Some(found) = self.rules.load(&expansion.path, false) {
                return self.file(found, None);
            }
            claimed.extend(expansion.is_surely_a_path.then_some(expansion.path));
        }

        if self.is_virtual(specifier) {
            return Resolved::Virtual;
        } else if nodejs_built_in_modules::BUILTINS.contains(&specifier) || specifier == "bun" {
            return Resolved::Builtin;
        } else if let Some(inside) = specifier.trim_start_matches('/').strip_prefix("node_modules/") {
            return Resolved::Package(package_name(inside).to_owned());
        } else if let Some(rest) = specifier.strip_prefix('/') {
            // A dev server serves the package's folder, and its public folder, at `/`.
            let package = self.manifest.map_or("", Manifest::folder);
            let served: Vec<String> =
                [rest, &format!("public/{rest}")].iter().filter_map(|rest| path::join(package, rest)).collect();
            let found = self.rules.first_of(&served, false);
            return found.map_or(Resolved::Unresolved(UnresolvedReason::OutsideRoot, Vec::new()), |found| {
                self.file(found, None)
            });
        }

        let manifests = &self.layout().manifests;
        let name = package_name(specifier);
        if let Some(package) = manifests.linked(self.folder, name) {
            return self.in_package(package, specifier, loader);
        }
        // When an alias finds no file, the compiler goes on to node_modules.
        let is_installed = || {
            manifests.above(self.folder).any(|manifest| manifest.dependency(name).is_some())
                || claimed.iter().any(|candidate| candidate.split('/').any(|folder| folder == "node_modules"))
        };
        if specifier.starts_with('#') || !(claimed.is_empty() || is_installed()) {
            claimed.extend(
                self.manifest.into_iter().flat_map(|manifest| packages::targets(manifest, "imports", specifier)),
            );
            return self.missing(claimed);
        }
        Resolved::Package(name.to_owned())
    }

    /// Applies `paths` and `baseUrl`. Without a file, returns the paths that an alias claimed.
    fn mapped(&self, specifier: &str) -> (Option<String>, Vec<String>) {
        let mut claimed = Vec::new();
        for project in self.projects() {
            let (substituted, is_catch_all) = substitute(project, specifier);
            let under_base = project.path_option("baseUrl").and_then(|base| path::join(base, specifier));
            // A target that spells out its extension is taken as it is.
            let by_compiler = |(candidate, is_exact): &(String, bool)| {
                let exact = is_exact.then(|| self.rules.find(candidate)).flatten().map(Into::into);
                exact.or_else(|| self.rules.as_compiler(candidate, specifier.ends_with('/')))
            };
            let mut candidates: Vec<(String, bool)> = substituted;
            let aliased = if is_catch_all { 0 } else { candidates.len() };
            candidates.extend(under_base.map(|candidate| (candidate, false)));
            let by_bundler = |(position, (candidate, _)): (usize, &(String, bool))| {
                self.rules
                    .as_bundler(candidate, false)
                    .or_else(|| (position < aliased).then(|| self.rules.as_output(candidate))?)
            };
            if let Some(found) =
                candidates.iter().find_map(by_compiler).or_else(|| candidates.iter().enumerate().find_map(by_bundler))
            {
                return (Some(found), claimed);
            }
            claimed.extend(candidates.into_iter().take(aliased).map(|(candidate, _)| candidate));
        }
        (None, claimed)
    }

    fn file(&self, target: String, package: Option<&Manifest>) -> Resolved {
        let runtime_target = is_declaration_file(&target).then(|| self.rules.implementation_of(&target)).flatten();
        Resolved::File { target, runtime_target, package: package.and_then(Manifest::name).map(str::to_owned) }
    }

    /// Tells a broken import from one of a file that is generated and ignored.
    fn missing(&self, candidates: impl IntoIterator<Item = String>) -> Resolved {
        let files = &self.layout().files;
        let is_ignored = |file: &str| {
            // A rule such as `*.js`, for output beside the sources, says nothing about this one name.
            let extension = if is_declaration_file(file) { "d.ts" } else { path::extension(file) };
            let is_script = crate::syntax::SCRIPT_EXTENSIONS.contains(&path::extension(file));
            let is_blanket =
                || is_script && files.cx.is_ignored(&path::child(self.folder, &format!("any.{extension}")));
            files.cx.is_ignored(file) && (files.cx.is_ignored(self.file) || !is_blanket())
        };
        let mut reason = UnresolvedReason::NotFound;
        let candidates = Vec::from_iter(candidates);
        for candidate in &candidates {
            let stem = candidate.strip_suffix(".js").unwrap_or(candidate);
            let endings = [".ts", ".tsx", ".js", ".d.ts", ".json", "/index.ts"];
            if is_ignored(candidate) || endings.iter().any(|ending| is_ignored(&[stem, ending].concat())) {
                reason = UnresolvedReason::Ignored;
                break;
            } else if files.leaves_the_root(candidate)
                || endings.iter().any(|ending| files.leaves_the_root(&[stem, ending].concat()))
            {
                reason = UnresolvedReason::OutsideRoot;
            }
        }
        Resolved::Unresolved(reason, candidates)
    }
}

/// The targets of the `paths` pattern that fits best, each with whether it spells out a file's
/// extension, and whether that pattern is the catch-all `*`.
fn substitute(project: &Project, specifier: &str) -> (Vec<(String, bool)>, bool) {
    let Some((paths, best)) = project.paths.as_ref().and_then(|paths| Some((paths, paths.best_match(specifier)?)))
    else {
        return (Vec::new(), false);
    };
    let candidate = |target: &str| {
        let is_exact =
            matches!(path::extension(target), "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "json");
        Some((path::join("", &format!("./{}", target.replacen('*', best.star, 1)))?, is_exact))
    };
    (paths.targets(best.pattern).filter_map(candidate).collect(), best.pattern == "*")
}

fn by_scheme(specifier: &str) -> Option<Resolved> {
    let (scheme, rest) = specifier.split_once(':').filter(|(scheme, _)| !scheme.contains('/'))?;
    Some(match scheme {
        "node" | "bun" => Resolved::Builtin,
        "npm" | "jsr" => {
            let name = package_name(rest.trim_start_matches('/'));
            Resolved::Package(
                name.rsplit_once('@')
                    .filter(|(start, _)| !start.is_empty())
                    .map_or(name, |(start, _version)| start)
                    .to_owned(),
            )
        }
        _ if scheme == "file" || scheme.len() == 1 => Resolved::Unresolved(UnresolvedReason::OutsideRoot, Vec::new()),
        _ => Resolved::Virtual,
    })
}
