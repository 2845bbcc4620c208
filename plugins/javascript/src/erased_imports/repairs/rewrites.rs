//! Rewrites one import so that it no longer loads its target: as `import type`, or past a barrel.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use probe_sdk::facts::{Edge, EdgeKind, ExportKind};
use probe_sdk::prelude::*;
use probe_sdk::text::Lines;
use probe_sdk::{Patch, path, text};

use crate::erased_imports::loading::{Load, Modules};
use crate::project::{Loader, Resolver, quoted};
use crate::syntax::imports::{Binding, Declaration, Form};
use crate::syntax::{Dialect, Lexed, Tokens};

/// A change to one import, after which it loads `instead`.
pub(super) struct Rewrite {
    pub(super) is_to_types: bool,
    pub(super) is_safe: bool,
    pub(super) instead: Vec<usize>,
    pub(super) patches: Vec<Patch>,
}

pub(super) struct Rewriter<'a> {
    pub(super) cx: &'a Context,
    pub(super) modules: &'a Modules,
    pub(super) resolver: &'a Resolver,
    /// What [`runs_something`] said of each barrel so far.
    pub(super) runs_something: BTreeMap<usize, bool>,
}

/// One import or export statement.
struct Statement<'a> {
    content: &'a str,
    tokens: Tokens<'a>,
    /// Where the tokens start in the content.
    offset: usize,
    declaration: Declaration,
    bindings: Vec<Binding>,
}

impl Rewriter<'_> {
    /// The rewrite of each of `loads`, which are all of one file.
    pub(super) fn rewrite_file(&mut self, loads: &[&Load<'_>]) -> Vec<Option<Rewrite>> {
        let content = self.cx.read_text(self.modules.path(loads[0].from)).unwrap_or_default();
        let lines = Lines::new(&content);
        let rewrite = |load: &&Load<'_>| self.rewrite(&content, lines.offset(load.edge.line, load.edge.column)?, load);
        loads.iter().map(rewrite).collect()
    }

    /// `specifier` is the offset of the load's specifier in `content`.
    fn rewrite(&mut self, content: &str, specifier: usize, load: &Load<'_>) -> Option<Rewrite> {
        let cx = self.cx;
        let modules = self.modules;
        let resolver = self.resolver;
        let file = self.modules.path(load.from);
        // It is read from its own keyword, so that it may stand in a component.
        let end = content[specifier..].find(['\n', '\r']).map_or(content.len(), |length| specifier + length);
        let starts = content[..specifier].rmatch_indices("port").filter_map(|(at, _)| at.checked_sub(2));
        let keywords = starts.filter(|&at| matches!(content.get(at..at + 2), Some("im" | "ex"))).take(16);
        keywords.filter(|&at| !content[..at].ends_with(char::is_alphanumeric)).find_map(|offset| {
            let lexed = Lexed::of_text(&content[offset..end], Dialect::TypeScript);
            let tokens = lexed.tokens(&content[offset..end]);
            let is_keyword = matches!(tokens.text(0), "import" | "export");
            let declaration = Declaration::read(tokens, 0)
                .filter(|found| is_keyword && offset + tokens.offset(found.specifier) == specifier)?;
            let statement =
                Statement { content, tokens, offset, bindings: declaration.bindings(tokens, 0), declaration };
            let (instead, edits) = if load.is_kept_by_options {
                (Vec::new(), statement.as_types()?)
            } else {
                statement.past_barrel(modules, resolver, load)?
            };
            let patches = edits
                .into_iter()
                .map(|(span, text)| Patch::replace(cx, file, span, &text).ok())
                .collect::<Option<_>>()?;
            let runs_something =
                *self.runs_something.entry(load.to).or_insert_with(|| runs_something(modules, load.to));
            let is_safe = !statement.has_a_directive() && !runs_something;
            Some(Rewrite { is_to_types: load.is_kept_by_options, is_safe, instead, patches })
        })
    }
}

/// Whether a barrel, or one that it re-exports, imports a file only to run it. Whoever goes past the barrel loses that.
fn runs_something(modules: &Modules, barrel: usize) -> bool {
    let mut open = vec![barrel];
    let mut seen = BTreeSet::from([barrel]);
    while let Some(file) = open.pop() {
        let imports = &modules.graph.files[file].imports;
        let is_bare = |edge: &Edge| modules.names(file, edge).is_some_and(|import| import.names.is_empty());
        let passed_on = imports.iter().filter(|edge| edge.kind == EdgeKind::Reexport);
        let passed_on: Vec<usize> = passed_on.filter_map(|edge| modules.position(edge.target.as_deref()?)).collect();
        if (file == barrel || !passed_on.is_empty())
            && imports.iter().any(|edge| !edge.type_only && !edge.lazy && is_bare(edge))
        {
            return true;
        }
        open.extend(passed_on.into_iter().filter(|next| seen.insert(*next)));
    }
    false
}

type Edits = Vec<(Range<usize>, String)>;

