//! The watcher's latency, its cost when idle, a burst, and its memory over many batches. It needs Linux's /proc.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Result;
use crate::corpus::{Subject, edit};
use crate::measure::{Sample, check, header, row, side_by_side};
use crate::suites::{ids_without_scip, probe};

const QUIET_WINDOW: f64 = 0.150;
const IDLE: Duration = Duration::from_secs(60);
const BURST_WRITES: usize = 10_000;
const BURST_FILES: usize = 2_500;
const BATCHES: usize = 1000;
/// The kernel counts a process's time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

pub(crate) fn run(subject: &Subject, runs: u32) -> Result {
    let root = &subject.root;
    let edited = subject.some_source(".")?;
    let ids = ids_without_scip(&subject.root)?;
    let [one_file] = side_by_side(runs, [&|| edit(&edited).map(|()| probe(&["run", "--probe", &ids], root))])?;
    let status: Value = serde_json::from_str(&check(&mut probe(&["watch", "start", "--format", "json"], root))?)?;
    let process = Path::new("/proc").join(status["pid"].to_string());
    let measured = measure(root, &edited, &process, one_file, runs);
    check(&mut probe(&["watch", "stop"], root)).and(measured)
}

fn measure(root: &Path, edited: &Path, process: &Path, one_file: Sample, runs: u32) -> Result {
    let wait = || check(&mut probe(&["watch", "wait", "--timeout", "300"], root));
    // run.json is written after the last sidecar.
    let written = || root.join(".probe/run.json").metadata()?.modified();
    let mut latencies = Vec::new();
    for _ in 0..runs {
        std::thread::sleep(Duration::from_secs(1));
        let before = written()?;
        let started = Instant::now();
        edit(edited)?;
        while written()? == before {
            std::thread::sleep(Duration::from_millis(2));
        }
        latencies.push(started.elapsed().as_secs_f64());
    }
    latencies.sort_by(f64::total_cmp);
    header();
    row("all but scip-index, one file edited", one_file, &[]);
    let latency = latencies[latencies.len() / 2];
    let allowed = Sample { seconds: QUIET_WINDOW + one_file.seconds, ..one_file };
    row(
        "a save, until it is in every slice",
        Sample { cpu_seconds: 0.0, seconds: latency, megabytes: megabytes(process)? },
        &[("the window plus that", allowed, 1.0)],
    );

    wait()?;
    let before = cpu_seconds(process)?;
    std::thread::sleep(IDLE);
    let share = 100.0 * (cpu_seconds(process)? - before) / IDLE.as_secs_f64();
    println!("\nidle for {IDLE:?}: {share:.2}% of a core; target 1%{}", if share < 1.0 { "" } else { " MISSED" });

    let mut sizes = Vec::new();
    for batch in 1..=BATCHES {
        edit(edited).and_then(|()| wait())?;
        sizes.extend((batch % 100 == 0).then(|| megabytes(process)).transpose()?.map(|size| format!("{size:.0}")));
    }
    println!("memory after each 100 of {BATCHES} batches, in MB: {}", sizes.join(", "));
    burst(root, &wait)
}

/// The right state is what a cold run finds, and what the exported patches lead to.
fn burst(root: &Path, wait: &dyn Fn() -> Result<String>) -> Result {
    let file = |number: usize| format!("burst/{}/{number}.ts", number % 50);
    let started = Instant::now();
    for write in 0..BURST_WRITES {
        let path = root.join(file(write % BURST_FILES));
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, format!("import '../../{}';\nexport const write = {write};\n", file((write * 7) % 100)))?;
    }
    wait()?;
    let seconds = started.elapsed().as_secs_f64();
    let graph = "slices/import-graph.json";
    let cold = root.with_file_name("cold");
    let patch = root.with_file_name("journal.patch");
    check(probe(&["run", "--probe", "import-graph", "--no-cache", "--out"], root).arg(&cold))?;
    fs::write(&patch, check(&mut probe(&["watch", "export"], root))?)?;
    check(crate::suites::command("git", &["apply", "--reverse", "--check"], root).arg(&patch))?;
    let journalled = fs::read_to_string(&patch)?.matches("\nnew file mode").count();
    if fs::read(cold.join(graph))? != fs::read(root.join(".probe").join(graph))? || journalled != BURST_FILES {
        return Err("the burst did not end in the right state".into());
    }
    println!(
        "{BURST_WRITES} writes to {BURST_FILES} files: the slices and the journal were right after {seconds:.1} s"
    );
    Ok(())
}

fn cpu_seconds(process: &Path) -> Result<f64> {
    let stat = fs::read_to_string(process.join("stat"))?;
    let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(times.map(str::parse::<f64>).sum::<std::result::Result<f64, _>>()? / TICKS_A_SECOND)
}

fn megabytes(process: &Path) -> Result<f64> {
    let status = fs::read_to_string(process.join("status"))?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(kilobytes.trim_end_matches("kB").trim().parse::<f64>()? / 1e3)
}
