//! The modules that strings name: in calls that load or patch, in a framework's lists, and in Django's settings.

use std::cell::OnceCell;

use probe_sdk::HashedPath;
use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

use super::values::{Text, Values, is_constant, last_name, string_value};
use super::{Form, Import, OWN_NAME, Scope, Syntax, is_dotted_name, is_qualified};
use crate::frameworks::{self, Effect, django};

/// A file that has one of these words may start a program by any word in its strings.
const STARTERS: [&str; 4] = ["subprocess", "os.system", "pexpect", "runpy"];
const LONGEST_NAME: usize = 150;

pub(super) struct Strings<'a> {
    text: &'a str,
    starts_programs: bool,
    has_mocks: OnceCell<bool>,
    /// For each name that `from … import … as …` gave, the original one.
    originals: FxHashMap<&'a str, &'a str>,
    /// The names in the values of constants, which count if the file turns out to hold settings.
    settings: Vec<Import>,
    holds_settings: bool,
}

impl<'a> Strings<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let of_frameworks = frameworks::ALL.iter().flat_map(|framework| framework.program_starters);
        let starts_programs = STARTERS.iter().chain(of_frameworks).any(|word| text.contains(word));
        Self {
            text,
            starts_programs,
            has_mocks: OnceCell::new(),
            originals: FxHashMap::default(),
            settings: Vec::new(),
            holds_settings: false,
        }
    }

    fn has_mocks(&self) -> bool {
        *self.has_mocks.get_or_init(|| self.text.contains("mock"))
    }

    pub(super) fn rename(&mut self, original: &'a str, local: &'a str) {
        self.originals.insert(local, original);
    }

    pub(super) fn finish(&mut self, syntax: &mut Syntax) {
        if self.holds_settings {
            syntax.imports.append(&mut self.settings);
        }
    }

    /// Any string. What it may name is only a guess.
    pub(super) fn literal(&self, string: &str, syntax: &mut Syntax) {
        if string.len() > LONGEST_NAME {
            return;
        }
        let is_a_name =
            |word: &&str| is_dotted_name(&word.trim_start_matches(['.', '/']).replace(['-', ':', '/'], "."));
        if self.starts_programs {
            syntax.names.extend(string.split_whitespace().filter(is_a_name).map(HashedPath::new));
        } else if string.contains(['.', ':']) && string.ends_with(char::is_alphanumeric) && is_a_name(&string) {
            syntax.names.push(HashedPath::new(string));
        }
    }

    pub(super) fn call(&mut self, call: &ExprCall, values: &Values<'_>, scope: Scope, syntax: &mut Syntax) {
        let Some(name) = last_name(&call.func) else { return };
        let name = self.originals.get(name).copied().unwrap_or(name);
        let receiver = call.func.as_attribute_expr().map(|method| last_name(&method.value).unwrap_or("?"));
        let effect = frameworks::effect_of(name, receiver).or_else(|| self.standard_effect(name, receiver, call));
        syntax.loads_entry_points |= effect == Some(Effect::LoadsEntryPoints);
        let first_keyword = || call.arguments.keywords.first().map(|keyword| &keyword.value);
        let Some(first) = call.arguments.args.first().or_else(first_keyword) else { return };
        let mut add = |form: Form, text: Text, scope: Scope| syntax.imports.extend(import(form, text, scope, first));
        if let Some(effect) = effect {
            match effect {
                Effect::LoadsIfPresent => add(Form::Load, values.text(first), Scope { guarded: true, ..scope }),
                Effect::Refers => add(Form::Reference, values.text(first), scope),
                Effect::RefersIfDotted if string_value(first).is_some_and(is_qualified) => {
                    add(Form::Reference, values.text(first), scope);
                }
                Effect::Patches => add(Form::Patch, values.text(first), scope),
                Effect::SetsEnvironmentVariable if string_value(first) == Some(django::SETTINGS_VARIABLE) => {
                    syntax.imports.extend(call.arguments.args.get(1).and_then(|value| settings_module(value, values)));
                }
                Effect::AddsSearchPath => {
                    syntax.search_paths.extend(call.arguments.args.last().and_then(|last| values.path(last)));
                }
                _ => {}
            }
            return;
        }
        match (name, receiver) {
            ("import_module", _) => {
                let package = call.arguments.find_argument_value("package", 1);
                add(Form::Load, in_package(values.text(first), package.map(|package| values.text(package))), scope);
            }
            ("__import__", _) => {
                let module = values.text(first);
                let list = call.arguments.find_argument_value("fromlist", 3);
                let names = list.filter(|_| module.is_whole).map(elements).unwrap_or_default();
                for name in names.into_iter().filter_map(string_value) {
                    add(Form::Reference, Text { start: format!("{}.{name}", module.start), is_whole: true }, scope);
                }
                add(Form::Load, module, scope);
            }
            ("run_module", _) => add(Form::Load, values.text(first), scope),
            ("spec_from_file_location" | "run_path" | "SourceFileLoader" | "load_source", _) => {
                add(Form::Load, Text::default(), scope);
            }
            // These take an object as well as a name, or may be other things of the same name.
            ("setattr" | "delattr" | "patch", Some(_)) | ("dict", Some("patch"))
                if is_qualified(values.text(first).start.trim_end_matches('.')) =>
            {
                add(Form::Patch, values.text(first), scope);
            }
            ("append" | "extend", Some(list)) if frameworks::is_module_list(list) => {
                add_listed(first, values, scope, syntax)
            }
            ("append" | "extend" | "insert", Some(setting)) if is_constant(setting) && setting != "?" => {
                self.setting(setting, call.arguments.args.last().unwrap_or(first), scope);
            }
            _ => {}
        }
    }

    /// For the calls of the standard library that do what a framework's may.
    fn standard_effect(&self, name: &str, receiver: Option<&str>, call: &ExprCall) -> Option<Effect> {
        Some(match (name, receiver) {
            ("resolve_name", None | Some("pkgutil" | "utils")) => Effect::Refers,
            ("patch", None | Some("mock")) | ("multiple", Some("patch")) if self.has_mocks() => Effect::Patches,
            ("setdefault" | "putenv", _) => Effect::SetsEnvironmentVariable,
            ("insert" | "append", Some("path")) if self.text[call.func.range()].contains("sys.path") => {
                Effect::AddsSearchPath
            }
            ("addsitedir", _) => Effect::AddsSearchPath,
            _ => return None,
        })
    }

    pub(super) fn assignment(
        &mut self,
        target: &Expr,
        value: &Expr,
        values: &Values<'_>,
        scope: Scope,
        syntax: &mut Syntax,
    ) {
        match target {
            Expr::Name(name) if frameworks::is_module_list(&name.id) => add_listed(value, values, scope, syntax),
            Expr::Name(name) if is_constant(&name.id) => self.setting(&name.id, value, scope),
            Expr::Subscript(entry) if string_value(&entry.slice) == Some(django::SETTINGS_VARIABLE) => {
                syntax.imports.extend(settings_module(value, values));
            }
            _ => {}
        }
    }

    fn setting(&mut self, name: &str, value: &Expr, scope: Scope) {
        self.holds_settings |= django::SETTINGS.contains(&name);
        let scope = Scope { lazy: true, ..scope };
        for element in elements(value) {
            if let Some(module) = string_value(element)
                && let Some(form) = django::form_of(name, module)
            {
                self.settings.push(Import::new(form, module, scope, element.start().to_usize()));
            }
        }
    }
}

