//! Imports that are written as calls.

use std::ops::Range;

use super::requirers::{self, Base, Requirers};
use super::{Form, Found};
use crate::syntax::{Dialect, Kind, Tokens};

const MOCKS_THAT_LOAD_A_MANUAL_MOCK: [&str; 5] = ["mock", "doMock", "importMock", "requireMock", "unstable_mockModule"];
const OTHER_MOCKS: [&str; 7] =
    ["unmock", "doUnmock", "dontMock", "setMock", "importActual", "requireActual", "createMockFromModule"];

/// Reads the call that starts with the word at `index`, if it is one that imports.
pub(super) fn read(tokens: Tokens<'_>, index: usize, dialect: Dialect, requirers: &Requirers<'_>, found: &mut Found) {
    let word = tokens.text(index);
    if requirers.is_factory_call(tokens, index) {
        if requirers::variable_of(tokens, index).is_none() {
            use_requirer(tokens, index, tokens.skip(index + 1), requirers::base_of(tokens, index), found);
        }
        return;
    }
    if let Some(base) = requirers.variable(word) {
        let is_a_use = !tokens.is_member(index)
            && !matches!(tokens.text(index + 1), "=" | "??=" | "||=" | ":")
            && !matches!(tokens.before(index), "let" | "var");
        if is_a_use {
            use_requirer(tokens, index, index + 1, base, found);
        }
        return;
    }
    if matches!(word, "templateUrl" | "styleUrl" | "styleUrls") && tokens.text(index + 1) == ":" {
        return add_literals(tokens, index + 2, &Form::Asset, found);
    }
    if !matches!(word, "import" | "require" | "URL" | "vi" | "vitest" | "jest" | "mock" | "define" | "register") {
        return;
    }
    let mut names = [""; 2];
    let mut open = index + 1;
    for name in &mut names {
        if matches!(tokens.text(open), "." | "?.") && tokens.kind(open + 1) == Kind::Word {
            *name = tokens.text(open + 1);
            open += 2;
        }
    }
    open = tokens.skip_type_arguments(open + usize::from(tokens.text(open) == "?."));
    if tokens.text(open) != "(" || (tokens.is_member(index) && !matches!(word, "mock" | "register")) {
        return;
    }

    let mut call = Call { tokens, index, open, found };
    match (tokens.before(index), word, names) {
        (_, "import", ["" | "defer" | "source", ""]) => call.import(dialect),
        (_, "import", ["meta", "resolve"]) | (_, "require", ["resolve" | "resolveWeak", ""]) => {
            call.literal(Form::Resolve, true)
        }
        (_, "import", ["meta", name @ ("glob" | "globEager")]) => call.glob(name == "globEager"),
        ("function" | "new", "require", _) => {}
        (_, "define" | "require", ["", ""]) if tokens.text(open + 1) == "[" => {
            add_literals(tokens, open + 1, &Form::Amd, call.found)
        }
        (_, "define", ["", ""]) if tokens.is_literal(open + 1) && tokens.are(open + 2, &[",", "["]) => {
            add_literals(tokens, open + 3, &Form::Amd, call.found)
        }
        (_, "register", ["", ""]) => call.register(),
        (_, "require", ["", ""]) => call.require(),
        (_, "require", ["context", ""]) => call.context(),
        ("new", "URL", ["", ""]) => call.url(),
        (_, "mock", ["module", ""]) => call.mock(false),
        (_, "vi" | "vitest" | "jest", [name, ""]) if MOCKS_THAT_LOAD_A_MANUAL_MOCK.contains(&name) => call.mock(true),
        (_, "vi" | "vitest" | "jest", [name, ""]) if OTHER_MOCKS.contains(&name) => call.mock(false),
        _ => {}
    }
}

/// Reads what is done at `next` with a `require` that `createRequire` made, and that starts at `index`.
fn use_requirer(tokens: Tokens<'_>, index: usize, next: usize, base: Base, found: &mut Found) {
    match (tokens.text(next), base) {
        ("(", Base::ThisFile) => Call { tokens, index, open: next, found }.require(),
        ("." | "?.", Base::ThisFile) if tokens.are(next + 1, &["resolve", "("]) => {
            Call { tokens, index, open: next + 2, found }.literal(Form::Resolve, true);
        }
        // Its other members load nothing.
        ("." | "?.", _) => {}
        // It is called for another folder, or passed on.
        _ => found.computed.push(tokens.offset(index)),
    }
}

/// Adds the literal at `start`, or each one in the list that opens there.
fn add_literals(tokens: Tokens<'_>, start: usize, form: &Form, found: &mut Found) {
    let is_list = tokens.text(start) == "[" && tokens.skip_nearby(start).is_some();
    let items = if is_list { tokens.items(start).into_iter().map(|item| item.start).collect() } else { vec![start] };
    for literal in items.into_iter().filter(|&item| tokens.is_literal(item) && tokens.text(item + 1) != "+") {
        found.add(tokens.offset(literal), tokens.value(literal), form.clone()).lazy = *form == Form::Amd;
    }
}

