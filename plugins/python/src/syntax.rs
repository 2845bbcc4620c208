//! The summary of one Python file, from its one parse: what it needs and what it declares. All the probes share it.
//!
//! Ruff's parser reads each file first, since tree-sitter's grammar is several times slower and an import may stand anywhere.
//! Where Ruff finds a mistake, tree-sitter reads the import statements. It knows Python 2, and resumes sooner after an error.

mod declarations;
mod depth;
pub(crate) mod names;
pub(crate) mod parts;
mod recovery;
mod secrets;
mod setup_script;
mod strings;
mod values;
mod walker;

use std::sync::Arc;

use probe_sdk::facts::Declaration;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::{BlindSpotKind, HashedPath};
use ruff_python_ast::{ModModule, PySourceType, Stmt};
use ruff_text_size::Ranged;

use self::values::last_name;
use self::walker::is_main_guard;
use crate::GRAMMAR;

/// Stands for the file's own module at the start of a name, since a file's facts do not know its path.
pub(crate) const OWN_NAME: &str = "__name__";
/// Freeing a tree recurses as deep as it is, and it can nest once for every token.
const STACK_PER_TOKEN: usize = 256;

#[derive(Serialize)]
pub(crate) struct Parse;

/// All that one parse gives.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parsed {
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) declarations: Vec<Declaration>,
    pub(crate) names: Arc<names::Names>,
    /// In a setup.py: what it says, in the shape of a pyproject.toml. A URL there may hold a password, so it is not cached.
    #[serde(skip)]
    pub(crate) setup: toml::Table,
}

#[derive(Default, Clone, Serialize, Deserialize)]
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
    /// In a conftest.py: the entries of each of pytest's lists of what to leave out. `None` if it does not set the list.
    pub(crate) ignore_lists: [Option<Vec<String>>; 2],
    /// The first one. What can be read around it is in the other fields.
    pub(crate) mistake: Option<Mistake>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mistake {
    line: u32,
    cause: String,
}

impl Mistake {
    pub(crate) fn blind_spot(&self, missing: &str) -> Diagnostic {
        let message = format!("it is not valid Python 3, so {missing} may be missing: {}", self.cause);
        Diagnostic::new("syntax-error", message).line(self.line).blind(BlindSpotKind::Malformed)
    }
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

/// A file's [`Syntax`] alone, which an edit to its declarations leaves as it is.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadSyntax;

register_extractor!(ReadSyntax);

impl Extractor for ReadSyntax {
    type Facts = Arc<Syntax>;

    fn borrow(&self, cx: &Context, paths: &[&str]) -> Vec<Result<Option<Arc<Syntax>>, ReadError>> {
        cx.extract_shared(&Parse, paths).into_iter().map(|parsed| Ok(Some(parsed?.syntax.clone()))).collect()
    }

    fn extract(&self, source: &Source<'_>) -> Arc<Syntax> {
        Parse.extract(source).syntax
    }

    fn positions(syntax: &mut Arc<Syntax>, visitor: &mut PositionVisitor) {
        for import in &mut Arc::make_mut(syntax).imports {
            visitor.place(&mut import.line, &mut import.column);
        }
    }
}

impl Extractor for Parse {
    type Facts = Parsed;

    fn extract(&self, source: &Source<'_>) -> Parsed {
        let text = source.text();
        #[cfg(test)]
        crate::tests::count(&crate::tests::PARSES);
        let source_type = if source.extension() == "pyi" { PySourceType::Stub } else { PySourceType::Python };
        let parsed = ruff_python_parser::parse_unchecked_source(text, source_type);
        let walker::Walked { mut syntax, too_deep_at } = walker::walk(parsed.suite(), text);
        let declarations = declarations::read(parsed.suite(), parsed.tokens(), text);
        let names = match too_deep_at {
            None if parsed.errors().is_empty() => names::read(parsed.suite(), text).0,
            _ => names::Names::unknown(),
        };
        let setup = setup_script::read(parsed.suite(), text);

        let mut mistake = parsed.errors().first().map(|error| (error.start().to_usize(), error.error.to_string()));
        if let Some(tree) = mistake.as_ref().and_then(|_| source.tree(GRAMMAR)) {
            let mut statements = recovery::import_statements(&tree, text);
            let is_known = |import: &Import| statements.iter().any(|known| known.offset == import.offset);
            syntax.imports.retain(|import| !is_known(import));
            syntax.imports.append(&mut statements);
        }
        if let Some(offset) = too_deep_at {
            mistake.get_or_insert((offset, "the code is nested too deeply".to_owned()));
        }
        free(parsed);

        let mut positions = Positions::new(text);
        syntax.imports.sort_by_key(|import| import.offset);
        for import in &mut syntax.imports {
            (import.line, import.column) = positions.at(import.offset);
        }
        syntax.mistake = mistake.map(|(offset, cause)| Mistake { line: positions.at(offset).0, cause });
        syntax.has_doctests = text.contains(">>> ");
        syntax.extends_its_path =
            ["__path__ =", "__path__=", "__path__.", "declare_namespace", "sys.modules[", "sys.meta_path"]
                .iter()
                .any(|sign| text.contains(sign));
        syntax.names.sort();
        syntax.names.dedup();
        Parsed { syntax: Arc::new(syntax), declarations, names: Arc::new(names), setup }
    }

    fn may_cache(&self, source: &Source<'_>, parsed: &Parsed) -> bool {
        parsed.setup.is_empty() && !secrets::may_be_in(&parsed.syntax, source.text())
    }
}

/// The import statements of code that is no whole `.py` file, each with its byte offset and without a position.
pub(crate) fn import_statements(code: &str) -> Vec<(usize, Import)> {
    let parsed = ruff_python_parser::parse_unchecked_source(code, PySourceType::Python);
    let mut imports = walker::walk(parsed.suite(), code).syntax.imports;
    free(parsed);
    imports.retain(|import| import.form == Form::Statement);
    imports.sort_by_key(|import| import.offset);
    imports.into_iter().map(|import| (import.offset, import)).collect()
}

/// Gives `read` the statements of a file. `None` if they are nested too deeply for a walk that takes no care.
pub(crate) fn with_suite<T>(text: &str, extension: &str, read: impl FnOnce(&[Stmt], Option<u32>) -> T) -> Option<T> {
    /// CPython refuses more than 200 brackets. Chains of operators may be longer.
    const DEEPEST: usize = 1000;
    const STACK: usize = 16 << 20;
    let source_type = if extension == "pyi" { PySourceType::Stub } else { PySourceType::Python };
    let parsed = ruff_python_parser::parse_unchecked_source(text, source_type);
    let mistake = parsed.errors().first().map(|error| Positions::new(text).at(error.start().to_usize()).0);
    let result = stacker::maybe_grow(STACK / 2, STACK, || {
        (!depth::exceeds(parsed.suite(), DEEPEST)).then(|| read(parsed.suite(), mistake))
    });
    free(parsed);
    result
}

fn free(parsed: ruff_python_parser::Parsed<ModModule>) {
    let stack = (64 << 10) + parsed.tokens().len() * STACK_PER_TOKEN;
    stacker::maybe_grow(stack, stack, || drop(parsed));
}

/// `a.b` or `a:b`, but not a number.
pub(crate) fn is_qualified(text: &str) -> bool {
    let starts_a_name = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    starts_a_name && text.contains(['.', ':']) && text.splitn(2, ':').all(is_dotted_name)
}

/// Whether it is one or more identifiers, joined by dots.
pub(crate) fn is_dotted_name(text: &str) -> bool {
    text.split('.').all(|name| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
}
