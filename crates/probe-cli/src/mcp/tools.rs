//! The tools, each with a description that tells an agent when to use it.

mod arguments;
mod repairs;

use probe_answers::affected::{self, Selection};
use probe_answers::queries::Types;
use probe_answers::symbols::calls::Direction;
use probe_answers::symbols::{Symbol, Wanted};
use probe_answers::{Project, check, context, unused};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::arguments::{
    Affected, Calls, Check, Consumers, Context, Cycles, Diff, Importers, Imports, Locate, Outline, Owners, Search,
    Select, Status, Unused, UnusedKind, Why, steps,
};
use crate::mcp::Error;
use crate::mcp::bounds::{MOST_BYTES, bounded, compact};

const PATHS_OF_A_REASON: usize = 20;
/// The rest of a search is rarely what was meant.
const MATCHES_BY_DEFAULT: usize = 12;

/// A string is the answer's whole text. Any other value is its structured content.
type Call = Box<dyn Fn(&Project, Value) -> Result<Value, Error> + Send>;

pub(crate) struct Tool {
    pub(crate) description: rmcp::model::Tool,
    pub(crate) call: Call,
}

pub(crate) fn all() -> Vec<Tool> {
    [about_files(), about_names(), about_changes()].into_iter().flatten().collect()
}

fn about_files() -> Vec<Tool> {
    vec![
        tool(
            "importers",
            "The files that import a file or a folder, directly or to a depth. Use it before you move, rename or delete one: \
             these imports would break.",
            |project, asked: Importers| {
                let file = file(project, &asked.file)?;
                let types = Types::skipped_if(asked.skip_types);
                bounded(project.now()?.importers(&file, steps(asked.depth), types)?, asked.limit)
            },
        ),
        tool(
            "imports",
            "What a file imports, or a folder from outside itself, resolved through aliases to files and packages.",
            |project, asked: Imports| {
                let file = file(project, &asked.file)?;
                let types = Types::skipped_if(asked.skip_types);
                bounded(project.now()?.imports(&file, types)?, asked.limit)
            },
        ),
        tool(
            "context",
            "Start here. One brief on the repository (packages, entry points, commands, docs, key files), on `paths` (outline, \
             users, tests, owners, findings), or with `base` on what a branch changed and whom that hits. It is quick.",
            brief,
        ),
        tool(
            "why",
            "A shortest chain of imports from a file to another file or to a package, with lines. Use it to learn why one pulls in the other.",
            |project, asked: Why| {
                let from = file(project, &asked.from)?;
                let to = file(project, &asked.to)?;
                bounded(project.now()?.why(&from, &to, &asked.to, Types::skipped_if(asked.skip_types))?, asked.limit)
            },
        ),
        tool(
            "consumers",
            "The files that import a package or a built-in module. Use it before you upgrade, replace or remove a dependency.",
            |project, asked: Consumers| {
                bounded(project.now()?.consumers(&asked.package, Types::skipped_if(asked.skip_types))?, asked.limit)
            },
        ),
        tool(
            "cycles",
            "The groups of files that load each other, each with its shortest loop and the imports to cut. Give a `limit` for whole lists.",
            |project, asked: Cycles| bounded(project.now()?.cycles()?, asked.limit),
        ),
        tool(
            "unused",
            "The files and exports that nothing uses, or only tests or their own file. With `why`, what keeps a file in use.",
            unused_code,
        ),
        tool(
            "owners",
            "Who owns files or folders by CODEOWNERS, with the line that decides.",
            |project, asked: Owners| bounded(project.now()?.owners(&files(project, &asked.files)?)?, asked.limit),
        ),
    ]
}

fn about_names() -> Vec<Tool> {
    vec![
        tool(
            "search",
            "Finds functions, classes, types and members by words of their names, paths and docs, the most used first, with \
             signatures. Use it to learn where a feature lives. It is quick, and works in every language.",
            |project, asked: Search| match (project.now()?.search(&asked.text)?, asked.limit) {
                (answer, None) => Ok(compact(answer, MATCHES_BY_DEFAULT)),
                (answer, limit) => bounded(answer, limit),
            },
        ),
        tool(
            "outline",
            "A file's declarations with their signatures and lines, and no bodies. Use it before you read a long file. \
             If not all fit, the longest are listed; ask for a range of lines to see the rest.",
            |project, asked: Outline| {
                let lines = asked.from_line.unwrap_or(1)..=asked.to_line.unwrap_or(u32::MAX);
                let answer = project.now()?.outline(&file(project, &asked.file)?)?;
                bounded(answer.map(|outline| outline.on_lines(lines)), asked.limit)
            },
        ),
        tool(
            "callers",
            "The calls of a function, method, class or component as the compiler sees them, each with the function that it stands \
             in, to a depth. Like `callees`, `def` and `refs`, it first indexes what changed, which can take a minute once. \
             In a language without an index, they are all `possible`.",
            |project, asked| calls(project, asked, Direction::Callers),
        ),
        tool("callees", "What a function calls, and where each of those is defined, to a depth.", |project, asked| {
            calls(project, asked, Direction::Callees)
        }),
        tool(
            "def",
            "Where a symbol is defined, through aliases and re-exports. Give FILE:LINE:COL to follow a name that you are reading.",
            |project, asked| locate(project, asked, Wanted::Definitions),
        ),
        tool(
            "refs",
            "Every use of a symbol, imports and types too, each with the declaration around it. Use it before you rename or change one.",
            |project, asked| locate(project, asked, Wanted::References),
        ),
        tool(
            "implementations",
            "The subclasses of a class, the types that satisfy an interface, or the members that override one.",
            |project, asked| locate(project, asked, Wanted::Implementations),
        ),
    ]
}

