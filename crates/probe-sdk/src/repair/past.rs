//! What history says of a name that is gone, and of a file or a folder that is.

use std::collections::BTreeMap;

use super::History;
use crate::facts::NEW_NAME;
use crate::{Context, Finding, Patch, Repair, path};

/// How many commits are searched for a name.
const MOST_STEPS: usize = 50;
const MOST_OPTIONS: usize = 3;
/// Shorter declarations, such as two empty classes, may well be equal by chance.
const SHORTEST_TELLING: usize = 30;

/// The names that a module gained when it lost one.
#[derive(Debug, Default)]
pub struct Successors {
    /// Each with whether its declaration differs from the lost one in nothing but the name. Those come first.
    names: Vec<(String, bool)>,
}

impl Successors {
    /// A repair for each. `patches` makes the code take another name.
    pub fn repairs(&self, finding: &Finding, old: &str, patches: impl Fn(&str) -> Option<Vec<Patch>>) -> Vec<Repair> {
        let is_certain = self.names.iter().filter(|(_, is_the_same)| *is_the_same).count() == 1;
        let repair = |(new, is_the_same): &(String, bool)| {
            let evidence =
                if *is_the_same { &format!("`{old}` was renamed to that") } else { "it came when the other went" };
            let repair =
                Repair::new(finding, &format!("{NEW_NAME}{new}"), format!("use `{new}`: {evidence}"), patches(new)?);
            Some(repair.safe(is_certain && *is_the_same))
        };
        self.names.iter().filter_map(repair).collect()
    }
}

impl History<'_> {
    /// For a `name` that the `files` of one module no longer declare. `declarations` gives the name and the code of each in a text.
    pub fn successors(
        &self,
        cx: &Context,
        files: &[&str],
        name: &str,
        declarations: impl Fn(&str) -> Vec<(String, String)>,
    ) -> Successors {
        let now: Vec<(String, String)> =
            files.iter().flat_map(|file| declarations(&cx.read_text(file).unwrap_or_default())).collect();
        for step in self.steps().take(MOST_STEPS) {
            let texts: Vec<String> = files.iter().filter_map(|file| self.text_before(&step, file)).collect();
            if !texts.iter().any(|text| text.contains(name)) {
                continue;
            }
            let before: BTreeMap<String, String> = texts.iter().flat_map(|text| declarations(text)).collect();
            let Some(old) = before.get(name).map(|code| without_name(code, name)) else { continue };
            let gained = now.iter().filter(|(new, _)| !before.contains_key(new));
            let mut names: Vec<(String, bool)> = gained
                .map(|(new, code)| (new.clone(), old.len() >= SHORTEST_TELLING && without_name(code, new) == old))
                .collect();
            names.sort_by_key(|(_, is_the_same)| !is_the_same);
            names.dedup();
            names.truncate(MOST_OPTIONS);
            return Successors { names };
        }
        Successors::default()
    }

    /// Reads commit by commit until `is_enough`, or until history ends.
    pub fn moves_until(&self, is_enough: impl Fn(&Moves) -> bool) -> Moves {
        let mut moves = Moves::default();
        for step in self.steps().filter(|step| !step.renames.is_empty()) {
            for rename in step.renames {
                moves.files.entry(rename.from).or_insert(rename.to);
            }
            if is_enough(&moves) {
                break;
            }
        }
        moves
    }
}

fn without_name(code: &str, name: &str) -> String {
    code.replace(name, "").split_whitespace().collect()
}

/// The files that git saw move.
#[derive(Debug, Default)]
pub struct Moves {
    /// From each earlier path to the present one.
    pub files: BTreeMap<String, String>,
}

impl Moves {
    /// Where a folder is now, if the files that left it agree on that. Only those that `counts` are asked.
    pub fn of_folder<'a>(&'a self, folder: &str, counts: impl Fn(&str) -> bool) -> Option<&'a str> {
        let prefix = path::child(folder, "");
        let inside = self.files.range(prefix.clone()..).take_while(|(from, _)| from.starts_with(&prefix));
        let mut places = inside.filter(|(from, _)| counts(from)).map(|(from, to)| {
            let depth = from[prefix.len()..].matches('/').count();
            path::ancestors(path::parent(to)).nth(depth)
        });
        let first = places.next()??;
        (first != folder && places.all(|other| other == Some(first))).then_some(first)
    }

    /// The paths that a file has had.
    pub fn earlier_paths<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a str> {
        self.files.iter().filter(move |(_, now)| *now == file).map(|(from, _)| from.as_str())
    }
}
