//! Printing. Colour follows the terminal and NO_COLOR, and a closed pipe is no error.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use probe_answers::KnownSecrets;
pub(crate) use probe_render::inert;
use serde::Serialize;

use crate::Error;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const GONE: Style = AnsiColor::Red.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

static CONCEALED: OnceLock<KnownSecrets> = OnceLock::new();

/// Keeps these out of every result that is printed from now on.
pub(crate) fn conceal(secrets: &KnownSecrets) {
    CONCEALED.get_or_init(|| secrets.clone());
}

fn concealed() -> Option<&'static KnownSecrets> {
    CONCEALED.get().filter(|secrets| !secrets.is_empty())
}

/// A message of several lines. Those after the first are indented, so none can pass for the program's own.
pub(crate) fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n  ")
}

/// Prints text that may hold styles.
pub(crate) fn print(text: &str) -> Result<(), Error> {
    let masked = concealed().map(|secrets| secrets.mask(text.to_owned()));
    finish(anstream::stdout().lock(), masked.as_deref().unwrap_or(text))
}

/// Prints text exactly as it is.
pub(crate) fn print_raw(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let masked = concealed().map(|secrets| secrets.mask(String::from_utf8_lossy(text.as_ref()).into_owned()));
    finish(std::io::stdout().lock(), masked.as_ref().map_or(text.as_ref(), String::as_bytes))
}

/// Prints one line of a stream. Returns whether anyone is still reading.
pub(crate) fn stream(line: &str) -> bool {
    writeln!(anstream::stdout(), "{line}").is_ok()
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<(), Error> {
    finish(std::io::stdout().lock(), json(value))
}

pub(crate) fn json(value: &impl Serialize) -> String {
    let text = match concealed() {
        None => serde_json::to_string_pretty(value),
        Some(secrets) => serde_json::to_value(value).map(|mut value| {
            secrets.mask_json(&mut value);
            format!("{value:#}")
        }),
    };
    text.expect("an answer serialises") + "\n"
}

/// The name that a value has in JSON.
pub(crate) fn name_of(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

fn finish(mut stream: impl Write, text: impl AsRef<[u8]>) -> Result<(), Error> {
    match stream.write_all(text.as_ref()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::usage(format!("cannot print the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// A line on stderr about how the work goes. It may hold styles.
pub(crate) fn progress(line: &str) {
    // There is nowhere left to report a failure to.
    let _ = finish(anstream::stderr().lock(), format!("{line}\n"));
}

/// Asks on stderr, and reads a line. `None` at the end of the input.
pub(crate) fn ask(question: &str) -> Option<String> {
    finish(anstream::stderr().lock(), question).ok()?;
    Some(std::io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub(crate) fn note(message: &str) {
    label("note", DIM, message);
}

pub(crate) fn warn(message: &str) {
    label("warning", WARN, message);
}

pub(crate) fn error(message: &str) {
    label("error", BAD, message);
}

fn label(label: &str, style: Style, message: &str) {
    progress(&format!("{style}{label}:{style:#} {}", inert_lines(message)));
}

/// Rows of aligned cells.
#[derive(Default)]
pub(crate) struct Table(Vec<Vec<(Style, String)>>);

impl Table {
    pub(crate) fn with_header(names: &[&str]) -> Self {
        Self(vec![names.iter().map(|name| (DIM, (*name).to_owned())).collect()])
    }

    pub(crate) fn row<const N: usize>(&mut self, cells: [(Style, &str); N]) {
        self.0.push(cells.map(|(style, text)| (style, inert(text))).into());
    }

    pub(crate) fn render(&self) -> String {
        let width =
            |column: usize| self.0.iter().filter_map(|row| Some(row.get(column)?.1.chars().count())).max().unwrap_or(0);
        let mut text = String::new();
        for row in &self.0 {
            let last = row.iter().rposition(|(_, cell)| !cell.is_empty()).unwrap_or(0);
            for (column, (style, cell)) in row.iter().enumerate().take(last + 1) {
                let padding = if column == last { 0 } else { width(column) + 2 - cell.chars().count() };
                text += &format!("{style}{cell}{style:#}{:padding$}", "");
            }
            text.push('\n');
        }
        text
    }
}
