//! What identifies the installed packages that a project can see.
//!
//! The lockfiles and the package manager's record of its install vouch for most of node_modules.
//! The types of the packages that are imported directly are digested as well, since generators and
//! patches change those in place. So are those of their dependencies that link back into the
//! repository, and where there is no record, those of all their dependencies.

use std::collections::{BTreeSet, VecDeque};

use probe_js_project::documents::{Document, Syntax, entries};
use probe_sdk::prelude::*;
use probe_sdk::{Digest, Hasher, OnDisk, path, text};
use rustc_hash::FxHashMap;

const LOCKFILES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
const INSTALL_RECORDS: [&str; 4] = [".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"];
/// Hidden folders of node_modules that hold stores and caches. Any other may be a generated client, such as `.prisma`.
const NOT_GENERATED: [&str; 10] =
    [".bin", ".bun", ".cache", ".deno", ".ignored", ".pnpm", ".store", ".tmp", ".vite", ".yarn"];

pub(crate) struct Installed<'a> {
    cx: &'a Context,
    lookups: FxHashMap<String, OnDisk>,
    trees: FxHashMap<String, Digest>,
    dependencies: FxHashMap<String, Vec<String>>,
    generated: FxHashMap<String, Vec<String>>,
}

pub(crate) struct State {
    pub(crate) digest: Digest,
    pub(crate) mounts: BTreeSet<String>,
    /// Why the digest does not cover everything.
    pub(crate) unbounded: Option<String>,
}

impl<'a> Installed<'a> {
    pub(crate) fn new(cx: &'a Context) -> Self {
        let (lookups, trees, dependencies, generated) = Default::default();
        Self { cx, lookups, trees, dependencies, generated }
    }

    /// `folders` are those that may have a node_modules, and `imported` pairs each package with the
    /// folder it is imported from. Any of `files` that lies in a package brings in that package.
    pub(crate) fn state(
        &mut self,
        folders: &BTreeSet<&str>,
        imported: &BTreeSet<(&str, &str)>,
        files: &BTreeSet<String>,
        type_roots: &[String],
    ) -> State {
        let (cx, mut hasher) = (self.cx, Hasher::new());
        let (mut mounts, mut has_record) = (BTreeSet::new(), false);
        for folder in folders {
            for lockfile in LOCKFILES.map(|name| path::child(folder, name)) {
                cx.digest(&lockfile).into_iter().for_each(|digest| _ = hasher.add(&lockfile).add(digest));
            }
            let modules = path::child(folder, "node_modules");
            if matches!(self.lookup(&modules), OnDisk::Folder(_)) {
                for digest in
                    INSTALL_RECORDS.iter().filter_map(|name| cx.unlisted().digest(&path::child(&modules, name)).ok())
                {
                    hasher.add(&modules).add(digest);
                    has_record = true;
                }
                mounts.insert(modules);
            }
        }
        if mounts.is_empty() {
            return State { digest: Digest::of("nothing is installed"), mounts, unbounded: None };
        }

        let roots = type_roots.iter().filter(|root| is_installed(root));
        let in_root = |root: &String| {
            cx.unlisted().children(root).into_iter().map(|name| path::child(root, &name)).collect::<Vec<_>>()
        };
        let mut direct: Vec<String> =
            roots.flat_map(in_root).chain(files.iter().filter_map(|file| package_of(file))).collect();
        direct.extend(imported.iter().flat_map(|(folder, name)| self.places(folder, name)).collect::<Vec<_>>());
        // The direct ones come first, so that one which is also an indirect dependency counts as direct.
        let mut pending: VecDeque<(String, bool)> = direct.into_iter().map(|place| (place, true)).collect();
        let (mut seen, mut packages, mut unbounded) = (BTreeSet::new(), BTreeSet::new(), None);
        while let Some((place, is_direct)) = pending.pop_front() {
            match self.lookup(&place) {
                OnDisk::Folder(real) if seen.insert(real.clone()) => {
                    pending.extend(self.dependencies(&real).into_iter().map(|place| (place, false)));
                    if is_direct || !has_record || !is_installed(&real) {
                        packages.extend(self.generated_beside(&real).into_iter().chain([real]));
                    }
                }
                OnDisk::Outside => unbounded = Some(format!("{place} is a link out of the root")),
                _ => {}
            }
        }
        for package in packages {
            // The compiler infers types from JavaScript too, but only outside node_modules.
            let scripts = ["js", "jsx", "mjs", "cjs"].into_iter().filter(|_| !is_installed(&package));
            let types =
                Select::extensions(["ts", "tsx", "mts", "cts", "json"].into_iter().chain(scripts)).under(&package);
            hasher.add(*self.trees.entry(package).or_insert_with(|| cx.unlisted().tree_digest(&types)));
        }
        State { digest: hasher.finish(), mounts, unbounded }
    }

    /// The hidden folders in the node_modules that holds `package`.
    fn generated_beside(&mut self, package: &str) -> Vec<String> {
        let Some(modules) = path::ancestors(package).find(|above| path::file_name(above) == "node_modules") else {
            return Vec::new();
        };
        let list = || {
            let is_generated =
                |name: &String| name.starts_with('.') && !NOT_GENERATED.iter().any(|start| name.starts_with(start));
            let hidden = self
                .cx
                .unlisted()
                .children(modules)
                .into_iter()
                .filter(is_generated)
                .map(|name| path::child(modules, &name));
            hidden.filter(|folder| matches!(self.cx.unlisted().lookup(folder), OnDisk::Folder(_))).collect()
        };
        self.generated.entry(modules.to_owned()).or_insert_with(list).clone()
    }

    /// Where the compiler finds the package `name`, and its types, for code in `folder`.
    fn places(&mut self, folder: &str, name: &str) -> Vec<String> {
        let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
        let mut nearest = |name: &str| {
            path::ancestors(folder).find_map(|above| {
                let modules = path::child(above, "node_modules");
                let place = path::child(&modules, name);
                (matches!(self.lookup(&modules), OnDisk::Folder(_)) && self.lookup(&place) != OnDisk::Absent)
                    .then_some(place)
            })
        };
        [nearest(name), nearest(&types)].into_iter().flatten().collect()
    }

    /// Where the dependencies and peers of the package in a folder are.
    fn dependencies(&mut self, package: &str) -> Vec<String> {
        if !self.dependencies.contains_key(package) {
            let file = path::child(package, "package.json");
            let manifest = Document::parse(&file, self.cx.unlisted().read(&file).map(text::decode), Syntax::Json).value;
            let fields = ["dependencies", "peerDependencies", "optionalDependencies"];
            let places = fields
                .iter()
                .flat_map(|field| entries(&manifest[field]))
                .flat_map(|(name, _)| self.places(package, name))
                .collect();
            self.dependencies.insert(package.to_owned(), places);
        }
        self.dependencies[package].clone()
    }

    fn lookup(&mut self, path: &str) -> OnDisk {
        self.lookups.entry(path.to_owned()).or_insert_with(|| self.cx.unlisted().lookup(path)).clone()
    }
}

/// Such a file is reached through its mount, and not copied.
pub(crate) fn is_installed(file: &str) -> bool {
    file.contains("node_modules") && file.split('/').any(|name| name == "node_modules")
}

fn package_of(file: &str) -> Option<String> {
    let (above, inside) = file.rsplit_once("node_modules/")?;
    Some(format!("{above}node_modules/{}", probe_js_project::package_name(inside)))
}
