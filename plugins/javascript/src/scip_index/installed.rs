//! What identifies the installed packages that a project can see.
//!
//! Generators, patches and hands change packages in place, so a lockfile does not vouch for them. The types of each
//! package that the project imports are digested, and so is whatever those import in turn, declared or not.

mod exits;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::prelude::*;
use probe_sdk::{Digest, Hasher, OnDisk, path};
use rustc_hash::FxHashMap;

use self::exits::Exit;

const LOCKFILES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
const INSTALL_RECORDS: [&str; 4] = [".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"];
const TYPED_EXTENSIONS: [&str; 5] = ["ts", "tsx", "mts", "cts", "json"];
/// The compiler infers types from these too, but only outside node_modules.
const JAVASCRIPT_EXTENSIONS: [&str; 4] = ["js", "jsx", "mjs", "cjs"];
/// What the compiler puts after a path, or in the place of its extension, to find a file.
const ENDINGS: [&str; 9] = [".ts", ".tsx", ".d.ts", ".mts", ".d.mts", ".cts", ".d.cts", ".js", ".jsx"];

pub(crate) struct Installed<'a> {
    cx: &'a Context,
    lookups: FxHashMap<String, OnDisk>,
    /// By their paths once links are followed.
    parts: FxHashMap<String, Part>,
}

/// A package, or a single file of the repository that a package imports.
struct Part {
    digest: Digest,
    /// The places of the packages and files that it imports.
    leads_to: Vec<String>,
}

pub(crate) struct State {
    pub(crate) digest: Digest,
    pub(crate) mounts: BTreeSet<String>,
    /// Why the digest does not cover everything.
    pub(crate) unbounded: Option<String>,
}

impl<'a> Installed<'a> {
    pub(crate) fn new(cx: &'a Context) -> Self {
        Self { cx, lookups: FxHashMap::default(), parts: FxHashMap::default() }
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
        let mut hasher = Hasher::new();
        let mounts = self.mounts(folders, &mut hasher);
        if mounts.is_empty() {
            return State { digest: Digest::of("nothing is installed"), mounts, unbounded: None };
        }

        let mut pending: Vec<String> = files.iter().filter_map(|file| package_of(file)).collect();
        for root in type_roots.iter().filter(|root| is_installed(root)) {
            pending.extend(self.cx.unlisted().children(root).iter().map(|name| path::child(root, name)));
        }
        let imported: BTreeSet<(&str, &str)> =
            imported.iter().map(|&(folder, name)| (nearest_with_mount(&mounts, folder), name)).collect();
        for (folder, name) in imported {
            pending.extend(self.places(folder, name));
        }

        let mut reached: BTreeMap<String, String> = BTreeMap::new();
        let mut unbounded = None;
        while !pending.is_empty() {
            let mut found = Vec::new();
            for place in pending.drain(..) {
                match self.lookup(&place) {
                    OnDisk::Folder(real) | OnDisk::File(real) if !reached.contains_key(&place) => {
                        found.push(real.clone());
                        reached.insert(place, real);
                    }
                    OnDisk::Outside => unbounded = Some(format!("{place} is a link out of the root")),
                    _ => {}
                }
            }
            self.read_parts(&found);
            pending.extend(found.iter().flat_map(|real| &self.parts[real].leads_to).cloned());
        }
        for (place, real) in &reached {
            hasher.add(place).add(real).add(self.parts[real].digest);
        }
        State { digest: hasher.finish(), mounts, unbounded }
    }

    /// The node_modules in `folders`. It digests what the package manager says of them.
    fn mounts(&mut self, folders: &BTreeSet<&str>, hasher: &mut Hasher) -> BTreeSet<String> {
        let mut mounts = BTreeSet::new();
        for folder in folders {
            for lockfile in LOCKFILES.map(|name| path::child(folder, name)) {
                if let Ok(digest) = self.cx.digest(&lockfile) {
                    hasher.add(&lockfile).add(digest);
                }
            }
            let modules = path::child(folder, "node_modules");
            if !matches!(self.lookup(&modules), OnDisk::Folder(_)) {
                continue;
            }
            for record in INSTALL_RECORDS {
                if let Ok(digest) = self.cx.unlisted().digest(&path::child(&modules, record)) {
                    hasher.add(&modules).add(digest);
                }
            }
            mounts.insert(modules);
        }
        mounts
    }

