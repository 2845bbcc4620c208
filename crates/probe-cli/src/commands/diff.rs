use probe_answers::Project;
use probe_answers::affected::{Request, Selection};
use probe_answers::diff::Diff;
use probe_render::Sign;

use crate::arguments::{Format, answers};
use crate::presenting::present;
use crate::terminal::{self, BOLD, GONE, GOOD, WARN, inert};
use crate::{Answer, Error};

/// What fits a comment on a pull request.
const MARKDOWN_LIMIT: usize = 10;

pub(super) fn diff(project: &Project, format: Format, arguments: &answers::Diff) -> Result<Answer, Error> {
    let answer = project.diff(&arguments.base, arguments.head.as_deref())?;
    if format == Format::Markdown {
        terminal::print_raw(probe_render::markdown(&answer, arguments.limit.unwrap_or(MARKDOWN_LIMIT)))?;
        terminal::print_raw(tests_markdown(project, &answer.body, arguments.limit).unwrap_or_default())?;
    } else if answer.total == 0 {
        present(&answer, format, |_| "Nothing differs.\n".to_owned())?;
    } else {
        present(&answer.limit(arguments.limit), format, text)?;
    }
    Ok(Answer::Yes)
}

/// What `probe test` would select. That is known only for the work tree, and a comment is of use without it.
fn tests_markdown(project: &Project, diff: &Diff, limit: Option<usize>) -> Option<String> {
    let view = project.now().ok().filter(|_| !diff.files.is_empty())?;
    if diff.head.is_some() && diff.head != view.session().git()?.head() {
        return None;
    }
    let request = Request { base: Some(diff.base.to_string()), select: Selection::Tests, ..Request::default() };
    let tests = project.affected_in(&view, &request).ok()?.body;
    (!tests.all_tests.is_empty())
        .then(|| format!("\n{}", probe_render::selection_markdown(&tests, limit.unwrap_or(MARKDOWN_LIMIT))))
}

fn text(body: &Diff) -> String {
    let sections = probe_render::sections(body).into_iter().filter(|section| !section.lines.is_empty());
    let section =
        |section: probe_render::Section| format!("{BOLD}{}{BOLD:#}\n{}", section.title, signed_lines(&section.lines));
    sections.map(section).collect::<Vec<_>>().join("\n")
}

pub(crate) fn signed_lines(lines: &[(Sign, String)]) -> String {
    let line = |(sign, line): &(Sign, String)| {
        let style = match sign {
            Sign::Added => GOOD,
            Sign::Removed => GONE,
            Sign::Changed => WARN,
        };
        format!("  {style}{}{style:#} {}\n", sign.letter(), inert(line))
    };
    lines.iter().map(line).collect()
}
