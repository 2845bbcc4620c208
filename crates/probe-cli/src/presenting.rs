//! What the commands that answer have in common: their FILE arguments, their caveats, and findings as text.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use probe_answers::{Answer, Listing, Project};
use probe_sdk::{Diagnostic, Finding, Severity, text};
use serde::Serialize;

use crate::Error;
use crate::arguments::Format;
use crate::terminal::{self, BAD, BOLD, DIM, GONE, GOOD, PLAIN, WARN, inert, name_of};

/// How many characters of a long line are shown on either side of a finding.
const SNIPPET_REACH: usize = 80;
/// The least width of the line numbers beside code.
const SNIPPET_MARGIN: usize = 4;
const CAVEATS_OF_A_KIND: usize = 4;

/// Turns a FILE argument into a path from the root.
pub(crate) fn file_argument(project: &Project, given: &str) -> Result<String, Error> {
    let here = std::env::current_dir().unwrap_or_else(|_| project.places().root.clone());
    Ok(project.places().inside(given, &here)?)
}

pub(crate) fn file_arguments(project: &Project, given: &[String]) -> Result<Vec<String>, Error> {
    given.iter().map(|given| file_argument(project, given)).collect()
}

/// Prints an answer as JSON, or else as `text` makes it and with its caveats on stderr.
pub(crate) fn present<T: Listing + Serialize>(
    answer: &Answer<T>,
    format: Format,
    text: impl FnOnce(&T) -> String,
) -> Result<(), Error> {
    match format {
        Format::Json => return terminal::print_json(answer),
        Format::Text => terminal::print(&text(&answer.body))?,
        _ => terminal::print_raw(text(&answer.body))?,
    }
    caveats(answer);
    Ok(())
}

/// Says on stderr what the answer could not see, and whether it was cut.
pub(crate) fn caveats<T: Listing>(answer: &Answer<T>) {
    notes(&answer.unseen, answer.unseen_total > answer.unseen.len());
    if answer.truncated {
        let shown = answer.body.count();
        terminal::warn(&if shown < answer.total {
            format!("only {shown} of {} are shown; raise --limit", answer.total)
        } else {
            "some lists are cut short; raise --limit".to_owned()
        });
    }
}

/// A few of each kind. With `is_cut`, there are more than `all`.
pub(crate) fn notes(all: &[Diagnostic], is_cut: bool) {
    let mut codes: Vec<&str> = all.iter().map(|unseen| unseen.code.as_str()).collect();
    codes.sort_unstable();
    codes.dedup();
    for code in codes {
        let alike: Vec<&Diagnostic> = all.iter().filter(|unseen| unseen.code == code).collect();
        // Those that only differ in their place say nothing new.
        let mut shown = alike.clone();
        shown.dedup_by_key(|unseen| &unseen.message);
        shown.truncate(CAVEATS_OF_A_KIND);
        for (number, unseen) in (1..).zip(&shown) {
            let start =
                unseen.path.as_deref().map(|path| format!("{}: ", place(path, unseen.line, None))).unwrap_or_default();
            let more = match alike.len() - shown.len() {
                more @ 1.. if number == shown.len() => {
                    format!(" (and {more}{} more; see --format json)", if is_cut { " or" } else { "" })
                }
                _ => String::new(),
            };
            terminal::note(&format!("{start}{}{more}", unseen.message));
        }
    }
}

/// One name a line, each fit to be an argument.
pub(crate) fn lines<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| inert(&as_argument(name)) + "\n").collect()
}

/// A path that starts with a dash would read as a flag to the program that it is piped to.
pub(crate) fn as_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// `FILE:LINE:COL`, as far as that is known.
pub(crate) fn place(path: &str, line: Option<u32>, column: Option<u32>) -> String {
    line.into_iter().chain(column).fold(inert(path), |text, number| format!("{text}:{number}"))
}

pub(crate) fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => WARN,
        _ => PLAIN,
    }
}