impl Statement<'_> {
    fn start(&self, token: usize) -> usize {
        self.offset + self.tokens.offset(token)
    }

    fn end(&self, token: usize) -> usize {
        self.start(token) + self.tokens.text(token).len()
    }

    /// The lines of the comments between its tokens.
    fn comments(&self) -> impl Iterator<Item = &str> {
        let gaps = (0..self.declaration.specifier).map(|token| &self.content[self.end(token)..self.start(token + 1)]);
        gaps.flat_map(text::lines).map(str::trim).filter(|line| !line.is_empty())
    }

    /// A comment that speaks to a tool about one line, which a rewrite may part from it.
    fn has_a_directive(&self) -> bool {
        let above = self.content[..self.start(0)].trim_end().rsplit('\n').next();
        let is_directive = |line: &str| ["@ts-", "-disable", "-ignore"].iter().any(|word| line.contains(word));
        self.comments().chain(above).any(is_directive)
    }

    fn as_types(&self) -> Option<Edits> {
        let has_default = self.bindings.first().is_some_and(|first| first.local == 1);
        if has_default && self.bindings.len() > 1 {
            // `import type` takes a default or a list, and not both.
            let all: Vec<Binding> =
                self.bindings.iter().map(|binding| Binding { is_type: false, ..binding.clone() }).collect();
            let is_list = all.iter().all(|binding| binding.name != "*");
            let span = self.start(1)..self.end(self.declaration.specifier - 2);
            return is_list.then(|| vec![(span, format!("type {}", self.list(&all)))]);
        }
        let marks = (2..self.declaration.specifier).filter(|&at| {
            self.tokens.text(at) == "type"
                && matches!(self.tokens.before(at), "{" | ",")
                && self.bindings.iter().any(|binding| binding.is_type && [at + 1, at + 3].contains(&binding.local))
        });
        let removals = marks.map(|mark| (self.start(mark)..self.start(mark + 1), String::new()));
        Some([(self.end(0)..self.end(0), " type".to_owned())].into_iter().chain(removals).collect())
    }

    /// One statement for each file that declares some of the names, and which of those files then load.
    fn past_barrel(&self, modules: &Modules, resolver: &Resolver, load: &Load<'_>) -> Option<(Vec<usize>, Edits)> {
        let barrel = load.edge.target.as_deref()?;
        let importer = resolver.importer(modules.path(load.from));
        let mut by_origin: BTreeMap<String, Vec<Binding>> = BTreeMap::new();
        let mut instead = Vec::new();
        for binding in &self.bindings {
            let export =
                modules.export(barrel, &binding.name).filter(|_| self.declaration.form != Form::ImportEquals)?;
            let origin = export.origin.as_ref();
            let specifier = match origin.map(|origin| (&origin.path, &origin.specifier)) {
                Some((Some(file), _)) => importer.specifier_for(file, &load.edge.specifier, &[], Loader::Statement)?,
                Some((None, Some(package))) if !package.starts_with('.') => package.clone(),
                None => load.edge.specifier.clone(),
                _ => return None,
            };
            let home = origin.map_or(Some(barrel), |origin| origin.path.as_deref());
            // A statement of types alone is written as `import type`, and so never loads.
            let is_type = binding.is_type
                || (export.kind == ExportKind::Type && path::extension(modules.path(load.from)).contains("ts"));
            instead.extend(home.and_then(|home| modules.position(home)).filter(|_| !is_type));
            let name = origin.map_or(&binding.name, |origin| &origin.name);
            by_origin.entry(specifier).or_default().push(Binding {
                name: if name == "export=" { "default" } else { name }.to_owned(),
                is_type,
                ..binding.clone()
            });
        }
        if by_origin.is_empty()
            || instead.contains(&load.to)
            || matches!(self.tokens.text(self.declaration.specifier + 1), "with" | "assert")
        {
            return None;
        }

        let last = self.declaration.specifier;
        let quote = self.tokens.text(last).chars().next()?;
        let semicolon = if self.tokens.text(last + 1) == ";" { ";" } else { "" };
        let before = self.content[..self.start(0)].rsplit(['\n', '\r']).next().unwrap_or_default();
        let indentation = &before[..before.len() - before.trim_start().len()];
        let statements = by_origin.iter().flat_map(|(specifier, bindings)| {
            let (whole, named): (Vec<Binding>, Vec<Binding>) =
                bindings.iter().cloned().partition(|binding| binding.name == "*");
            let clauses = whole
                .into_iter()
                .map(|binding| format!("* as {}", self.tokens.text(binding.local)))
                .chain((!named.is_empty()).then(|| self.clause(&named)));
            clauses
                .map(|clause| format!("{} {clause} from {}", self.tokens.text(0), quoted(specifier, quote)))
                .collect::<Vec<_>>()
        });
        Some((
            instead,
            vec![(
                self.start(0)..self.end(last),
                self.comments().map(|line| format!("{line}\n{indentation}")).collect::<String>()
                    + &statements.collect::<Vec<_>>().join(&format!("{semicolon}\n{indentation}")),
            )],
        ))
    }

    fn clause(&self, bindings: &[Binding]) -> String {
        let are_types = bindings.iter().all(|binding| binding.is_type);
        let bindings: Vec<Binding> = bindings
            .iter()
            .map(|binding| Binding { is_type: binding.is_type && !are_types, ..binding.clone() })
            .collect();
        let names = match &bindings[..] {
            [only] if only.name == "default" && self.tokens.text(0) == "import" => {
                self.tokens.text(only.local).to_owned()
            }
            _ => self.list(&bindings),
        };
        if are_types { format!("type {names}") } else { names }
    }

    /// With or without spaces inside the braces, as the statement has it.
    fn list(&self, bindings: &[Binding]) -> String {
        let item = |binding: &Binding| {
            let local = self.tokens.text(binding.local);
            let mark = if binding.is_type { "type " } else { "" };
            if local == binding.name { format!("{mark}{local}") } else { format!("{mark}{} as {local}", binding.name) }
        };
        let is_tight =
            (1..self.declaration.specifier).any(|at| self.tokens.text(at) == "{" && self.end(at) == self.start(at + 1));
        let space = if is_tight { "" } else { " " };
        format!("{{{space}{}{space}}}", bindings.iter().map(item).collect::<Vec<_>>().join(", "))
    }
}
