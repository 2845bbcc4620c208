//! A brief as JSON or Markdown. In that, all that comes from the repository stands in code spans or is escaped, so it stays text.

use probe_answers::context::{Brief, Detail, Item, LeftOut, Topic};
use probe_answers::{Answer, Listing};
use probe_sdk::{Confidence, Diagnostic, text};

use crate::inert;

const LONGEST_BLIND_SPOT: usize = 200;

pub fn brief_markdown(answer: &Answer<Brief>) -> String {
    let brief = &answer.body;
    let title = match brief.topic {
        Topic::Repository => "Repository",
        Topic::Paths => "Context of",
        Topic::Changes => "Changes since",
    };
    let mut page = format!("# {title} {}", spans(&brief.subjects)).trim_end().to_owned() + "\n";
    for section in &brief.sections {
        let path = section.path.as_deref().map(|path| format!(" {}", code(path))).unwrap_or_default();
        page += &format!("\n## {}{path}\n", section.title);
        page.extend(section.items.iter().map(|item| lines(item, item.depth)));
    }
    page += &confidence(answer);
    if answer.truncated {
        page += &format!(
            "\nLeft out: {} of {}. Raise the budget",
            answer.total - brief.count(),
            text::count(answer.total, "item")
        );
        page += if brief.left_out.is_empty() { ".\n" } else { ", or ask for:\n" };
        page.extend(brief.left_out.iter().map(left_out));
    }
    page
}

/// On one line, since indentation would spend the budget.
pub fn brief_json(answer: &Answer<Brief>) -> String {
    serde_json::to_string(answer).expect("a brief serialises") + "\n"
}

fn lines(item: &Item, depth: usize) -> String {
    let subject = Some(&item.subject).filter(|subject| !subject.is_empty()).map(|subject| code(subject) + " ");
    let note = Some(&item.note).filter(|note| !note.is_empty()).map(|note| escaped(note));
    let parts: Vec<String> = note.into_iter().chain(item.details.iter().map(detail)).collect();
    let line = format!("{}- {}{}", "  ".repeat(depth), subject.unwrap_or_default(), parts.join("; "));
    let inner: String = item.items.iter().map(|inner| lines(inner, depth + 1)).collect();
    format!("{}\n{inner}", line.trim_end())
}

fn detail(detail: &Detail) -> String {
    let more = if detail.more > 0 { format!(" and {} more", detail.more) } else { String::new() };
    format!("{} {}{more}", detail.label, spans(&detail.values))
}

fn confidence(answer: &Answer<Brief>) -> String {
    let level = match answer.confidence {
        Confidence::High => return "\nConfidence: high.\n".to_owned(),
        Confidence::Medium => "medium",
        _ => "low",
    };
    let spot = |spot: &Diagnostic| {
        let line = spot.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = spot.path.as_ref().map(|path| code(&format!("{path}{line}")) + " ").unwrap_or_default();
        format!("- {place}{}\n", escaped(&text::clip(&spot.message, LONGEST_BLIND_SPOT)))
    };
    // Those that only differ in their place say nothing new.
    let mut shown: Vec<&Diagnostic> = Vec::new();
    for spot in &answer.unseen {
        shown.extend((!shown.iter().any(|known| known.message == spot.message)).then_some(spot));
    }
    let ending = if shown.is_empty() { "." } else { ", such as:" };
    let places = text::count(answer.unseen_total, "place");
    format!(
        "\nConfidence: {level}. {places} could not be seen in full{ending}\n{}",
        shown.into_iter().map(spot).collect::<String>()
    )
}

fn left_out(left_out: &LeftOut) -> String {
    let command = left_out.command.as_deref().map(|command| format!(": {}", code(command))).unwrap_or_default();
    format!("- {} ({}){command}\n", left_out.section.replace('_', " "), left_out.items)
}

fn spans(values: &[String]) -> String {
    values.iter().map(|value| code(value)).collect::<Vec<_>>().join(", ")
}

/// A code span that nothing in `text` can close.
fn code(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", inert(text))
}

/// Prose in which what stands between backticks stays a code span, and nothing else acts as markup or mentions anyone.
fn escaped(prose: &str) -> String {
    let pieces: Vec<&str> = prose.split('`').collect();
    let mut shown = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index % 2 == 1 {
            shown += &code(piece);
            continue;
        }
        for word in piece.split_inclusive(' ') {
            let content = word.trim_end_matches(' ');
            let is_plain = !word.contains(|letter| "\\*_[]<>&@#~!|$".contains(letter));
            shown +=
                &if is_plain && !word.contains("//") { inert(word) } else { code(content) + &word[content.len()..] };
        }
        // Two spans without anything between them would run together.
        if shown.ends_with('`') && index + 1 < pieces.len() {
            shown.push(' ');
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_repository_cannot_leave_its_span() {
        assert_eq!(code("a`` <b>\n# c"), "``` a`` <b>\\n# c ```");
        assert_eq!(escaped("ask @team about <img> in `a_b`."), "ask `@team` about `<img>` in `a_b`.");
    }
}
