//! The Python and Go indexes against pyrefly and gopls, and the first and a warm `callers` in every language.

use std::path::Path;
use std::process::Command;

use probe_sdk::{Digest, path};

use crate::corpus::{Subject, remove};
use crate::measure::{Sample, check, header, median, row, side_by_side, time};
use crate::references::Function;
use crate::suites::{cold, command, probe};
use crate::{Result, index, languages, references};

const FUNCTIONS: usize = 20;
const GOPLS: &str = "gopls=0.20";

struct Language {
    id: &'static str,
    artifact: &'static str,
    extensions: &'static [&'static str],
}

const PYTHON: Language = Language { id: "python-index", artifact: "python.scip", extensions: &["py"] };
const GO: Language = Language { id: "go-index", artifact: "go.scip", extensions: &["go"] };
const TYPESCRIPT: Language = Language { id: "scip-index", artifact: "index.scip", extensions: &["ts", "tsx"] };

/// Measures each language of which the repository has enough functions. `source` is what `subject` is a copy of.
pub(crate) fn run(source: &Path, subject: &Subject, tools: &Path, runs: u32) -> Result {
    let root = &subject.root;
    let mut declared = references::declared_once(root)?;
    declared.sort_by_key(|function| Digest::of(&function.name));
    let go = format!("--tool=go={}", languages::go_programs(tools)?.join("go").display());
    for language in [PYTHON, GO, TYPESCRIPT] {
        let is_own = |function: &&Function| language.extensions.contains(&path::extension(&function.file));
        let functions: Vec<&Function> = declared.iter().filter(is_own).take(FUNCTIONS).collect();
        if functions.len() < FUNCTIONS {
            continue;
        }
        let build = ["run", "--probe", language.id, &go];
        check(probe(&build, root).arg("--install-tools"))?;
        header();
        let whole = match language.id {
            id if id == PYTHON.id => against_pyrefly(&build, root, tools, runs)?,
            id if id == GO.id => against_gopls(&build, root, tools, functions[0], runs)?,
            _ => time(cold(&build, root)?).inspect(|sample| row("scip-index, cold", *sample, &[]))?,
        };
        if language.id != TYPESCRIPT.id {
            let history = root.with_file_name(format!("{}-history", subject.name));
            let commits = index::replay(source, &history, &build, language.artifact)?;
            if let Some((worst, name)) = commits.last() {
                let middle = commits[commits.len() / 2].0;
                row(&format!("the median of {} commits", commits.len()), middle, &[("cold", whole, 0.15)]);
                row(&format!("the worst, {name}"), *worst, &[("cold", whole, f64::INFINITY)]);
            }
        }
        callers(&build, &go, root, &functions, whole)?;
    }
    Ok(())
}

fn against_pyrefly(build: &[&str], root: &Path, tools: &Path, runs: u32) -> Result<Sample> {
    let pin = include_str!("../plugins/python/pyrefly.txt").split_whitespace().next().unwrap_or_default();
    let folder = tools.join(pin.replace("==", "-"));
    let program = folder.join("bin/pyrefly");
    if !program.exists() {
        languages::environment(&folder, &[pin], tools)?;
    }
    let output = root.with_file_name("plain.scip");
    let arguments = ["check", "--report-scip", &output.to_string_lossy()];
    let [plain, ours] = side_by_side(runs, [&|| Ok(command(&program, &arguments, root)), &|| cold(build, root)])?;
    row("pyrefly check --report-scip", plain, &[]);
    row("python-index, cold", ours, &[("pyrefly", plain, 1.2)]);
    Ok(ours)
}

/// gopls has the go command's cache, but not its own, and none of the repository's dependencies.
fn against_gopls(build: &[&str], root: &Path, tools: &Path, function: &Function, runs: u32) -> Result<Sample> {
    let program = tools.join("gopls/bin/gopls");
    if !program.exists() {
        check(&mut command("micromamba", &["create", "-y", "-q", "-c", "conda-forge", "-p", "./gopls", GOPLS], tools))?;
    }
    let cache = root.with_file_name("gopls-cache");
    let gopls = || -> Result<Command> {
        remove(&cache);
        let mut command = command(&program, &["references", &function.position()], root);
        command.env("PATH", languages::go_programs(tools)?).env("GOPLSCACHE", &cache);
        command.envs([("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("GOTELEMETRY", "off"), ("CGO_ENABLED", "0")]);
        Ok(command)
    };
    let [plain, ours] = side_by_side(runs, [&gopls, &|| cold(build, root)])?;
    // It gives up at once on a module that asks for a newer Go.
    let against = Vec::from_iter(check(&mut gopls()?).is_ok().then_some(("gopls", plain, 0.5)));
    row(&format!("gopls references {}{}", function.name, if against.is_empty() { ", failed" } else { "" }), plain, &[]);
    row("go-index, cold", ours, &against);
    Ok(ours)
}

fn callers(build: &[&str], go: &str, root: &Path, functions: &[&Function], whole: Sample) -> Result {
    let ask = |function: &Function| probe(&["query", "callers", &function.position(), go], root);
    let first = |prepare: &dyn Fn() -> Result| -> Result<Sample> {
        let sample = |function: &&Function| {
            remove(&root.join(".probe"));
            prepare()?;
            time(ask(function))
        };
        Ok(median(functions.iter().map(sample).collect::<Result<_>>()?))
    };
    row("a first callers, nothing cached", first(&|| Ok(()))?, &[("the cold index", whole, 0.2)]);
    let all_but_indexes = || check(&mut probe(&["query", "unused"], root)).map(drop);
    row("a first callers, after query unused", first(&all_but_indexes)?, &[("the cold index", whole, 0.2)]);

    check(&mut probe(build, root))?;
    let pair = |function: &&Function| {
        side_by_side(1, [&|| Ok(command("git", &["grep", "-w", &function.name], root)), &|| Ok(ask(function))])
    };
    let pairs: Vec<[Sample; 2]> = functions.iter().map(pair).collect::<Result<_>>()?;
    let [grep, ours] = [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side]).collect()));
    row("git grep -w", grep, &[]);
    row("callers, warm", ours, &[("git grep", grep, 1.0)]);
    Ok(())
}
