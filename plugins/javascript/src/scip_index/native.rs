//! The native indexer: the program in `indexer/`, on the API of TypeScript's native compiler.
//!
//! Each file's document is cached by itself. Its key covers the file and the declarations that it can see,
//! without the code in them that cannot affect a type. See [`surface`] and [`dependencies`].

mod components;
mod dependencies;
mod document;
mod environment;
mod imports;
mod link;
mod modules;
mod options;
mod plan;
mod surface;
mod workers;

use probe_scip::Ledger;
use probe_sdk::prelude::*;
use probe_sdk::{Tool, Unit};
use rayon::prelude::*;

use self::dependencies::Dependencies;
use self::document::Document;
use self::environment::{Disputes, Environment};
use self::modules::Modules;
use self::plan::{Planner, Task};
pub(crate) use self::surface::Surface;
use self::workers::{TaskResult, Workers};
use crate::scip_index::Config;
use crate::scip_index::adapter::ScriptAdapter;
use crate::scip_index::artifact::Parts;
use crate::scip_index::scope::Repository;
use crate::summary;

/// The indexer uses modules of the package that are not public, so no other version will do.
const COMPILER_VERSION: &str = "7.1.2";

pub(crate) const COMPILER: Tool = Tool::new("typescript-native", "run `probe run --install-tools`")
    .interpreter("node")
    .extensions(&["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "vue", "svelte", "astro"])
    .npm_binary("tsc")
    .npm_install(include_str!("../../npm/native/package.json"), include_str!("../../npm/native/package-lock.json"));

/// What one process with its compiler is expected to need, beside that for each file that it loads.
const BASE_MEMORY_MIB: u64 = 300;
const FILES_PER_MIB: u64 = 4;

/// The compiler's version, if it is the one that the indexer needs.
pub(crate) fn require_compiler(cx: &Context) -> Result<String, ProbeError> {
    let version = cx.require_tool(&COMPILER)?;
    if version == COMPILER_VERSION {
        return Ok(version);
    }
    let name = COMPILER.name;
    let remedy = "leave out --tool and run `probe run --install-tools`";
    Err(ProbeError::failed(
        "tool-broken",
        format!("{name} is {version}, but the indexer needs {COMPILER_VERSION}; {remedy}"),
    ))
}

pub(crate) fn index(
    cx: &Context,
    config: &Config,
    repository: &Repository<'_>,
    adapter: &ScriptAdapter<'_>,
    ledger: &mut Ledger,
) -> Result<Parts, ProbeError> {
    let Repository { resolver, graph, scopes, packages } = repository;
    let files = scopes.iter().flat_map(|scope| &scope.visible).map(String::as_str).collect();
    let jsx_factories = scopes.iter().flat_map(|scope| options::jsx_factories(&scope.options)).collect();
    let modules = Modules::new(cx, resolver, graph, files, jsx_factories);
    let disputes = Disputes::find(&modules);
    let environments: Vec<_> = scopes.par_iter().map(|scope| Environment::new(scope, &modules, &disputes)).collect();
    let dependencies = Dependencies::new(&modules, &environments);

    let mut tasks = Vec::new();
    let mut units = Vec::new();
    for (project, environment) in environments.iter().enumerate() {
        let is_bounded = environment.scope.installed.unbounded.is_none();
        let memory_mib = BASE_MEMORY_MIB + environment.visible.len() as u64 / FILES_PER_MIB;
        ledger.note_uncached(&environment.scope.name, environment.scope.installed.unbounded.as_deref());
        for &file in &environment.files {
            let module = &modules.all[file];
            let key = is_bounded.then(|| dependencies.key(project, file));
            units.push(Unit::new(module.path, key).cost(module.node.traits.size).memory_mib(memory_mib));
            tasks.push(Task { project, file });
        }
    }

    let planner = Planner { graph, modules: &modules, environments: &environments, dependencies: &dependencies };
    let results = cx.run_batch(&COMPILER, &units, |pending, at_once| {
        let sizes: Vec<u64> = pending.iter().map(|&unit| units[unit].cost).collect();
        let tasks: Vec<Task> = pending.iter().map(|&unit| tasks[unit]).collect();
        let run = || -> Result<Vec<TaskResult>, ProbeError> {
            let copy = cx.scratch(&[])?;
            let plan = planner.lay_out(&copy, &tasks)?;
            let files: Vec<&str> = tasks.iter().map(|task| modules.all[task.file].path).collect();
            // Of a file that cannot be read, nothing is known to be written.
            let written: Vec<_> = summary::read(cx, &files).into_iter().map(Result::unwrap_or_default).collect();
            let heap_mib = config.heap_mib;
            Workers { cx, copy: &copy, plan: &plan, tasks: &tasks, sizes: &sizes, written: &written, at_once, heap_mib }
                .run()
        };
        run().unwrap_or_else(|error| tasks.iter().map(|_| Err(error.clone())).collect())
    });

    let mut encoded = Vec::new();
    for (task, result) in tasks.iter().zip(&results) {
        let project = &scopes[task.project].name;
        let file = modules.all[task.file].path;
        encoded.extend(ledger.output_of(project, file, result).map(|bytes| (file, bytes)));
    }
    encoded.sort_by_key(|(file, _)| *file);
    let decoded = encoded.into_par_iter().map(|(file, bytes)| Ok((file, Document::from_bytes(bytes)?)));
    let documents: Vec<(&str, Document<'_>)> = decoded.collect::<Result<_, ProbeError>>()?;
    for (file, document) in documents.iter().filter(|(_, document)| !document.faults.is_empty()) {
        let message = format!("the compiler failed on a part of it: {}", document.faults.join("; "));
        ledger.note_cut_short(Diagnostic::new("file-cut-short", message).path(*file));
    }
    link::link(&documents, packages, adapter)
}
