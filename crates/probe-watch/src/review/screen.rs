//! Draws the walker: the feed on the left, the impact and the diff on the right, and a status line.

mod code;

use probe_render::{Section, Sign, inert};
use probe_sdk::{Severity, text};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Paragraph, Wrap};
use tui_input::Input;

use crate::journal::{Batch, Note};
use crate::review::model::{Focus, Walker};
use crate::review::summary::{age, heading, impact};

/// A narrower terminal has no room for the feed.
const NARROWEST_WITH_FEED: u16 = 70;
const LINES_OF_A_SECTION: usize = 3;
const KEYS: [(&str, &str); 14] = [
    ("j k, up down", "a line down or up; space, PgDn, PgUp, g and G go further"),
    ("right left, Tab", "the next or previous file, on into other batches"),
    ("] [", "the next or previous batch"),
    ("/ n N", "search every batch; the next or previous match"),
    ("b", "go back to where you were"),
    ("i", "all the findings, edges and tests of this batch"),
    ("f", "follow the newest batch; any move starts a review"),
    ("h", "hold the view while batches queue, or let go"),
    ("v", "start or drop a selection of lines"),
    ("c, Enter", "write a note on the line or the selection"),
    ("Enter, Esc", "in a note: save it, or drop it"),
    ("Esc", "drop the selection and the search"),
    ("?", "these keys"),
    ("q", "quit"),
];

/// What is shown besides the walker's own state.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub(crate) notes: Vec<Note>,
    pub(crate) is_watched: bool,
    pub(crate) now_ms: i64,
    /// The first line of the diff that is in view.
    pub(crate) scroll: usize,
}

pub(crate) fn draw(frame: &mut Frame<'_>, walker: &mut Walker, around: &mut Surroundings) {
    let input_height = if let Focus::Compose(text) = &walker.focus {
        2 + (inert(text.value()).chars().count().min(5000) as u16 + 1) / frame.area().width.max(1)
    } else {
        0
    };
    let [body, input, status] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(input_height.min(8)), Constraint::Length(1)])
            .areas(frame.area());
    let feed_width = if body.width < NARROWEST_WITH_FEED { 0 } else { (body.width / 4).clamp(24, 44) };
    let [feed, main] = Layout::horizontal([Constraint::Length(feed_width), Constraint::Fill(1)]).areas(body);
    draw_feed(frame, feed, walker, around);
    draw_status(frame, status, walker, around);
    walker.page = usize::from(main.height / 2).max(1);

    if let Some(batch) = walker.batch() {
        let title = format!(" {} ", inert(&heading(batch, around.now_ms)));
        let sections = impact(batch);
        if let Focus::Impact(scroll) = &mut walker.focus {
            let lines = impact_lines(&sections, usize::MAX);
            *scroll = (*scroll).min(lines.len().saturating_sub(usize::from(main.height.saturating_sub(1))));
            frame.render_widget(
                Paragraph::new(lines[*scroll..].to_vec()).wrap(Wrap { trim: false }).block(titled(title)),
                main,
            );
        } else {
            let lines = impact_lines(&sections, LINES_OF_A_SECTION);
            let [top, bottom] = Layout::vertical([
                Constraint::Length((lines.len() as u16 + 1).min(main.height * 2 / 5)),
                Constraint::Fill(1),
            ])
            .areas(main);
            frame.render_widget(Paragraph::new(lines).block(titled(title)), top);
            code::draw(frame, bottom, walker, around);
        }
    } else {
        let hint = if around.is_watched {
            "No batches yet. Save a file, and it shows here."
        } else {
            "No batches, and no watcher. Run `probe watch start`."
        };
        frame.render_widget(
            Paragraph::new(format!(" {hint}")).wrap(Wrap { trim: false }).block(titled(String::new())),
            main,
        );
    }
    if let Focus::Help(scroll) = &mut walker.focus {
        draw_help(frame, body, scroll);
    } else if let Focus::Compose(text) = &walker.focus {
        draw_compose(frame, input, walker, text);
    }
}

fn titled(title: String) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(Span::styled(title, Style::new().not_dim().bold()))
}

fn colour_of(sign: Sign) -> Color {
    match sign {
        Sign::Added => Color::Green,
        Sign::Removed => Color::Red,
        Sign::Changed => Color::Yellow,
    }
}

fn impact_lines(sections: &[Section], most: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for section in sections {
        let more = if section.lines.len() > most { ", i shows all" } else { "" };
        lines.push(Line::from(format!(" {} ({}{more})", section.title, section.lines.len())).dim());
        let line = |(sign, text): &(Sign, String)| {
            Line::from(vec![Span::styled(format!(" {} ", sign.letter()), colour_of(*sign)), inert(text).into()])
        };
        lines.extend(section.lines.iter().take(most).map(line));
    }
    lines.extend(
        sections.is_empty().then(|| Line::from(" No edge or finding came or went, and no test is affected.").dim()),
    );
    lines
}

fn feed_line(batch: &Batch, around: &Surroundings) -> Line<'static> {
    let has_new_error = batch.impact.findings.added.iter().any(|finding| finding.severity == Severity::Error);
    let has_notes = around.notes.iter().any(|note| note.draft.batch == Some(batch.id));
    Line::from(vec![
        format!("{:>3} ", batch.id).bold(),
        format!("{:>3} ", age(batch.time_ms, around.now_ms)).dim(),
        text::count(batch.changes.len(), "file").into(),
        if has_new_error { " !".red().bold() } else { "".into() },
        if has_notes { " *".magenta() } else { "".into() },
        batch.author.as_deref().map(|author| format!(" {}", inert(author))).unwrap_or_default().cyan(),
    ])
}

