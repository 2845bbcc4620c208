//! `go-index`: a SCIP index of the Go files, by the program in `indexer/`.
//!
//! Each file is cached by itself. Its key covers its text, the outlines of its package, and those of the packages that it can see.

mod interfaces;
mod packages;
mod plan;

use std::time::Duration;

use probe_scip::by_file::{self, Config, DocumentBuilder, Indexed, Indexer, Task};
use probe_scip::{Adapter, Kind, ScipIndex};
use probe_sdk::facts::symbols::Role;
use probe_sdk::facts::{Imports, Symbols};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{Command, Program, Tool, text};
use rustc_hash::FxHashMap;

use self::interfaces::MethodSet;
use self::packages::Packages;
use crate::modules::Modules;
use crate::{GO, GRAMMAR, GoImports, folders};

/// The variables keep the go command from the network, and from the user's settings for other builds.
const TOOLCHAIN: Tool =
    Tool::new("go", "install Go 1.22 or later").version_arguments(&["version"]).extensions(GO.extensions).environment(
        &[("GOTOOLCHAIN", "local"), ("GOPROXY", "off"), ("GOENV", "off"), ("GOWORK", "off"), ("CGO_ENABLED", "0")],
    );
const OLDEST_TOOLCHAIN: [u64; 2] = [1, 22];

macro_rules! sources {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../indexer/", $name)))),*] };
}

const PROGRAM: Program = Program {
    name: "go-indexer",
    sources: sources!["go.mod", "document.go", "loader.go", "main.go", "methods.go", "standard.go", "symbols.go"],
    build_arguments: &["build", "-buildvcs=false", "-o"],
};
/// In the order of the indexer's numbers.
const ROLES: [Role; 7] = [Role::Read, Role::Definition, Role::Call, Role::Write, Role::Type, Role::Import, Role::Other];

pub struct GoIndex;

register!(GoIndex);

impl Probe for GoIndex {
    const INFO: ProbeInfo = ProbeInfo::new(GoIndexer::ID, "b", "A SCIP index of the Go files")
        .requires(&[GoImports::INFO.id])
        .tools(&[TOOLCHAIN])
        .grammars(&[GRAMMAR])
        .provides(&[Symbols::KIND])
        .artifacts(&[GoIndexer::ARTIFACT])
        .weight(500)
        .timeout(Duration::from_secs(3600))
        .rejoins();
    type Config = Config;
    type Slice = ScipIndex;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<ScipIndex>, ProbeError> {
        let folders = folders::read(cx);
        if folders.is_empty() {
            return Ok(Outcome::new(ScipIndex::default()).skipped("no Go files"));
        }
        let version = cx.require_tool(&TOOLCHAIN)?;
        let numbers =
            version.split_whitespace().find_map(|word| word.strip_prefix("go1")).map(|rest| format!("1{rest}"));
        if numbers.is_some_and(|numbers| text::version_numbers(&numbers).as_slice() < &OLDEST_TOOLCHAIN[..]) {
            return Err(ProbeError::unavailable("tool-missing", format!("{version} is too old; {}", TOOLCHAIN.remedy)));
        }
        let imports = cx.facts_of::<Imports>(GoImports::INFO.id)?;
        let packages = Packages::new(cx, &folders, &Modules::read(cx), &imports);
        let tasks: Vec<Task<'_>> =
            (0..packages.tasks.len()).into_par_iter().map(|task| packages.task(cx, task)).collect();
        by_file::run(cx, config, &GoIndexer { cx, packages: &packages }, &tasks)
    }
}

struct GoIndexer<'a> {
    cx: &'a Context,
    packages: &'a Packages<'a>,
}

/// A line of the indexer's output. indexer/document.go describes the fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Report {
    task: usize,
    symbols: Vec<ReportedSymbol>,
    names: Vec<i32>,
    method_sets: Vec<interfaces::Reported>,
    mistake: Option<String>,
    failure: Option<String>,
}

#[derive(Deserialize)]
struct ReportedSymbol {
    name: String,
    kind: String,
}

impl Adapter for GoIndexer<'_> {}

impl Indexer for GoIndexer<'_> {
    const ID: &'static str = "go-index";
    const ARTIFACT: &'static str = "go.scip";
    const LANGUAGE: &'static str = "Go";
    const TOOL: Tool = TOOLCHAIN;
    type Notes = Vec<MethodSet>;

    fn index(&self, tasks: &[usize]) -> Result<by_file::Results<Self::Notes>, ProbeError> {
        let plan = plan::of(self.cx, self.packages, tasks)?;
        let copy = self.cx.scratch(&[])?;
        copy.write("plan.json", &plan.json)?;
        copy.write("texts", &plan.texts)?;
        let command = Command::built(&TOOLCHAIN, PROGRAM).args(["plan.json", "texts", "output.jsonl"]);
        let output = self.cx.exec(&command.folder(copy.path()))?;
        let failure = || by_file::failure("the Go indexer", &output, &copy);
        let lines = copy.read("output.jsonl").ok().filter(|_| output.success()).ok_or_else(failure)?;

        let read = |line: &[u8]| {
            let report: Report = serde_json::from_slice(line).ok()?;
            Some((report.task, report.into_indexed(&plan)?))
        };
        let mut by_task: FxHashMap<usize, _> = lines.par_split(|&byte| byte == b'\n').filter_map(read).collect();
        Ok(tasks.iter().map(|task| by_task.remove(task).unwrap_or_else(|| Err(failure()))).collect())
    }

    fn join(&self, files: &mut [Indexed<Self::Notes>]) {
        interfaces::relate(files);
    }
}

impl Report {
    /// `None` if it is of no task of the plan.
    fn into_indexed(self, plan: &plan::Plan) -> Option<Result<Indexed<Vec<MethodSet>>, ProbeError>> {
        if let Some(failure) = self.failure {
            return Some(Err(ProbeError::failed("indexer-failed", failure)));
        }
        let mut builder = DocumentBuilder::new(plan.text_of(self.task)?);
        let global = |ReportedSymbol { name, kind }| (!name.is_empty()).then(|| builder.global(name, kind_of(&kind)));
        let mut places: Vec<Option<u32>> = self.symbols.into_iter().map(global).collect();
        for &[symbol, role, is_member, start, end, extent_start, extent_end] in self.names.as_chunks().0 {
            let bytes = start as usize..end as usize;
            let place = match usize::try_from(symbol) {
                Ok(symbol) => *places.get_mut(symbol)?.get_or_insert_with(|| builder.local(bytes.clone())),
                Err(_) => builder.unresolved(bytes.clone()),
            };
            let extent = Some(extent_start as usize..extent_end as usize).filter(|extent| !extent.is_empty());
            builder.name(place, bytes, *ROLES.get(role as usize)?, is_member == 1, extent);
        }
        let notes = self.method_sets.into_iter().map(|set| MethodSet::new(set, &places)).collect::<Option<_>>()?;
        Some(Ok(Indexed { document: builder.finish(self.mistake), notes }))
    }
}

fn kind_of(reported: &str) -> Kind {
    match reported {
        "function" => Kind::Function,
        "method" => Kind::Method,
        "struct" => Kind::Struct,
        "interface" => Kind::Interface,
        "type" => Kind::Type,
        "field" => Kind::Field,
        "var" => Kind::Variable,
        "const" => Kind::Constant,
        "package" => Kind::Package,
        _ => Kind::UnspecifiedKind,
    }
}
