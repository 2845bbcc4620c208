//! What ten times the input costs, for each command on each of the awkward shapes.

use std::path::Path;

use crate::Result;
use crate::corpus::{Subject, remove};
use crate::measure::{Sample, check, side_by_side};
use crate::shapes::{CALLS, MOVING_FOLDER, SHAPES, Shape};
use crate::suites::{command, probe};

const MOST_CPU: f64 = 15.0;
const MOST_MEMORY: f64 = 12.0;

const COMMANDS: [&str; 13] = [
    "run --probe import-cycles,unused-code,go-modules",
    "check",
    "check --base HEAD",
    "fix --format json",
    "affected --tests",
    "affected --through-barrels",
    "diff HEAD",
    "query importers --depth all src/m0.ts",
    "query cycles",
    "graph --collapse packages",
    "query search m",
    "context",
    "context --base HEAD",
];

pub(crate) fn run(work: &Path, runs: u32) -> Result {
    println!(
        "\nTen times the size may take {MOST_CPU} times the CPU and {MOST_MEMORY} times the memory. Every run is cold."
    );
    println!(
        "\n| shape | command | CPU | ten times the size | times the CPU | times the memory |\n|---|---|---|---|---|---|"
    );
    for shape in &SHAPES {
        let [small, large] = [write(shape, shape.size, work)?, write(shape, 10 * shape.size, work)?];
        for line in COMMANDS {
            let cold = |subject: &Subject| {
                remove(&subject.root.join(".probe"));
                Ok(probe(&line.split(' ').collect::<Vec<_>>(), &subject.root))
            };
            let samples = side_by_side(runs, [&|| cold(&small), &|| cold(&large)])?;
            row(&format!("{}, {} | `{line}`", shape.name, shape.size), samples);
        }
        if shape.name == CALLS {
            for subject in [&small, &large] {
                check(&mut probe(&["run", "--probe", "scip-index", "--install-tools"], &subject.root))?;
            }
            let callers = |subject: &Subject| Ok(probe(&["query", "callers", "m1", "--depth", "all"], &subject.root));
            let samples = side_by_side(runs, [&|| callers(&small), &|| callers(&large)])?;
            row(&format!("{}, {} | `query callers m1 --depth all`, indexed", shape.name, shape.size), samples);
        }
        remove(&small.root);
        remove(&large.root);
    }
    Ok(())
}

/// Commits the shape, and leaves a change in the work tree.
fn write(shape: &Shape, size: usize, work: &Path) -> Result<Subject> {
    let start = [("package.json", "{}"), ("src/m0.ts", "export function m0() {}\n")];
    let start = start.map(|(path, text)| (path.to_owned(), text.to_owned()));
    let subject = Subject::of_files(&format!("shape-{size}"), start.into_iter().chain((shape.files)(size)), work)?;
    if subject.root.join(MOVING_FOLDER).exists() {
        check(&mut command("git", &["mv", MOVING_FOLDER, "after"], &subject.root))?;
    } else {
        let file = subject.root.join("src/m0.ts");
        std::fs::write(&file, std::fs::read_to_string(&file)? + "export const added = 1;\n")?;
    }
    Ok(subject)
}

fn row(name: &str, [small, large]: [Sample; 2]) {
    let judged = |ratio: f64, most: f64| format!("{ratio:.1}{}", if ratio <= most { "" } else { " MISSED" });
    println!(
        "| {name} | {:.0} ms | {:.0} ms | {} | {} |",
        small.cpu_seconds * 1e3,
        large.cpu_seconds * 1e3,
        judged(large.cpu_seconds / small.cpu_seconds, MOST_CPU),
        judged(large.megabytes / small.megabytes, MOST_MEMORY)
    );
}
