//! The diff pane. Long lines wrap, and notes stand below their lines.

use probe_render::inert;
use probe_sdk::Highlight;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line as Row, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthChar;

use super::{Surroundings, titled};
use crate::journal::Note;
use crate::review::diff::{Kind, Line};
use crate::review::model::Walker;

/// The cursor, the number and the sign.
const GUTTER: usize = 8;
/// How many lines stay in view around the cursor.
const MARGIN: usize = 3;

pub(super) fn draw(frame: &mut Frame<'_>, area: Rect, walker: &Walker, around: &mut Surroundings) {
    let (Some(batch), Some(change)) = (walker.batch(), walker.change()) else { return };
    let (_, name) = probe_render::file_line(&change.file);
    let block = titled(format!(" {} ({}/{}) ", inert(&name), walker.place.file + 1, batch.changes.len()));
    let inner = block.inner(area);
    let cursor = walker.place.line;
    let notes = around
        .notes
        .iter()
        .filter(|note| note.draft.batch == Some(batch.id) && note.draft.path.as_ref() == Some(&change.file.path));
    let notes: Vec<&Note> = notes.collect();
    let width = usize::from(inner.width).saturating_sub(GUTTER);
    let height = usize::from(inner.height);
    let rows_of = |index: usize| rows(walker, index, &notes, width);

    // The least scroll that still shows the cursor, and what fits of its margin.
    let below = (cursor + 1..walker.lines.len())
        .take(MARGIN.min(height / 4))
        .map(|index| rows_of(index).len())
        .sum::<usize>()
        .min(height / 4);
    let used = (0..=cursor).rev().scan(below, |used, index| {
        *used += rows_of(index).len();
        (*used <= height).then_some(index)
    });
    let least = used.last().unwrap_or(cursor);
    let scroll = around.scroll.min(cursor.saturating_sub(MARGIN)).max(least);
    let shown: Vec<Row<'_>> = (scroll..walker.lines.len()).flat_map(rows_of).take(height).collect();
    frame.render_widget(Paragraph::new(shown).block(block), area);
    around.scroll = scroll;
}

fn rows(walker: &Walker, index: usize, notes: &[&Note], width: usize) -> Vec<Row<'static>> {
    let line = &walker.lines[index];
    let colour = match line.kind {
        Kind::Added => Style::new().green(),
        Kind::Removed => Style::new().red(),
        _ => Style::new().dim(),
    };
    let is_selected = walker.selection().contains(&index);
    let number =
        if line.kind == Kind::Remark || line.is_continuation { String::new() } else { line.number.to_string() };
    let row = |(turn, spans): (usize, Vec<Span<'static>>)| {
        let mark = if is_selected { "▌".cyan() } else { " ".into() };
        let gutter = Span::styled(
            format!("{:>5}{} ", if turn == 0 { &number } else { "" }, line.sign()),
            if is_selected { colour.not_dim().reversed() } else { colour },
        );
        Row::from([vec![mark, gutter], spans].concat())
    };
    let mut rows: Vec<Row<'_>> = wrapped(spans(walker, line), width).into_iter().enumerate().map(row).collect();

    if walker.lines.get(index + 1).is_some_and(|next| next.is_continuation) {
        return rows;
    }
    // A note whose lines are not in view here stands at the top.
    let ends_at = |note: &Note, line: &Line| {
        note.draft.lines.is_some_and(|(_, last)| last == line.number)
            && note.draft.removed == (line.kind == Kind::Removed)
    };
    for note in notes.iter().filter(|note| {
        ends_at(note, line)
            || (walker.lines[1..=index].iter().all(|other| other.is_continuation)
                && !walker.lines.iter().any(|other| ends_at(note, other)))
    }) {
        let state = if note.acknowledged { "acknowledged" } else { "waiting" };
        let text = format!("note {} to {}, {state}: {}", note.id, note.addressee(), note.draft.text);
        rows.extend(
            wrapped(vec![inert(&text).magenta()], width)
                .into_iter()
                .map(|spans| Row::from([vec![format!("{:>GUTTER$}", "* ").magenta()], spans].concat())),
        );
    }
    rows
}

/// Control characters become escapes in a colour of their own, so they cannot pass for code.
fn spans(walker: &Walker, line: &Line) -> Vec<Span<'static>> {
    let text = &line.text;
    let matches: Vec<_> = walker.matches(text).collect();
    let mut spans: Vec<Span<'static>> = Vec::new();
    for (at, letter) in text.char_indices() {
        let token = line.tokens.iter().find(|(range, _)| range.contains(&at)).map(|(_, token)| *token);
        let shown = if letter == '\t' { "    ".to_owned() } else { inert(&letter.to_string()) };
        let style = match (line.kind, token) {
            _ if letter != '\t' && !shown.starts_with(letter) => Style::new().red().reversed(),
            _ if matches.iter().any(|range| range.contains(&at)) => Style::new().yellow().reversed(),
            (Kind::Remark, _) => Style::new().dim().italic(),
            (Kind::Removed, _) => Style::new().red(),
            (Kind::Same, token) => style_of(token).dim(),
            (_, token) => style_of(token),
        };
        match spans.last_mut().filter(|last| last.style == style) {
            Some(last) => last.content.to_mut().push_str(&shown),
            None => spans.push(Span::styled(shown, style)),
        }
    }
    spans
}

fn style_of(token: Option<Highlight>) -> Style {
    Style::new().fg(match token {
        Some(Highlight::Comment) => Color::DarkGray,
        Some(Highlight::Keyword) => Color::Magenta,
        Some(Highlight::String) => Color::Green,
        Some(Highlight::Constant) => Color::Yellow,
        Some(Highlight::Type) => Color::Cyan,
        Some(Highlight::Function) => Color::LightBlue,
        _ => Color::Reset,
    })
}

/// Breaks at the width, wherever that falls. There is always one row.
pub(super) fn wrapped(spans: Vec<Span<'static>>, width: usize) -> Vec<Vec<Span<'static>>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut used = 0;
    for span in spans {
        let mut piece = String::new();
        for letter in span.content.chars() {
            let needed = letter.width().unwrap_or(0);
            if used + needed > width.max(2) {
                row.push(Span::styled(std::mem::take(&mut piece), span.style));
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            piece.push(letter);
            used += needed;
        }
        row.push(Span::styled(piece, span.style));
    }
    rows.push(row);
    rows
}
