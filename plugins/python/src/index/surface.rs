//! What other files can see of one file, declaration by declaration, and what must be changed in its copy.

mod mentions;

use probe_sdk::mentions::hash;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::{Digest, Hasher};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::mentions::Mentions;
use self::mentions::Reader;
use super::CONSTRUCTOR;
use crate::syntax::with_suite;

#[derive(Serialize, Deserialize)]
pub(super) struct ReadSurface;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Surface {
    /// In bytes.
    pub(super) size: u64,
    pub(super) is_too_deep: bool,
    /// At any depth, in the order of the text.
    pub(super) imports: Vec<ImportSite>,
    /// The bytes at which each starts and ends, with its quotes.
    pub(super) quoted_annotations: Vec<(usize, usize)>,
    /// In the order of the text.
    pub(super) items: Vec<Item>,
    /// Those of the whole file.
    pub(super) mentions: Mentions,
}

/// The name of a module in an import.
#[derive(Serialize, Deserialize)]
pub(super) struct ImportSite {
    pub(super) module: String,
    pub(super) form: ImportForm,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) line: u32,
    pub(super) column: u32,
    /// The hash of each name that it binds, with that of the name that it takes from the module.
    pub(super) bindings: Vec<(u32, Option<u32>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ImportForm {
    /// `import a.b`
    Plain,
    /// `import a.b as c`
    Renamed,
    /// `from a import b`
    From,
    /// `from a import *`
    Star,
}

/// Some code on which the types of some names depend.
#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    /// The hashes of those names.
    pub(super) names: Vec<u32>,
    /// They are members of a class, and not names of the module.
    pub(super) is_member: bool,
    pub(super) digest: Digest,
    pub(super) mentions: Mentions,
}

register_extractor!(ReadSurface);

impl Extractor for ReadSurface {
    type Facts = Surface;

    fn extract(&self, source: &Source<'_>) -> Surface {
        let text = source.text();
        let read = with_suite(text, source.extension(), |suite, _| read(suite, text));
        Surface {
            size: text.len() as u64,
            ..read.unwrap_or_else(|| Surface { is_too_deep: true, ..Surface::default() })
        }
    }

    /// The digest of a short statement lets anyone check a guess at its value.
    fn may_cache(&self, source: &Source<'_>, _: &Surface) -> bool {
        !source.has_secret()
    }
}

fn read(suite: &[Stmt], text: &str) -> Surface {
    let Reader { mentions, mut imports, quoted_annotations, .. } = Reader::of(text, |reader| reader.body(suite));
    let mut positions = Positions::new(text);
    for site in &mut imports {
        (site.line, site.column) = positions.at(site.start);
    }
    let mut items = Items { text, all: Vec::new(), assignments: FxHashMap::default(), unused: FxHashSet::default() };
    items.add_module_code(suite, &Part::default());
    Surface { imports, quoted_annotations, items: items.all, mentions, ..Surface::default() }
}

/// Pieces of code that make up an item.
#[derive(Default, Clone)]
struct Part {
    digests: Vec<Digest>,
    mentions: Mentions,
}

impl Part {
    fn with(mut self, other: &Self) -> Self {
        self.digests.extend(&other.digests);
        self.mentions.extend(&other.mentions);
        self
    }
}

struct Items<'a> {
    text: &'a str,
    all: Vec<Item>,
    /// How often each variable of the module has been assigned or used so far. The order of statements decides its type.
    assignments: FxHashMap<u32, usize>,
    /// The variables that no statement has used since they were assigned. The first use completes a type such as that of `[]`.
    unused: FxHashSet<u32>,
}

impl<'a> Items<'a> {
    fn part(&self, range: TextRange, reader: &Reader<'_>) -> Part {
        Part { digests: vec![Digest::of(&self.text[range])], mentions: reader.mentions.clone() }
    }

    fn read(&self, statement: &'a Stmt) -> (Part, Reader<'a>) {
        let reader = Reader::of(self.text, |reader| reader.body(std::slice::from_ref(statement)));
        (self.part(statement.range(), &reader), reader)
    }

    fn add(&mut self, names: Vec<u32>, is_member: bool, mut part: Part) {
        if names.is_empty() {
            return;
        }
        let mut digest = Hasher::new();
        part.digests.iter().for_each(|own| _ = digest.add(own));
        part.mentions.sort();
        for count in part.mentions.names.iter().filter_map(|name| self.assignments.get(name)) {
            digest.add(count.to_le_bytes());
        }
        self.all.push(Item { names, is_member, digest: digest.finish(), mentions: part.mentions });
    }

