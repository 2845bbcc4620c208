//! The shape of a computed specifier: its literal parts, with a mark for each part that is not known.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{BinaryOperator, CallExpression, Expression, IdentifierReference, LogicalOperator};
use oxc_span::GetSpan;
use probe_sdk::{PositionVisitor, Source};

use crate::summary::paths::is_own_folder;
use crate::summary::reflection::computed_specifier;
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::Tree;

/// Stands for any text.
pub(crate) const UNKNOWN: char = '\0';
/// Stands for the folder of the file itself.
pub(crate) const OWN_FOLDER: char = '\u{1}';
/// How many expressions are looked at for one specifier. Constants can refer to each other many times over.
const MOST_STEPS: u32 = 64;
const MOST_SHAPES: usize = 8;
const LONGEST_STRING: usize = 1024;

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct ComputedImports(pub(crate) Vec<ComputedImport>);

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct ComputedImport {
    pub(crate) line: u32,
    /// One for each way in which its specifier can be built.
    pub(crate) shapes: Vec<String>,
}

impl Part for ComputedImports {
    const SLOT: Slot = Slot::ComputedImports;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut found = Vec::new();
        for tree in file.trees {
            for node in tree.nodes().iter() {
                if let Some(specifier) = computed_specifier(node.kind()) {
                    let shapes = Evaluator { tree, steps_left: MOST_STEPS }.shapes(specifier);
                    found.push(ComputedImport { line: file.place(tree, node.kind().span()).line, shapes });
                }
            }
        }
        Self(found)
    }

    fn may_be_stored(&self, source: &Source<'_>) -> bool {
        // A constant that is no path may hold anything.
        let is_a_path = |shape: &str| shape.starts_with(['.', OWN_FOLDER]);
        let mut quoting =
            self.0.iter().flat_map(|import| &import.shapes).filter(|shape| shape.contains(|letter| letter != UNKNOWN));
        quoting.all(|shape| is_a_path(shape) && !source.has_secret())
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        self.0.iter_mut().for_each(|import| visitor.line(&mut import.line));
    }
}

struct Evaluator<'t, 'a> {
    tree: &'t Tree<'a>,
    steps_left: u32,
}

impl<'a> Evaluator<'_, 'a> {
    fn shapes(&mut self, expression: &Expression<'a>) -> Vec<String> {
        if self.steps_left == 0 {
            return unknown();
        }
        self.steps_left -= 1;
        match expression.get_inner_expression() {
            own if is_own_folder(own) => vec![OWN_FOLDER.to_string()],
            Expression::StringLiteral(string) => literal(&string.value),
            Expression::Identifier(name) => self.constant(name).map_or_else(unknown, |value| self.shapes(value)),
            Expression::ConditionalExpression(choice) => {
                [self.shapes(&choice.consequent), self.shapes(&choice.alternate)].concat()
            }
            Expression::LogicalExpression(choice) if choice.operator != LogicalOperator::And => {
                [self.shapes(&choice.left), self.shapes(&choice.right)].concat()
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                joined(self.shapes(&sum.left), "", self.shapes(&sum.right))
            }
            Expression::TemplateLiteral(template) if template.quasis.len() <= MOST_STEPS as usize => {
                let mut shapes = vec![String::new()];
                for (position, piece) in template.quasis.iter().enumerate() {
                    shapes = joined(shapes, "", literal(&piece.value.cooked.unwrap_or(piece.value.raw)));
                    if let Some(substitution) = template.expressions.get(position) {
                        shapes = joined(shapes, "", self.shapes(substitution));
                    }
                }
                shapes
            }
            Expression::StaticMemberExpression(member) if member.property.name == "href" => self.shapes(&member.object),
            Expression::CallExpression(call) => self.of_call(call),
            _ => unknown(),
        }
    }

    fn of_call(&mut self, call: &CallExpression<'a>) -> Vec<String> {
        let object = call.callee.as_member_expression().map(|member| member.object());
        let mut arguments = call.arguments.iter().map(|argument| argument.as_expression());
        match (call.callee_name(), object) {
            (Some("toString"), Some(object)) if call.arguments.is_empty() => self.shapes(object),
            (Some("pathToFileURL" | "fileURLToPath" | "normalize"), _) => self.of_argument(arguments.next().flatten()),
            // `path.join` and `path.resolve`, and not an array's `join` or `require.resolve`.
            (Some(name @ ("join" | "resolve")), _)
                if object.is_none_or(is_path_module) && call.arguments.len() <= MOST_STEPS as usize =>
            {
                let mut shapes =
                    if name == "resolve" { unknown() } else { self.of_argument(arguments.next().flatten()) };
                for argument in arguments {
                    shapes = joined(shapes, "/", self.of_argument(argument));
                }
                shapes
            }
            _ => unknown(),
        }
    }

    fn of_argument(&mut self, argument: Option<&Expression<'a>>) -> Vec<String> {
        argument.map_or_else(unknown, |argument| self.shapes(argument))
    }

    /// The value of the constant that a name stands for.
    fn constant(&self, name: &IdentifierReference<'a>) -> Option<&'a Expression<'a>> {
        let scoping = self.tree.scoping();
        let symbol = self.tree.symbol_of(name).filter(|&symbol| scoping.symbol_flags(symbol).is_const_variable())?;
        let AstKind::VariableDeclarator(variable) = self.tree.nodes().kind(scoping.symbol_declaration(symbol)) else {
            return None;
        };
        variable.init.as_ref().filter(|_| variable.id.is_binding_identifier())
    }
}

fn is_path_module(object: &Expression<'_>) -> bool {
    ["path", "posix", "nodePath"].iter().any(|name| object.is_specific_id(name))
        || object.is_specific_member_access("path", "posix")
}

fn unknown() -> Vec<String> {
    vec![UNKNOWN.to_string()]
}

fn literal(value: &str) -> Vec<String> {
    if value.len() > LONGEST_STRING { unknown() } else { vec![value.to_owned()] }
}

/// Every way to put one of `ends` after one of `starts`.
fn joined(starts: Vec<String>, separator: &str, ends: Vec<String>) -> Vec<String> {
    let ends = if ends.len() > 1 && starts.len() * ends.len() > MOST_SHAPES { unknown() } else { ends };
    starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{separator}{end}"))).collect()
}
