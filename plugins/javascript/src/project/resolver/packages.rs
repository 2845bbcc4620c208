//! What package.json decides: `exports`, `imports`, `typesVersions` and the entry fields.
//!
//! oxc_resolver does this, on a made-up file system that reads through the snapshot. In it the one
//! package at hand is installed and built: `/VIEW/INDEX/node_modules/package` is its folder, and an
//! output file exists wherever its source does.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};
use probe_sdk::facts::UnresolvedReason;
use probe_sdk::path;
use rustc_hash::FxHashMap;

use super::{Importer, Loader, Resolved};
use crate::project::documents::{entries, nested_strings};
use crate::project::{Layout, Manifest, Reach, package_name};
use crate::syntax::is_declaration_file;

const INSTALLED_AS: &str = "package";
/// The view without declaration files, which finds what runs.
const RUNTIME_VIEW: &str = "runtime";
/// Tried when the compiler's conditions find no source.
const OTHER_CONDITIONS: [&str; 8] =
    ["source", "development", "import", "module", "require", "node", "browser", "svelte"];

type Oxc = ResolverGeneric<PackageFileSystem>;

pub(super) struct PackageResolver {
    base: Oxc,
    by_conditions: Mutex<FxHashMap<Vec<String>, Arc<Oxc>>>,
    file_system: PackageFileSystem,
}

enum Found {
    File(String),
    /// `imports` maps the specifier to another package.
    Specifier(String),
}

impl PackageResolver {
    pub(super) fn new(layout: Arc<Layout>) -> Self {
        let file_system = PackageFileSystem(Some(layout));
        Self {
            base: Oxc::new_with_file_system(file_system.clone(), options(Vec::new())),
            by_conditions: Mutex::default(),
            file_system,
        }
    }

    /// `request` is `#name` for the package's `imports`, or else the subpath after the package's name.
    fn resolve(&self, package: &Manifest, request: &str, conditions: Vec<String>, view: &str) -> Option<Found> {
        let mut resolvers = self.by_conditions.lock().unwrap_or_else(PoisonError::into_inner);
        let derive = |conditions: &Vec<String>| Arc::new(self.base.clone_with_options(options(conditions.clone())));
        let resolver = resolvers.entry(conditions).or_insert_with_key(derive).clone();
        drop(resolvers);

        let top = format!("/{view}/{}", package.index);
        let resolution = if request.starts_with('#') {
            resolver.resolve_dts(format!("{top}/node_modules/{INSTALLED_AS}/importer.ts"), request)
        } else {
            resolver.resolve_dts(format!("{top}/importer.ts"), &format!("{INSTALLED_AS}{request}"))
        };
        self.file_system.find(resolution.ok()?.path())
    }
}

fn options(condition_names: Vec<String>) -> ResolveOptions {
    ResolveOptions { condition_names, symlinks: false, node_path: false, ..ResolveOptions::default() }
}

