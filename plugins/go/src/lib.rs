//! Go: `go-imports`, `go-modules`, `go-cycles` and `go-declarations`. They read the sources and the go.mod files, and need no toolchain.
//! Only `go-index` does.

mod builds;
mod compare;
mod constraint;
mod cycles;
mod declarations;
mod embeds;
mod folders;
mod frameworks;
mod header;
mod imports;
mod index;
mod influences;
mod launches;
mod literal;
mod mentions;
mod module_file;
mod modules;
mod moved;
mod names;
mod outline;
mod parts;
mod pattern;
mod programs;
mod project;
mod resolver;
mod standard;
mod targets;
#[cfg(test)]
mod tests;
mod tokens;
mod tooling;

use probe_sdk::tree_sitter::Node;
use probe_sdk::{Grammar, Highlight, Language, Role, path};

pub use crate::cycles::GoCycles;
pub use crate::declarations::GoDeclarations;
pub use crate::imports::GoImports;
pub use crate::index::GoIndex;
pub use crate::names::GoNames;
pub use crate::project::GoModules;

const GRAMMAR: Grammar = probe_grammar::bundled!("go", tree_sitter_go::LANGUAGE);

const GO: Language = Language::new("Go", &["go"])
    .grammar(GRAMMAR)
    .role(role)
    .parts(parts::find)
    .tooling(&tooling::TOOLING)
    .highlight(highlight)
    .with_index()
    .with_implicit_interfaces()
    .manifests(&["go.mod", "go.work"], |name, _| name == "go.work");

fn highlight(node: Node<'_>, field: Option<&str>, _: &[&str]) -> Option<Highlight> {
    match (node.kind(), field) {
        ("interpreted_string_literal" | "raw_string_literal" | "rune_literal", _) => Some(Highlight::String),
        ("int_literal" | "float_literal" | "true" | "false" | "nil" | "iota", _) => Some(Highlight::Constant),
        ("type_identifier", _) => Some(Highlight::Type),
        ("identifier", Some("function")) => Some(Highlight::Function),
        _ => None,
    }
}

fn role(file: &str) -> Role {
    if testdata_folder(file).is_some() {
        Role::Sample
    } else if is_test(file) {
        Role::Test
    } else {
        Role::Ordinary
    }
}

fn is_test(file: &str) -> bool {
    file.ends_with("_test.go")
}

/// The outermost folder called `testdata` around the file.
fn testdata_folder(file: &str) -> Option<&str> {
    path::ancestors(path::parent(file)).filter(|folder| path::file_name(folder) == "testdata").last()
}
