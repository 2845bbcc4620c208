//! What the cache costs in bytes, and a whole CI job in time, over the last commits of a repository.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::Result;
use crate::corpus::{Subject, remove};
use crate::index::{LAYER, REPLAYED_COMMITS, plain_indexer};
use crate::measure::{Sample, check, header, row};
use crate::peers::Peers;
use crate::suites::{command, probe};

const MOST_COLD_MEGABYTES: f64 = 20.0;
const MOST_MEGABYTES_PER_COMMIT: f64 = 1.0;
const MOST_SAVED_OF_COLD: f64 = 1.5;
const MOST_OF_PLAIN_INDEXER: f64 = 0.1;

/// `source` is the repository that `subject` is a copy of.
pub(crate) fn run(source: &Path, subject: &Subject, peers: &Peers) -> Result {
    let work = subject.root.with_extension("store");
    let [kept, job, remote, archive] = ["kept", "job", "remote", "cache.tar"].map(|name| work.join(name));
    let git = |arguments: &[&str], root: &Path| check(&mut command("git", arguments, root));
    let clone = |root: &Path| {
        remove(root);
        check(Command::new("git").args(["clone", "-q", "--shared", "--no-checkout"]).arg(source).arg(root))
    };
    clone(&kept)?;
    let range = format!("-{}", REPLAYED_COMMITS + 1);
    let log = git(&["log", "--first-parent", "--reverse", "--format=%H", &range], &kept)?;
    let url = format!("file://{}", remote.display());
    let tar = |action: &str| check(command("tar", &[action], &job).arg(&archive).arg(".probe/cache"));

    // One checkout keeps its cache and writes to a remote store. The other is a new CI job for each commit.
    let mut sizes = Vec::new();
    let mut jobs = Vec::new();
    for (number, commit) in log.lines().enumerate() {
        git(&["checkout", "-q", commit], &kept)?;
        check(probe(LAYER, &kept).args(["--install-tools", "--remote-cache", &url, "--remote-write"]))?;
        sizes.push([megabytes_in(&kept.join(".probe/cache"))?, megabytes_in(&remote)?]);

        clone(&job)?;
        git(&["checkout", "-q", commit], &job)?;
        let started = Instant::now();
        if number > 0 {
            tar("-xf")?;
        }
        check(&mut probe(LAYER, &job))?;
        check(&mut probe(&["cache", "prune"], &job))?;
        tar("-cf")?;
        jobs.extend((number > 0).then(|| started.elapsed().as_secs_f64()));
    }

    let cold = sizes[0][0];
    let added = |place: usize| median(sizes.array_windows().map(|[before, after]| after[place] - before[place]));
    println!("\n| the cache | size | target |\n|---|---|---|");
    size_row("after a cold run, MB", cold, MOST_COLD_MEGABYTES);
    size_row("added by the median commit, MB", added(0), MOST_MEGABYTES_PER_COMMIT);
    size_row("the same in the remote store, MB", added(1), MOST_MEGABYTES_PER_COMMIT);
    size_row(
        "saved by the last job, of a cold one",
        megabytes_in(&job.join(".probe/cache"))? / cold,
        MOST_SAVED_OF_COLD,
    );

    let (plain, _) = plain_indexer(&subject.root, peers)?;
    let job = Sample { seconds: median(jobs.into_iter()), cpu_seconds: 0.0, megabytes: 0.0 };
    header();
    row("scip-typescript", plain, &[]);
    row("the median job: unpack, run, prune and pack", job, &[("scip-typescript", plain, MOST_OF_PLAIN_INDEXER)]);
    remove(&work);
    Ok(())
}

fn size_row(name: &str, size: f64, most: f64) {
    println!("| {name} | {size:.2} | {most}{} |", if size <= most { "" } else { " MISSED" });
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or_default()
}

fn megabytes_in(folder: &Path) -> Result<f64> {
    let mut total = 0.0;
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        total += if metadata.is_dir() { megabytes_in(&entry.path())? } else { metadata.len() as f64 / 1e6 };
    }
    Ok(total)
}
