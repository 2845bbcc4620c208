//! Points a broken import at the place to which git saw its module, or its own file, move.

use std::ops::Range;

use probe_sdk::prelude::*;
use probe_sdk::{History, Moves, Patch, Repair, path, text};
use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use crate::modules::{Index, place_of};
use crate::syntax::with_suite;
use crate::{PYTHON, sources};

type Edits = Vec<(Range<usize>, String)>;

pub(crate) fn repairs(cx: &Context, findings: &[Finding], history: &History<'_>) -> Vec<Repair> {
    let paths = sources::paths(cx);
    let index = Index::new(cx, &paths);
    let findings: Vec<&Finding> = findings.iter().filter(|finding| PYTHON.has_file(&finding.path)).collect();
    let is_explained = |moves: &Moves, finding: &Finding| {
        Namer { index: &index, moves, importer: &finding.path }.renamed(&finding.subject).is_some()
    };
    if findings.is_empty() {
        return Vec::new();
    }
    let moves = history.moves_until(|moves| findings.iter().all(|finding| is_explained(moves, finding)));
    let repair = |finding: &Finding| {
        let namer = Namer { index: &index, moves: &moves, importer: &finding.path };
        let new = namer.renamed(&finding.subject)?;
        let code = cx.read_text(&finding.path).ok()?;
        let offset = text::offset(&code, finding.line?, finding.column?)?;
        let edits = with_suite(&code, "py", |suite, _| edits(&namer, &code, suite, offset, &finding.subject, &new))??;
        let patch =
            |(bytes, text): &(Range<usize>, String)| Patch::replace(cx, &finding.path, bytes.clone(), text).ok();
        let label = format!("import `{new}`: git reports the move");
        Some(Repair::new(finding, "follow-rename", label, edits.iter().map(patch).collect::<Option<_>>()?).safe(true))
    };
    findings.into_iter().filter_map(repair).collect()
}

/// Finds the present names of modules, for one importer.
struct Namer<'a> {
    index: &'a Index<'a>,
    moves: &'a Moves,
    importer: &'a str,
}

impl Namer<'_> {
    /// `None` unless exactly one module can have been meant.
    fn renamed(&self, module: &str) -> Option<String> {
        let level = module.len() - module.trim_start_matches('.').len();
        let below = module[level..].replace('.', "/");
        let mut names: Vec<String> = if level > 0 {
            let homes = self.moves.earlier_paths(self.importer).chain([self.importer]);
            let mut places =
                homes.filter_map(|home| path::join(path::ancestors(path::parent(home)).nth(level - 1)?, &below));
            Vec::from_iter(places.find_map(|place| self.present_place(&place)).and_then(|now| self.relative_name(&now)))
        } else {
            let places = self.moves.files.keys().flat_map(|file| path::ancestors(place_of(file)));
            let named = places.filter_map(|place| {
                let root = place.strip_suffix(&below).filter(|root| root.is_empty() || root.ends_with('/'))?;
                self.absolute_name(&self.present_place(place)?, root.trim_end_matches('/'))
            });
            named.collect()
        };
        names.sort();
        names.dedup();
        <[String; 1]>::try_from(names).ok().map(|[name]| name).filter(|name| name != module)
    }

    fn present_place(&self, place: &str) -> Option<String> {
        // git pairs empty files at random, so a package goes by its other files.
        let of_package = || self.moves.of_folder(place, |file| PYTHON.has_file(file) && !file.ends_with("__init__.py"));
        let of_file = |name: String| self.moves.files.get(&name).map(|now| place_of(now));
        let is_there = |place: &&str| self.index.module(place).is_some() || self.index.plain_folder(place).is_some();
        let moved =
            of_file(format!("{place}.py")).or_else(of_package).or_else(|| of_file(path::child(place, "__init__.py")));
        let unmoved = Some(place).filter(|place| self.index.module(place).is_some());
        unmoved.or(moved).filter(is_there).map(str::to_owned)
    }

    /// From `root` if the place is still below that, and else from above its outermost package.
    fn absolute_name(&self, place: &str, root: &str) -> Option<String> {
        let packages = path::ancestors(path::parent(place))
            .take_while(|folder| !folder.is_empty() && self.index.is_package(folder));
        let root = if path::is_inside(place, root) { root } else { path::parent(packages.last()?) };
        Some(place[root.len()..].trim_start_matches('/').replace('/', "."))
            .filter(|name| crate::syntax::is_dotted_name(name))
    }

    /// A relative name, unless that would lead out of the importer's packages.
    fn relative_name(&self, place: &str) -> Option<String> {
        let mut above = path::ancestors(path::parent(self.importer)).zip(1..);
        let (shared, level) = above.find(|(folder, _)| path::is_inside(place, folder))?;
        if level > 1 && !self.index.is_package(shared) {
            return self.absolute_name(place, shared);
        }
        Some(".".repeat(level) + &place[shared.len()..].trim_start_matches('/').replace('/', "."))
    }
}

