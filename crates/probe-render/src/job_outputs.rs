//! A selection as the outputs of a step of GitHub Actions.

use std::collections::BTreeMap;

use probe_answers::affected::Affected;
use serde_json::json;

/// Lines of `name=value`. Lists are JSON, which has no line break. `tests` is a selection of test files.
pub fn job_outputs(tests: &Affected, packages: &[String]) -> String {
    let mut counts: BTreeMap<&str, usize> =
        tests.all_tests.values().flatten().map(|runner| (runner.as_str(), 0)).collect();
    let mut has_unknown_runners = false;
    for runners in tests.runners.iter().flat_map(BTreeMap::values) {
        runners.iter().for_each(|runner| *counts.entry(runner).or_default() += 1);
        has_unknown_runners |= runners.is_empty();
    }
    let selected: Vec<&str> = counts.iter().filter(|(_, count)| **count > 0).map(|(runner, _)| *runner).collect();
    // Only a job for all runners reports a test that none of them takes.
    let jobs = if has_unknown_runners { vec![probe_answers::affected::ALL_RUNNERS] } else { selected.clone() };
    let matrix = json!({ "include": Vec::from_iter(jobs.iter().map(|runner| json!({ "runner": runner }))) });
    let mut lines = vec![
        format!("any={}", !tests.items().is_empty()),
        format!("count={}", tests.items().len()),
        format!("runners={}", json!(selected)),
        format!("matrix={matrix}"),
        format!("packages={}", json!(packages)),
        format!("split={}", tests.split),
    ];
    let name = |runner: &str| runner.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    lines.extend(counts.iter().map(|(runner, count)| format!("{}={}", name(runner), *count > 0)));
    lines.join("\n") + "\n"
}