struct Call<'a> {
    tokens: Tokens<'a>,
    /// The callee's first token, and the opening parenthesis.
    index: usize,
    open: usize,
    found: &'a mut Found,
}

impl Call<'_> {
    fn add(&mut self, literal: usize, form: Form, lazy: bool) -> &mut super::Import {
        let import = self.found.add(self.tokens.offset(literal), self.tokens.value(literal), form);
        import.lazy = lazy;
        import
    }

    /// The first argument, if it is a literal and no more. A call that is still being typed counts.
    fn first_literal(&self) -> Option<usize> {
        let tokens = self.tokens;
        let first = self.open + 1;
        let ends = matches!(tokens.text(first + 1), ")" | "," | ";" | "" | "as" | "satisfies" | "!")
            || tokens.follows_implied_semicolon(first + 1);
        (tokens.is_literal(first) && ends).then_some(first)
    }

    /// The arguments of a call that is not absurdly long.
    fn arguments(&self) -> Vec<Range<usize>> {
        self.tokens.skip_nearby(self.open).map(|_| self.tokens.items(self.open)).unwrap_or_default()
    }

    fn literal(&mut self, form: Form, lazy: bool) {
        if let Some(literal) = self.first_literal() {
            self.add(literal, form, lazy);
        }
    }

    fn import(&mut self, dialect: Dialect) {
        match self.first_literal() {
            Some(literal) if dialect != Dialect::JavaScript && self.is_type() => {
                self.add(literal, Form::Import, false).type_only = true
            }
            Some(literal) => drop(self.add(literal, Form::Dynamic, true)),
            None => self.computed(true),
        }
    }

    /// Whether `import("m")` is a type. As a value it is a promise, which has only three members.
    fn is_type(&self) -> bool {
        let tokens = self.tokens;
        let index = self.index;
        let after = tokens.skip_nearby(self.open).unwrap_or(self.open);
        let back = |steps: usize| tokens.text(index.wrapping_sub(steps));
        match (back(1), tokens.text(after)) {
            ("await", _) => false,
            ("typeof" | "keyof" | "extends" | "as" | "satisfies" | "<" | "|" | "&", _) => true,
            (_, ".") => !matches!(tokens.text(after + 1), "then" | "catch" | "finally"),
            ("=", _) => {
                let name = if back(2) == ">" {
                    (3..64).find(|&steps| tokens.skip_type_arguments(index.wrapping_sub(steps)) == index - 1)
                } else {
                    Some(1)
                };
                name.is_some_and(|steps| back(steps + 2) == "type")
            }
            (":", next) => next == "=" || self.is_annotation(next),
            (_, next) => matches!(next, "<" | ">" | "|" | "&"),
        }
    }

    /// Whether the colon before the call starts a type, and not a property's value or a conditional's last part.
    fn is_annotation(&self, next: &str) -> bool {
        let tokens = self.tokens;
        let name = self.index.wrapping_sub(2) - usize::from(tokens.text(self.index.wrapping_sub(2)) == "?");
        let enclosing = tokens.enclosing(self.index).unwrap_or(usize::MAX);
        let is_interface = (2..5).any(|steps| tokens.text(enclosing.wrapping_sub(steps)) == "interface");
        match tokens.before(name) {
            _ if tokens.text(name) == ")" => matches!(next, "{" | "=>"),
            "let" | "const" | "var" | "readonly" | "private" | "public" | "protected" => true,
            "(" | "," => tokens.text(enclosing) == "(",
            before => is_interface || name + 2 != self.index || (matches!(before, "{" | ";") && next == ";"),
        }
    }

    fn require(&mut self) {
        let lazy = self.tokens.list[self.index].is_deferred;
        match self.first_literal() {
            Some(literal) if self.tokens.text(literal + 1) == "," && self.tokens.text(literal + 2) != ")" => {}
            Some(literal) => drop(self.add(literal, Form::Require, lazy)),
            None => self.computed(lazy),
        }
    }

    fn computed(&mut self, lazy: bool) {
        let tokens = self.tokens;
        // A method named `import` or `require` is being declared, not called.
        let after = tokens.skip_nearby(self.open).unwrap_or(self.open);
        let is_declaration = tokens.text(self.open + 1) == ")"
            || (tokens.text(after) == "{" && !tokens.starts_line(after))
            || tokens.text(self.open + 2) == ":"
            || tokens.are(self.open + 2, &["?", ":"]);
        if !is_declaration {
            self.found.computed.push(tokens.offset(self.index));
            self.pattern(lazy);
        }
    }

    /// Adds a template or a concatenation whose start names a folder, with `*` for each unknown part.
    fn pattern(&mut self, lazy: bool) {
        let tokens = self.tokens;
        let Some(argument) = self.arguments().into_iter().next() else { return };
        let mut pattern = String::new();
        let mut at = argument.start;
        let mut in_template = false;
        while at < argument.end {
            let is_operand = at == argument.start || tokens.before(at) == "+";
            let piece = match tokens.kind(at) {
                Kind::TemplateHead => is_operand && !in_template,
                Kind::TemplateMiddle | Kind::TemplateTail => in_template,
                _ => tokens.is_literal(at) && is_operand && !in_template,
            };
            if pattern.is_empty() && tokens.text(at) == "__dirname" {
                pattern = ".".to_owned();
                at += 1;
                continue;
            } else if piece {
                pattern += &tokens.value(at);
                in_template = matches!(tokens.kind(at), Kind::TemplateHead | Kind::TemplateMiddle);
                at += 1;
                continue;
            } else if !in_template && matches!(tokens.text(at), "?" | "||" | "??" | "&&") {
                return;
            } else if tokens.text(at) != "+" && !pattern.ends_with('*') {
                pattern.push('*');
            }
            at = tokens.skip(at);
        }
        if pattern.split('*').next().is_some_and(|start| start.contains('/')) {
            self.found.add(tokens.offset(argument.start), pattern, Form::Pattern).lazy = lazy;
        }
    }

    fn url(&mut self) {
        let is_module_url =
            |base: &Range<usize>| base.len() == 5 && self.tokens.are(base.start, &["import", ".", "meta", ".", "url"]);
        match self.first_literal() {
            _ if !self.arguments().get(1).is_some_and(is_module_url) => {}
            Some(literal) => drop(self.add(literal, Form::Url, true)),
            None => self.pattern(true),
        }
    }

    /// Node's `register(specifier, parent)`. Other functions of that name take no module's URL.
    fn register(&mut self) {
        let tokens = self.tokens;
        let arguments = self.arguments();
        let is_module_url = |at: usize| {
            tokens.are(at, &["import", ".", "meta", ".", "url"])
                || tokens.are(at, &["pathToFileURL", "(", "__filename"])
        };
        if arguments.get(1).is_some_and(|parent| parent.clone().any(is_module_url)) {
            self.literal(Form::Resolve, true);
        }
    }

    fn mock(&mut self, may_load_manual_mock: bool) {
        // Vitest also takes `import("m")`, for its type.
        let wrapped = self.tokens.are(self.open + 1, &["import", "("]) && self.tokens.is_literal(self.open + 3);
        let Some(literal) = self.first_literal().or(wrapped.then_some(self.open + 3)) else { return };
        let after = literal + 1 + usize::from(wrapped);
        let has_factory = self.tokens.text(after) == "," && !matches!(self.tokens.text(after + 1), ")" | "{");
        let says_virtual =
            |options: &Range<usize>| options.clone().any(|at| self.tokens.are(at, &["virtual", ":", "true"]));
        let is_virtual = has_factory && self.arguments().get(2).is_some_and(says_virtual);
        self.add(literal, Form::Mock { has_factory: has_factory || !may_load_manual_mock, is_virtual }, false);
    }

    fn glob(&mut self, is_eager: bool) {
        let tokens = self.tokens;
        let arguments = self.arguments();
        let Some(first) = arguments.first() else { return };
        let is_eager_option =
            |at| tokens.name(at).is_some_and(|name| name == "eager") && tokens.are(at + 1, &[":", "true"]);
        let is_eager = is_eager || arguments.get(1).is_some_and(|options| options.clone().any(is_eager_option));
        let literals = first.clone().filter(|&at| tokens.is_literal(at));
        let (negated, patterns): (Vec<usize>, Vec<usize>) = literals.partition(|&at| tokens.value(at).starts_with('!'));
        let except: Vec<String> = negated.into_iter().map(|at| tokens.value(at)[1..].to_owned()).collect();
        let options = arguments.get(1).cloned().unwrap_or_default();
        let base = options
            .into_iter()
            .find(|&at| tokens.are(at, &["base", ":"]) && tokens.is_literal(at + 2))
            .map(|at| tokens.value(at + 2));
        let rebase =
            |pattern: &str| match (&base, pattern.strip_prefix("./").or(pattern.starts_with("../").then_some(pattern)))
            {
                (Some(base), Some(relative)) => format!("{}/{relative}", base.trim_end_matches('/')),
                _ => pattern.to_owned(),
            };
        for literal in patterns {
            let import = self.add(
                literal,
                Form::Glob { except: except.iter().map(|pattern| rebase(pattern)).collect() },
                !is_eager,
            );
            import.specifier = rebase(&import.specifier);
        }
    }

    fn context(&mut self) {
        let arguments = self.arguments();
        let argument = |position: usize| arguments.get(position).map_or("", |range| self.tokens.text(range.start));
        let filter = argument(2).strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        let filter = filter.map(|(body, flags)| format!("{}{body}", if flags.contains('i') { "(?i)" } else { "" }));
        let lazy = argument(3).contains("lazy") || self.tokens.list[self.index].is_deferred;
        self.literal(Form::Context { is_recursive: argument(1) != "false", filter }, lazy);
    }
}
