use std::path::Path;

use probe_answers::Project;
use probe_answers::affected::{Affected, Cause, Request, Selection};
use probe_sdk::{path, text};

use crate::arguments::{Format, answers};
use crate::presenting::{as_argument, caveats, file_arguments, lines, place, present};
use crate::terminal::{self, DIM, inert};
use crate::{Answer, Error};

/// What fits a comment on a pull request.
pub(super) const MARKDOWN_LIMIT: usize = 50;
pub(super) const NO_CHANGE: &str = "nothing differs from the base, as on the default branch itself, so every test is selected; \
                                    to select fewer, pass the commit before the push as --base";

pub(super) fn affected(project: &Project, format: Format, arguments: &answers::Affected) -> Result<Answer, Error> {
    let request = Request {
        files: file_arguments(project, &arguments.files)?,
        base: arguments.base.clone(),
        select: match (arguments.tests || !arguments.runner.is_empty(), arguments.packages) {
            (true, _) => Selection::Tests,
            (_, true) => Selection::Packages,
            _ if arguments.owners => Selection::Owners,
            _ => Selection::Files,
        },
        runners: arguments.runner.clone(),
        as_folders: arguments.folders,
        through_barrels: arguments.through_barrels,
        types: arguments.types.get(),
        why: arguments.why,
        ..Request::default()
    };
    if matches!(format, Format::Github | Format::Markdown) {
        return for_a_job(project, format, request, arguments.limit);
    }
    let mut answer = project.affected(&request)?.limit(arguments.limit);
    if !arguments.runner.is_empty() {
        let here = std::env::current_dir()
            .and_then(|folder| probe_os::canonical(&folder))
            .map_err(|error| Error::usage(format!("cannot find the current folder: {error}; change to another")))?;
        answer.body.rename_items(|test| seen_from(&here, &project.places().root, test));
    }
    if arguments.null && format == Format::Text {
        terminal::print_raw(answer.body.items().iter().map(|item| as_argument(item) + "\0").collect::<String>())?;
        caveats(&answer);
    } else {
        present(&answer, format, as_text)?;
    }
    if format == Format::Text {
        notes(&answer.body, answer.total).iter().for_each(|note| terminal::note(note));
    }
    Ok(Answer::Yes)
}

fn for_a_job(project: &Project, format: Format, request: Request, limit: Option<usize>) -> Result<Answer, Error> {
    let view = project.now()?;
    let mut request = Request { select: Selection::Tests, as_files: true, distrusts_no_change: true, ..request };
    // It reads the records that a shard would.
    request.job.shard = (format == Format::Github).then_some((1, 1));
    let tests = project.affected_in(&view, &request)?;
    terminal::print_raw(if format == Format::Github {
        let packages = project.affected_in(&view, &Request { select: Selection::Packages, ..request })?;
        probe_render::job_outputs(&tests.body, packages.body.items())
    } else {
        probe_render::selection_markdown(&tests.body, limit.unwrap_or(MARKDOWN_LIMIT))
    })?;
    caveats(&tests);
    if tests.body.is_of_everything {
        terminal::note(NO_CHANGE);
    }
    Ok(Answer::Yes)
}

/// The way from the folder `here` to `test`, which counts from `root`. A folder keeps its `./`, without which a runner may
/// take it for a package's name.
fn seen_from(here: &Path, root: &Path, test: &str) -> String {
    let whole: std::path::PathBuf = root.join(test).components().collect();
    // On Windows, no way leads to another drive.
    if whole.components().next() != here.components().next() {
        return probe_os::with_slashes(&whole);
    }
    let [here, whole] = [here, &whole].map(probe_os::with_slashes);
    let way = path::relative(here.trim_matches('/'), whole.trim_matches('/'));
    let is_folder = test == "." || test.starts_with("./");
    if is_folder { way } else { way.trim_start_matches("./").to_owned() }
}

/// A selection of fewer tests is explained only where a setting could make it smaller.
const FEWEST_TESTS_EXPLAINED: usize = 20;

fn notes(body: &Affected, total: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if total == 0 && body.changed.is_empty() {
        notes.push("nothing has changed, so nothing is selected".to_owned());
    } else if total == 0 {
        notes.push("nothing is selected".to_owned());
    }
    if !body.other_runners.is_empty() {
        let counts: Vec<String> = body.other_runners.iter().map(|(name, count)| format!("{count} {name}")).collect();
        notes.push(format!("other runners' tests are affected too ({}); `--runner all` lists them", counts.join(", ")));
    }
    let outside = body.items().iter().filter(|item| *item == ".." || item.starts_with("../")).count();
    if outside > 0 {
        let paths = text::count(outside, "path");
        notes.push(format!(
            "the list has {paths} outside the current folder, where a runner that starts here may not look"
        ));
    }
    if let Some(records) = &body.records {
        if !records.left_out.is_empty() {
            let tests = text::count(records.left_out.len(), "test");
            notes.push(format!("the imports reach {tests} more, whose records show nothing that has changed"));
        }
        if records.outdated > 0 {
            let tests = text::count(records.outdated, "test");
            notes.push(format!(
                "the records of {tests} are outdated, so the imports decide; `probe test --all --record` renews them"
            ));
        }
    }
    notes.extend(cause_notes(&body.causes, total));
    notes
}

/// `total` tests are selected.
pub(super) fn cause_notes(causes: &[Cause], total: usize) -> Vec<String> {
    let mut notes = Vec::new();
    let has_several_runners = causes.iter().any(|cause| cause.runner != causes[0].runner);
    for cause in causes.iter().filter(|cause| cause.settings.is_some() || total >= FEWEST_TESTS_EXPLAINED) {
        let path = inert(&cause.path);
        let message = inert(&cause.message);
        let whose = cause
            .runner
            .as_ref()
            .filter(|_| has_several_runners)
            .map(|runner| format!(" of {runner}"))
            .unwrap_or_default();
        let mut note = format!("most tests{whose} are selected, {} of them because {path} {message}", cause.tests);
        if let Some(settings) = &cause.settings {
            note += ". To bound that, add to probe.toml:";
            note.extend(settings.lines().map(|line| format!("\n    {}", inert(line))));
        }
        notes.push(note);
    }
    notes
}

fn as_text(body: &Affected) -> String {
    let Some(why) = &body.why else { return lines(body.items()) };
    let mut text = String::new();
    for (item, chain) in why {
        text += &format!("{}\n", inert(item));
        for step in chain {
            text += &format!("  {DIM}{} {}{DIM:#}\n", place(&step.path, step.line, None), inert(&step.reason));
        }
    }
    text
}
