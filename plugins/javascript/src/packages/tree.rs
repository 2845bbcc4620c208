//! What each locked package depends on, whatever the lockfile's format.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use probe_sdk::facts::LockedPackage;
use probe_sdk::{Digest, Hasher, path};
use serde_json::Value;

use crate::packages::lockfile::after_name;
use crate::project::documents::entries;

/// Where an entry lists what it needs.
pub(crate) const FIELDS: [&str; 4] =
    ["dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta"];

pub(crate) struct Node {
    /// Its name in the lockfile, which may change when nothing else does, as by hoisting.
    pub(crate) key: String,
    /// What is installed for it.
    pub(crate) identity: String,
    pub(crate) children: Vec<String>,
    /// Its name in the registry, and its version.
    pub(crate) package: (String, String),
}

#[derive(Default)]
pub(crate) struct LockedTree {
    by_key: HashMap<String, usize>,
    children: Vec<Vec<usize>>,
    /// Of each node and the identities of its children, so that two packages that swap versions both show it.
    digests: Vec<Digest>,
    closures: Vec<OnceLock<String>>,
    nodes: Vec<Node>,
}

impl LockedTree {
    pub(crate) fn new(nodes: Vec<Node>) -> Self {
        let by_key: HashMap<String, usize> =
            nodes.iter().enumerate().map(|(index, node)| (node.key.clone(), index)).collect();
        // A package of types changes nothing in the code of one that depends on it.
        let is_of_types = |node: &Node| node.identity.trim_start_matches(['/', '"']).starts_with("@types/");
        let children_of = |node: &Node| {
            let known = node.children.iter().filter_map(|key| by_key.get(key).copied());
            known.filter(|&child| is_of_types(node) || !is_of_types(&nodes[child])).collect()
        };
        let children: Vec<Vec<usize>> = nodes.iter().map(children_of).collect();
        let digest = |(node, children): (&Node, &Vec<usize>)| {
            let identities: BTreeSet<&str> = children.iter().map(|&child| nodes[child].identity.as_str()).collect();
            Digest::of(identities.into_iter().fold(node.identity.clone(), |text, child| text + "\0" + child))
        };
        let digests = nodes.iter().zip(&children).map(digest).collect();
        Self { closures: nodes.iter().map(|_| OnceLock::new()).collect(), by_key, children, digests, nodes }
    }

