//! Times processes, and prints the ratios between them.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use wait4::Wait4;

use crate::Result;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: f64,
    pub(crate) megabytes: f64,
}

/// Does any preparation, which is not timed, and returns the command to time.
pub(crate) type Case<'a> = &'a dyn Fn() -> Result<Command>;

/// Runs a command to its end, and returns what it printed.
pub(crate) fn check(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The peers exit with 1, or with the number of cycles, when they find any. So only probe must succeed,
/// or in `check` and `fix` exit with 1.
pub(crate) fn time(command: Command) -> Result<Sample> {
    time_watched(command, |_| {})
}

/// Like [`time`], but the memory is that of the process and its descendants together. It is sampled, on Linux.
pub(crate) fn time_with_children(command: Command) -> Result<Sample> {
    let (sender, receiver) = mpsc::channel();
    let sampler = thread::spawn(move || {
        let process = receiver.recv().unwrap_or_default();
        let mut peak = 0;
        while let Some(bytes) = resident_bytes(process) {
            peak = peak.max(bytes);
            thread::sleep(Duration::from_millis(25));
        }
        peak
    });
    let sample = time_watched(command, move |process| _ = sender.send(process))?;
    let peak = sampler.join().map_err(|_| "the memory sampler panicked")?;
    Ok(Sample { megabytes: sample.megabytes.max(peak as f64 / 1e6), ..sample })
}

/// Of a process and its descendants. `None` once it has ended.
pub(crate) fn resident_bytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let own: u64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    let threads = fs::read_dir(format!("/proc/{process}/task")).ok()?.flatten();
    let children: String = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let below = children.split_whitespace().filter_map(|child| resident_bytes(child.parse().ok()?));
    Some(own * 1024 + below.sum::<u64>())
}

/// `on_start` gets the id of the process.
fn time_watched(mut command: Command, on_start: impl FnOnce(u32)) -> Result<Sample> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    on_start(child.id());
    let usage = child.wait4()?;
    let seconds = started.elapsed().as_secs_f64();
    let is_probe = command.get_program() == env!("CARGO_BIN_EXE_probe");
    let reports_findings = command.get_args().next().is_some_and(|name| name == "check" || name == "fix");
    let highest_code = if !is_probe { i32::MAX } else { i32::from(reports_findings) };
    if usage.status.code().is_none_or(|code| code > highest_code) {
        return Err(format!("{command:?}: {}", usage.status).into());
    }
    let cpu_seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    Ok(Sample { seconds, cpu_seconds, megabytes: usage.rusage.maxrss as f64 / 1e6 })
}

/// Each case's median. The cases take turns, so that a change in the machine's load hits them alike.
pub(crate) fn side_by_side<const N: usize>(runs: u32, cases: [Case<'_>; N]) -> Result<[Sample; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=runs {
        for (case, samples) in cases.iter().zip(&mut samples) {
            let sample = time(case()?)?;
            // The first round only warms the file cache.
            samples.extend((round > 0).then_some(sample));
        }
    }
    Ok(samples.map(median))
}

pub(crate) fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
    samples[samples.len() / 2]
}

pub(crate) fn header() {
    println!("\n| run | time | peak memory | ratio | target |\n|---|---|---|---|---|");
}

/// Prints one row. Each comparison is a name, the sample to divide by, and the largest ratio allowed.
pub(crate) fn row(name: &str, sample: Sample, comparisons: &[(&str, Sample, f64)]) {
    let ratio = |other: &Sample| sample.seconds / other.seconds;
    let ratios: Vec<String> = comparisons
        .iter()
        .map(|(of, other, _)| format!("{:.1$} of {of}", ratio(other), if ratio(other) < 0.02 { 4 } else { 2 }))
        .collect();
    let verdict = |(_, other, most): &(&str, Sample, f64)| {
        format!("{}{}", (most * 1e4).round() / 1e4, if ratio(other) <= *most { "" } else { " MISSED" })
    };
    let targets: Vec<String> = comparisons.iter().filter(|(.., most)| most.is_finite()).map(verdict).collect();
    let time = if sample.seconds < 0.01 {
        format!("{:.1} ms", sample.seconds * 1e3)
    } else if sample.seconds < 1.0 {
        format!("{:.0} ms", sample.seconds * 1e3)
    } else {
        format!("{:.1} s", sample.seconds)
    };
    println!("| {name} | {time} | {:.0} MB | {} | {} |", sample.megabytes, ratios.join(", "), targets.join(", "));
}
