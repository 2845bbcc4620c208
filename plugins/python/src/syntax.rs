//! What one Python file says about the modules that it needs.
//!
//! Ruff's parser reads each file first, since tree-sitter's grammar is several times slower and an import may stand anywhere.
//! Where Ruff finds a mistake, tree-sitter reads the import statements. It knows Python 2, and resumes sooner after an error.

mod recovery;
mod secrets;
mod strings;
mod values;
mod walker;

use probe_sdk::HashedPath;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use ruff_python_ast::PySourceType;
use ruff_text_size::Ranged;

pub(crate) use self::values::last_name;
pub(crate) use self::walker::is_main_guard;
use crate::GRAMMAR;

/// Stands for the file's own module at the start of a name, since a file's facts do not know its path.
pub(crate) const OWN_NAME: &str = "__name__";

#[derive(Serialize)]
pub(crate) struct ReadSyntax;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Syntax {
    /// In the order of the text.
    pub(crate) imports: Vec<Import>,
    /// What it adds to `sys.path`.
    pub(crate) search_paths: Vec<SearchPath>,
    /// The other strings that look like the name of a module or a file, sorted.
    pub(crate) names: Vec<HashedPath>,
    /// Where each of those strings starts and ends.
    #[serde(skip)]
    name_offsets: Vec<usize>,
    /// It has `if __name__ == "__main__"`.
    pub(crate) is_script: bool,
    /// It has a class that may derive from `unittest.TestCase`.
    pub(crate) has_test_case: bool,
    pub(crate) has_doctests: bool,
    /// It asks for the plugins that installed projects declare.
    pub(crate) loads_entry_points: bool,
    /// It may give its package submodules that are not in the package's folder.
    pub(crate) extends_its_path: bool,
    /// In a conftest.py: the paths and the patterns that pytest leaves out on every run. `None` if it does not set the list.
    pub(crate) collect_ignore: Option<Vec<String>>,
    pub(crate) collect_ignore_glob: Option<Vec<String>>,
    /// The line of its first syntax error, and the cause.
    pub(crate) mistake: Option<(u32, String)>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
pub(crate) struct Import {
    pub(crate) form: Form,
    /// Dotted, with a leading dot for each level of a relative import.
    pub(crate) module: String,
    /// What `from` takes.
    pub(crate) names: Vec<String>,
    pub(crate) scope: Scope,
    pub(crate) line: u32,
    pub(crate) column: u32,
    #[serde(skip)]
    offset: usize,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Form {
    #[default]
    Statement,
    /// A string that names a module to load.
    Load,
    /// A load whose name is computed. `module` is the literal start of that name, which may be empty.
    Computed,
    /// A string that names something to replace in a test.
    Patch,
    /// A string that names a module or something in it, if it names anything.
    Reference,
    /// An entry of Django's `INSTALLED_APPS`.
    App,
    /// The value of `DJANGO_SETTINGS_MODULE`.
    Settings,
}

/// What the code around an import says about it.
#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub(crate) type_only: bool,
    pub(crate) lazy: bool,
    /// It is in a `try`, or the like.
    pub(crate) guarded: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SearchPath {
    pub(crate) relative: String,
    /// It counts from the file's folder, and not from the working directory.
    pub(crate) is_from_file: bool,
}

impl Import {
    pub(crate) fn new(form: Form, module: impl Into<String>, scope: Scope, offset: usize) -> Self {
        Self { form, module: module.into(), scope, offset, ..Self::default() }
    }
}

impl Extractor for ReadSyntax {
    type Facts = Syntax;

    fn extract(&self, source: &Source<'_>) -> Syntax {
        let text = source.text();
        let parsed = ruff_python_parser::parse_unchecked_source(text, source_type(source));
        let walker::Walked { mut syntax, too_deep_at } = walker::walk(parsed.suite(), text);

        let mut mistake = parsed.errors().first().map(|error| (error.start().to_usize(), error.error.to_string()));
        if let Some(tree) = mistake.as_ref().and_then(|_| source.tree(GRAMMAR)) {
            let mut statements = recovery::import_statements(&tree, text);
            let is_known = |import: &Import| statements.iter().any(|known| known.offset == import.offset);
            syntax.imports.retain(|import| !is_known(import));
            syntax.imports.append(&mut statements);
        }
        if let Some(offset) = too_deep_at {
            mistake.get_or_insert((offset, "the code is nested too deeply".to_owned()));
            // Freeing the tree recurses as deep as it is, and could overflow the stack.
            std::mem::forget(parsed);
        }

        let mut positions = Positions::new(text);
        syntax.imports.sort_by_key(|import| import.offset);
        for import in &mut syntax.imports {
            (import.line, import.column) = positions.at(import.offset);
        }
        syntax.mistake = mistake.map(|(offset, cause)| (positions.at(offset).0, cause));
        syntax.has_doctests = text.contains(">>> ");
        syntax.extends_its_path =
            ["__path__ =", "__path__=", "__path__.", "declare_namespace", "sys.modules[", "sys.meta_path"]
                .iter()
                .any(|sign| text.contains(sign));
        syntax.names.sort();
        syntax.names.dedup();
        syntax
    }

    fn may_cache(&self, source: &Source<'_>, syntax: &Syntax) -> bool {
        !secrets::may_be_in(syntax, source.text())
    }
}

pub(crate) fn source_type(source: &Source<'_>) -> PySourceType {
    if source.extension() == "pyi" { PySourceType::Stub } else { PySourceType::Python }
}

/// Whether it is one or more identifiers, joined by dots.
pub(crate) fn is_dotted_name(text: &str) -> bool {
    text.split('.').all(|name| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
}
