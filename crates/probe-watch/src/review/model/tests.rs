use probe_source::{ChangeKind, FileChange};

use super::*;
use crate::journal::{Cause, Impact};

fn batch(id: i64, files: &[&str]) -> Batch {
    let change = |path: &&str| Change {
        file: FileChange { path: (*path).to_owned(), kind: ChangeKind::Modified, from: None },
        old: None,
        new: None,
    };
    Batch {
        id,
        time_ms: 0,
        author: None,
        cause: Cause::Edit,
        head: None,
        changes: files.iter().map(change).collect(),
        impact: Impact::default(),
    }
}

/// Every file has the same four lines, of which the last names it.
fn load(change: &Change, _: bool) -> Vec<Line> {
    let last = format!("In {}", change.file.path.to_uppercase());
    [(Kind::Same, 1, "same"), (Kind::Removed, 7, "old"), (Kind::Added, 2, "new"), (Kind::Added, 3, &last)]
        .map(|(kind, number, text)| Line::plain(kind, number, text))
        .into()
}

fn walker() -> Walker {
    let mut walker = Walker::default();
    walker.receive(vec![batch(1, &["a", "b"]), batch(2, &["x"]), batch(3, &["y", "z"])], &load);
    walker
}

/// `>` and `<` step by file, and a line break is Enter.
fn press(walker: &mut Walker, keys: &str) -> Option<Effect> {
    let key = |letter| match letter {
        '>' => Key::NextFile,
        '<' => Key::PreviousFile,
        '\n' => Key::Enter,
        '\u{1b}' => Key::Escape,
        letter => Key::Letter(letter),
    };
    keys.chars().map(|letter| walker.press(key(letter), &load)).fold(None, |earlier, effect| effect.or(earlier))
}

fn shown(walker: &Walker) -> String {
    format!(
        "{} {} {}:{}",
        walker.mode(),
        walker.batch().unwrap().id,
        walker.change().unwrap().file.path,
        walker.place.line
    )
}

#[test]
fn it_follows_until_the_reviewer_moves() {
    let mut walker = walker();
    walker.receive(vec![batch(4, &["w"])], &load);
    assert_eq!(shown(&walker), "FOLLOW 4 w:1");
    for (keys, expected) in [
        ("<", "REVIEW 3 z:1"),
        ("<<<", "REVIEW 1 b:1"),
        ("[jjjj", "REVIEW 1 b:3"),
        ("]", "REVIEW 2 x:1"),
        ("g", "REVIEW 2 x:0"),
    ] {
        press(&mut walker, keys);
        assert_eq!(shown(&walker), expected, "{keys}");
    }
    walker.receive(vec![batch(5, &["v"])], &load);
    assert_eq!(shown(&walker), "REVIEW 2 x:0");
    press(&mut walker, "f");
    assert_eq!(shown(&walker), "FOLLOW 5 v:1");
    press(&mut walker, "b");
    assert_eq!(shown(&walker), "REVIEW 2 x:0");
    press(&mut walker, "b");
    assert_eq!(shown(&walker), "REVIEW 1 b:3");
}

#[test]
fn a_hold_queues_batches_and_returns_to_the_earlier_mode() {
    for (before, after) in [("", "FOLLOW 5 v:1"), ("[", "REVIEW 2 x:1")] {
        let mut walker = walker();
        press(&mut walker, &format!("{before}h"));
        let held = shown(&walker);
        walker.receive(vec![batch(4, &["w"]), batch(5, &["v"])], &load);
        assert_eq!((shown(&walker), walker.batches.len(), walker.newest(), walker.mode()), (held, 3, Some(5), "HOLD"));
        press(&mut walker, "h");
        assert_eq!((shown(&walker), walker.batches.len()), (after.to_owned(), 5));
    }
}

#[test]
fn a_search_goes_round_every_batch() {
    let mut walker = walker();
    for (keys, expected) in [
        ("/in x\n", "REVIEW 2 x:3"),
        ("n", "REVIEW 2 x:3"),
        ("/old\n", "REVIEW 3 y:1"),
        ("nn", "REVIEW 1 a:1"),
        ("N", "REVIEW 3 z:1"),
        ("/IN X\n", "REVIEW 3 z:1"),
    ] {
        press(&mut walker, keys);
        assert_eq!(shown(&walker), expected, "{keys}");
    }
    assert_eq!(walker.message.as_deref(), Some("No batch has IN X."));
}

#[test]
fn a_note_keeps_its_lines_and_its_text_until_it_is_saved() {
    let mut walker = walker();
    assert_eq!(press(&mut walker, "vjjc\nq?"), None, "an empty note is not saved, and letters are text");
    walker.receive(vec![batch(4, &["w"])], &load);
    let draft = Draft {
        text: "q?".to_owned(),
        batch: Some(3),
        path: Some("y".to_owned()),
        lines: Some((2, 3)),
        ..Draft::default()
    };
    assert_eq!(press(&mut walker, "\n"), Some(Effect::Save(draft.clone())));
    walker.saved(Err("the disk is full".to_owned()));
    assert_eq!(press(&mut walker, "\n"), Some(Effect::Save(draft)));
    walker.saved(Ok(String::new()));

    let Some(Effect::Save(on_removed)) = press(&mut walker, "kkcx\n") else { panic!("no note") };
    assert_eq!((on_removed.lines, on_removed.removed), (Some((7, 7)), true));
    assert_eq!(press(&mut walker, "\u{1b}q"), Some(Effect::Quit));
}

#[test]
fn no_key_trips_it_with_or_without_batches() {
    let mut walker = Walker::default();
    press(&mut walker, "jk<>[]bnNvcifhhGg?x/");
    walker.receive(vec![batch(8, &["a"]), batch(9, &["b"])], &load);
    walker.forget_before(9, &load);
    assert_eq!(shown(&walker), "FOLLOW 9 b:1");
    walker.forget_before(i64::MAX, &load);
    assert_eq!(press(&mut walker, "jk<>[]bnNvcifq"), Some(Effect::Quit));
}

#[test]
fn a_note_can_be_edited_anywhere() {
    let mut walker = walker();
    press(&mut walker, "cwy this that");
    for edit in [InputRequest::DeletePrevWord, InputRequest::GoToStart, InputRequest::GoToNextChar] {
        walker.press(Key::Edit(edit), &load);
    }
    assert!(matches!(press(&mut walker, "h\n"), Some(Effect::Save(draft)) if draft.text == "why this "));
}

#[test]
fn a_search_reaches_the_end_of_a_long_line_and_crosses_its_pieces() {
    let long = |_: &Change, _| Line::plain(Kind::Added, 1, "é".repeat(599) + "needle" + &"x".repeat(900)).pieces();
    let mut walker = Walker::default();
    walker.receive(vec![batch(1, &["a"])], &long);
    [Key::Letter('/'), Key::Paste("needle".to_owned()), Key::Enter]
        .into_iter()
        .for_each(|key| _ = walker.press(key, &long));
    assert_eq!((walker.place.line, walker.lines.len(), walker.anchored().lines), (2, 6, Some((1, 1))));
}
