use probe_answers::check::{Check, Request};
use probe_answers::{Project, View};
use probe_sdk::{Confidence, Severity, text};

use crate::arguments::{Format, answers};
use crate::presenting::{Quoted, finding, place, present};
use crate::terminal::{self, BAD, DIM, GOOD, WARN, inert};
use crate::{Answer, Error};

/// Ends a failed check that has nothing to tell old findings from new ones.
const WAYS_FORWARD: &str = "to fail only on what is new, accept today's findings with `probe check --update-baseline`, \
    or compare with a branch, as in `probe check --base main`";

pub(super) fn check(project: &Project, format: Format, arguments: answers::Check) -> Result<Answer, Error> {
    let view = project.now()?;
    if arguments.update_baseline {
        let answer = project.update_baseline(&view, &arguments.rule)?;
        let format = if format == Format::Json { format } else { Format::Text };
        present(&answer, format, |update| {
            let accepted = text::count(update.accepted, "finding");
            let which = if arguments.rule.is_empty() { "" } else { " of those rules" };
            let kept = match update.kept {
                0 => String::new(),
                kept => format!(" It keeps {kept} that could not be checked."),
            };
            format!("{} accepts {accepted}{which}.{kept} Commit it.\n", update.baseline)
        })?;
        return Ok(Answer::Yes);
    }

    let request = Request { rules: arguments.rule, base: arguments.base, ignores_baseline: arguments.no_baseline };
    let mut answer = project.check(&view, &request)?.limit(arguments.limit);
    let is_whole = answer.confidence == Confidence::High;
    answer.body.passed &= !arguments.strict || (answer.body.is_complete && answer.body.warnings == 0);
    // Both services place a finding by its path from the top of the repository.
    let prefix = view.session().git().map_or("", |git| git.prefix());
    let rules = project.registry().rules();
    present(&answer, format, |body| match format {
        Format::Sarif => terminal::json(&probe_render::sarif(&answer, &rules, prefix)),
        Format::Github => probe_render::annotations(&answer, prefix) + &summary(body, is_whole).1 + "\n",
        _ => text(&view, body, is_whole),
    })?;
    for failure in &answer.body.failures {
        terminal::error(&format!(
            "{} did not finish, so its findings are not known: {}",
            failure.probe, failure.message
        ));
    }
    answer.body.databases.iter().for_each(|age| terminal::note(&age.to_string()));
    if answer.body.obsolete > 0 && format == Format::Text {
        let entries = text::count(answer.body.obsolete, "finding");
        terminal::note(&format!(
            "gone since the baseline was written: {entries}; `probe check --update-baseline` drops what is gone"
        ));
    }
    let is_first_run = !answer.body.has_baseline && request.base.is_none() && !request.ignores_baseline;
    let fails_by_findings = answer.body.errors > 0 || (arguments.strict && answer.body.warnings > 0);
    if is_first_run && fails_by_findings && format == Format::Text {
        terminal::note(WAYS_FORWARD);
    }
    Ok(answer.body.passed.into())
}

fn text(view: &View, body: &Check, is_whole: bool) -> String {
    // What needs no action takes a line each and comes first, so that the rest stays in view.
    let (serious, infos) = body.findings.split_at(body.findings.partition_point(|each| each.severity > Severity::Info));
    let mut text = String::new();
    for each in infos {
        let place = place(&each.path, each.line, each.column);
        text += &format!("{DIM}info[{}]:{DIM:#} {place}: {}\n", each.rule, inert(&each.message));
    }
    text.extend((!infos.is_empty()).then_some('\n'));
    for same_file in serious.chunk_by(|left, right| left.path == right.path) {
        let source = view.concealed_text(&same_file[0].path);
        let mut source = Quoted::new(&source);
        text.extend(same_file.iter().map(|each| finding(each, &mut source) + "\n"));
    }
    let (style, summary) = summary(body, is_whole);
    format!("{text}{style}{summary}{style:#}\n")
}

fn summary(body: &Check, is_whole: bool) -> (anstyle::Style, String) {
    let mut parts = vec![text::count(body.errors, "error"), text::count(body.warnings, "warning")];
    parts.extend(
        [(body.infos, "info"), (body.accepted, "accepted"), (body.silenced, "silenced")]
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}")),
    );
    let (style, verdict) = match (body.passed, body.failures.len()) {
        (true, _) if is_whole => (GOOD, "Passed".to_owned()),
        (true, _) => (WARN, "Passed, as far as could be seen".to_owned()),
        (false, 0) => (BAD, "Failed".to_owned()),
        (false, failures) => (BAD, format!("Failed, since {} did not finish", text::count(failures, "probe"))),
    };
    (style, format!("{verdict}: {}.", parts.join(", ")))
}