    /// `conditions` are those under which the statements run.
    fn add_module_code(&mut self, statements: &'a [Stmt], conditions: &Part) {
        for statement in statements {
            match statement {
                Stmt::FunctionDef(function) => {
                    let (part, body) = self.of_function(function, statement);
                    self.add(vec![hash(&function.name)], false, part.with(conditions));
                    self.add(body.globals.clone(), false, self.part(statement.range(), &body));
                }
                Stmt::ClassDef(class) => {
                    let part = self.of_class(class, hash(&class.name));
                    self.add(vec![hash(&class.name)], false, part.with(conditions));
                }
                Stmt::If(branching) => {
                    let mut conditions = self.add_condition(Some(&branching.test), conditions);
                    self.add_module_code(&branching.body, &conditions);
                    for clause in &branching.elif_else_clauses {
                        conditions = self.add_condition(clause.test.as_ref(), &conditions);
                        self.add_module_code(&clause.body, &conditions);
                    }
                }
                Stmt::Try(attempt) => {
                    let handlers = attempt.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(own)| &own.body[..]);
                    let mut conditions = conditions.clone();
                    for body in
                        [&attempt.body[..]].into_iter().chain(handlers).chain([&attempt.orelse[..], &attempt.finalbody])
                    {
                        conditions = self.add_condition(None, &conditions);
                        self.add_module_code(body, &conditions);
                    }
                }
                // Where an import leads is added for each of its names apart.
                Stmt::Import(_) | Stmt::ImportFrom(_) => {
                    self.add(self.read(statement).1.bound, false, conditions.clone())
                }
                _ => {
                    let (part, reader) = self.read(statement);
                    self.add_statement(
                        &reader,
                        part.with(conditions),
                        statement.is_assign_stmt() || statement.is_ann_assign_stmt(),
                    );
                }
            }
        }
    }

    fn add_condition(&mut self, test: Option<&'a Expr>, outer: &Part) -> Part {
        let reader = Reader::of(self.text, |reader| test.into_iter().for_each(|test| reader.expression(test)));
        let part = self.part(test.map_or_else(TextRange::default, Ranged::range), &reader).with(outer);
        self.add_statement(&reader, part.clone(), false);
        part
    }

    /// A statement other than an assignment can narrow a variable, or fill an empty list, and so decide its type.
    fn add_statement(&mut self, reader: &Reader<'_>, part: Part, is_assignment: bool) {
        let mut names = reader.bound.clone();
        let is_changed = |name: &&u32| {
            let is_its_first_use = self.unused.remove(name);
            self.assignments.contains_key(name)
                && (!is_assignment || is_its_first_use || reader.subscripted.contains(name))
        };
        names.extend(reader.mentions.names.iter().filter(is_changed));
        self.unused.extend(&reader.bound);
        self.add(names.clone(), false, part);
        for name in names {
            *self.assignments.entry(name).or_default() += 1;
        }
    }

    /// What its callers can see, and all that it has. Without an annotation, its result is inferred from its body.
    fn of_function(&self, function: &'a ast::StmtFunctionDef, statement: &'a Stmt) -> (Part, Reader<'a>) {
        let (whole, reader) = self.read(statement);
        if function.returns.is_none() && function.name.as_str() != CONSTRUCTOR {
            return (whole, reader);
        }
        let end = function.returns.as_ref().map_or(function.parameters.end(), |returns| returns.end());
        let head = Reader::of(self.text, |head| head.function_head(function));
        let mut part = self.part(TextRange::new(function.start(), end), &head);
        part.digests.push(Digest::of([u8::from(reader.has_yield)]));
        (part, reader)
    }

    /// Adds its members, and returns what counts wherever the class does: its head, its fields and its special methods.
    /// `outermost` is the name by which its module has it.
    fn of_class(&mut self, class: &'a ast::StmtClassDef, outermost: u32) -> Part {
        let head = Reader::of(self.text, |head| head.class_head(class));
        let ends = [class.arguments.as_deref().map(Ranged::end), class.type_params.as_deref().map(Ranged::end)];
        let end = ends.into_iter().flatten().next().unwrap_or(class.name.end());
        let mut whole = self.part(TextRange::new(class.start(), end), &head);
        let is_a_protocol = self.text[TextRange::new(class.name.end(), end)].contains("Protocol");
        let mut of_a_member = Part { digests: vec![Digest::of(class.name.as_str())], mentions: Mentions::default() };
        of_a_member.mentions.names.push(outermost);

        for statement in &class.body {
            let (names, mut part, counts_for_the_class) = match statement {
                Stmt::FunctionDef(method) => {
                    let (part, body) = self.of_function(method, statement);
                    self.add_attributes(statement, &body, &of_a_member);
                    let is_special =
                        method.name.starts_with("__") && method.name.ends_with("__") || method.name.as_str() == "keys";
                    (vec![hash(&method.name)], part, is_special || is_a_protocol)
                }
                Stmt::ClassDef(inner) => (vec![hash(&inner.name)], self.of_class(inner, outermost), false),
                Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => continue,
                _ => {
                    let (part, reader) = self.read(statement);
                    let attributes = reader.attributes.iter().map(|(name, _)| *name);
                    (reader.bound.iter().copied().chain(attributes).collect(), part, true)
                }
            };
            // In the body of a class, a plain name may be one of its members.
            if !statement.is_function_def_stmt() || is_a_protocol {
                part.mentions.attributes.extend(part.mentions.names.iter().chain(&names));
            } else if let Stmt::FunctionDef(method) = statement {
                part.mentions
                    .attributes
                    .extend(Reader::of(self.text, |head| head.function_head(method)).mentions.names);
            }
            if counts_for_the_class {
                whole = whole.with(&part);
            }
            self.add(names, true, part.with(&of_a_member));
        }
        whole
    }

    /// Those that a method assigns. Without an annotation, the type of one may follow from anything in that method.
    fn add_attributes(&mut self, method: &Stmt, body: &Reader<'a>, of_a_member: &Part) {
        let mut inferred = Vec::new();
        for &(name, annotation) in &body.attributes {
            let Some(annotation) = annotation else {
                inferred.push(name);
                continue;
            };
            let reader = Reader::of(self.text, |reader| reader.annotation(annotation));
            self.add(vec![name], true, self.part(annotation.range(), &reader).with(of_a_member));
        }
        self.add(inferred, true, self.part(method.range(), body).with(of_a_member));
        self.add(body.globals.clone(), false, self.part(method.range(), body));
    }
}
