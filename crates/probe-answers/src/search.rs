//! Finds declarations by words, in any casing, and ranks them by how much they are used.

use std::cmp::Reverse;

use heck::ToSnakeCase;
use probe_sdk::Diagnostic;
use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, Fact, FileDeclarations, NameUses};
use rayon::prelude::*;
use serde::Serialize;

use crate::answer::listing;
use crate::blind_spots::{BlindSpots, languages};
use crate::outline::Entry;
use crate::purpose::Purposes;
use crate::{Answer, Error, View};

/// A name that is the very query counts as if it had this many times its users.
const EXACT_NAME: usize = 10;
/// And a field, or what is not shipped, as if it had this many times fewer.
const MINOR: usize = 16;

#[derive(Debug, Serialize)]
pub struct Search {
    pub query: String,
    /// The best first.
    pub matches: Vec<Match>,
}
listing!(Search, matches);

#[derive(Debug, Serialize)]
pub struct Match {
    pub path: String,
    #[serde(flatten)]
    pub declaration: Entry,
    /// How many other files use it.
    pub users: usize,
}

/// Where a declaration has the words, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// All are in its name and its container's.
    Name,
    /// Some are in its name, and the rest in its path or summary.
    Partly,
    /// All are in its path or summary.
    Surroundings,
}

/// How many words are missing, where the others are, the score, whether it is private, and the length of its name.
type Rank = (usize, Fit, Reverse<usize>, bool, usize);

impl View {
    pub fn search(&self, text: &str) -> Result<Answer<Search>, Error> {
        let query = Query::new(text).ok_or_else(|| Error::NothingToSearch(text.to_owned()))?;
        self.need(&[Declarations::KIND, NameUses::KIND])?;
        let (declarations, uses) = rayon::join(|| self.all::<Declarations>(), || self.all::<NameUses>());
        let declarations = declarations?;
        let uses = uses?;
        let purposes = Purposes::by_paths(self);

        let rank_all = |most_missing: usize| {
            let in_file = |file| query.matches_in(file, most_missing, &uses, &purposes);
            let mut ranked: Vec<(Rank, Match)> = declarations.files.par_iter().flat_map_iter(in_file).collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            ranked
        };
        let mut ranked = rank_all(0);
        let is_loose = ranked.is_empty() && query.words.len() > 1;
        if is_loose {
            ranked = rank_all(query.words.len() / 2);
        }

        let could_match = |spot: &Diagnostic| {
            let content = spot.path.as_deref().map(|file| self.text(file).to_lowercase()).unwrap_or_default();
            content.is_empty() || query.words.iter().all(|word| content.contains(word))
        };
        let mut unseen: BlindSpots = self.blind_spots(&[Declarations::KIND])?.into_iter().filter(could_match).collect();
        unseen.add(languages::without_declarations(self, &declarations));
        if is_loose {
            let result = if ranked.is_empty() { "or half of them" } else { "so those with half are listed" };
            let message = format!("no declaration has all the words, {result}; bodies and strings are not searched");
            unseen.listed.insert(0, Diagnostic::new("some-words", message));
        }
        let matches = ranked.into_iter().map(|(_, found)| found).collect();
        Ok(unseen.answer(self, Search { query: text.to_owned(), matches }))
    }
}

struct Query {
    /// In lower case, and without endings such as `s` and `ing`.
    words: Vec<String>,
    /// The words as they were given, run together.
    joined: String,
}

impl Query {
    fn new(text: &str) -> Option<Self> {
        let snake = text.to_snake_case();
        (!snake.is_empty())
            .then(|| Self { words: snake.split('_').map(stem).collect(), joined: snake.replace('_', "") })
    }

    fn is(&self, name: &str) -> bool {
        letters(name).eq(self.joined.chars())
    }

