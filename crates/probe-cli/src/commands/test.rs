use probe_answers::{Project, affected};
use probe_sdk::text;
use probe_test::{Command, Report, Request, Status};

use super::affected::{MARKDOWN_LIMIT, NO_CHANGE, cause_notes};
use super::variable;
use crate::arguments::{Format, sessions};
use crate::terminal::{self, BAD, inert};
use crate::{Answer, Error, presenting};

/// Of a list that a reader must not miss, this many files are named. Of the others, the first few are.
const MOST_URGENT: usize = 50;
const MOST_OTHERS: usize = 5;
const WIDEST_COMMAND: usize = 300;

pub(super) fn test(project: &Project, format: Format, arguments: sessions::Test) -> Result<Answer, Error> {
    let selection = affected::Request {
        // A job's checkout has no uncommitted work.
        distrusts_no_change: arguments.base.is_some() || variable("CI").is_some_and(|value| value != "false"),
        base: arguments.base,
        runners: arguments.runner,
        is_of_everything: arguments.all,
        is_recording: arguments.record,
        through_barrels: arguments.through_barrels,
        types: arguments.types.get(),
        ..affected::Request::default()
    };
    let request = Request {
        selection,
        is_audit: arguments.audit,
        is_dry_run: arguments.dry_run,
        shard: arguments.shard,
        split: arguments.split,
        arguments: arguments.arguments,
        keeps_stdout: format != Format::Text,
    };
    let announce =
        |command: &Command| terminal::note(&format!("running {}", inert(&text::clip(&command.line(), WIDEST_COMMAND))));
    let report = probe_test::run(project, &request, &announce)?;
    match format {
        Format::Json => terminal::print_json(&report)?,
        _ if request.is_dry_run => {
            terminal::print(&String::from_iter(report.commands.iter().map(|command| inert(&command.line()) + "\n")))?
        }
        Format::Markdown => terminal::print_raw(probe_render::run_markdown(&report, MARKDOWN_LIMIT))?,
        _ => terminal::print(&summary(&report))?,
    }
    if !request.selection.is_of_everything {
        presenting::notes(&report.unseen, report.unseen_total > report.unseen.len());
    }
    notes(&report, &request).iter().for_each(|note| terminal::note(note));

    let not_taken = report.with_status(Status::NotTaken);
    let Some(first) = not_taken.first() else { return Ok((!report.has_failed()).into()) };
    let message = format!(
        "no runner took {}, such as {}; give its runner a command under [[test.commands]] in probe.toml, or list it in `skip` under [test]",
        text::count(not_taken.len(), "selected test"),
        inert(first)
    );
    if !report.has_failed() {
        return Err(Error::usage(message));
    }
    terminal::error(&message);
    Ok(Answer::No)
}

fn summary(report: &Report) -> String {
    let mut text = if report.commands.is_empty() { String::new() } else { "\n".to_owned() };
    for list in probe_render::test_lists(report) {
        let (style, most) = if list.is_urgent { (BAD, MOST_URGENT) } else { (terminal::BOLD, MOST_OTHERS) };
        text += &format!("{style}{} ({}){style:#}\n", list.title, list.tests.len());
        text.extend(list.tests.iter().take(most).map(|test| format!("  {}\n", inert(test))));
        text.extend((list.tests.len() > most).then(|| format!("  and {} more\n", list.tests.len() - most)));
    }
    text + &probe_render::test_verdict(report).join("\n") + "\n"
}

fn notes(report: &Report, request: &Request) -> Vec<String> {
    let mut notes = cause_notes(&report.causes, report.tests.len());
    match (report.has_changes || request.selection.is_of_everything, request.selection.distrusts_no_change) {
        (true, _) if request.is_dry_run && report.commands.is_empty() => notes.push("nothing is selected".to_owned()),
        (true, _) => {}
        (false, true) => notes.push(NO_CHANGE.to_owned()),
        (false, false) => {
            notes.push("nothing has changed; pass --base REV for a branch's commits, or --all".to_owned())
        }
    }
    match &report.split {
        Some(_) if report.has_other_split => {
            notes.push("this shard has other records than --split names, so it takes all selected tests".to_owned());
        }
        Some(key) if request.split.is_none() => {
            notes.push(format!(
                "the tests are divided by the records {key}; pass --split to make sure that all shards have the same"
            ));
        }
        _ => {}
    }
    if !report.record_arguments.is_empty() {
        notes.push(format!(
            "these records count only for `probe test -- {}`",
            inert(&report.record_arguments.join(" "))
        ));
    }
    notes
}
