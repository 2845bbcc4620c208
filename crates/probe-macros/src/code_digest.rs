//! The digest of a package: its files, its path dependencies' files, and the locked versions of
//! everything else it links. It holds no absolute path, so two checkouts of one commit agree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

/// Folders of a package that are not compiled into its library.
const NOT_COMPILED: [&str; 5] = ["benches", "examples", "node_modules", "target", "tests"];

pub(crate) fn of_package(package: &Path, output_folder: Option<&Path>) -> Result<String, String> {
    let mut local = BTreeMap::new();
    let mut external = BTreeSet::new();
    let name = collect(package, &mut local, &mut external)?;

    let mut hasher = blake3::Hasher::new();
    for (name, digest) in &local {
        add(&mut hasher, name.as_bytes());
        add(&mut hasher, digest.as_bytes());
    }
    let lock = output_folder
        .into_iter()
        .chain([package])
        .flat_map(Path::ancestors)
        .filter_map(|folder| read_table(&folder.join("Cargo.lock")).ok())
        .find(|lock| locked(lock, &name).next().is_some());
    if let Some(lock) = lock {
        for line in locked_closure(&lock, &local, &external) {
            add(&mut hasher, line.as_bytes());
        }
    }
    Ok(hasher.finalize().to_hex().to_string())
}

/// Digests `package` and its path dependencies into `local`, notes their other direct
/// dependencies in `external`, and returns the package's name.
fn collect(
    package: &Path,
    local: &mut BTreeMap<String, blake3::Hash>,
    external: &mut BTreeSet<(String, String)>,
) -> Result<String, String> {
    let manifest = read_table(&package.join("Cargo.toml"))?;
    let name = manifest
        .get("package")
        .and_then(|section| section.get("name")?.as_str())
        .ok_or_else(|| format!("{} has no package name", package.display()))?
        .to_owned();
    if local.contains_key(&name) {
        return Ok(name);
    }

    let mut hasher = blake3::Hasher::new();
    hash_folder(package, "", &mut hasher)?;
    let workspace = package.ancestors().find_map(|folder| {
        let mut manifest = read_table(&folder.join("Cargo.toml")).ok()?;
        Some((folder, manifest.remove("workspace")?))
    });
    let mut paths = Vec::new();
    for (key, declared) in dependencies(&manifest) {
        let inherited = workspace
            .as_ref()
            .filter(|_| declared.get("workspace").is_some())
            .and_then(|(folder, section)| Some((*folder, section.get("dependencies")?.get(key)?)));
        let (base, declared) = inherited.unwrap_or((package, declared));
        if let Some(path) = declared.get("path").and_then(Value::as_str) {
            paths.push(base.join(path).canonicalize().map_err(|error| format!("{path}: {error}"))?);
        } else {
            add(&mut hasher, declared.to_string().as_bytes());
            let real_name = declared.get("package").and_then(Value::as_str).unwrap_or(key);
            external.insert((name.clone(), real_name.to_owned()));
        }
    }
    local.insert(name.clone(), hasher.finalize());
    for path in paths {
        collect(&path, local, external)?;
    }
    Ok(name)
}

fn dependencies(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let per_target = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    std::iter::once(manifest)
        .chain(per_target.filter_map(Value::as_table))
        .flat_map(|section| [section.get("dependencies"), section.get("build-dependencies")])
        .filter_map(|table| table?.as_table())
        .flatten()
}

fn hash_folder(folder: &Path, prefix: &str, hasher: &mut blake3::Hasher) -> Result<(), String> {
    let describe = |error: std::io::Error| format!("{}: {error}", folder.display());
    let mut entries: Vec<PathBuf> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).map_err(describe)?;
    entries.sort();
    for path in entries {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let not_compiled = prefix.is_empty() && (NOT_COMPILED.contains(&&*name) || name == "Cargo.lock");
        if name.starts_with('.') || not_compiled || path.join("Cargo.toml").exists() {
            continue;
        }
        if path.is_dir() {
            hash_folder(&path, &format!("{prefix}{name}/"), hasher)?;
        } else if let Ok(bytes) = fs::read(&path) {
            add(hasher, format!("{prefix}{name}").as_bytes());
            add(hasher, &bytes);
            if name.ends_with(".rs") {
                for included in included_files(&String::from_utf8_lossy(&bytes)) {
                    add(hasher, &fs::read(folder.join(included)).unwrap_or_default());
                }
            }
        }
    }
    Ok(())
}