    fn matches_in(
        &self,
        file: &FileDeclarations,
        most_missing: usize,
        uses: &NameUses,
        purposes: &Purposes<'_>,
    ) -> Vec<(Rank, Match)> {
        let in_path: Vec<bool> = self.words.iter().map(|word| has_word(&file.path, word)).collect();
        let mut found: Vec<(Rank, Match)> = Vec::new();
        for declaration in &file.declarations {
            let Some((missing, fit)) = self.fit(declaration, &in_path, most_missing) else { continue };
            let entry = Entry::from(declaration);
            // Overloads are one match.
            if found.last().is_some_and(|(_, last)| last.declaration.name == entry.name) {
                continue;
            }
            let users = uses.name(&file.path, &entry.name).map_or(0, |used| used.count);
            let is_a_field = matches!(declaration.kind, DeclarationKind::Property | DeclarationKind::Binding);
            let mut score = (users + 1) * MINOR * MINOR;
            score *= if self.is(&declaration.name) || self.is(&entry.name) { EXACT_NAME } else { 1 };
            score /= if is_a_field { MINOR } else { 1 };
            score /= if purposes.is_shipped(&file.path) { 1 } else { MINOR };
            let rank = (missing, fit, Reverse(score), !declaration.exported, entry.name.len());
            found.push((rank, Match { path: file.path.to_string(), declaration: entry, users }));
        }
        found
    }

    /// How many words it lacks, and where it has the others. `in_path` says of each word whether the file's path has it.
    fn fit(&self, declaration: &Declaration, in_path: &[bool], most_missing: usize) -> Option<(usize, Fit)> {
        if has_word(&declaration.name, &self.joined) {
            return Some((0, Fit::Name));
        }
        let mut has_one_itself = false;
        let mut needs_surroundings = false;
        let mut missing = 0;
        for (word, &is_in_path) in self.words.iter().zip(in_path) {
            if has_word(&declaration.name, word) {
                has_one_itself = true;
            } else if declaration.container.as_deref().is_some_and(|container| has_word(container, word)) {
                continue;
            } else if is_in_path || has_word(&declaration.summary, word) {
                needs_surroundings = true;
            } else if missing < most_missing {
                missing += 1;
            } else {
                return None;
            }
        }
        // A member needs them all in its own summary. Else every one of a class that matches would follow it.
        let is_described = || self.words.iter().all(|word| has_word(&declaration.summary, word));
        let stands_out = || (declaration.exported && declaration.container.is_none()) || is_described();
        match (has_one_itself, needs_surroundings) {
            (true, false) => Some((missing, Fit::Name)),
            (true, true) => Some((missing, Fit::Partly)),
            (false, true) if missing == 0 && stands_out() => Some((0, Fit::Surroundings)),
            (false, _) => None,
        }
    }
}

/// The start that the forms of an English word share: `drag` for `dragging`, and `quer` for `queries`.
fn stem(word: &str) -> String {
    let mut stems = ["ies", "ing", "ed", "s"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    let Some(stem) = stems.find(|stem| stem.len() > 3 && !word.ends_with("ss")) else { return word.to_owned() };
    let mut letters = stem.chars().rev();
    let doubled = letters.next().filter(|last| letters.next() == Some(*last));
    stem[..stem.len() - doubled.map_or(0, char::len_utf8)].to_owned()
}

/// The letters and digits of `text`, in lower case.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// Whether a word of `text` starts with `word`. That may run on into the next ones, as `oauth` does in `OAuthClient`.
fn has_word(text: &str, word: &str) -> bool {
    let Some(first) = word.chars().next() else { return true };
    let mut candidates = text.char_indices().filter(|(_, letter)| letter.to_lowercase().next() == Some(first));
    candidates
        .any(|(at, _)| starts_a_word(text, at) && letters(&text[at..]).take(word.chars().count()).eq(word.chars()))
}

fn starts_a_word(text: &str, at: usize) -> bool {
    let mut rest = text[at..].chars();
    let (Some(before), Some(letter)) = (text[..at].chars().next_back(), rest.next()) else { return true };
    !before.is_alphanumeric()
        || before.is_numeric() != letter.is_numeric()
        || (letter.is_uppercase() && (!before.is_uppercase() || rest.next().is_some_and(char::is_lowercase)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_matches_at_the_start_of_a_word_in_any_casing() {
        for text in ["addTax", "ADD_TAX", "add-taxes", "HTTPTaxRate", "v2tax", "src/tax/rate.ts", "T_A_X"] {
            assert!(has_word(text, "tax"), "{text}");
        }
        for text in ["syntax", "SYNTAX", "ta"] {
            assert!(!has_word(text, "tax"), "{text}");
        }
        assert!(has_word("OAuthClient", "oauth") && has_word("größeÄndern", "ändern"));
    }
}
