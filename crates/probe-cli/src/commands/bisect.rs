use probe_answers::Project;
use probe_bisect::{Culprit, Finder, Progress, Session, Sought, Standing, Verdict};
use probe_sdk::text;
use probe_source::Commit;
use serde_json::json;

use super::diff::signed_lines;
use crate::arguments::Format;
use crate::arguments::sessions::{Bisect, Find};
use crate::presenting::{code_line, file_argument, notes, place};
use crate::terminal::{self, BAD, BOLD, DIM, inert, name_of};
use crate::{Answer, Error};

const MOST_SHOWN: usize = 10;

pub(super) fn bisect(project: &Project, format: Format, command: Bisect) -> Result<Answer, Error> {
    let session = || Session::open(project);
    let standing = match command {
        Bisect::Find(arguments) => return find(project, format, arguments),
        Bisect::Start { first, rest, bad, good, probe } => {
            session()?.start(first.or(bad).as_deref(), &[rest, good].concat(), probe)?
        }
        Bisect::Good { revisions } => session()?.judge(Verdict::Good, &revisions)?,
        Bisect::Bad { revision } => session()?.judge(Verdict::Bad, revision.as_slice())?,
        Bisect::Skip { revisions } => session()?.judge(Verdict::Skip, &revisions)?,
        Bisect::Undo => session()?.undo()?,
        Bisect::Run { command } => session()?.run(&command, |progress, verdict| match (progress, verdict) {
            (Progress::Testing { commit, .. }, Some(verdict)) => terminal::progress(&judged(commit, verdict)),
            (Progress::Testing { commit, .. }, None) => {
                terminal::progress(&format!("{} Testing {}", remaining(progress), title(commit)))
            }
            _ => {}
        })?,
        Bisect::Log => {
            let session = session()?;
            let standing = session.log()?;
            for each in standing.verdicts.iter().filter(|_| format == Format::Text) {
                terminal::print(&format!(
                    "{:4} {} {}\n",
                    name_of(each.verdict),
                    each.commit,
                    inert(&session.commit(&each.commit)?.subject)
                ))?;
            }
            standing
        }
        Bisect::Reset => {
            let had_one = session()?.reset()?;
            match format {
                Format::Json => terminal::print_json(&json!({ "had_session": had_one }))?,
                _ => terminal::print(if had_one {
                    "The bisect session has ended.\n"
                } else {
                    "There is no bisect session.\n"
                })?,
            }
            return Ok(Answer::Yes);
        }
    };
    match format {
        Format::Json => terminal::print_json(&standing)?,
        _ => terminal::print(&describe(&standing))?,
    }
    Ok((!matches!(standing.progress, Progress::Hidden { .. })).into())
}

fn find(project: &Project, format: Format, arguments: Find) -> Result<Answer, Error> {
    let sought = match (arguments.rule, &arguments.edge[..]) {
        (Some(rule), _) => Sought::Rule(rule),
        (_, [from, to]) => {
            Sought::Edge { from: file_argument(project, from)?, to: file_argument(project, to)?, package: to.clone() }
        }
        _ => Sought::Finding(arguments.finding.unwrap_or_default()),
    };
    let culprit =
        Finder::new(project, &arguments.bad, sought)?.find(&arguments.good, |commit, verdict, progress| {
            let start = progress.map(|progress| format!("{DIM}{}{DIM:#} ", remaining(progress))).unwrap_or_default();
            terminal::progress(&(start + &judged(commit, verdict)));
        })?;
    match format {
        Format::Json => terminal::print_json(&culprit)?,
        _ => {
            notes(&culprit.unseen, false);
            terminal::print(&outcome(&culprit.progress, &evidence(&culprit)))?;
        }
    }
    Ok(matches!(culprit.progress, Progress::Found { .. }).into())
}

fn title(commit: &Commit) -> String {
    format!("{} {}", commit.id.short(), inert(&commit.subject))
}

fn judged(commit: &Commit, verdict: Verdict) -> String {
    format!("{:4} {}", name_of(verdict), title(commit))
}

fn remaining(progress: &Progress) -> String {
    let Progress::Testing { candidates, steps, .. } = progress else { return String::new() };
    format!("{} left, about {}.", text::count(*candidates, "commit"), text::count(*steps as usize, "step"))
}

fn describe(standing: &Standing) -> String {
    match &standing.progress {
        Progress::Waiting { needs } => {
            let commands: Vec<String> =
                needs.iter().map(|verdict| format!("`probe bisect {} REV`", name_of(verdict))).collect();
            format!("Waiting for {}.\n", commands.join(" and "))
        }
        progress @ Progress::Testing { commit, .. } => {
            let folder = standing.folder.as_ref().map(|folder| inert(&folder.to_string_lossy()));
            let next = folder.map(|folder| {
                format!("It is in {folder}\nTest it there, and then run `probe bisect good`, `bad` or `skip` here.\n")
            });
            format!("{}\nTesting {BOLD}{}{BOLD:#}\n{}", remaining(progress), title(commit), next.unwrap_or_default())
        }
        progress => outcome(progress, ""),
    }
}

/// A culprit's full id is the last line.
fn outcome(progress: &Progress, evidence: &str) -> String {
    match progress {
        Progress::Found { commit } => {
            format!(
                "The first bad commit is {BOLD}{}{BOLD:#}\n{DIM}by {} on {}{DIM:#}\n\n{evidence}{}\n",
                title(commit),
                inert(&commit.author),
                commit.date,
                commit.id
            )
        }
        Progress::Hidden { candidates } => {
            let lines: String =
                candidates.iter().map(|commit| format!("{} {}\n", commit.id, inert(&commit.subject))).collect();
            format!("Skipped commits hide the first bad one. It may be any of these:\n{lines}")
        }
        _ => String::new(),
    }
}

fn evidence(culprit: &Culprit) -> String {
    let more =
        |count: usize| if count > MOST_SHOWN { format!("  and {} more\n", count - MOST_SHOWN) } else { String::new() };
    let mut text = String::new();
    for each in culprit.evidence.iter().take(MOST_SHOWN) {
        text += &format!(
            "{}: {}\n{}",
            place(&each.path, Some(each.line), each.column),
            inert(&each.message),
            code_line(&each.text, each.line, each.column, BAD)
        );
    }
    let mut changes = probe_render::file_lines(&culprit.changes);
    changes.truncate(MOST_SHOWN);
    let changed = if changes.is_empty() {
        String::new()
    } else {
        format!("It changed:\n{}{}\n", signed_lines(&changes), more(culprit.changes.len()))
    };
    format!("{text}{}\n{changed}", more(culprit.evidence.len()))
}
