//! Unified diffs that `git apply` takes. They are made from bytes, so every encoding and line ending survives.

use std::io::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// Lines around each change, as git has it.
const CONTEXT: usize = 3;
/// After this long, the rest of a file is given as replaced. That is still a right diff.
const PATIENCE: Duration = Duration::from_secs(1);

pub const FILE_MODE: u32 = 0o100644;
pub const EXECUTABLE_MODE: u32 = 0o100755;
pub const LINK_MODE: u32 = 0o120000;

/// A file before or after a change.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
    pub mode: u32,
}

/// The numbers, from 0, of some lines on the old side and of those that stand for them on the new.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub is_changed: bool,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Each hunk as its runs of lines, with `context` unchanged lines around the changes.
pub fn hunks<T: Eq + std::hash::Hash>(old: &[T], new: &[T], context: usize) -> Vec<Vec<Run>> {
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE));
    let run = |operation: similar::DiffOp| {
        let (tag, old, new) = operation.as_tag_tuple();
        Run { is_changed: tag != DiffTag::Equal, old, new }
    };
    similar::group_diff_ops(operations, context).into_iter().map(|hunk| hunk.into_iter().map(run).collect()).collect()
}

/// The patch of one file: added without `old`, deleted without `new`, and renamed if their paths differ.
pub fn file(old: Option<Side<'_>>, new: Option<Side<'_>>) -> Vec<u8> {
    let (Some(first), Some(last)) = (old.or(new), new.or(old)) else { return Vec::new() };
    if (first.mode == LINK_MODE) != (last.mode == LINK_MODE) {
        return [file(old, None), file(None, new)].concat();
    }
    let mut head = format!("diff --git {} {}\n", quoted("a/", first.path), quoted("b/", last.path));
    match (old, new) {
        (None, _) => head += &format!("new file mode {:o}\n", last.mode),
        (_, None) => head += &format!("deleted file mode {:o}\n", first.mode),
        _ if first.mode != last.mode => head += &format!("old mode {:o}\nnew mode {:o}\n", first.mode, last.mode),
        _ if first.path == last.path && first.bytes == last.bytes => return Vec::new(),
        _ => {}
    }
    if first.path != last.path {
        head += &format!("rename from {}\nrename to {}\n", quoted("", first.path), quoted("", last.path));
    }
    let body = body(old.map_or(&[], |side| side.bytes), new.map_or(&[], |side| side.bytes), CONTEXT);
    if !body.is_empty() {
        // A tab tells git where a name with spaces ends.
        let name = |start, side: Option<Side<'_>>| {
            side.map_or("/dev/null".to_owned(), |side| {
                quoted(start, side.path) + if side.path.contains(' ') { "\t" } else { "" }
            })
        };
        head += &format!("--- {}\n+++ {}\n", name("a/", old), name("b/", new));
    }
    [head.into_bytes(), body].concat()
}

/// The hunks alone.
pub fn body(old: &[u8], new: &[u8], context: usize) -> Vec<u8> {
    let [old, new] = [old, new].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let mut patch = Vec::new();
    for hunk in hunks(&old, &new, context) {
        let extent = |side: fn(&Run) -> &Range<usize>| {
            let start = hunk.iter().map(|run| side(run).start).min().unwrap_or(0);
            let length = hunk.iter().map(|run| side(run).len()).sum::<usize>();
            format!("{},{length}", start + usize::from(length > 0))
        };
        writeln!(patch, "@@ -{} +{} @@", extent(|run| &run.old), extent(|run| &run.new))
            .expect("a vector takes every write");
        for run in &hunk {
            let removed = &old[run.old.clone()];
            let added = &new[run.new.clone()];
            let parts =
                if run.is_changed { [(b'-', removed), (b'+', added)] } else { [(b' ', removed), (b' ', &[][..])] };
            for (sign, line) in parts.into_iter().flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, line))) {
                patch.push(sign);
                patch.extend_from_slice(line);
                patch.extend_from_slice(if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" });
            }
        }
    }
    patch
}

/// A path as git writes it: in C's notation if it holds a quote, a backslash or a control character.
fn quoted(start: &str, path: &str) -> String {
    let is_special = |letter: char| letter.is_ascii_control() || "\"\\".contains(letter);
    if !path.contains(is_special) {
        return format!("{start}{path}");
    }
    let escaped: String = path
        .chars()
        .map(|letter| if is_special(letter) { format!("\\{:03o}", letter as u32) } else { letter.into() })
        .collect();
    format!("\"{start}{escaped}\"")
}