impl Importer<'_> {
    /// Resolves `#name`, and a package's use of its own name.
    pub(super) fn in_own_package(&self, specifier: &str, loader: Loader) -> Option<Resolved> {
        if !specifier.starts_with('#') {
            let is_own = |manifest: &&Manifest| {
                manifest.name() == Some(package_name(specifier)) && !manifest.json["exports"].is_null()
            };
            let own =
                self.layout().manifests.above(self.folder).find(|manifest| manifest.name().is_some()).filter(is_own)?;
            return Some(self.in_package(own, specifier, loader));
        }
        let manifest = self.manifest?;
        // The compiler takes no asset from `imports`, no path without its extension, and no `node:` module.
        let by_bundler = || {
            let mut files = targets(manifest, "imports", specifier).into_iter();
            let file =
                files.find_map(|target| self.file_of_package(&target).or_else(|| self.rules.load(&target, false)));
            let built_in = || {
                written_targets(manifest, "imports", specifier).into_iter().find(|target| target.starts_with("node:"))
            };
            file.map(Found::File).or_else(|| built_in().map(Found::Specifier))
        };
        Some(match self.through_manifest(manifest, specifier, loader, "types").or_else(by_bundler)? {
            Found::File(target) => self.with_runtime_target(self.file(target, None), manifest, specifier, loader),
            Found::Specifier(other) => self.resolve(&other, loader),
        })
    }

    pub(super) fn in_package(&self, package: &Manifest, specifier: &str, loader: Loader) -> Resolved {
        let subpath = &specifier[package_name(specifier).len()..];
        let has_exports = !package.json["exports"].is_null();
        let inside = path::join(package.folder(), subpath.trim_start_matches('/'));
        let mut named = targets(package, "exports", &format!(".{subpath}"));

        let entries = ["main", "module", "svelte", "browser", "types"]
            .into_iter()
            .filter_map(|field| package.json[field].as_str());
        named.extend(
            entries
                .filter(|_| !has_exports && subpath.is_empty())
                .filter_map(|entry| path::join(package.folder(), entry)),
        );

        let by_manifest = || match self.through_manifest(package, subpath, loader, "types")? {
            Found::File(target) => Some(target),
            Found::Specifier(_) => None,
        };
        // The compiler takes no asset or component as an entry, and under node10 it does not read `exports` at all.
        let asset = || named.iter().find_map(|target| self.file_of_package(target));
        let by_path = || {
            let inside = inside.as_ref().filter(|_| !has_exports || self.rules.strategy == "node10")?;
            self.rules
                .as_output(inside)
                .filter(|_| !subpath.is_empty())
                .or_else(|| self.rules.load(inside, subpath.is_empty()))
        };
        let conventional = || {
            let source = match subpath {
                _ if has_exports && named.is_empty() => None,
                "" => self.layout().conventional_entry(package),
                _ => self
                    .layout()
                    .source_of(&path::join(package.folder(), &format!("dist{subpath}.js"))?)
                    .filter(|_| has_exports),
            };
            source.map(str::to_owned)
        };
        match by_manifest().or_else(asset).or_else(by_path).or_else(conventional) {
            Some(target) => self.with_runtime_target(self.file(target, Some(package)), package, subpath, loader),
            // Only the build knows what its folder holds.
            None if package.installed_from.is_some() && !has_exports => {
                Resolved::Unresolved(UnresolvedReason::Ignored, named)
            }
            None => self.missing(named.into_iter().chain(inside.filter(|_| !has_exports))),
        }
    }

    fn file_of_package(&self, file: &str) -> Option<String> {
        self.layout().source_of(file).map(str::to_owned).or_else(|| self.rules.find(file).map(Into::into))
    }

    fn through_manifest(&self, package: &Manifest, request: &str, loader: Loader, view: &str) -> Option<Found> {
        let is_require = loader == Loader::Require || (loader == Loader::Statement && self.is_commonjs);
        let format = if is_require { "require" } else { "import" };
        let custom = self.owner.editors.into_iter().flat_map(|project| project.list_option("customConditions"));
        let compilers: Vec<&str> =
            [format].into_iter().chain((self.rules.strategy != "bundler").then_some("node")).chain(custom).collect();
        let resolve = |conditions: &[&str]| {
            self.resolver.packages.resolve(
                package,
                request,
                conditions.iter().map(|name| (*name).to_owned()).collect(),
                view,
            )
        };
        resolve(&compilers).or_else(|| resolve(&[&compilers[..], &OTHER_CONDITIONS].concat()))
    }

    /// A package's types need not stand beside its implementation.
    fn with_runtime_target(
        &self,
        mut resolved: Resolved,
        package: &Manifest,
        request: &str,
        loader: Loader,
    ) -> Resolved {
        if let Resolved::File { target, runtime_target, .. } = &mut resolved
            && is_declaration_file(target)
            && let Some(Found::File(implementation)) = self.through_manifest(package, request, loader, RUNTIME_VIEW)
        {
            *runtime_target = Some(implementation);
        }
        resolved
    }
}