/// The newest first, with the files of the chosen batch below it.
fn draw_feed(frame: &mut Frame<'_>, area: Rect, walker: &Walker, around: &Surroundings) {
    let block = titled(" Batches ".to_owned()).borders(Borders::TOP | Borders::RIGHT);
    let inner = block.inner(area);
    let files = walker.batch().map_or(&[][..], |batch| &batch.changes);
    let chosen = walker.batches.len().saturating_sub(walker.place.batch + 1);
    let height = usize::from(inner.height);
    let total = walker.batches.len() + files.len();
    let first = (chosen + 1 + walker.place.file).saturating_sub(height / 2).min(total.saturating_sub(height));
    let row = |row: usize| match row.checked_sub(chosen + 1) {
        Some(file) if file < files.len() => {
            let (sign, _) = probe_render::file_line(&files[file].file);
            let path: Vec<char> = inert(&files[file].file.path).chars().collect();
            // The end of a long path says more than its start.
            let cut = path.len().saturating_sub(usize::from(inner.width).saturating_sub(4));
            let name = if cut > 0 {
                format!("…{}", String::from_iter(&path[(cut + 1).min(path.len())..]))
            } else {
                String::from_iter(path)
            };
            Line::from(vec![
                Span::styled(format!("  {} ", sign.letter()), colour_of(sign)),
                if file == walker.place.file { name.reversed() } else { name.into() },
            ])
        }
        below => feed_line(
            &walker.batches[walker.batches.len() - 1 - if below.is_some() { row - files.len() } else { row }],
            around,
        ),
    };
    frame.render_widget(
        Paragraph::new((first..total.min(first + height)).map(row).collect::<Vec<_>>()).block(block),
        area,
    );
}

fn draw_status(frame: &mut Frame<'_>, area: Rect, walker: &Walker, around: &Surroundings) {
    if let Focus::Search(text) = &walker.focus {
        return frame.render_widget(Line::from([&["/".into()], &typed(text)[..]].concat()), area);
    }
    let colour = match walker.mode() {
        "FOLLOW" => Color::Green,
        "REVIEW" => Color::Cyan,
        "HOLD" => Color::Yellow,
        _ => Color::Magenta,
    };
    let newer = walker.batches.len().saturating_sub(walker.place.batch + 1);
    let waiting = around.notes.iter().filter(|note| !note.acknowledged).count();
    let facts = [
        (walker.is_held).then(|| format!("{} queued", walker.queued.len())),
        (newer > 0).then(|| format!("{newer} newer")),
        (waiting > 0).then(|| format!("{} waiting", text::count(waiting, "note"))),
        Some(if around.is_watched { "watching" } else { "no watcher" }.to_owned()),
    ];
    let facts =
        walker.message.as_deref().map_or_else(|| facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), inert);
    let line =
        Line::from(vec![format!(" {} ", walker.mode()).fg(colour).reversed().bold(), format!(" {facts} ").into()]);
    let hint = Line::from(if walker.mode() == "COMPOSE" {
        "Enter saves · Esc drops "
    } else {
        "c note · / search · ? keys · q quit "
    })
    .dim()
    .right_aligned();
    if line.width() + hint.width() < usize::from(area.width) {
        frame.render_widget(hint, area);
    }
    frame.render_widget(line, area);
}

fn draw_compose(frame: &mut Frame<'_>, area: Rect, walker: &Walker, text: &Input) {
    let block = titled(format!(" Note on {} ", inert(&walker.anchored().place().unwrap_or_default())))
        .border_style(Color::Magenta);
    let inner = block.inner(area);
    let spans = typed(text);
    let width = usize::from(inner.width);
    let hidden = code::wrapped(spans[..2].to_vec(), width).len().saturating_sub(usize::from(inner.height));
    let rows = code::wrapped(spans.into(), width);
    frame.render_widget(
        Paragraph::new(rows.into_iter().skip(hidden).map(Line::from).collect::<Vec<_>>()).block(block),
        area,
    );
}

/// What is before the cursor, the cursor, and the rest.
fn typed(input: &Input) -> [Span<'static>; 3] {
    let mut letters = input.value().chars();
    let before: String = letters.by_ref().take(input.cursor()).collect();
    let cursor = letters.next().unwrap_or(' ').to_string();
    [inert(&before).into(), inert(&cursor).reversed(), inert(letters.as_str()).into()]
}

fn draw_help(frame: &mut Frame<'_>, area: Rect, scroll: &mut usize) {
    const KEYS_WIDTH: usize = 18;
    let width = area.width.min(80);
    let rows_of = |(keys, meaning): &(&str, &'static str)| {
        let mut rows = vec![String::new()];
        for word in meaning.split_inclusive(' ') {
            match rows.last_mut().filter(|row| KEYS_WIDTH + 1 + row.len() + word.len() < usize::from(width)) {
                Some(row) => row.push_str(word),
                None => rows.push(word.to_owned()),
            }
        }
        let starts = std::iter::once(format!(" {keys}")).chain(std::iter::repeat(String::new()));
        starts.zip(rows).map(|(start, row)| Line::from(vec![format!("{start:KEYS_WIDTH$}").bold(), row.into()]))
    };
    let lines: Vec<Line<'_>> = KEYS.iter().flat_map(rows_of).collect();
    let popup = area.centered(Constraint::Length(width), Constraint::Length(lines.len() as u16 + 2));
    let hidden = lines.len().saturating_sub(usize::from(popup.height.saturating_sub(2)));
    *scroll = (*scroll).min(hidden);
    let block = Block::bordered().title(if hidden > 0 { " Keys; j and k scroll " } else { " Keys " });
    frame.render_widget(Clear, popup);
    frame.render_widget(Paragraph::new(lines[*scroll..].to_vec()).block(block), popup);
}
