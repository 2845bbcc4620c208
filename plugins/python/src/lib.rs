//! Python: `python-imports`, `python-packages`, `python-lockfiles` and `python-declarations`. They read the sources, manifests and lockfiles,
//! and need no interpreter. Nor does `python-index`, which runs pyrefly.

mod compare;
mod declarations;
mod distributions;
mod edges;
mod frameworks;
mod imports;
mod index;
mod influences;
mod launches;
mod layout;
mod locked;
mod lockfile;
mod manifest;
mod mentions;
mod modules;
mod moved;
mod names;
mod namespaces;
mod project;
mod resolver;
mod scripts;
mod search_path;
mod sources;
mod suites;
mod syntax;
#[cfg(test)]
mod tests;
mod tooling;
mod unexplained;

use probe_sdk::tree_sitter::Node;
use probe_sdk::{Grammar, Highlight, Language, Role, path};

pub use crate::declarations::PythonDeclarations;
pub use crate::imports::PythonImports;
pub use crate::index::PythonIndex;
pub use crate::locked::PythonLockfiles;
pub use crate::names::PythonNames;
pub use crate::project::PythonPackages;

const GRAMMAR: Grammar = probe_grammar::bundled!("python", tree_sitter_python::LANGUAGE);

const PYTHON: Language = Language::new("Python", &["py", "pyi"])
    .grammar(GRAMMAR)
    .role(role)
    .parts(syntax::parts::find)
    .tooling(&tooling::TOOLING)
    .folder_modules(&["__init__"])
    .with_dotted_modules()
    .with_index()
    .joining_members()
    .calling_implicitly(|name| name.starts_with("__") && name.ends_with("__") && name != "__init__")
    .highlight(highlight)
    .manifests(&manifest::PROJECT_FILES, |_, text| text.contains("[tool.uv.workspace]"));

const TEST_FOLDERS: [&str; 3] = ["test", "tests", "testing"];
const SAMPLE_FOLDERS: [&str; 3] = ["fixtures", "testdata", "test_data"];

fn highlight(node: Node<'_>, field: Option<&str>, above: &[&str]) -> Option<Highlight> {
    match (node.kind(), field, above.last().copied()) {
        ("integer" | "float" | "true" | "false" | "none", ..) => Some(Highlight::Constant),
        ("identifier", Some("name"), Some("class_definition")) => Some(Highlight::Type),
        ("identifier", Some("name"), Some("function_definition")) | ("identifier", Some("function"), _) => {
            Some(Highlight::Function)
        }
        _ => None,
    }
}

fn role(file: &str) -> Role {
    let name = path::file_name(file);
    if !PYTHON.has_file(file) {
        Role::Ordinary
    } else if name == "setup.py" {
        Role::Config
    } else if is_sample(file) {
        Role::Sample
    } else if test_folder(file).is_none() {
        Role::Ordinary
    } else if frameworks::pytest::is_test_name(name) {
        Role::Test
    } else {
        Role::TestSupport
    }
}

/// Whether it is a fixture, or part of a project template.
fn is_sample(file: &str) -> bool {
    path::parent(file).split('/').any(|name| SAMPLE_FOLDERS.contains(&name) || name.contains("{{"))
}

/// The outermost folder of tests around the file.
fn test_folder(file: &str) -> Option<&str> {
    path::ancestors(path::parent(file)).filter(|folder| TEST_FOLDERS.contains(&path::file_name(folder))).last()
}