fn about_changes() -> Vec<Tool> {
    vec![
        tool(
            "affected",
            "The files, tests, packages or owners that a change can reach. Use it to choose the tests to run. It errs towards more, and says why.",
            affected,
        ),
        tool(
            "check",
            "Broken imports, cycles, dependency mistakes and the repository's own rules, less what is accepted. Use it after you edit, \
             with `base` \"HEAD\" for only what you brought in. `by_rule` counts all findings.",
            |project, asked: Check| {
                let request = check::Request { rules: asked.rules, base: asked.base, ignores_baseline: false };
                bounded(project.check(&project.now()?, &request)?, asked.limit)
            },
        ),
        tool(
            "fix",
            "The ways to repair each finding of `check`, as diffs. It changes nothing: make the edit yourself, or run \
             `probe fix --apply --yes` for those that are `safe`.",
            repairs::preview,
        ),
        tool(
            "diff",
            "The files, imports, exports, package links and findings that came or went between two revisions. For a summary, use `context`.",
            |project, asked: Diff| bounded(project.diff(&asked.base, asked.head.as_deref())?, asked.limit),
        ),
        tool(
            "status",
            "Whether the sidecars that `probe run` wrote are fresh. The other tools do not depend on that: their answers are always current.",
            |project, asked: Status| {
                let view = project.now()?;
                let mut indices = view.session().status(&asked.probes)?;
                let databases = view.session().database_ages(indices.iter().map(|index| index.probe.as_str()));
                let lists = indices.iter_mut().filter_map(|index| Some(&mut index.reason.as_mut()?.paths));
                let cut: usize = lists.map(|paths| paths.drain(paths.len().min(PATHS_OF_A_REASON)..).count()).sum();
                Ok(json!({ "indices": indices, "databases": databases, "truncated": cut > 0 }))
            },
        ),
    ]
}

pub(crate) fn tool<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    about: &'static str,
    call: fn(&Project, A) -> Result<Value, Error>,
) -> Tool {
    let mut schema = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<A>();
    schema.remove("title");
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    let read = |arguments: Value| serde_json::from_value(arguments).map_err(Error::WrongArguments);
    Tool {
        description: rmcp::model::Tool::new(name, about, schema.as_object().cloned().unwrap_or_default())
            .with_annotations(annotations),
        call: Box::new(move |project, arguments| call(project, read(arguments)?)),
    }
}

fn file(project: &Project, given: &str) -> Result<String, Error> {
    Ok(project.places().inside(given, &project.places().root)?)
}

fn files(project: &Project, given: &[String]) -> Result<Vec<String>, Error> {
    given.iter().map(|given| file(project, given)).collect()
}

fn brief(project: &Project, asked: Context) -> Result<Value, Error> {
    let answer = project.context(&context::Request { paths: files(project, &asked.paths)?, base: asked.base })?;
    let budget = asked.budget.unwrap_or(context::DEFAULT_BUDGET).min(MOST_BYTES / context::BYTES_PER_TOKEN);
    if asked.json {
        let text = context::fit(&answer, budget, probe_render::brief_json)?;
        return Ok(serde_json::from_str(&text).expect("it was just written as JSON"));
    }
    Ok(context::fit(&answer, budget, probe_render::brief_markdown)?.into())
}

fn unused_code(project: &Project, asked: Unused) -> Result<Value, Error> {
    let wanted = match asked.select {
        None => unused::Wanted::Both,
        Some(UnusedKind::Files) => unused::Wanted::Files,
        Some(UnusedKind::Exports) => unused::Wanted::Exports,
    };
    match asked.why {
        Some(given) => bounded(project.now()?.why_in_use(&file(project, &given)?)?, asked.limit),
        None => bounded(project.now()?.unused(wanted)?, asked.limit),
    }
}

fn calls(project: &Project, asked: Calls, direction: Direction) -> Result<Value, Error> {
    let symbol = Symbol::parse(&asked.symbol, |given| file(project, given))?;
    bounded(project.now()?.calls(symbol, direction, steps(asked.depth))?, asked.limit)
}

fn locate(project: &Project, asked: Locate, wanted: Wanted) -> Result<Value, Error> {
    let symbol = Symbol::parse(&asked.symbol, |given| file(project, given))?;
    bounded(project.now()?.locate(symbol, wanted, !asked.no_scip)?, asked.limit)
}

fn affected(project: &Project, asked: Affected) -> Result<Value, Error> {
    let request = affected::Request {
        files: files(project, &asked.files)?,
        base: asked.base,
        select: match asked.select {
            None if !asked.runners.is_empty() => Selection::Tests,
            None | Some(Select::Files) => Selection::Files,
            Some(Select::Tests) => Selection::Tests,
            Some(Select::Packages) => Selection::Packages,
            Some(Select::Owners) => Selection::Owners,
        },
        runners: asked.runners,
        as_folders: false,
        through_barrels: asked.through_barrels,
        types: Types::skipped_if(asked.skip_types),
        why: asked.why,
        ..affected::Request::default()
    };
    bounded(project.affected(&request)?, asked.limit)
}