/// The import of what `argument` names. A name that is not all known makes it a computed one.
fn import(form: Form, text: Text, scope: Scope, argument: &Expr) -> Option<Import> {
    let name = text.start.replace(':', ".");
    let offset = argument.start().to_usize();
    if !text.is_whole {
        return Some(Import::new(Form::Computed, name, scope, offset));
    }
    (name.starts_with(OWN_NAME) || is_dotted_name(name.trim_start_matches('.')))
        .then(|| Import::new(form, name, scope, offset))
}

/// One string may name several, with commas between them.
fn add_listed(value: &Expr, values: &Values<'_>, scope: Scope, syntax: &mut Syntax) {
    for plugin in elements(value) {
        let Text { start, is_whole } = values.text(plugin);
        let names = start.split(',').map(|name| Text { start: name.trim().to_owned(), is_whole });
        syntax.imports.extend(names.filter_map(|name| import(Form::Load, name, scope, plugin)));
    }
}

fn settings_module(value: &Expr, values: &Values<'_>) -> Option<Import> {
    import(Form::Settings, values.text(value), Scope { lazy: true, ..Scope::default() }, value)
}

/// Applies the second argument of `import_module` to a relative name. The own package reads as empty, and changes nothing.
fn in_package(name: Text, package: Option<Text>) -> Text {
    let rest = name.start.trim_start_matches('.');
    let level = name.start.len() - rest.len();
    match package {
        Some(package) if level > 0 && !package.is_whole => Text::default(),
        Some(package) if level > 0 && package.start == OWN_NAME => Text { start: package.start + &name.start, ..name },
        Some(package) if level > 0 && !package.start.is_empty() => {
            let base = package.start.rsplitn(level, '.').last().unwrap_or_default();
            Text { start: format!("{base}.{rest}"), ..name }
        }
        _ => name,
    }
}

/// The values inside lists, tuples, sets, dictionaries and sums of them.
fn elements(value: &Expr) -> Vec<&Expr> {
    let mut found = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Expr::List(list) => pending.extend(&list.elts),
            Expr::Tuple(tuple) => pending.extend(&tuple.elts),
            Expr::Set(set) => pending.extend(&set.elts),
            Expr::Dict(dictionary) => pending.extend(dictionary.iter_values()),
            Expr::BinOp(sum) => pending.extend([&*sum.left, &*sum.right]),
            _ => found.push(value),
        }
    }
    found
}
