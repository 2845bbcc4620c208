//! Asks about one finding at a time. All of it goes to stderr, so that stdout can take the patch.

use std::collections::BTreeSet;

use probe_answers::View;
use probe_repair::{Choice, Item, Refusal, Session, Workshop};
use probe_sdk::{Repair, text};

use crate::Error;
use crate::presenting::{Quoted, coloured_diff, finding};
use crate::terminal::{self, BOLD, DIM, inert};

/// A longer diff is cut, until it is asked for.
const PREVIEW_LINES: usize = 14;
const KEYS: &str = "s skip, b back, q quit; add a for all like it, as in 1a; d1 shows a whole diff";

enum Reply {
    /// An option's position, or none to skip; and whether for all like it.
    Choose(Option<usize>, bool),
    Diff(usize),
    Back,
    Quit,
}

/// Returns whether to go on with the choices that were made.
pub(super) fn ask(
    workshop: &mut Workshop<'_>,
    session: &mut Session,
    view: &View,
    applies: bool,
) -> Result<bool, Error> {
    // The findings that each reply decided, for going back.
    let mut steps: Vec<Vec<usize>> = Vec::new();
    let mut has_quit: bool = false;
    loop {
        let reply = match (0..session.len()).find(|&position| session.is_open(position) && !has_quit) {
            Some(position) => {
                let total = session.len();
                let item = session.present(position).clone();
                workshop.note(session);
                show(&item, position, total, view);
                let Some(reply) = decide(session, &item, position, &mut steps) else { return Ok(false) };
                reply
            }
            None if session.chosen().next().is_none() || !applies => return Ok(true),
            None => match confirm(session) {
                Some(Reply::Back) => Reply::Back,
                other => return Ok(matches!(other, Some(Reply::Choose(..)))),
            },
        };
        match reply {
            Reply::Back if std::mem::take(&mut has_quit) => {}
            Reply::Back => steps.pop().into_iter().flatten().for_each(|position| session.retract(position)),
            Reply::Quit => has_quit = true,
            _ => {}
        }
        workshop.note(session);
    }
}

fn show(item: &Item, position: usize, total: usize, view: &View) {
    let mut text = format!(
        "\n{DIM}[{}/{total}]{DIM:#} {}",
        position + 1,
        finding(&item.finding, &mut Quoted::new(&view.concealed_text(&item.finding.path)))
    );
    for (number, offer) in (1..).zip(&item.options) {
        text += &format!("\n  {BOLD}{number}) {}{BOLD:#}\n", inert(&offer.label));
        // Every finding ends with the baseline's option, whose entry says nothing new.
        let lines: Vec<&str> =
            offer.preview.lines().filter(|line| number < item.options.len() && !line.starts_with("--- ")).collect();
        text += &coloured_diff(
            &lines[..lines.len().min(PREVIEW_LINES)].join("\n").replace(Repair::ANSWER, "<your answer>"),
            "     ",
        );
        text.extend((lines.len() > PREVIEW_LINES).then(|| {
            format!("     {DIM}and {} more lines; d{number} shows them{DIM:#}\n", lines.len() - PREVIEW_LINES)
        }));
    }
    terminal::progress(&text);
}

/// Asks until the reply is one that moves on. `None` at the end of the input.
fn decide(session: &mut Session, item: &Item, position: usize, steps: &mut Vec<Vec<usize>>) -> Option<Reply> {
    let numbers = if item.options.len() == 1 { "1".to_owned() } else { format!("1-{}", item.options.len()) };
    loop {
        match parse(&terminal::ask(&format!("{DIM}{numbers} choose, {KEYS}{DIM:#}\n> "))?, item.options.len()) {
            None => terminal::note("that is none of the choices"),
            Some(Reply::Diff(option)) => terminal::progress(&coloured_diff(&item.options[option].preview, "  ")),
            Some(reply @ Reply::Choose(option, is_for_all)) => {
                let offer = option.map(|option| &item.options[option]);
                let question = offer.and_then(|offer| offer.question.as_ref());
                let answer = question
                    .map(|question| {
                        terminal::ask(&format!("{} {DIM}An empty line goes back.{DIM:#}\n> ", inert(question)))
                            .ok_or(())
                    })
                    .transpose()
                    .ok()?;
                let option = offer.map_or(Choice::SKIP, |offer| &offer.id).to_owned();
                match session.choose(Choice { finding: item.finding.fingerprint.clone(), option, answer }) {
                    Ok(()) => {}
                    Err(Refusal::NeedsAnswer(_)) => continue,
                    Err(refusal) => {
                        terminal::note(&inert(&refusal.to_string()));
                        continue;
                    }
                }
                let others = if is_for_all { session.choose_alike(position) } else { Vec::new() };
                if is_for_all {
                    terminal::progress(&format!("The same for {}.", text::count(others.len(), "other finding")));
                }
                steps.push([vec![position], others].concat());
                return Some(reply);
            }
            other => return other,
        }
    }
}

fn parse(line: &str, options: usize) -> Option<Reply> {
    let line = line.to_lowercase().replace(' ', "");
    let position = |number: &str| number.parse::<usize>().ok()?.checked_sub(1).filter(|position| *position < options);
    let (word, is_for_all) =
        line.strip_suffix("all").or(line.strip_suffix('a')).map_or((&*line, false), |word| (word, true));
    Some(match word {
        "b" | "back" => Reply::Back,
        "q" | "quit" => Reply::Quit,
        "s" | "skip" => Reply::Choose(None, is_for_all),
        "d" => Reply::Diff(0),
        _ if word.starts_with('d') => Reply::Diff(position(&word[1..])?),
        _ => Reply::Choose(Some(position(word)?), is_for_all),
    })
}

fn confirm(session: &Session) -> Option<Reply> {
    let files: BTreeSet<String> = session.approved().iter().map(|approved| inert(&approved.patch.target)).collect();
    let more = (files.len() > PREVIEW_LINES).then(|| format!("and {} more", files.len() - PREVIEW_LINES));
    let listed: String = files.into_iter().take(PREVIEW_LINES).chain(more).map(|file| format!("\n  {file}")).collect();
    terminal::progress(&format!("\nThese files will change:{listed}"));
    let question =
        format!("\nApply {}? {DIM}y yes, n no, b back{DIM:#}\n> ", text::count(session.chosen().count(), "repair"));
    loop {
        match &*terminal::ask(&question)?.to_lowercase() {
            "y" | "yes" => return Some(Reply::Choose(None, false)),
            "n" | "no" | "q" => return Some(Reply::Quit),
            "b" | "back" => return Some(Reply::Back),
            _ => {}
        }
    }
}
