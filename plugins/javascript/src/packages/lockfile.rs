//! What each package manager's lockfile says about a declared dependency.

use probe_sdk::{BlindSpotKind, Context, Diagnostic, path, secrets};
use serde_json::Value;

use crate::packages::slice::Dependency;
use crate::packages::tree::{self, LockedTree};
use crate::packages::yarn::YarnLock;
use crate::project::Manifest;
use crate::project::documents::{Document, Syntax, entries};

/// Each lockfile's name and its package manager, the preferred first.
pub(crate) const LOCKFILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("npm-shrinkwrap.json", "npm"),
    ("package-lock.json", "npm"),
    ("bun.lockb", "bun"),
];

pub(crate) struct Lockfile {
    pub(crate) path: String,
    pub(crate) fault: Option<Diagnostic>,
    content: Content,
    pub(crate) tree: LockedTree,
}

/// A locked version, its entry, and its key in the [`LockedTree`].
type Found<'a> = Option<(&'a str, &'a Value, Option<String>)>;

enum Content {
    Npm(Value),
    Pnpm(Value),
    Bun(Value),
    Yarn(YarnLock),
    Unreadable,
}

impl Lockfile {
    pub(crate) fn read(cx: &Context, file: &str) -> Self {
        let text = || cx.read_text(file).map(|text| secrets::mask_urls(&text).into_owned());
        let document = |syntax, content: fn(Value) -> Content| {
            let Document { value, fault } = Document::parse(file, text(), syntax).with_objects(
                cx,
                file,
                &["packages", "importers", "dependencies"],
            );
            let is_lockfile =
                ["lockfileVersion", "dependencies", "packages"].iter().any(|key| value.get(key).is_some());
            let foreign =
                || Diagnostic::new("malformed-file", "it has no lockfileVersion; regenerate it").path(file).line(1);
            (content(value), fault.or_else(|| (!is_lockfile).then(foreign)))
        };
        let (content, fault) = match path::file_name(file) {
            "pnpm-lock.yaml" => document(Syntax::Yaml, Content::Pnpm),
            "bun.lock" => document(Syntax::Jsonc, Content::Bun),
            "bun.lockb" => {
                let message =
                    "bun's binary lockfile cannot be read; convert it with `bun install --save-text-lockfile`";
                (
                    Content::Unreadable,
                    Some(Diagnostic::new("binary-lockfile", message).path(file).blind(BlindSpotKind::Unreadable)),
                )
            }
            "yarn.lock" => match text().map(|text| YarnLock::parse(&text.replace("\r\n", "\n").replace('\r', "\n"))) {
                Ok((lock, fault)) => (Content::Yarn(lock), fault.map(|fault| fault.path(file))),
                Err(error) => (Content::Unreadable, Some(error.into())),
            },
            _ => document(Syntax::Json, Content::Npm),
        };
        let tree = match &content {
            Content::Npm(lock) => LockedTree::of_npm(lock),
            Content::Pnpm(lock) => LockedTree::of_pnpm(lock),
            Content::Bun(lock) => LockedTree::of_bun(lock),
            Content::Yarn(lock) => lock.tree(),
            Content::Unreadable => LockedTree::default(),
        };
        Self { path: file.to_owned(), fault, content, tree }
    }

    /// Where a dependency of the package `owner`, whose manifest is in `folder`, stands in the tree.
    pub(crate) fn index_of(&self, folder: &str, owner: Option<&str>, dependency: &Dependency) -> Option<usize> {
        self.tree.index_of(&self.find(folder, owner, dependency)?.2?)
    }

