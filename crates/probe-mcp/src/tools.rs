//! The tools, their arguments, and the bounds on their answers.

use probe_answers::affected::{self, Selection};
use probe_answers::queries::Types;
use probe_answers::symbols::{Symbol, Wanted};
use probe_answers::{Answer, Listing, Project, check, unused};
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;

const DEFAULT_LIMIT: usize = 100;
/// Whatever the limit, an answer is cut until it fits an agent's context.
const MOST_BYTES: usize = 48 << 10;
const PATHS_OF_A_REASON: usize = 20;

type Call = Box<dyn Fn(&Project, Value) -> Result<Value, Error> + Send>;

pub(crate) struct Tool {
    pub(crate) description: rmcp::model::Tool,
    pub(crate) call: Call,
}

/// Declares a tool's arguments. Each also takes a `limit`.
macro_rules! arguments {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name {
            $($fields)*
            /// The most results to return; 100 by default.
            limit: Option<usize>,
        }
    };
}

arguments!(Importers {
    file: String,
    /// How many imports away to look: 1 by default, or "all".
    depth: Option<Depth>,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    skip_types: bool,
});
arguments!(Imports {
    file: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    skip_types: bool,
});
arguments!(Why {
    from: String,
    /// A file, or the name of a package.
    to: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    skip_types: bool,
});
arguments!(Cycles {});
arguments!(Unused {
    /// Instead of the list, give the chain from this file to the entry point that keeps it in use.
    why: Option<String>,
});
arguments!(Consumers {
    /// Such as `react`, `lodash/fp`, `node:fs`, or the name of a workspace package.
    package: String,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    skip_types: bool,
});
arguments!(Locate {
    /// A name such as `format` or `Cart.total`, or FILE:LINE:COL.
    symbol: String,
    /// Answer from imports and exports alone. That is quick, but finds only exports and the imports of them.
    #[serde(default)]
    no_scip: bool,
});
arguments!(Affected {
    /// Files or folders that count as changed. With neither these nor a base, it is the uncommitted work.
    #[serde(default)]
    files: Vec<String>,
    /// A git revision: take everything since its merge base with HEAD.
    base: Option<String>,
    /// What to list; files by default.
    select: Option<Select>,
    /// Only the tests of these runners, such as vitest, pytest or go, or `all`. By default, a repository with JavaScript
    /// tests lists only those, and counts the rest in `other_runners`.
    #[serde(default)]
    runners: Vec<String>,
    /// Follow imported names through re-exports, for a smaller selection.
    #[serde(default)]
    through_barrels: bool,
    /// Leave out imports that are marked as types only.
    #[serde(default)]
    skip_types: bool,
    /// Add the chain from each result to a change.
    #[serde(default)]
    why: bool,
});
arguments!(Check {
    /// A git revision: report only what is new since its merge base with HEAD.
    base: Option<String>,
    /// Only these rules.
    #[serde(default)]
    rules: Vec<String>,
});

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    /// The probes to judge; by default those that have run.
    #[serde(default)]
    probes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "depth is a number from 1, or \"all\"")]
