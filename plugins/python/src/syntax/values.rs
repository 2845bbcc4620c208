//! As much of an expression's value as can be told without running it: the name of a module, or the path of a folder.

use ruff_python_ast::{Expr, ExprCall, FStringPart, InterpolatedStringElement, Number, Operator};
use rustc_hash::FxHashMap;

use super::{OWN_NAME, SearchPath};

/// A longer chain of operators and calls is taken to be unknown.
const DEEPEST: usize = 16;
const LONGEST_VALUE: usize = 500;

/// The literal start of a string.
#[derive(Default, Clone)]
pub(super) struct Text {
    pub(super) start: String,
    /// Nothing follows the start.
    pub(super) is_whole: bool,
}

/// The variables that have been assigned so far.
#[derive(Default)]
pub(super) struct Values<'a> {
    /// Only those with names in upper case, which no parameter hides.
    constants: FxHashMap<&'a str, Text>,
    paths: FxHashMap<&'a str, SearchPath>,
}

impl<'a> Values<'a> {
    pub(super) fn assign(&mut self, target: &'a Expr, value: &Expr) {
        let Some(name) = target.as_name_expr().map(|name| name.id.as_str()) else { return };
        if is_constant(name) {
            let text = self.text(value);
            // A second assignment may be another branch's.
            self.constants.entry(name).and_modify(|known| *known = Text::default()).or_insert(text);
        }
        match self.path(value).filter(|path| path.is_from_file) {
            Some(path) => self.paths.insert(name, path),
            None => self.paths.remove(name),
        };
    }

    /// `__package__` is left out, so `f"{__package__}.a"` reads as the relative `.a`. `__name__` reads as [`OWN_NAME`].
    pub(super) fn text(&self, expression: &Expr) -> Text {
        let mut start = String::new();
        let is_whole = self.append(expression, &mut start, 0);
        Text { start, is_whole }
    }

    /// Returns whether all of the value is known.
    fn append(&self, expression: &Expr, text: &mut String, depth: usize) -> bool {
        let mut literal = |part: &str, is_whole: bool| {
            let fits = text.len() + part.len() <= LONGEST_VALUE;
            text.push_str(if fits { part } else { "" });
            is_whole && fits
        };
        let before = |template: &'_ Expr, mark: char| -> String {
            string_value(template).and_then(|template| template.split(mark).next()).unwrap_or_default().to_owned()
        };
        match expression {
            _ if depth > DEEPEST => false,
            Expr::StringLiteral(string) => literal(string.value.to_str(), true),
            Expr::Name(name) if name.id == "__package__" => true,
            Expr::Name(name) if name.id == OWN_NAME => literal(OWN_NAME, true),
            Expr::Name(name) => {
                self.constants.get(name.id.as_str()).is_some_and(|known| literal(&known.start, known.is_whole))
            }
            Expr::BinOp(sum) if sum.op == Operator::Add => {
                self.append(&sum.left, text, depth + 1) && self.append(&sum.right, text, depth + 1)
            }
            Expr::BinOp(format) if format.op == Operator::Mod => literal(&before(&format.left, '%'), false),
            Expr::Call(call)
                if let Expr::Attribute(method) = &*call.func
                    && method.attr.as_str() == "format" =>
            {
                literal(&before(&method.value, '{'), false)
            }
            Expr::FString(string) => string.value.iter().all(|part| self.append_part(part, text, depth)),
            _ => false,
        }
    }

    fn append_part(&self, part: &FStringPart, text: &mut String, depth: usize) -> bool {
        let elements = match part {
            FStringPart::FString(string) => &string.elements,
            FStringPart::Literal(literal) => {
                text.push_str(literal.as_str());
                return true;
            }
        };
        elements.iter().all(|element| match element {
            InterpolatedStringElement::Interpolation(hole) => self.append(&hole.expression, text, depth + 1),
            InterpolatedStringElement::Literal(literal) => {
                text.push_str(&literal.value);
                true
            }
        })
    }

    /// A path that is put together with `os.path` or `pathlib`.
    pub(super) fn path(&self, expression: &Expr) -> Option<SearchPath> {
        self.path_at(expression, 0)
    }

    fn path_at(&self, expression: &Expr, depth: usize) -> Option<SearchPath> {
        let inner = |expression: &Expr| self.path_at(expression, depth + 1);
        match expression {
            _ if depth > DEEPEST => None,
            Expr::Name(name) if name.id == "__file__" => {
                Some(SearchPath { relative: "file".to_owned(), is_from_file: true })
            }
            Expr::Name(name) => self.paths.get(name.id.as_str()).cloned(),
            Expr::StringLiteral(string) => {
                Some(SearchPath { relative: string.value.to_str().to_owned(), is_from_file: false })
            }
            Expr::Attribute(attribute) if attribute.attr.as_str() == "parent" => joined(inner(&attribute.value)?, ".."),
            Expr::Subscript(subscript) => {
                let parents =
                    subscript.value.as_attribute_expr().filter(|attribute| attribute.attr.as_str() == "parents")?;
                let Number::Int(index) = &subscript.slice.as_number_literal_expr()?.value else { return None };
                joined(inner(&parents.value)?, &"../".repeat(usize::from(index.as_u8()?) + 1))
            }
            Expr::BinOp(both) if matches!(both.op, Operator::Div | Operator::Add) => {
                let part = string_value(&both.right)?;
                joined(inner(&both.left)?, part)
            }
            Expr::Call(call) => self.path_of_call(call, depth),
            _ => None,
        }
    }

    fn path_of_call(&self, call: &ExprCall, depth: usize) -> Option<SearchPath> {
        let arguments = &call.arguments.args[..];
        let (start, parts) = match last_name(&call.func)? {
            "dirname" => return joined(self.path_at(arguments.first()?, depth + 1)?, ".."),
            "resolve" | "absolute" | "as_posix" | "joinpath" => (&*call.func.as_attribute_expr()?.value, arguments),
            "abspath" | "realpath" | "normpath" | "fspath" | "str" | "join" | "Path" | "PurePath" => {
                arguments.split_first()?
            }
            _ => return None,
        };
        let mut path = self.path_at(start, depth + 1)?;
        for part in parts {
            path = joined(path, if last_name(part) == Some("pardir") { ".." } else { string_value(part)? })?;
        }
        Some(path)
    }
}

fn joined(path: SearchPath, part: &str) -> Option<SearchPath> {
    let relative = format!("{}/{part}", path.relative);
    (relative.len() <= LONGEST_VALUE).then_some(SearchPath { relative, ..path })
}

pub(super) fn string_value(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

pub(super) fn is_constant(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// `c`, for `c` and for `a.b.c`.
pub(super) fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        _ => None,
    }
}
