//! The literal arguments of the call to `setup` in a setup.py. The script is never run.

use ruff_python_ast::{Expr, ExprCall, Stmt};
use toml::{Table, Value};

use crate::manifest::{elements, insert, table_of_lines};

/// Literals and variables that nest deeper than this are left out.
const DEEPEST: usize = 6;
/// Each use of a variable copies its value, so a longer script is not searched.
const LONGEST_SCRIPT: usize = 100_000;

pub(super) fn read(body: &[Stmt], text: &str) -> Table {
    let mut table = Table::new();
    if text.len() > LONGEST_SCRIPT {
        return table;
    }
    let guarded = body.iter().filter_map(Stmt::as_if_stmt).flat_map(|branching| &branching.body);
    for keyword in body.iter().chain(guarded).filter_map(setup_call).flat_map(|call| &call.arguments.keywords) {
        let Some((name, value)) = keyword.arg.as_ref().zip(literal(&keyword.value, body, 0)) else { continue };
        match (name.as_str(), value) {
            ("name", value) => insert(&mut table, "project/name", value),
            ("install_requires", value) => insert(&mut table, "project/dependencies", value),
            ("extras_require", value) => insert(&mut table, "project/optional-dependencies", value),
            ("package_dir", value) => insert(&mut table, "tool/setuptools/package-dir", value),
            ("entry_points", Value::Table(groups)) => {
                for (group, entries) in &groups {
                    let lines = elements(entries).iter().filter_map(Value::as_str).flat_map(str::lines);
                    insert(&mut table, &format!("project/entry-points/{group}"), table_of_lines(lines));
                }
            }
            _ => {}
        }
    }
    table
}

fn setup_call(statement: &Stmt) -> Option<&ExprCall> {
    let call = statement.as_expr_stmt()?.value.as_call_expr()?;
    (super::last_name(&call.func) == Some("setup")).then_some(call)
}

/// `body` is the script, for the values of its variables.
fn literal(expression: &Expr, body: &[Stmt], depth: usize) -> Option<Value> {
    let inner = |expression: &Expr| literal(expression, body, depth + 1);
    match expression {
        _ if depth > DEEPEST => None,
        Expr::StringLiteral(string) => Some(string.value.to_str().into()),
        Expr::List(list) => Some(Value::Array(list.elts.iter().filter_map(inner).collect())),
        Expr::Tuple(tuple) => Some(Value::Array(tuple.elts.iter().filter_map(inner).collect())),
        Expr::Dict(dictionary) => {
            let entries = dictionary.iter().filter_map(|item| {
                Some((item.key.as_ref()?.as_string_literal_expr()?.value.to_str().to_owned(), inner(&item.value)?))
            });
            Some(Value::Table(entries.collect()))
        }
        Expr::Name(name) if depth < 2 => {
            let is_it = |target: &Expr| target.as_name_expr().is_some_and(|target| target.id == name.id);
            inner(&body.iter().filter_map(Stmt::as_assign_stmt).find(|assign| assign.targets.iter().any(is_it))?.value)
        }
        _ => None,
    }
}