/// The files that a source pulls in by a literal path, which may lie outside its package.
fn included_files(source: &str) -> impl Iterator<Item = &str> {
    ["include_str!(", "include_bytes!(", "include!(", "#[path ="].into_iter().flat_map(|opening| {
        source.split(opening).skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next())
    })
}

/// One line for each locked package that the local ones link. A lockfile does not tell
/// dev-dependencies apart, so the first step follows the manifests instead.
fn locked_closure(
    lock: &Table,
    local: &BTreeMap<String, blake3::Hash>,
    external: &BTreeSet<(String, String)>,
) -> BTreeSet<String> {
    let mut pending = Vec::new();
    for owner in local.keys() {
        let declared = |reference: &&str| {
            let name = reference.split(' ').next().unwrap_or_default();
            external.contains(&(owner.clone(), name.to_owned()))
        };
        pending.extend(locked(lock, owner).flat_map(locked_dependencies).filter(declared));
    }
    let mut lines = BTreeSet::new();
    while let Some(reference) = pending.pop() {
        for package in locked(lock, reference) {
            // The source names a git dependency's commit; a registry's has a checksum instead.
            let content = field(package, "checksum").or(field(package, "source"));
            if lines.insert(format!("{:?} {:?} {content:?}", field(package, "name"), field(package, "version"))) {
                pending.extend(locked_dependencies(package));
            }
        }
    }
    lines
}

/// The packages that a lockfile's `name` or `name version` refers to.
fn locked<'a>(lock: &'a Table, reference: &'a str) -> impl Iterator<Item = &'a Value> {
    let mut words = reference.split(' ');
    let name = words.next();
    let version = words.next();
    let packages = lock.get("package").and_then(Value::as_array).into_iter().flatten();
    packages.filter(move |package| {
        field(package, "name") == name && (version.is_none() || field(package, "version") == version)
    })
}

fn locked_dependencies(package: &Value) -> impl Iterator<Item = &str> {
    package.get("dependencies").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn field<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    package.get(name)?.as_str()
}

fn read_table(path: &Path) -> Result<Table, String> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    text.parse().map_err(|error| format!("{}: {error}", path.display()))
}

fn add(hasher: &mut blake3::Hasher, bytes: &[u8]) {
    hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCK: &str = r#"
        [[package]]
        name = "plugin"
        version = "1.0.0"
        dependencies = ["helper", "checker"]
        [[package]]
        name = "helper"
        version = "1.0.0"
        dependencies = ["outer"]
        [[package]]
        name = "outer"
        version = "1.0.0"
        checksum = "outer-sum"
        dependencies = ["inner"]
        [[package]]
        name = "inner"
        version = "1.0.0"
        checksum = "inner-sum"
        [[package]]
        name = "checker"
        version = "1.0.0"
        checksum = "checker-sum"
    "#;

    fn digest_with(changes: &[(&str, &str)]) -> String {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("Cargo.toml", "[workspace.dependencies]\nhelper = { path = 'helper' }"),
            ("Cargo.lock", LOCK),
            ("query.scm", "(a)"),
            (
                "plugin/Cargo.toml",
                "package.name = 'plugin'\ndependencies.helper.workspace = true\ndev-dependencies.checker = '1'",
            ),
            ("plugin/src/lib.rs", "const Q: &str = include_str!(\"../../query.scm\");"),
            ("helper/Cargo.toml", "package.name = 'helper'\ndependencies.outer = '1'"),
            ("helper/src/lib.rs", ""),
        ];
        for (path, text) in files.iter().chain(changes) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        of_package(&root.path().join("plugin"), None).unwrap()
    }

    #[test]
    fn changes_with_everything_that_is_compiled_in() {
        let upgraded = LOCK.replace("inner-sum", "new-sum");
        for change in [
            ("plugin/src/lib.rs", "// edited"),
            ("plugin/src/tests/new.rs", ""),
            ("plugin/assets/table.json", "{}"),
            ("helper/src/lib.rs", "// edited"),
            ("query.scm", "(b)"),
            ("Cargo.lock", &upgraded),
        ] {
            assert_ne!(digest_with(&[change]), digest_with(&[]), "{}", change.0);
        }
    }

    #[test]
    fn ignores_the_folder_the_tests_and_other_packages() {
        let upgraded = LOCK.replace("checker-sum", "new-sum");
        let changes = [("plugin/tests/a.rs", ""), ("other/src/lib.rs", ""), ("Cargo.lock", upgraded.as_str())];
        assert_eq!(digest_with(&changes), digest_with(&[]));
    }
}
