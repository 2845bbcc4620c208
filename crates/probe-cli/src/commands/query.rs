mod names;
mod possible;
mod unused;

use probe_answers::owners::Ownership;
use probe_answers::queries::{Cycles, FileImports, Outgoing, Why};
use probe_answers::symbols::calls::Direction;
use probe_answers::symbols::{Symbol, Wanted};
use probe_answers::{Project, overview};
use probe_sdk::facts::{Edge, EdgeKind};
use probe_sdk::{CycleEdge, text};

use crate::arguments::Global;
use crate::arguments::answers::{Query, Question};
use crate::presenting::{as_argument, file_argument, file_arguments, lines, place, present};
use crate::terminal::{self, BOLD, DIM, PLAIN, Table, WARN, inert, name_of};
use crate::{Answer, Error};

/// A larger group is given by its size alone. JSON has its files.
const FILES_LISTED: usize = 12;
const MATCHES_BY_DEFAULT: usize = 20;

pub(super) fn query(project: &Project, global: &Global, arguments: &Query) -> Result<Answer, Error> {
    let view = project.now()?;
    let format = global.format;
    let limit = arguments.limit;
    let file = |given: &str| file_argument(project, given);
    let mut is_found = true;
    match &arguments.question {
        Question::Importers { file: given, depth, types } => {
            let answer = view.importers(&file(given)?, *depth, types.get())?.limit(limit);
            present(&answer, format, |body| {
                possible::note(&body.possible, limit);
                lines(body.importers.iter().map(|importer| &importer.import.path))
            })?;
        }
        Question::Imports { file: given, types } => {
            present(&view.imports(&file(given)?, types.get())?.limit(limit), format, imports)?
        }
        Question::Why { from, to, types } => {
            let answer = view.why(&file(from)?, &file(to)?, to, types.get())?.limit(limit);
            is_found = answer.body.found;
            present(&answer, format, why)?;
        }
        Question::Unused(asked) => is_found = unused::answer(project, &view, asked, format, limit)?,
        Question::Cycles => present(&view.cycles()?.limit(limit), format, cycles)?,
        Question::Consumers { package, types } => {
            let answer = view.consumers(package, types.get())?.limit(limit);
            present(&answer, format, |body| lines(body.consumers.iter().map(|import| &import.path)))?;
        }
        question @ (Question::Def(asked) | Question::Refs(asked) | Question::Implementations(asked)) => {
            let wanted = match question {
                Question::Def(_) => Wanted::Definitions,
                Question::Refs(_) => Wanted::References,
                _ => Wanted::Implementations,
            };
            let answer = view.locate(Symbol::parse(&asked.symbol, file)?, wanted, !asked.no_scip)?.limit(limit);
            is_found = wanted != Wanted::Definitions || answer.total > 0;
            present(&answer, format, |body| names::locations(body) + &possible::lines(&body.possible, limit))?;
        }
        question @ (Question::Callers(asked) | Question::Callees(asked)) => {
            let direction =
                if matches!(question, Question::Callers(_)) { Direction::Callers } else { Direction::Callees };
            let answer = view.calls(Symbol::parse(&asked.symbol, file)?, direction, asked.depth)?;
            present(&answer.limit(limit), format, |body| names::calls(body) + &possible::lines(&body.possible, limit))?;
        }
        Question::Outline { file: given } => {
            present(&view.outline(&file(given)?)?.limit(limit), format, names::outline)?
        }
        Question::Search { text } => {
            let answer = view.search(&text.join(" "))?.limit(limit.or(Some(MATCHES_BY_DEFAULT)));
            is_found = answer.total > 0;
            present(&answer, format, names::search)?;
        }
        Question::Owners { files } => {
            present(&view.owners(&file_arguments(project, files)?)?.limit(limit), format, owners)?
        }
    }
    // The program ends here, and freeing a large graph piece by piece would only delay that.
    std::mem::forget(view);
    Ok(is_found.into())
}

fn destination(edge: &Edge) -> &str {
    edge.target.as_deref().unwrap_or(&edge.specifier)
}

fn remarks(edge: &Edge) -> String {
    let kind = Some(name_of(edge.kind)).filter(|_| !matches!(edge.kind, EdgeKind::Import | EdgeKind::Mock));
    let kind = if edge.kind == EdgeKind::Auto {
        Some(format!("uses {} without an import", inert(&edge.specifier)))
    } else {
        kind
    };
    let remark = Some(overview::remark(edge).to_owned()).filter(|remark| !remark.is_empty());
    let reason = edge.reason.map(|reason| name_of(reason).replace('_', " "));
    [kind, remark, reason].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn imports(body: &FileImports) -> String {
    let mut table = Table::default();
    for Outgoing { path, edge, files } in &body.imports {
        let place = match (path, files) {
            (Some(path), Some(files @ 2..)) => {
                format!("{path}:{} and {}", edge.line, text::count(files - 1, "more file"))
            }
            (Some(path), _) => format!("{path}:{}", edge.line),
            (None, _) => format!("line {}", edge.line),
        };
        // A folder's imports of one package are one row, whatever their subpaths.
        let module = edge.module().filter(|_| path.is_some() && edge.target.is_none());
        let outside =
            if edge.target.is_none() && edge.reason.is_none() { name_of(edge.resolution) } else { String::new() };
        let words: Vec<String> = [outside, remarks(edge)].into_iter().filter(|word| !word.is_empty()).collect();
        let style = if edge.reason.is_some() { WARN } else { PLAIN };
        table.row([
            (style, &as_argument(module.as_deref().unwrap_or(destination(edge)))),
            (DIM, &place),
            (DIM, &words.join(", ")),
        ]);
    }
    table.render()
}

fn why(body: &Why) -> String {
    if !body.found {
        terminal::note(&format!("no chain of imports leads from {} to {}", inert(&body.from), inert(&body.to)));
    }
    let mut table = Table::default();
    for import in &body.chain {
        let target = format!("-> {}", destination(&import.edge));
        table.row([
            (PLAIN, &format!("{}:{}", import.path, import.edge.line)),
            (PLAIN, &target),
            (DIM, &remarks(&import.edge)),
        ]);
    }
    table.render()
}

fn cycles(body: &Cycles) -> String {
    if body.cycles.is_empty() {
        terminal::note("no files load each other");
    }
    let edges = |edges: &[CycleEdge]| -> String {
        edges
            .iter()
            .map(|edge| {
                format!("    {} {DIM}->{DIM:#} {}\n", place(&edge.from, Some(edge.line), None), inert(&edge.to))
            })
            .collect()
    };
    let groups = body.cycles.iter().map(|group| {
        let cycle = &group.cycle;
        let size = text::count(group.size, "file");
        let files =
            if group.size <= FILES_LISTED { format!(": {}", inert(&cycle.files.join(", "))) } else { String::new() };
        let shortest = edges(&cycle.shortest_loop);
        let cut = edges(&cycle.cut);
        format!(
            "{BOLD}a cycle of {size}{BOLD:#}{files}\n  shortest loop:\n{shortest}  to break it, cut {}:\n{cut}",
            text::count(group.cut_size, "import")
        )
    });
    groups.collect::<Vec<_>>().join("\n")
}

fn owners(body: &Ownership) -> String {
    let mut table = Table::default();
    for file in &body.files {
        let (style, owners) =
            if file.owners.is_empty() { (DIM, "(no owner)".to_owned()) } else { (PLAIN, file.owners.join(" ")) };
        table.row([(PLAIN, &as_argument(&file.path)), (style, &owners)]);
    }
    table.render()
}
