//! The functions, classes and variables of a file, with the classes' members.

use std::collections::BTreeSet;
use std::ops::Range;

use probe_sdk::facts::{Declaration, DeclarationKind};
use probe_sdk::{Outline, text};
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::{self as ast, Decorator, Expr, Identifier, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::syntax;

/// Blocks and classes that are nested more deeply are not looked into.
const DEEPEST: usize = 16;
const LONGEST_DECORATOR: usize = 60;

pub(super) fn read(suite: &[Stmt], tokens: &Tokens, text: &str) -> Vec<Declaration> {
    let comments = tokens.iter().filter(|token| token.kind() == TokenKind::Comment);
    let outline = Outline::new(text, comments.map(|comment| comment.range().into()).collect());
    let mut reader = Reader { outline, tokens, assigned: BTreeSet::new() };
    reader.block(suite, None, 0);
    reader.outline.finish()
}

struct Reader<'a> {
    outline: Outline<'a>,
    tokens: &'a Tokens,
    /// The variables so far, each with its class. Only the first assignment declares one.
    assigned: BTreeSet<(Option<String>, String)>,
}

impl Reader<'_> {
    fn block(&mut self, statements: &[Stmt], class: Option<&str>, depth: usize) {
        if depth == DEEPEST {
            return;
        }
        for statement in statements {
            match statement {
                Stmt::FunctionDef(function) => self.function(function, class),
                Stmt::ClassDef(inner) => {
                    let end =
                        [inner.arguments.as_deref().map(Ranged::end), inner.type_params.as_deref().map(Ranged::end)];
                    let end = end.into_iter().flatten().next().unwrap_or(inner.name.end());
                    let signature =
                        self.decorators(&inner.decorator_list) + "class " + &self.code(inner.name.start(), end, &[]);
                    let added = self.add(DeclarationKind::Class, &inner.name, inner, class, &signature);
                    describe(added, &inner.body);
                    let name = added.full_name().into_owned();
                    self.block(&inner.body, Some(&name), depth + 1);
                }
                Stmt::Assign(assign) => {
                    for target in &assign.targets {
                        self.variable(target, None, Some(&assign.value), statement, class);
                    }
                }
                Stmt::AnnAssign(assign) => {
                    self.variable(&assign.target, Some(&assign.annotation), assign.value.as_deref(), statement, class);
                }
                Stmt::TypeAlias(alias) => {
                    if let Expr::Name(name) = &*alias.name {
                        self.add(DeclarationKind::Type, &identifier(name), alias, class, &self.type_code(alias));
                    }
                }
                _ => {
                    for block in blocks_of(statement) {
                        self.block(block, class, depth + 1);
                    }
                }
            }
        }
    }

    fn function(&mut self, function: &ast::StmtFunctionDef, class: Option<&str>) {
        let is_accessor = |decorator: &Decorator| {
            matches!(syntax::last_name(&decorator.expression), Some("property" | "cached_property" | "setter"))
        };
        let kind = match class {
            None => DeclarationKind::Function,
            Some(_) if function.decorator_list.iter().any(is_accessor) => DeclarationKind::Property,
            Some(_) => DeclarationKind::Method,
        };
        let mut signature = self.decorators(&function.decorator_list);
        signature += if function.is_async { "async def " } else { "def " };
        let annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation().map(Ranged::range));
        let types: Vec<TextRange> =
            function.type_params.as_deref().map(Ranged::range).into_iter().chain(annotations).collect();
        signature += &self.code(function.name.start(), function.parameters.end(), &types);
        if let Some(returns) = &function.returns {
            signature += &format!(" -> {}", self.type_code(&**returns));
        }
        describe(self.add(kind, &function.name, function, class, &signature), &function.body);
    }

    /// Of its value, only the name of what is called is shown. A literal may be a secret.
    fn variable(
        &mut self,
        target: &Expr,
        annotation: Option<&Expr>,
        value: Option<&Expr>,
        statement: &Stmt,
        class: Option<&str>,
    ) {
        let (targets, value) =
            target.as_tuple_expr().map_or((std::slice::from_ref(target), value), |all| (&all.elts, None));
        for name in targets.iter().filter_map(Expr::as_name_expr) {
            if name.id == "__all__" || !self.assigned.insert((class.map(str::to_owned), name.id.to_string())) {
                continue;
            }
            let mut signature = name.id.to_string();
            if let Some(annotation) = annotation {
                signature += &format!(": {}", self.type_code(annotation));
            }
            if let Some(called) = value.and_then(|value| syntax::last_name(&value.as_call_expr()?.func)) {
                signature += &format!(" = {called}(…)");
            }
            let kind = if class.is_some() { DeclarationKind::Property } else { DeclarationKind::Variable };
            self.add(kind, &identifier(name), statement, class, &signature);
        }
    }

    fn add(
        &mut self,
        kind: DeclarationKind,
        name: &Identifier,
        whole: &impl Ranged,
        class: Option<&str>,
        signature: &str,
    ) -> &mut Declaration {
        let added = self.outline.add(kind, name.as_str(), name.start().to_usize(), whole.range().into(), signature);
        added.container = class.map(str::to_owned);
        added.exported = !name.starts_with('_') || name.ends_with("__");
        added
    }

    /// They often say what a function is for. A route does, so that is the one string that stays.
    fn decorators(&self, decorators: &[Decorator]) -> String {
        let shown = |decorator: &Decorator| {
            let first = decorator.expression.as_call_expr().and_then(|call| call.arguments.args.first());
            let route =
                first.and_then(Expr::as_string_literal_expr).filter(|first| first.value.to_str().starts_with('/'));
            let written = self.code(decorator.start(), decorator.end(), route.map(Ranged::range).as_slice());
            text::clip(&written.split_whitespace().collect::<Vec<_>>().join(" "), LONGEST_DECORATOR) + " "
        };
        decorators.iter().map(shown).collect()
    }

    fn type_code(&self, node: &impl Ranged) -> String {
        self.code(node.start(), node.end(), &[node.range()])
    }

    /// The code without its strings, since any of them may be a secret. Those in `kept`, which is sorted, stay unless they
    /// are arguments of a call there.
    fn code(&self, start: TextSize, end: TextSize, kept: &[TextRange]) -> String {
        let first = self.tokens.partition_point(|token| token.start() < start);
        let mut values: Vec<Range<usize>> = Vec::new();
        let mut open_templates = Vec::new();
        // For each open parenthesis in a kept range, whether it is that of a call.
        let mut parentheses = Vec::new();
        let mut previous = TokenKind::Newline;
        for token in self.tokens[first..].iter().take_while(|token| token.end() <= end) {
            let next_kept = kept.get(kept.partition_point(|range| range.end() <= token.start()));
            let is_kept = next_kept.is_some_and(|range| range.contains(token.start()));
            match token.kind() {
                TokenKind::FStringStart | TokenKind::TStringStart => open_templates.push(token.start()),
                TokenKind::FStringEnd | TokenKind::TStringEnd => {
                    let opening = open_templates.pop().filter(|_| open_templates.is_empty());
                    values.extend(opening.map(|opening| opening.to_usize()..token.end().to_usize()));
                }
                _ if !open_templates.is_empty() => {}
                TokenKind::Lpar if is_kept => parentheses.push(previous == TokenKind::Name),
                TokenKind::Rpar if is_kept => _ = parentheses.pop(),
                TokenKind::String if is_kept && !parentheses.contains(&true) => {}
                TokenKind::String if token.range().len() > TextSize::of("''") => values.push(token.range().into()),
                _ => {}
            }
            previous = token.kind();
        }
        values.extend(open_templates.first().map(|opening| opening.to_usize()..end.to_usize()));
        self.outline.code_without(start.to_usize()..end.to_usize(), &values)
    }
}

fn identifier(name: &ast::ExprName) -> Identifier {
    Identifier::new(name.id.clone(), name.range())
}

/// A docstring takes the place of a comment.
fn describe(declaration: &mut Declaration, body: &[Stmt]) {
    if let Some(docstring) = body.first().and_then(|first| first.as_expr_stmt()?.value.as_string_literal_expr()) {
        declaration.summary = Outline::summary(docstring.value.to_str());
    }
}

/// The blocks whose names belong to the scope around the statement. What a script does when it is run is left out.
fn blocks_of(statement: &Stmt) -> Vec<&[Stmt]> {
    match statement {
        Stmt::If(branching) if !syntax::is_main_guard(&branching.test) => {
            let later = branching.elif_else_clauses.iter().map(|clause| &clause.body[..]);
            [&branching.body[..]].into_iter().chain(later).collect()
        }
        Stmt::Try(attempt) => {
            let handlers = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| &handler.body[..]);
            [&attempt.body[..]].into_iter().chain(handlers).chain([&attempt.orelse[..]]).collect()
        }
        Stmt::With(with) => vec![&with.body],
        _ => Vec::new(),
    }
}