    /// Where the package at `key` stands among the [packages](Self::packages).
    pub(crate) fn index_of(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    pub(crate) fn packages(&self) -> Vec<LockedPackage> {
        let package = |Node { package: (name, version), children, .. }: &Node| {
            let needs: BTreeSet<usize> = children.iter().filter_map(|key| self.index_of(key)).collect();
            LockedPackage::new(name, version, needs.into_iter().collect())
        };
        self.nodes.iter().map(package).collect()
    }

    /// A digest of the package at `key` and all that it reaches.
    pub(crate) fn digest(&self, key: &str) -> Option<String> {
        let start = *self.by_key.get(key)?;
        let closure = || {
            let mut is_seen = vec![false; self.children.len()];
            let mut pending = vec![start];
            let mut reached = Vec::new();
            while let Some(node) = pending.pop() {
                if !is_seen[node] {
                    is_seen[node] = true;
                    reached.push(*self.digests[node].as_bytes());
                    pending.extend(&self.children[node]);
                }
            }
            reached.sort_unstable();
            reached.dedup();
            format!("{:.16}", Hasher::new().add(self.digests[start]).add(reached.as_flattened()).finish().to_string())
        };
        Some(self.closures[start].get_or_init(closure).clone())
    }

    pub(crate) fn of_npm(lock: &Value) -> Self {
        let mut installed: BTreeMap<String, &Value> =
            entries(&lock["packages"]).map(|(key, entry)| (key.clone(), entry)).collect();
        let is_nested = installed.is_empty();
        let mut pending = vec![(String::new(), lock)];
        while let Some((folder, entry)) = pending.pop().filter(|_| is_nested) {
            for (name, inner) in entries(&entry["dependencies"]) {
                let place = path::child(&folder, &format!("node_modules/{name}"));
                installed.insert(place.clone(), inner);
                pending.push((place, inner));
            }
        }
        let node = |(key, entry): (&String, &&Value)| {
            let fields: &[&str] = if is_nested { &["requires"] } else { &FIELDS };
            let needed = fields.iter().flat_map(|field| entries(&entry[field]));
            let children =
                needed.filter_map(|(name, _)| npm_places(key, name).find(|place| installed.contains_key(place)));
            let name = key.rsplit("node_modules/").next().unwrap_or_default();
            let source = entry.get("integrity").unwrap_or(&entry["resolved"]);
            let version = entry["version"].as_str().unwrap_or_default();
            let package = match version.strip_prefix("npm:") {
                Some(aliased) => name_and_version(aliased),
                None => (entry["name"].as_str().unwrap_or(name).to_owned(), version.to_owned()),
            };
            Node {
                package,
                key: key.clone(),
                identity: format!("{name} {} {source}", entry["version"]),
                children: children.collect(),
            }
        };
        Self::new(installed.iter().map(node).collect())
    }

    pub(crate) fn of_pnpm(lock: &Value) -> Self {
        let node = |(key, entry): (&String, &Value)| {
            let needed = FIELDS[..2].iter().flat_map(|field| entries(&entry[field]));
            let children = needed.filter_map(|(name, reference)| pnpm_key(lock, name, reference.as_str()?));
            // The rest of the key names its patch and its peers, and those are among its children.
            let (package, rest) = key.split_once('(').unwrap_or((key, ""));
            let patch = rest.split(')').next().filter(|first| first.starts_with("patch_hash=")).unwrap_or_default();
            let details = lock["packages"].get(package).unwrap_or(entry);
            let identity = format!("{package} {patch} {}", details["resolution"]["integrity"]);
            Node { key: key.clone(), identity, children: children.collect(), package: pnpm_package(package) }
        };
        Self::new(entries(pnpm_nodes(lock)).map(node).collect())
    }

    pub(crate) fn of_bun(lock: &Value) -> Self {
        let node = |(key, entry): (&String, &Value)| {
            let parts = entry.as_array().map_or(&[][..], Vec::as_slice);
            let needed = parts.iter().flat_map(|part| FIELDS.iter().flat_map(|field| entries(&part[field])));
            let patch = entry[0].as_str().map_or(&Value::Null, |id| &lock["patchedDependencies"][id]);
            let identity = format!("{} {} {patch}", entry[0], parts.last().and_then(Value::as_str).unwrap_or_default());
            Node {
                package: name_and_version(entry[0].as_str().unwrap_or_default()),
                key: key.clone(),
                identity,
                children: needed.filter_map(|(name, _)| bun_key(lock, key, name)).collect(),
            }
        };
        Self::new(entries(&lock["packages"]).map(node).collect())
    }
}

/// The two parts of `name@version` or `@scope/name@version`.
pub(crate) fn name_and_version(descriptor: &str) -> (String, String) {
    let version = after_name(descriptor).unwrap_or_default();
    (descriptor[..descriptor.len() - version.len()].trim_end_matches('@').to_owned(), version.to_owned())
}

/// Before version 6, a key is `/name/version_peers`.
fn pnpm_package(key: &str) -> (String, String) {
    let key = key.trim_start_matches('/');
    match key.rsplit_once('/').filter(|(name, _)| !name.starts_with('@') || name.contains('/')) {
        Some((name, version)) => (name.to_owned(), version.split('_').next().unwrap_or_default().to_owned()),
        None => name_and_version(key),
    }
}

/// The folders in which Node would look for `name` from `folder`.
pub(crate) fn npm_places(folder: &str, name: &str) -> impl Iterator<Item = String> {
    path::ancestors(folder).map(move |above| path::child(above, &format!("node_modules/{name}")))
}

/// From version 9 on, the edges stand apart from the packages.
fn pnpm_nodes(lock: &Value) -> &Value {
    lock.get("snapshots").unwrap_or(&lock["packages"])
}

/// The key's form differs by version, and an alias's reference is a key itself.
pub(crate) fn pnpm_key(lock: &Value, name: &str, reference: &str) -> Option<String> {
    let keys = [
        format!("{name}@{reference}"),
        format!("/{name}@{reference}"),
        format!("/{name}/{reference}"),
        reference.to_owned(),
    ];
    keys.into_iter().find(|key| pnpm_nodes(lock).get(key).is_some())
}

/// A package that is not the hoisted one is listed under the names of those that lead to it.
pub(crate) fn bun_key(lock: &Value, parent: &str, name: &str) -> Option<String> {
    let parents = path::ancestors(parent).filter(|above| !path::file_name(above).starts_with('@'));
    parents.map(|above| path::child(above, name)).find(|key| lock["packages"].get(key).is_some())
}