/// Every file that the `exports` or `imports` of a manifest name for `key`, under any conditions.
pub(super) fn targets(manifest: &Manifest, field: &str, key: &str) -> Vec<String> {
    let paths = written_targets(manifest, field, key).into_iter().filter(|target| target.starts_with("./"));
    paths.filter_map(|target| path::join(manifest.folder(), &target)).collect()
}

fn written_targets(manifest: &Manifest, field: &str, key: &str) -> Vec<String> {
    let map = &manifest.json[field];
    let by_pattern = || {
        let fitting = entries(map).filter_map(|(pattern, value)| {
            let (start, end) = pattern.split_once('*')?;
            Some((start.len(), value, key.strip_prefix(start)?.strip_suffix(end)?))
        });
        fitting.max_by_key(|(rank, ..)| *rank).map(|(_, value, star)| (value, star))
    };
    let has_keys = entries(map).any(|(key, _)| key.starts_with(['.', '#']));
    let exact = if has_keys { map.get(key) } else { (key == ".").then_some(map) };
    let Some((value, star)) = exact.map(|value| (value, "")).or_else(by_pattern) else { return Vec::new() };
    nested_strings(value).into_iter().map(|target| target.replace('*', star)).collect()
}

/// Empty only when oxc_resolver makes one itself, which these options never ask of it.
#[derive(Clone)]
struct PackageFileSystem(Option<Arc<Layout>>);

impl PackageFileSystem {
    /// The view, the package, and the path below node_modules.
    fn split<'a>(&self, path: &'a str) -> Option<(&'a str, &Manifest, &'a str)> {
        let mut parts = path.splitn(5, '/').skip(1);
        let view = parts.next()?;
        let index = parts.next()?.parse::<usize>().ok()?;
        let below = parts.next().filter(|name| *name == "node_modules").and(parts.next())?;
        Some((view, self.0.as_ref()?.manifests.all().get(index)?, below))
    }

    fn in_repository(package: &Manifest, below: &str) -> Option<String> {
        path::join(package.folder(), below.strip_prefix(INSTALLED_AS)?.strip_prefix('/')?)
    }

    fn find(&self, path: &Path) -> Option<Found> {
        let path = with_slashes(path);
        let layout = self.0.as_ref()?;
        let (view, package, below) = self.split(&path)?;
        let Some(file) = Self::in_repository(package, below) else {
            // Any other package exists, as a folder with an index at every path.
            let other = below
                .strip_suffix("/index.ts")
                .filter(|other| !other.starts_with("@types/") && !other.starts_with("node_modules/"));
            return other.map(|other| Found::Specifier(other.to_owned()));
        };
        let found = if path::extension(&file).is_empty() {
            None
        } else {
            layout.source_of(&file).map(Into::into).or_else(|| layout.files.find(&file, layout.reach == Reach::Disk))
        };
        found
            .filter(|found| view != RUNTIME_VIEW || !is_declaration_file(found))
            .map(|found| Found::File(found.into_owned()))
    }
}

/// On Windows, oxc_resolver joins names with backslashes.
fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl FileSystem for PackageFileSystem {
    fn new() -> Self {
        Self(None)
    }

    /// Only manifests are read. They are served as already parsed, so a broken one harms nothing here.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let manifest = || {
            let path = with_slashes(path);
            let (view, package, below) = self.split(&path)?;
            let file = Self::in_repository(package, below)?;
            let mut json = self.0.as_ref()?.manifests.in_folder(path::parent(&file))?.json.as_object()?.clone();
            let is_for_types =
                |field: &str| matches!(field, "types" | "typings" | "typesVersions") && view != RUNTIME_VIEW;
            json.retain(|field, value| {
                !value.is_null() && (matches!(field.as_str(), "main" | "exports" | "imports") || is_for_types(field))
            });
            serde_json::to_vec(&json).ok()
        };
        manifest().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        String::from_utf8(self.read(path)?).map_err(io::Error::other)
    }

    /// Whatever is not a file is a folder, so that output folders need not exist.
    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let is_file = self.find(path).is_some();
        Ok(FileMetadata::new(is_file, !is_file, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _path: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
