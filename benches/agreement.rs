//! Compares the Python and Go import graphs with those of ruff, grimp and `go list`. The end-to-end tests share this.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints, in the form of `ruff analyze graph`, what grimp finds in the package whose folder is given.
const GRIMP: &str = r#"
import json, os, sys, grimp
root, package = os.path.split(sys.argv[1])
sys.path.insert(0, root or ".")
graph = grimp.build_graph(package, cache_dir=None)
def file(module: str) -> str:
    stem = os.path.join(root, *module.split("."))
    return stem + ("/__init__.py" if os.path.isdir(stem) else ".py")
print(json.dumps({file(own): [file(other) for other in graph.find_modules_directly_imported_by(own)] for own in graph.modules}))
"#;

/// How many things were compared, and each difference.
#[derive(Default)]
pub(crate) struct Agreement {
    pub(crate) compared: usize,
    pub(crate) differences: Vec<String>,
}

pub(crate) fn ruff(programs: &Path, root: &Path) -> Command {
    let mut command = Command::new(programs.join("ruff"));
    command.args(["analyze", "graph"]).current_dir(root).env("RUFF_NO_CACHE", "true");
    command
}

/// grimp reads the package's files, and runs none of them.
pub(crate) fn grimp(programs: &Path, root: &Path, package: &str) -> Command {
    let mut command = Command::new(programs.join("python"));
    command.args(["-I", "-c", GRIMP, package]).current_dir(root);
    command
}

/// `go list -e`, which must not reach the network.
pub(crate) fn go_list(programs: &Path, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(programs.join("go"));
    command.args(["list", "-e"]).args(arguments).arg("./...").current_dir(folder);
    command.envs([("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("GOFLAGS", "-buildvcs=false")]);
    command
}

fn printed(mut command: Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(output.stdout)
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The differences are the edges that `peer` prints and that `graph`, the slice of python-imports, lacks.
pub(crate) fn with_python_peer(graph: &Value, peer: Command) -> Result<Agreement> {
    let mut ours = BTreeSet::new();
    for file in items(&graph["files"]) {
        for edge in items(&file["imports"]) {
            ours.extend(["target", "runtime_target"].map(|key| (text(&file["path"]), text(&edge[key]))));
        }
    }
    let theirs: BTreeMap<String, Vec<String>> = serde_json::from_slice(&printed(peer)?)?;
    let mut agreement = Agreement::default();
    for (file, targets) in &theirs {
        agreement.compared += targets.len();
        let lacking = targets.iter().filter(|target| !ours.contains(&(file.as_str(), target.as_str())));
        agreement.differences.extend(lacking.map(|target| format!("{file} -> {target}")));
    }
    Ok(agreement)
}

/// For each package of the module in the folder `module`, compares its members, what they and its tests import, where
/// that leads, and what they embed. `graph` is the slice of go-imports, and `root` has no links in it.
pub(crate) fn with_go(graph: &Value, programs: &Path, root: &Path, module: &str) -> Result<Agreement> {
    let listing = printed(go_list(programs, &root.join(module), &["-deps", "-json"]))?;
    let packages =
        serde_json::Deserializer::from_slice(&listing).into_iter().collect::<serde_json::Result<Vec<Value>>>()?;
    let folder_of =
        |package: &Value| Some(Path::new(package["Dir"].as_str()?).strip_prefix(root).ok()?.to_str()?.to_owned());
    let place_of = |package: &Value| match folder_of(package) {
        _ if package["Standard"] == true => "builtin".to_owned(),
        Some(folder) => probe_sdk::path::shown(&folder).to_owned(),
        None => "package".to_owned(),
    };
    let places: BTreeMap<&str, String> =
        packages.iter().map(|package| (text(&package["ImportPath"]), place_of(package))).collect();
    let files: BTreeMap<&str, &Value> = items(&graph["files"]).map(|file| (text(&file["path"]), file)).collect();

    let mut agreement = Agreement::default();
    for package in packages.iter().filter(|package| package["DepOnly"] != true) {
        let Some(folder) = folder_of(package) else { continue };
        let paths =
            |key: &str| Vec::from_iter(items(&package[key]).map(|name| probe_sdk::path::child(&folder, text(name))));
        let mut ours = BTreeSet::new();
        let mut theirs = BTreeSet::new();
        for part in ["", "Test", "XTest"] {
            let cgo = if part.is_empty() { paths("CgoFiles") } else { Vec::new() };
            for path in [paths(&format!("{part}GoFiles")), cgo].concat() {
                theirs.insert(format!("{path} is a member: {}", part.is_empty()));
                let Some(file) = files.get(path.as_str()) else { continue };
                ours.insert(format!("{path} is a member: {}", file["is_folder_member"] == true));
                for edge in items(&file["imports"]) {
                    let name = text(&edge["specifier"]);
                    let place = edge["target"].as_str().unwrap_or(text(&edge["resolution"]));
                    if edge["kind"] != "asset" {
                        // Where a package leads that only tests import, `-deps` does not say.
                        ours.insert(format!(
                            "{part}Imports {name} {}",
                            if places.contains_key(name) { place } else { "" }
                        ));
                    } else if part.is_empty() {
                        ours.insert(format!("embeds {place}"));
                    }
                }
            }
            for name in items(&package[format!("{part}Imports")]).map(text) {
                theirs.insert(format!("{part}Imports {name} {}", places.get(name).map_or("", String::as_str)));
            }
        }
        theirs.extend(paths("EmbedFiles").iter().map(|file| format!("embeds {file}")));
        agreement.compared += theirs.len();
        agreement.differences.extend(ours.symmetric_difference(&theirs).map(|fact| format!("{folder}: {fact}")));
    }
    Ok(agreement)
}