enum Depth {
    Steps(std::num::NonZeroUsize),
    Word(All),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Select {
    Files,
    Tests,
    Packages,
}

pub(crate) fn all() -> Vec<Tool> {
    vec![
        tool("importers", "The files that import a file, directly or to a depth.", |project, asked: Importers| {
            let depth = asked.depth.map_or(1, |depth| match depth {
                Depth::Steps(steps) => steps.get(),
                Depth::Word(All::All) => usize::MAX,
            });
            bounded(
                project.now()?.importers(&file(project, &asked.file)?, depth, Types::skipped_if(asked.skip_types))?,
                asked.limit,
            )
        }),
        tool("imports", "What a file imports, resolved to files and packages.", |project, asked: Imports| {
            bounded(
                project.now()?.imports(&file(project, &asked.file)?, Types::skipped_if(asked.skip_types))?,
                asked.limit,
            )
        }),
        tool(
            "why",
            "A shortest chain of imports from a file to another file or to a package, with lines.",
            |project, asked: Why| {
                let (from, to) = (file(project, &asked.from)?, file(project, &asked.to)?);
                bounded(project.now()?.why(&from, &to, &asked.to, Types::skipped_if(asked.skip_types))?, asked.limit)
            },
        ),
        tool(
            "cycles",
            "The groups of files that load each other, each with its shortest loop and the imports to cut.",
            |project, asked: Cycles| bounded(project.now()?.cycles()?, asked.limit),
        ),
        tool(
            "unused",
            "The files and exports that nothing uses, or only tests or their own file.",
            |project, asked: Unused| match asked.why {
                Some(given) => bounded(project.now()?.why_in_use(&file(project, &given)?)?, asked.limit),
                None => bounded(project.now()?.unused(unused::Wanted::Both)?, asked.limit),
            },
        ),
        tool("consumers", "The files that import a package or a built-in module.", |project, asked: Consumers| {
            bounded(project.now()?.consumers(&asked.package, Types::skipped_if(asked.skip_types))?, asked.limit)
        }),
        tool(
            "def",
            "Where a symbol is defined. Indexing what changed can take minutes; `no_scip` avoids that.",
            |project, asked| locate(project, asked, Wanted::Definitions),
        ),
        tool(
            "refs",
            "Where a symbol is used. Indexing what changed can take minutes; `no_scip` avoids that.",
            |project, asked| locate(project, asked, Wanted::References),
        ),
        tool(
            "affected",
            "The files, tests or packages that a change can reach. It errs towards more, and says why.",
            affected,
        ),
        tool(
            "check",
            "Broken imports, cycles, dependency mistakes and the repository's own rules, less what is accepted.",
            |project, asked: Check| {
                let request = check::Request { rules: asked.rules, base: asked.base, ignores_baseline: false };
                bounded(project.check(&project.now()?, &request)?, asked.limit)
            },
        ),
        tool(
            "status",
            "Whether the sidecars on disk are fresh. The other tools refresh what they need themselves.",
            |project, asked: Status| {
                let mut indices = project.now()?.session().status(&asked.probes)?;
                let lists = indices.iter_mut().filter_map(|index| Some(&mut index.reason.as_mut()?.paths));
                let cut: usize = lists.map(|paths| paths.drain(paths.len().min(PATHS_OF_A_REASON)..).count()).sum();
                Ok(json!({ "indices": indices, "truncated": cut > 0 }))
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

fn locate(project: &Project, asked: Locate, wanted: Wanted) -> Result<Value, Error> {
    let symbol = Symbol::parse(&asked.symbol, |given| file(project, given))?;
    bounded(project.now()?.locate(symbol, wanted, !asked.no_scip)?, asked.limit)
}

fn affected(project: &Project, asked: Affected) -> Result<Value, Error> {
    let request = affected::Request {
        files: asked.files.iter().map(|given| file(project, given)).collect::<Result<_, _>>()?,
        base: asked.base,
        select: match asked.select {
            None if !asked.runners.is_empty() => Selection::Tests,
            None | Some(Select::Files) => Selection::Files,
            Some(Select::Tests) => Selection::Tests,
            Some(Select::Packages) => Selection::Packages,
        },
        runners: asked.runners,
        as_folders: false,
        through_barrels: asked.through_barrels,
        types: Types::skipped_if(asked.skip_types),
        why: asked.why,
    };
    bounded(project.affected(&request)?, asked.limit)
}

pub(crate) fn bounded<T: Listing + Serialize>(mut answer: Answer<T>, limit: Option<usize>) -> Result<Value, Error> {
    let mut limit = limit.unwrap_or(DEFAULT_LIMIT).min(MOST_BYTES / 8);
    loop {
        answer = answer.limit(Some(limit));
        let value = serde_json::to_value(&answer).expect("an answer serialises");
        if limit == 0 || value.to_string().len() <= MOST_BYTES {
            return Ok(value);
        }
        limit = limit * 3 / 4;
    }
}