    /// Reads those of the packages and files that are not known yet.
    fn read_parts(&mut self, paths: &[String]) {
        let unlisted = self.cx.unlisted();
        let unknown: BTreeSet<&String> = paths.iter().filter(|real| !self.parts.contains_key(*real)).collect();
        let (packages, files): (Vec<&String>, Vec<&String>) =
            unknown.into_iter().partition(|real| matches!(self.lookup(real), OnDisk::Folder(_)));

        let selects: Vec<Select> = packages.iter().map(|package| files_with_types(package)).collect();
        for (package, (digest, mut exits)) in packages.into_iter().zip(unlisted.search_trees(&selects, exits::find)) {
            exits.retain(|exit| !Exit::parse(exit).stays_in(package));
            let leads_to = self.follow(package, &exits);
            self.parts.insert(package.clone(), Part { digest, leads_to });
        }
        for file in files {
            let digest = unlisted.digest(file).unwrap_or(Digest::of("unreadable"));
            let exits = if path::extension(file) == "json" { Vec::new() } else { self.exits_of(file) };
            let leads_to = self.follow(path::parent(file), &exits);
            self.parts.insert(file.clone(), Part { digest, leads_to });
        }
    }

    /// Where the exits of code in `folder` lead.
    fn follow(&mut self, folder: &str, exits: &[String]) -> Vec<String> {
        let mut places = Vec::new();
        for exit in exits {
            match Exit::parse(exit) {
                Exit::Package(name) => places.extend(self.places(folder, name)),
                Exit::Path(target) => match package_of(target) {
                    Some(package) if self.lookup(&package) != OnDisk::Absent => places.push(package),
                    _ => places.extend(self.files_at(target)),
                },
            }
        }
        places
    }

    fn exits_of(&self, file: &str) -> Vec<String> {
        self.cx.unlisted().extract(&exits::Find { file }, file).unwrap_or_default()
    }

    /// The files that the compiler may take for a path, and the package.json files above those.
    fn files_at(&mut self, target: &str) -> Vec<String> {
        let mut files = candidates(target);
        for entry in self.exits_of(&path::child(target, "package.json")) {
            if let Exit::Path(entry) = Exit::parse(&entry) {
                files.extend(candidates(entry));
            }
        }
        files.extend(path::ancestors(target).map(|above| path::child(above, "package.json")));
        files.retain(|file| matches!(self.lookup(file), OnDisk::File(_) | OnDisk::Outside));
        // A path that leads nowhere depends on no package.json.
        if files.iter().all(|file| path::file_name(file) == "package.json" && file != target) {
            files.clear();
        }
        files
    }

    /// Where the compiler may find the package `name`, and its types, for code in `folder`. It goes on upwards
    /// from a copy that lacks the file that it wants.
    fn places(&mut self, folder: &str, name: &str) -> Vec<String> {
        let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
        let mut places = Vec::new();
        for above in path::ancestors(folder) {
            let modules = path::child(above, "node_modules");
            if path::file_name(above) == "node_modules" || !matches!(self.lookup(&modules), OnDisk::Folder(_)) {
                continue;
            }
            for package in [name, &types].map(|package| path::child(&modules, package)) {
                // A package can be a single file.
                let is_absent = self.lookup(&package) == OnDisk::Absent;
                places.push(if is_absent { format!("{package}.d.ts") } else { package });
            }
        }
        places.retain(|place| self.lookup(place) != OnDisk::Absent);
        places
    }

    fn lookup(&mut self, path: &str) -> OnDisk {
        self.lookups.entry(path.to_owned()).or_insert_with(|| self.cx.unlisted().lookup(path)).clone()
    }
}

/// The folder with the first of `mounts` in which code in `folder` looks for packages.
pub(crate) fn nearest_with_mount<'f>(mounts: &BTreeSet<String>, folder: &'f str) -> &'f str {
    path::ancestors(folder).find(|above| mounts.contains(&path::child(above, "node_modules"))).unwrap_or("")
}

/// The files that a path can mean.
fn candidates(target: &str) -> Vec<String> {
    let extension = path::extension(target);
    let mut files = Vec::new();
    let mut stems = vec![target.to_owned(), path::child(target, "index")];
    if TYPED_EXTENSIONS.contains(&extension) || JAVASCRIPT_EXTENSIONS.contains(&extension) {
        files.push(target.to_owned());
        stems.push(target[..target.len() - extension.len() - 1].to_owned());
    }
    for stem in stems {
        files.extend(ENDINGS.map(|ending| format!("{stem}{ending}")));
    }
    files
}

fn files_with_types(package: &str) -> Select {
    let scripts = JAVASCRIPT_EXTENSIONS.into_iter().filter(|_| !is_installed(package));
    Select::extensions(TYPED_EXTENSIONS.into_iter().chain(scripts)).under(package)
}

/// Such a file is reached through its mount, and not copied.
pub(crate) fn is_installed(file: &str) -> bool {
    file.contains("node_modules") && file.split('/').any(|name| name == "node_modules")
}

fn package_of(file: &str) -> Option<String> {
    let (above, inside) = file.rsplit_once("node_modules/")?;
    Some(format!("{above}node_modules/{}", crate::project::package_name(inside)))
}
