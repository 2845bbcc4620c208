//! Joins a vulnerable package with the lockfile's graph, the import graph and the owners.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_graph::{Graph, Reached};
use probe_sdk::facts::{DirectDependency, Imports, LockedPackage, Lockfile, Lockfiles, Owners};
use probe_sdk::path;
use probe_sdk::prelude::*;

use super::shipped::{Shipped, is_at_run_time};
use super::slice::{Advisory, Direct, Package, Reach};
use crate::ecosystems::{self, comparable};

/// The package that advisories name for it.
const GO_STANDARD_LIBRARY: &str = "stdlib";

pub(super) struct Repository<'a> {
    scanned: &'a [&'a str],
    lockfiles: Arc<Lockfiles>,
    imports: Arc<Imports>,
    owners: Arc<Owners>,
    shipped: Shipped,
    /// The imports of each outside module, by its name in lower case.
    uses: BTreeMap<String, Vec<Use>>,
}

#[derive(Clone, Copy)]
struct Use {
    file: usize,
    is_at_run_time: bool,
}

/// A use of a locked package that is, or leads to, the vulnerable one.
struct Lead {
    by: Use,
    package: usize,
}

impl<'a> Repository<'a> {
    pub(super) fn read(cx: &Context, scanned: &'a [&'a str]) -> Result<Self, ProbeError> {
        let imports = cx.all::<Imports>()?;
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        for (number, file) in imports.files.iter().enumerate() {
            for edge in file.imports.iter().filter(|edge| edge.target.is_none()) {
                let standard = (edge.builtin.is_some() && file.path.ends_with(".go")).then_some(GO_STANDARD_LIBRARY);
                let Some(module) = edge.package.as_deref().or(standard) else { continue };
                let own = Use { file: number, is_at_run_time: is_at_run_time(edge, file) };
                uses.entry(module.to_lowercase()).or_default().push(own);
            }
        }
        Ok(Self {
            scanned,
            shipped: Shipped::find(cx, &imports)?,
            lockfiles: cx.all()?,
            owners: cx.all()?,
            imports,
            uses,
        })
    }

    pub(super) fn describe(&self, file: &str, name: &str, version: &str, advisories: Vec<Advisory>) -> Package {
        let is_it =
            |package: &LockedPackage| comparable(&package.name) == comparable(name) && package.version == version;
        let alone = Lockfile {
            path: file.to_owned(),
            packages: vec![LockedPackage::new(name, version, Vec::new())],
            is_flat: true,
            ..Lockfile::default()
        };
        let known = self
            .lockfiles
            .lockfiles
            .iter()
            .find(|lockfile| lockfile.path == file && lockfile.packages.iter().any(is_it));
        let lockfile = known.unwrap_or(&alone);
        let packages = &lockfile.packages;

        let needed_by =
            packages.iter().enumerate().flat_map(|(from, package)| package.needs.iter().map(move |&to| (to, from)));
        let vulnerable = (0..packages.len()).filter(|&index| is_it(&packages[index]));
        let above = Graph::new(packages.len(), needed_by).search(vulnerable, usize::MAX, |_| true);

        let mut leads = self.undeclared_leads(lockfile, &above);
        let mut direct = Vec::new();
        for dependency in lockfile.direct.iter().filter(|dependency| above.parent(dependency.package).is_some()) {
            let own = self.leads_of(dependency, lockfile);
            direct.push(Direct {
                name: packages[dependency.package].name.clone(),
                manifest: dependency.manifest.clone(),
                development: dependency.is_for_development,
                path: way_down(dependency.package, &above, packages),
                importers: self.files_of(&own),
            });
            leads.extend(own);
        }
        // Where the lockfile does not say what is direct, a package that is imported is.
        if lockfile.is_flat && !leads.is_empty() {
            let name = name.to_owned();
            let importers = self.files_of(&leads);
            direct.push(Direct {
                path: vec![name.clone()],
                name,
                manifest: file.to_owned(),
                development: false,
                importers,
            });
        }
        direct.sort_by_key(|direct| (direct.path.len(), direct.development));

        let chain = self.shortest_chain(&leads, &above, packages);
        // A file that nothing is seen to use may still be started or loaded by name.
        let may_be_loaded = direct.iter().any(|direct| !direct.development)
            || leads.iter().any(|lead| lead.by.is_at_run_time && self.shipped.is_unused(lead.by.file));
        let reach = match &chain {
            Some(_) => Reach::Shipped,
            None if lockfile.is_flat || direct.is_empty() => Reach::Unknown,
            None if may_be_loaded => Reach::Unimported,
            None => Reach::TestsAndTools,
        };
        let importers = self.files_of(&leads);
        let manifests = direct.iter().map(|direct| direct.manifest.clone()).collect();
        let owners = [importers.clone(), manifests, vec![file.to_owned()]]
            .iter()
            .map(|files| self.owners_of(files))
            .find(|owners| !owners.is_empty());
        Package {
            name: name.to_owned(),
            version: version.to_owned(),
            lockfile: file.to_owned(),
            chain: chain.unwrap_or_default(),
            owners: owners.unwrap_or_default(),
            advisories,
            reach,
            direct,
            importers,
        }
    }

    /// The imports for which `dependency` is the nearest declaration.
    fn leads_of(&self, dependency: &DirectDependency, lockfile: &Lockfile) -> Vec<Lead> {
        let mut leads = Vec::new();
        for module in modules_of(dependency, lockfile) {
            let declarers = self.declarers_of(&module, lockfile);
            let is_own = |by: &Use| self.nearest(by, &declarers) == Some(path::parent(&dependency.manifest));
            leads.extend(
                self.uses_of(&module, lockfile).filter(is_own).map(|by| Lead { by, package: dependency.package }),
            );
        }
        leads
    }

    /// The imports, in the code that the lockfile is for, of packages that no manifest around them declares.
    fn undeclared_leads(&self, lockfile: &Lockfile, above: &Reached) -> Vec<Lead> {
        let alike = self.scanned.iter().filter(|other| are_alike(other, &lockfile.path));
        let folders: BTreeSet<&str> = alike.map(|other| ecosystems::folder_of(other)).collect();
        let mut leads = Vec::new();
        for &(package, _) in &above.order {
            for module in
                own_modules(&lockfile.packages[package]).into_iter().filter(|module| self.uses.contains_key(module))
            {
                let declarers = self.declarers_of(&module, lockfile);
                let is_undeclared = |by: &Use| self.nearest(by, &declarers).is_none();
                let is_covered = |by: &Use| self.nearest(by, &folders) == Some(ecosystems::folder_of(&lockfile.path));
                leads.extend(
                    self.uses_of(&module, lockfile)
                        .filter(is_undeclared)
                        .filter(is_covered)
                        .map(|by| Lead { by, package }),
                );
            }
        }
        leads
    }

    /// The folders of the manifests that declare `module`, in the ecosystem of `lockfile`.
    fn declarers_of(&self, module: &str, lockfile: &Lockfile) -> BTreeSet<&str> {
        let mut folders = BTreeSet::new();
        for other in self.lockfiles.lockfiles.iter().filter(|other| are_alike(&other.path, &lockfile.path)) {
            // Two lockfiles in one folder are two ways to install the same code.
            if other.path == lockfile.path
                || ecosystems::folder_of(&other.path) != ecosystems::folder_of(&lockfile.path)
            {
                let declaring =
                    other.direct.iter().filter(|direct| modules_of(direct, other).iter().any(|own| own == module));
                folders.extend(declaring.map(|direct| path::parent(&direct.manifest)));
            }
        }
        folders
    }

    fn uses_of(&self, module: &str, lockfile: &Lockfile) -> impl Iterator<Item = Use> {
        let extensions = ecosystems::of(&lockfile.path).map_or(&[][..], |ecosystem| ecosystem.extensions);
        let uses = self.uses.get(module).into_iter().flatten().copied();
        // A script's own list, or its lock, is for that script alone.
        let script = lockfile.path.trim_end_matches(".lock");
        uses.filter(move |by| {
            let file = &self.imports.files[by.file].path;
            extensions.contains(&path::extension(file)) || file == script
        })
    }

    fn nearest<'f>(&self, by: &Use, folders: &BTreeSet<&'f str>) -> Option<&'f str> {
        path::ancestors(path::parent(&self.imports.files[by.file].path)).find_map(|above| folders.get(above).copied())
    }

    fn shortest_chain(&self, leads: &[Lead], above: &Reached, packages: &[LockedPackage]) -> Option<Vec<String>> {
        let chains = leads.iter().filter(|lead| lead.by.is_at_run_time).filter_map(|lead| {
            let (doubt, files) = self.shipped.chain_to(lead.by.file)?;
            let files = files.into_iter().map(|file| self.imports.files[file].path.to_string());
            Some((doubt, files.chain(way_down(lead.package, above, packages)).collect::<Vec<_>>()))
        });
        chains.min_by_key(|(doubt, chain)| (*doubt, chain.len())).map(|(_, chain)| chain)
    }

    fn files_of(&self, leads: &[Lead]) -> Vec<String> {
        let files: BTreeSet<usize> = leads.iter().map(|lead| lead.by.file).collect();
        files.into_iter().map(|file| self.imports.files[file].path.to_string()).collect()
    }

    fn owners_of(&self, files: &[String]) -> Vec<String> {
        let Ok(matcher) = self.owners.matcher() else { return Vec::new() };
        let owners: BTreeSet<&str> = files.iter().flat_map(|file| matcher.owners_of(file)).collect();
        owners.into_iter().map(str::to_owned).collect()
    }
}

fn are_alike(lockfile: &str, other: &str) -> bool {
    ecosystems::of(lockfile).map(|ecosystem| ecosystem.name) == ecosystems::of(other).map(|ecosystem| ecosystem.name)
}

fn own_modules(package: &LockedPackage) -> Vec<String> {
    let modules = if package.modules.is_empty() { std::slice::from_ref(&package.name) } else { &package.modules };
    modules.iter().map(|module| module.to_lowercase()).collect()
}

fn modules_of(dependency: &DirectDependency, lockfile: &Lockfile) -> Vec<String> {
    dependency
        .alias
        .as_ref()
        .map_or_else(|| own_modules(&lockfile.packages[dependency.package]), |alias| vec![alias.to_lowercase()])
}

/// The names of the packages from `package` to the vulnerable one.
fn way_down(package: usize, above: &Reached, packages: &[LockedPackage]) -> Vec<String> {
    let mut names: Vec<String> =
        above.chain_to(package).into_iter().flatten().rev().map(|index| packages[index].name.clone()).collect();
    // A patched package stands before its original.
    names.dedup();
    names
}