/// The text of a file that findings quote. A long line may have thousands of them, so its characters are kept.
pub(crate) struct Quoted<'a> {
    lines: text::Lines<'a>,
    line: u32,
    letters: Vec<char>,
}

impl<'a> Quoted<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { lines: text::Lines::new(text), line: 0, letters: Vec::new() }
    }

    fn letters_of(&mut self, line: u32) -> Option<&[char]> {
        if self.line != line {
            self.letters = letters_of(self.lines.get(line)?);
            self.line = line;
        }
        Some(&self.letters)
    }
}

fn letters_of(code: &str) -> Vec<char> {
    code.chars().map(|letter| if letter == '\t' { ' ' } else { letter }).collect()
}

/// A finding with its line from `source`, the text of its file.
pub(crate) fn finding(finding: &Finding, source: &mut Quoted<'_>) -> String {
    let style = style_of(finding.severity);
    let place = place(&finding.path, finding.line, finding.column);
    let head = format!(
        "{style}{}[{}]{style:#}: {BOLD}{}{BOLD:#}",
        name_of(finding.severity),
        finding.rule,
        inert(&finding.message)
    );
    let snippet = |line: u32| Some(marked_line(source.letters_of(line)?, line, finding.column, style));
    let snippet = finding.line.and_then(snippet).unwrap_or_default();
    format!("{head}\n  {DIM}-->{DIM:#} {place}\n{snippet}")
}

/// A line of code with its number, and a mark under the string or word at `column`.
pub(crate) fn code_line(code: &str, line: u32, column: Option<u32>, style: Style) -> String {
    marked_line(&letters_of(code), line, column, style)
}

fn marked_line(letters: &[char], line: u32, column: Option<u32>, style: Style) -> String {
    let at = column.map_or(0, |column| (column as usize).saturating_sub(1)).min(letters.len());
    let before = &letters[at.saturating_sub(SNIPPET_REACH)..at];
    let after = &letters[at..letters.len().min(at + 2 * SNIPPET_REACH)];
    let marked = match after.first() {
        Some(quote @ ('"' | '\'' | '`')) => {
            after[1..].iter().position(|letter| letter == quote).map_or(1, |inside| inside + 2)
        }
        _ => after.iter().take_while(|letter| letter.is_alphanumeric() || "_$.".contains(**letter)).count().max(1),
    };
    let shown = |letters: &[char]| inert(&String::from_iter(letters));
    let marked = marked.min(after.len());
    let start = shown(before).len();
    let source = shown(before) + &shown(after);
    let span = start..start + shown(&after[..marked]).len();
    let snippet = Snippet::source(&source).line_start(line as usize).annotation(AnnotationKind::Primary.span(span));
    let renderer = Renderer::styled().error(style).line_num(DIM).term_width(usize::MAX / 2);
    let rendered = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
    // The first line is only the margin, and the third has the mark.
    let padding = " ".repeat(SNIPPET_MARGIN.saturating_sub(line.to_string().len()));
    let kept = rendered.lines().skip(1).take(if column.is_some() { 2 } else { 1 });
    kept.map(|line| format!("{padding}{line}\n")).collect()
}

/// Prints a patch: in colour to a terminal, and else exactly as it is.
pub(crate) fn print_patch(patch: &[u8]) -> Result<(), Error> {
    if std::io::stdout().is_terminal() {
        terminal::print(&coloured_diff(&String::from_utf8_lossy(patch), ""))
    } else {
        terminal::print_raw(patch)
    }
}

/// A unified diff in colour, with its control characters as text.
pub(crate) fn coloured_diff(diff: &str, indent: &str) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'd' | b'n', ..] => BOLD,
            [b'+', ..] => GOOD,
            [b'-', ..] => GONE,
            [b' ', ..] => PLAIN,
            _ => DIM,
        };
        format!("{indent}{style}{}{style:#}\n", inert(&line.replace('\t', "    ")))
    };
    diff.lines().map(line).collect()
}
