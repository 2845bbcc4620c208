//! What identifies the installed packages that a project can see.
//!
//! The lockfiles and the package manager's record of its install vouch for most of node_modules.
//! The types of the packages that are imported directly are digested as well, since generators and
//! patches change those in place. Where there is no record, so are those of all their dependencies.

use std::collections::BTreeSet;

use probe_js_project::documents::{Document, Syntax, entries};
use probe_sdk::prelude::*;
use probe_sdk::{Digest, Hasher, OnDisk, path, text};
use rustc_hash::FxHashMap;

const LOCKFILES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
const INSTALL_RECORDS: [&str; 4] = [".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"];
/// Packages that hand on code which is generated into another.
const GENERATED_BESIDE: [(&str, &str); 1] = [("@prisma/client", ".prisma/client")];

pub(crate) struct Installed<'a> {
    cx: &'a Context,
    lookups: FxHashMap<String, OnDisk>,
    trees: FxHashMap<String, Digest>,
}

pub(crate) struct State {
    pub(crate) digest: Digest,
    pub(crate) mounts: BTreeSet<String>,
    /// Why the digest does not cover everything.
    pub(crate) unbounded: Option<String>,
}

impl<'a> Installed<'a> {
    pub(crate) fn new(cx: &'a Context) -> Self {
        Self { cx, lookups: FxHashMap::default(), trees: FxHashMap::default() }
    }

    /// `folders` are those that may have a node_modules, and `imported` pairs each package with the
    /// folder it is imported from.
    pub(crate) fn state(
        &mut self,
        folders: &BTreeSet<&str>,
        imported: &BTreeSet<(&str, &str)>,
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
            return State { digest: hasher.finish(), mounts, unbounded: None };
        }

        let roots = type_roots.iter().filter(|root| crate::job::is_installed(root));
        let in_root = |root: &String| {
            cx.unlisted().children(root).into_iter().map(|name| path::child(root, &name)).collect::<Vec<_>>()
        };
        let mut pending: Vec<String> = roots.flat_map(in_root).collect();
        pending.extend(imported.iter().flat_map(|(folder, name)| self.places(folder, name)).collect::<Vec<_>>());
        let (mut packages, mut unbounded) = (BTreeSet::new(), None);
        while let Some(place) = pending.pop() {
            match self.lookup(&place) {
                OnDisk::Folder(real) if packages.insert(real.clone()) => {
                    let generated = GENERATED_BESIDE
                        .iter()
                        .filter(|(name, _)| real.ends_with(name))
                        .map(|(_, name)| (*name).to_owned());
                    let dependencies = if has_record { Vec::new() } else { self.dependencies(&real) };
                    generated.chain(dependencies).for_each(|name| pending.extend(self.places(&real, &name)));
                }
                OnDisk::Outside => unbounded = Some(format!("{place} is a link out of the root")),
                _ => {}
            }
        }
        for package in packages {
            let types = Select::extensions(["ts", "tsx", "mts", "cts"]).or_names(["package.json"]).under(&package);
            hasher.add(*self.trees.entry(package).or_insert_with(|| cx.unlisted().tree_digest(&types)));
        }
        State { digest: hasher.finish(), mounts, unbounded }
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

    fn dependencies(&self, package: &str) -> Vec<String> {
        let file = path::child(package, "package.json");
        let manifest = Document::parse(&file, self.cx.unlisted().read(&file).map(text::decode), Syntax::Json).value;
        let fields = ["dependencies", "peerDependencies", "optionalDependencies"];
        fields.iter().flat_map(|field| entries(&manifest[field])).map(|(name, _)| name.clone()).collect()
    }

    fn lookup(&mut self, path: &str) -> OnDisk {
        self.lookups.entry(path.to_owned()).or_insert_with(|| self.cx.unlisted().lookup(path)).clone()
    }
}