/// For the import of `old` that starts at `offset`.
fn edits(namer: &Namer<'_>, code: &str, suite: &[Stmt], offset: usize, old: &str, new: &str) -> Option<Edits> {
    let mut finder = Finder { offset, found: None };
    finder.visit_body(suite);
    let at_offset =
        |start: usize| code[start..].starts_with(old).then(|| vec![(start..start + old.len(), new.to_owned())]);
    match finder.found {
        Some(Stmt::ImportFrom(import)) => of_import_from(namer, code, import, offset, old, new),
        Some(Stmt::Import(import))
            if import.names.iter().any(|own| own.start().to_usize() == offset && own.asname.is_none()) =>
        {
            // The code spells the whole name out wherever it uses the module.
            let package = old.split('.').next().filter(|package| new.split('.').next() == Some(package))?;
            let mut uses = DottedUses { namer, code, package, found: Vec::new(), is_hidden: false };
            uses.visit_body(suite);
            Some([at_offset(offset)?, uses.found].concat()).filter(|_| !uses.is_hidden)
        }
        Some(_) => at_offset(offset),
        // It is a string.
        None => at_offset(offset + 1),
    }
}

fn of_import_from(
    namer: &Namer<'_>,
    code: &str,
    import: &ast::StmtImportFrom,
    offset: usize,
    old: &str,
    new: &str,
) -> Option<Edits> {
    let written = ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |name| name.as_str());
    let module = Some(offset..offset + written.len()).filter(|_| code[offset..].starts_with(&written))?;
    if written == old {
        return Some(vec![(module, new.to_owned())]);
    }
    // The statement takes submodules. Their repairs make the same edits or separate ones, so they can be applied together.
    let (_, old_name) = split(old);
    let prefix = &old[..old.len() - old_name.len()];
    let renamed: Vec<Option<String>> =
        import.names.iter().map(|alias| namer.renamed(&format!("{prefix}{}", alias.name))).collect();
    let package_of = |place: usize| renamed[place].as_deref().map_or(&*written, |module| split(module).0);
    let item = |place: usize| {
        let alias = &import.names[place];
        let name = renamed[place].as_deref().map_or(&*alias.name, |module| split(module).1);
        let local = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
        if local == name { name.to_owned() } else { format!("{name} as {local}") }
    };
    let statement = |place: usize| match package_of(place) {
        "" => format!("import {}", item(place)),
        package => format!("from {package} import {}", item(place)),
    };
    let places = 0..import.names.len();
    let place = import.names.iter().position(|alias| alias.name.as_str() == old_name)?;
    let alias = &import.names[place];
    let (package, name) = split(new);
    let stays = |place: usize| package_of(place) == written;
    if stays(place) {
        return Some(vec![(alias.range().into(), item(place))]);
    }
    if !package.is_empty() && places.clone().all(|other| package_of(other) == package) {
        let own = (name != old_name).then(|| (alias.range().into(), item(place)));
        return Some(own.into_iter().chain([(module, package.to_owned())]).collect());
    }
    let start = import.start().to_usize();
    let indentation = code[..start].rsplit(['\n', '\r']).next().filter(|before| before.trim().is_empty())?;
    let next_line = format!("{}{indentation}", if code.contains("\r\n") { "\r\n" } else { "\n" });
    let removed = match places.clone().rfind(|&other| stays(other)) {
        Some(last) if last > place => alias.start().into()..import.names[place + 1].start().into(),
        Some(_) => import.names[place - 1].end().into()..alias.end().into(),
        None => return Some(vec![(import.range().into(), Vec::from_iter(places.map(statement)).join(&next_line))]),
    };
    Some(vec![(start..start, statement(place) + &next_line), (removed, String::new())])
}

/// `a.b` and `c` for `a.b.c`, and `..` and `c` for `..c`.
fn split(module: &str) -> (&str, &str) {
    let (package, name) = module.split_at(module.rfind('.').map_or(0, |dot| dot + 1));
    (if package.trim_matches('.').is_empty() { package } else { &package[..package.len() - 1] }, name)
}

/// Finds the import statement around an offset.
struct Finder<'a> {
    offset: usize,
    found: Option<&'a Stmt>,
}

impl<'a> StatementVisitor<'a> for Finder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        if Range::<usize>::from(statement.range()).contains(&self.offset) {
            self.found = Some(statement).filter(|own| own.is_import_stmt() || own.is_import_from_stmt());
            statement_visitor::walk_stmt(self, statement);
        }
    }
}

/// Renames every moved module that the code spells out below one package. So each import's repair makes the same edits.
struct DottedUses<'a> {
    namer: &'a Namer<'a>,
    code: &'a str,
    package: &'a str,
    found: Edits,
    /// A variable or a parameter has the package's name, so not every such name is a module's.
    is_hidden: bool,
}

impl Visitor<'_> for DottedUses<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        let written = &self.code[expression.range()];
        self.is_hidden |= expression.as_name_expr().is_some_and(|name| !name.ctx.is_load() && name.id == self.package);
        let is_below = |name: &str| name.strip_prefix(self.package).is_some_and(|rest| rest.starts_with('.'));
        let module = Some(written).filter(|name| expression.is_attribute_expr() && is_below(name));
        match module.and_then(|name| self.namer.renamed(name)).filter(|new| is_below(new)) {
            Some(new) => self.found.push((expression.range().into(), new)),
            None => visitor::walk_expr(self, expression),
        }
    }

    fn visit_parameter(&mut self, parameter: &ast::Parameter) {
        self.is_hidden |= parameter.name.as_str() == self.package;
        visitor::walk_parameter(self, parameter);
    }
}
