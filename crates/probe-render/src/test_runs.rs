//! A selection of tests, and a run of them, for people.

use std::collections::BTreeMap;

use probe_answers::affected::Affected;
use probe_sdk::text;
use probe_test::{Report, SkipReason, Status};

use crate::comment::WIDEST_LINE;
use crate::inert;

/// Some test files, with what they have in common.
pub struct TestList<'a> {
    pub title: &'static str,
    pub tests: Vec<&'a str>,
    /// A reader must not miss it.
    pub is_urgent: bool,
}

fn title_of(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::NotReached => "Skipped, since the change does not reach them",
        SkipReason::Record => "Skipped, since they executed nothing that has changed",
        SkipReason::Shard => "Left to other shards",
        SkipReason::Settings => "Skipped by probe.toml",
    }
}

/// The lists that have tests, the urgent ones first.
pub fn test_lists(report: &Report) -> Vec<TestList<'_>> {
    let mut lists = Vec::new();
    if let Some(audit) = &report.audit {
        for (title, tests) in [
            ("Failed, and would have been skipped", &audit.missed),
            ("Would have been skipped, and have no result", &audit.unverified),
        ] {
            lists.push(TestList { title, tests: tests.iter().map(String::as_str).collect(), is_urgent: true });
        }
    }
    for (title, status, is_urgent) in [
        ("Failed", Status::Failed, true),
        ("Taken by no runner", Status::NotTaken, true),
        ("No result, since their runner failed", Status::NotRun, true),
        ("Passed", Status::Passed, false),
        ("Had no test to run", Status::Empty, false),
    ] {
        lists.push(TestList { title, tests: report.with_status(status), is_urgent });
    }
    let mut skipped: BTreeMap<SkipReason, Vec<&str>> = BTreeMap::new();
    for (test, reason) in &report.skipped {
        skipped.entry(*reason).or_default().push(test);
    }
    lists.extend(skipped.into_iter().map(|(reason, tests)| TestList {
        title: title_of(reason),
        tests,
        is_urgent: false,
    }));
    lists.retain(|list| !list.tests.is_empty());
    lists
}

/// A sentence on the run, and one each on the audit and the records.
pub fn test_verdict(report: &Report) -> Vec<String> {
    let all = text::count(report.tests.len() + report.skipped.len(), "test file");
    let seconds: f64 = report.commands.iter().filter_map(|command| command.seconds).sum();
    let ran = report.tests.len() - report.with_status(Status::NotTaken).len();
    let mut lines = vec![match report.with_status(Status::Failed).len() {
        _ if ran == 0 => format!("Ran none of {all}."),
        0 if report.has_failed() => format!("Ran {ran} of {all} in {seconds:.1} s, and a runner failed."),
        0 => format!("Ran {ran} of {all} in {seconds:.1} s, and none failed."),
        failed => format!("Ran {ran} of {all} in {seconds:.1} s, and {failed} failed."),
    }];
    if let Some(audit) = &report.audit {
        let missed = match audit.missed.len() {
            0 if audit.unverified.is_empty() => "no failure".to_owned(),
            0 => "no failure that is known".to_owned(),
            count => text::count(count, "failing file"),
        };
        let share = 100.0 * audit.seconds_saved / audit.seconds.max(f64::EPSILON);
        let selected = audit.selected.len();
        lines.push(format!(
            "The selection has {selected} of them. It would have missed {missed}, and saved {:.1} s ({share:.0}%).",
            audit.seconds_saved
        ));
    }
    lines.extend(report.recorded.map(|count| format!("Recorded {}.", text::count(count, "test file"))));
    lines
}

/// At most `limit` files of each list.
pub fn run_markdown(report: &Report, limit: usize) -> String {
    let lists = test_lists(report).into_iter().map(|list| block(&list, limit));
    format!("### Tests\n\n{}\n{}", test_verdict(report).join(" "), String::from_iter(lists))
}

/// `selection` is of test files.
pub fn selection_markdown(selection: &Affected, limit: usize) -> String {
    let selected: Vec<&str> = selection.items().iter().map(String::as_str).collect();
    let by_record: Vec<&str> =
        selection.records.iter().flat_map(|records| &records.left_out).map(String::as_str).collect();
    let is_not_reached = |test: &&str| selected.binary_search(test).is_err() && by_record.binary_search(test).is_err();
    let not_reached = selection.all_tests.keys().map(String::as_str).filter(is_not_reached).collect();
    let all = text::count(selection.all_tests.len(), "test file");
    let mut text = format!("### Tests\n\nThe change selects {} of {all}.\n", selected.len());
    for (title, tests) in [
        ("Selected", selected),
        (title_of(SkipReason::Record), by_record),
        (title_of(SkipReason::NotReached), not_reached),
    ] {
        if !tests.is_empty() {
            text += &block(&TestList { title, tests, is_urgent: false }, limit);
        }
    }
    text
}

/// Each path stands after a sign in a code block, so it can neither close the block nor mention anyone.
fn block(list: &TestList<'_>, limit: usize) -> String {
    let open = if list.is_urgent { " open" } else { "" };
    let mut text = format!("\n<details{open}><summary>{} ({})</summary>\n\n```text\n", list.title, list.tests.len());
    text.extend(list.tests.iter().take(limit).map(|test| format!("- {:.WIDEST_LINE$}\n", inert(test))));
    text.extend((list.tests.len() > limit).then(|| format!("and {} more\n", list.tests.len() - limit)));
    text + "```\n\n</details>\n"
}
