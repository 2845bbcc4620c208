//! Whether a file declares tests, and whose they are.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{BindingPattern, CallExpression, Expression, ImportDeclaration, ImportDeclarationSpecifier};
use oxc_semantic::NodeId;

use crate::frameworks::Runner;
use crate::summary::imports::specifier_of;
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::Tree;

const CYPRESS_COMMANDS: [&str; 5] = ["contains", "get", "mount", "request", "visit"];

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct TestCalls {
    pub(crate) declares_tests: bool,
    /// The frameworks whose modules it imports.
    pub(crate) frameworks: BTreeSet<String>,
    /// The modules that it takes `test` or the like from.
    pub(crate) givers: Vec<String>,
}

impl Part for TestCalls {
    const SLOT: Slot = Slot::TestCalls;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut calls = Self::default();
        for tree in file.trees {
            for node in tree.nodes().iter() {
                match node.kind() {
                    kind if let Some(specifier) = specifier_of(kind) => calls.read_import(tree, node.id(), specifier),
                    AstKind::CallExpression(call) => calls.declares_tests |= declares_a_test(call),
                    AstKind::StaticMemberExpression(member) if let Expression::Identifier(object) = &member.object => {
                        calls.read_member(&object.name, &member.property.name);
                    }
                    // A mended statement has lost its calls.
                    AstKind::IdentifierReference(name) if tree.is_mended() => {
                        calls.declares_tests |= is_a_test_function(&name.name);
                    }
                    // Under another name it is called, unless it is only extended for other files.
                    AstKind::ImportSpecifier(item) if is_a_test_function(&item.imported.name()) => {
                        calls.declares_tests |=
                            item.imported.name() != item.local.name && !file.text.contains(".extend");
                    }
                    _ => {}
                }
            }
        }
        calls
    }
}

impl TestCalls {
    fn read_member(&mut self, object: &str, name: &str) {
        if object == "Deno" && name == "test" {
            self.declares_tests = true;
            self.frameworks.insert("deno".to_owned());
        } else if object == "cy" && CYPRESS_COMMANDS.contains(&name) {
            self.frameworks.insert("cypress".to_owned());
        }
    }

    fn read_import(&mut self, tree: &Tree<'_>, node: NodeId, specifier: &str) {
        let runner = Runner::of_module(specifier);
        let gives_tests = match tree.nodes().kind(node) {
            AstKind::ImportDeclaration(import) if import.specifiers.is_none() => return,
            AstKind::ImportDeclaration(import) => {
                import.import_kind.is_value() && binds_tests(import, runner.is_some())
            }
            AstKind::ExportAllDeclaration(export) => export.export_kind.is_value(),
            AstKind::ExportFromDeclaration(export) => {
                let mut names = export.specifiers.iter().flat_map(|item| [item.local.name(), item.exported.name()]);
                export.export_kind.is_value() && names.any(|name| is_a_test_function(&name))
            }
            // It was declared, or is called in place as in `require("tape")("title", ...)`.
            _ => {
                let variable = tree.nodes().ancestor_kinds(node).take(3).find_map(AstKind::as_variable_declarator);
                match variable.map(|variable| &variable.id) {
                    Some(BindingPattern::ObjectPattern(pattern)) => {
                        let mut keys = pattern.properties.iter().filter_map(|property| property.key.static_name());
                        keys.any(|key| is_a_test_function(&key))
                    }
                    Some(BindingPattern::BindingIdentifier(id)) if is_a_test_function(&id.name) => true,
                    _ => runner.is_some(),
                }
            }
        };
        self.frameworks.extend(runner.map(|runner| runner.name.to_owned()));
        if gives_tests {
            self.givers.push(specifier.to_owned());
        }
    }
}

fn is_a_test_function(name: &str) -> bool {
    matches!(name, "describe" | "it" | "test" | "suite")
}

/// The default export of a runner's module is such a function under any name.
fn binds_tests(import: &ImportDeclaration<'_>, is_of_a_runner: bool) -> bool {
    import.specifiers.iter().flatten().any(|specifier| match specifier {
        _ if is_a_test_function(&specifier.local().name) => true,
        ImportDeclarationSpecifier::ImportSpecifier(item) => is_a_test_function(&item.imported.name()),
        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => is_of_a_runner,
        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => false,
    })
}

/// Scopes do not count, since a shared suite may get its `test` as a parameter.
fn declares_a_test(call: &CallExpression<'_>) -> bool {
    match &call.callee {
        Expression::Identifier(name) => is_a_test_function(&name.name),
        Expression::StaticMemberExpression(member) if let Expression::Identifier(object) = &member.object => {
            let method = member.property.name.as_str();
            // As a member it is tap's or node's `t.test("title", ...)`, and not a regular expression's.
            let is_subtest =
                matches!(object.name.as_str(), "t" | "tap") && is_a_test_function(method) && call.arguments.len() > 1;
            is_subtest || (is_a_test_function(&object.name) && !matches!(method, "extend" | "use"))
        }
        _ => false,
    }
}
