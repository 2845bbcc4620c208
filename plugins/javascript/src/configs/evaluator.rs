//! Walks a script once from top to bottom, and keeps what each variable may be.
//!
//! Values are copied and never shared. So that a change to a copy is not lost, a variable that is not read after its
//! last change ends up among the module's effects.

mod assignments;
mod built_ins;
mod calls;
mod expressions;
mod modules;
mod opaque;
mod statements;
mod strings;

use std::collections::BTreeMap;

use oxc_ast::ast::{BindingIdentifier, IdentifierReference, Program};
use oxc_semantic::{Scoping, SymbolId};
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use self::calls::Function;
use super::Module;
use super::value::{Property, Value};

/// Code that is nested more deeply, or that many calls lead to, is not evaluated.
const DEEPEST_CODE: usize = 128;
/// A value that is nested more deeply is not copied, so no value is deep enough to overflow a reader's stack.
const DEEPEST_COPY: usize = 48;
/// The first pass over any code is free. Copies and further passes are paid for, in values, from a budget that grows
/// with the file. Once it is spent they give unknown values.
const BUDGET_PER_BYTE: usize = 20;
const LARGEST_BUDGET: usize = 500_000;
const BYTES_PER_VALUE: usize = 16;

pub(super) fn evaluate<'a>(program: &'a Program<'a>, scoping: &'a Scoping) -> Module {
    let text = program.source_text;
    let mut evaluator = Evaluator {
        scoping,
        line_breaks: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        variables: BTreeMap::new(),
        functions: FxHashMap::default(),
        visited: FxHashSet::default(),
        running: Vec::new(),
        returned: Vec::new(),
        exports: Vec::new(),
        exported_variables: Vec::new(),
        effects: Vec::new(),
        imports: Vec::new(),
        budget: (text.len() * BUDGET_PER_BYTE).min(LARGEST_BUDGET),
        depth: 0,
    };
    evaluator.block(&program.body);
    evaluator.finish()
}

struct Evaluator<'a> {
    scoping: &'a Scoping,
    line_breaks: Vec<usize>,
    variables: BTreeMap<SymbolId, Variable>,
    /// The functions that have a name. They are evaluated where they are used.
    functions: FxHashMap<SymbolId, Function<'a>>,
    /// The functions and bodies of loops that have had their free pass.
    visited: FxHashSet<Span>,
    /// The functions that are being evaluated, the innermost last.
    running: Vec<Span>,
    /// What the innermost of them may return.
    returned: Vec<Value>,
    exports: Vec<Property>,
    /// These are read at the end, since they may change after they are exported.
    exported_variables: Vec<ExportedVariable>,
    effects: Vec<Value>,
    imports: Vec<String>,
    budget: usize,
    depth: usize,
}

struct Variable {
    value: Value,
    /// Whether its value is known to have gone somewhere else.
    is_passed_on: bool,
}

struct ExportedVariable {
    name: String,
    symbol: SymbolId,
    span: Span,
}

impl Evaluator<'_> {
    fn finish(mut self) -> Module {
        for exported in std::mem::take(&mut self.exported_variables) {
            let value = self.read(exported.symbol, exported.span);
            self.exports.push(Property::certain(&exported.name, value));
        }
        for (symbol, variable) in std::mem::take(&mut self.variables) {
            self.retire(symbol, variable);
        }
        let mut seen = FxHashSet::default();
        self.imports.retain(|specifier| seen.insert(specifier.clone()));
        Module { exports: Value::Object(self.exports), effects: Value::List(self.effects), imports: self.imports }
    }

    fn line(&self, span: Span) -> u32 {
        self.line_breaks.partition_point(|&offset| offset < span.start as usize) as u32 + 1
    }

    fn unknown(&self, span: Span, parts: Vec<Value>) -> Value {
        Value::Unknown { line: self.line(span), parts }
    }

    /// Runs `step` one level deeper, unless that is too deep.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEEPEST_CODE {
            return None;
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 1 << 20, || step(self));
        self.depth -= 1;
        Some(result)
    }

    /// Pays for one more pass over the code at `span`.
    fn may_visit(&mut self, span: Span) -> bool {
        self.visited.insert(span) || spend(&mut self.budget, 1 + span.size() as usize / 4)
    }

    fn copy(&mut self, value: &Value, span: Span) -> Value {
        if pay_for_copy(&mut self.budget, value, 0) { value.clone() } else { self.unknown(span, Vec::new()) }
    }

    fn symbol(&self, identifier: &IdentifierReference<'_>) -> Option<SymbolId> {
        self.scoping.get_reference(identifier.reference_id.get()?).symbol_id()
    }

    fn read(&mut self, symbol: SymbolId, span: Span) -> Value {
        if let Some(&function) = self.functions.get(&symbol) {
            return self.result_of(function);
        }
        if let Some(variable) = self.variables.get_mut(&symbol)
            && pay_for_copy(&mut self.budget, &variable.value, 0)
        {
            variable.is_passed_on = true;
            return variable.value.clone();
        }
        self.unknown(span, Vec::new())
    }

    fn define(&mut self, identifier: &BindingIdentifier<'_>, variable: Variable) {
        if let Some(symbol) = identifier.symbol_id.get()
            && let Some(earlier) = self.variables.insert(symbol, variable)
        {
            self.retire(symbol, earlier);
        }
    }

    fn retire(&mut self, symbol: SymbolId, variable: Variable) {
        if !variable.is_passed_on {
            self.effects.push(Value::object_with(self.scoping.symbol_name(symbol), variable.value));
        }
    }
}

fn spend(budget: &mut usize, cost: usize) -> bool {
    let is_affordable = *budget >= cost;
    *budget = budget.saturating_sub(cost);
    is_affordable
}

fn pay_for_copy(budget: &mut usize, value: &Value, depth: usize) -> bool {
    if *budget == 0 || depth > DEEPEST_COPY {
        return false;
    }
    let bytes: usize = match value {
        Value::Text(text) | Value::Path(_, text) | Value::Regex(text) => text.len(),
        Value::Object(properties) => properties.iter().flat_map(|property| &property.key).map(String::len).sum(),
        Value::Outside(reference) => reference.specifier.iter().chain(&reference.members).map(String::len).sum(),
        Value::Call(call) => call.name.len(),
        _ => 0,
    };
    let children = value.children();
    spend(budget, 1 + children.len() + bytes / BYTES_PER_VALUE)
        && children.into_iter().all(|child| pay_for_copy(budget, child, depth + 1))
}
