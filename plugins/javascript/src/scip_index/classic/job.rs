//! Everything that scip-typescript reads to index one project, which is both its copy and its cache key.

use std::collections::BTreeMap;

use probe_sdk::{Digest, Hasher, Unit};
use serde_json::{Map, Value};

use super::tsconfig::Tsconfig;
use crate::project::Manifest;
use crate::scip_index::installed::is_installed;
use crate::scip_index::packages::Packages;
use crate::scip_index::scope::{Repository, Scope};

/// The fields of a package.json that the compiler reads.
const MANIFEST_FIELDS: [&str; 7] = ["type", "main", "types", "typings", "typesVersions", "exports", "imports"];

pub(super) struct Job<'a> {
    pub(super) scope: &'a Scope<'a>,
    /// The files to copy beside the project's own.
    pub(super) foreign: Vec<String>,
    /// The text of each package.json, by its path.
    pub(super) manifests: BTreeMap<&'a str, String>,
    pub(super) tsconfig: Tsconfig<'a>,
    /// The error says why the inputs cannot be bounded.
    inputs: Result<Digest, String>,
    own_bytes: u64,
    foreign_bytes: u64,
}

impl<'a> Job<'a> {
    pub(super) fn new(repository: &Repository<'_>, scope: &'a Scope<'a>) -> Self {
        let mut tsconfig = Tsconfig::new(&scope.options);
        tsconfig.map(&scope.implicit.links);
        let mut hasher = Hasher::new();
        let mut foreign = Vec::new();
        let mut own_bytes = 0;
        let mut foreign_bytes = 0;
        let mut unbounded = None;
        for (file, node) in scope.visible.iter().filter_map(|file| Some((file, repository.graph.get(file)?))) {
            hasher.add(node.digest).add([u8::from(scope.owns(file)), u8::from(scope.ambient.contains(file))]);
            if let Some(specifier) = &node.escape {
                unbounded.get_or_insert_with(|| format!("{file} imports `{specifier}` from outside the root"));
            }
            if scope.owns(file) {
                own_bytes += node.traits.size;
                tsconfig.map(&node.links);
            } else {
                foreign_bytes += node.traits.size;
                foreign.extend((!is_installed(file)).then(|| file.clone()));
            }
        }

        let staged = |(path, manifest): (&&'a str, &&Manifest)| (*path, staged(manifest, &repository.packages));
        let mut manifests: BTreeMap<&str, String> = scope.manifests.iter().map(staged).collect();
        // The indexer looks upwards for a manifest, and must not find one above the copy.
        manifests.entry("package.json").or_insert_with(|| "{}".to_owned());
        hasher.add(&scope.options.folder).add(tsconfig.render("", &[]));
        hasher.add(format!("{manifests:?}")).add(scope.installed.digest);
        let inputs = unbounded.or(scope.installed.unbounded.clone()).map_or_else(|| Ok(hasher.finish()), Err);
        Self { scope, foreign, manifests, tsconfig, inputs, own_bytes, foreign_bytes }
    }

    pub(super) fn unit(&self) -> Unit {
        // Starting the compiler costs about as much as indexing 150 KB. Files that are only loaded cost little.
        let cost = 150_000 + self.own_bytes + self.foreign_bytes / 10;
        Unit::new(&self.scope.name, self.inputs.as_ref().ok().copied()).cost(cost).memory_mib(300 + cost / 4_000)
    }

    pub(super) fn why_unbounded(&self) -> Option<&str> {
        self.inputs.as_ref().err().map(String::as_str)
    }
}

fn staged(manifest: &Manifest, packages: &Packages<'_>) -> String {
    let field = |name: &&str| Some(((*name).to_owned(), manifest.json.get(name)?.clone()));
    let mut fields: Map<String, Value> = MANIFEST_FIELDS.iter().filter_map(field).collect();
    let (name, version) = packages.identity(manifest);
    fields.extend(name.map(|name| ("name".to_owned(), name.into())));
    fields.extend(version.map(|version| ("version".to_owned(), version.into())));
    Value::Object(fields).to_string()
}