    fn find(&self, folder: &str, owner: Option<&str>, dependency: &Dependency) -> Found<'_> {
        let folder = folder[path::parent(&self.path).len()..].trim_start_matches('/');
        let name = dependency.name.as_str();
        match &self.content {
            Content::Npm(lock) => npm(lock, folder, name),
            Content::Pnpm(lock) => pnpm(lock, folder, name),
            Content::Bun(lock) => bun(lock, owner.filter(|_| !folder.is_empty()), name),
            Content::Yarn(lock) => {
                let entry = lock.entry(name, &dependency.range);
                entry.and_then(|(key, entry)| Some((entry["version"].as_str()?, entry, Some(key.to_string()))))
            }
            Content::Unreadable => None,
        }
    }

    /// Adds the locked version, the commands and the peers of a dependency of `manifest`.
    pub(crate) fn fill_in(&self, manifest: &Manifest, dependency: &mut Dependency) {
        let found = self.find(manifest.folder(), manifest.name(), dependency);
        let name = dependency.name.as_str();
        let Some((version, entry, key)) = found.filter(|(version, ..)| !version.is_empty()) else { return };
        let keys = |field: &str| entries(&entry[field]).map(|(key, _)| key.clone()).collect::<Vec<_>>();
        dependency.commands =
            if entry["bin"].is_string() { vec![path::file_name(name).to_owned()] } else { keys("bin") };
        dependency.has_commands = !dependency.commands.is_empty() || entry["hasBin"] == "true";
        dependency.peers = keys("peerDependencies");
        dependency.locked = Some(version.to_owned());
        dependency.locked_tree = key.and_then(|key| self.tree.digest(&key));
    }
}

/// Version 1 nests its dependencies; later versions list each by the folder it is installed in.
fn npm<'a>(lock: &'a Value, folder: &str, name: &str) -> Found<'a> {
    let installed = tree::npm_places(folder, name).find_map(|place| Some((lock["packages"].get(&place)?, place)));
    let (entry, key) = installed.or_else(|| Some((lock["dependencies"].get(name)?, format!("node_modules/{name}"))))?;
    let version = entry["version"].as_str()?;
    Some((if version.starts_with("npm:") { after_name(version)? } else { version }, entry, Some(key)))
}

/// A reference is `1.2.3`, then the peers it was resolved with, and for an alias the real name before it.
fn pnpm<'a>(lock: &'a Value, folder: &str, name: &str) -> Found<'a> {
    let importer =
        lock["importers"].get(if folder.is_empty() { "." } else { folder }).or(folder.is_empty().then_some(lock))?;
    let declared = ["dependencies", "devDependencies", "optionalDependencies"]
        .iter()
        .find_map(|field| importer[field].get(name))?;
    let reference =
        declared.as_str().or(declared["version"].as_str()).filter(|reference| !reference.starts_with("link:"))?;
    let plain = reference.split('(').next()?;
    let is_alias = !plain.starts_with(|first: char| first.is_ascii_digit());
    let version = if plain.contains(':') {
        plain
    } else if is_alias {
        after_name(plain.trim_start_matches('/').split('_').next()?)
            .unwrap_or(path::file_name(plain))
            .split('_')
            .next()?
    } else {
        plain.split('_').next()?
    };
    let keys = [
        format!("{name}@{plain}"),
        format!("/{name}@{reference}"),
        format!("/{name}/{reference}"),
        plain.to_owned(),
        reference.to_owned(),
    ];
    let entry = keys.iter().find_map(|key| lock["packages"].get(key)).unwrap_or(&Value::Null);
    // A git or tarball dependency is referred to by its URL, and has its version in the entry.
    Some((entry["version"].as_str().unwrap_or(version), entry, tree::pnpm_key(lock, name, reference)))
}

/// An entry is `["name@version", registry, details, hash]`, under `WORKSPACE/name` if it is not the hoisted one.
fn bun<'a>(lock: &'a Value, workspace: Option<&str>, name: &str) -> Found<'a> {
    let key = tree::bun_key(lock, workspace.unwrap_or_default(), name)?;
    let entry = lock["packages"][&key].as_array()?;
    let details = entry.iter().find(|part| part.is_object()).unwrap_or(&Value::Null);
    Some((after_name(entry.first()?.as_str()?)?, details, Some(key)))
}

/// What follows `name@` or `@scope/name@`.
pub(crate) fn after_name(descriptor: &str) -> Option<&str> {
    Some(descriptor.trim_start_matches("npm:").get(1..)?.split_once('@')?.1)
}
