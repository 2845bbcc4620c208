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

impl View {
    pub fn search(&self, text: &str) -> Result<Answer<Search>, Error> {
        let query = Query::new(text).ok_or_else(|| Error::NothingToSearch(text.to_owned()))?;
        self.need(&[Declarations::KIND, NameUses::KIND])?;
        let (declarations, uses) = rayon::join(|| self.all::<Declarations>(), || self.all::<NameUses>());
        let (declarations, uses, purposes) = (declarations?, uses?, Purposes::by_paths(self));

        let in_file = |file: &FileDeclarations| {
            let in_path: Vec<bool> = query.words.iter().map(|word| has_word(&file.path, word)).collect();
            let mut found: Vec<(_, Match)> = Vec::new();
            for declaration in &file.declarations {
                let Some(fit) = query.fit(declaration, &in_path) else { continue };
                let entry = Entry::from(declaration);
                // Overloads are one match.
                if found.last().is_some_and(|(_, last)| last.declaration.name == entry.name) {
                    continue;
                }
                let users = uses.name(&file.path, &entry.name).map_or(0, |used| used.count);
                let mut score = (users + 1) * MINOR * MINOR;
                score *= if query.is(&declaration.name) || query.is(&entry.name) { EXACT_NAME } else { 1 };
                score /= if matches!(declaration.kind, DeclarationKind::Property | DeclarationKind::Binding) {
                    MINOR
                } else {
                    1
                };
                score /= if purposes.is_shipped(&file.path) { 1 } else { MINOR };
                let rank = (fit, Reverse(score), !declaration.exported, entry.name.len());
                found.push((rank, Match { path: file.path.clone(), declaration: entry, users }));
            }
            found
        };
        let mut ranked: Vec<_> = declarations.files.par_iter().flat_map_iter(in_file).collect();
        ranked.sort_by_key(|(rank, _)| *rank);

        let could_match = |spot: &Diagnostic| {
            let content = spot.path.as_deref().map(|file| self.text(file).to_lowercase()).unwrap_or_default();
            content.is_empty() || query.words.iter().all(|word| content.contains(word))
        };
        let mut unseen: BlindSpots = self.blind_spots(&[Declarations::KIND])?.into_iter().filter(could_match).collect();
        unseen.add(languages::without_declarations(self, &declarations));
        let matches = ranked.into_iter().map(|(_, found)| found).collect();
        Ok(unseen.answer(Search { query: text.to_owned(), matches }))
    }
}

struct Query {
    /// In lower case, and without the ending of a plural.
    words: Vec<String>,
    /// The words as they were given, run together.
    joined: String,
}

impl Query {
    fn new(text: &str) -> Option<Self> {
        let snake = text.to_snake_case();
        let singular = |word: &str| {
            let stem = word.strip_suffix("ies").or(word.strip_suffix('s'));
            stem.filter(|stem| stem.len() > 3 && !stem.ends_with('s')).unwrap_or(word).to_owned()
        };
        (!snake.is_empty())
            .then(|| Self { words: snake.split('_').map(singular).collect(), joined: snake.replace('_', "") })
    }

    fn is(&self, name: &str) -> bool {
        letters(name).eq(self.joined.chars())
    }

    /// `in_path` says of each word whether the file's path has it.
    fn fit(&self, declaration: &Declaration, in_path: &[bool]) -> Option<Fit> {
        if has_word(&declaration.name, &self.joined) {
            return Some(Fit::Name);
        }
        let (mut has_one_itself, mut needs_surroundings) = (false, false);
        for (word, &is_in_path) in self.words.iter().zip(in_path) {
            if has_word(&declaration.name, word) {
                has_one_itself = true;
            } else if !declaration.container.as_deref().is_some_and(|container| has_word(container, word)) {
                needs_surroundings = true;
                if !is_in_path && !has_word(&declaration.summary, word) {
                    return None;
                }
            }
        }
        // A member needs them all in its own summary. Else every one of a class that matches would follow it.
        let is_described = || self.words.iter().all(|word| has_word(&declaration.summary, word));
        let stands_out = || (declaration.exported && declaration.container.is_none()) || is_described();
        match (has_one_itself, needs_surroundings) {
            (true, false) => Some(Fit::Name),
            (true, true) => Some(Fit::Partly),
            (false, true) if stands_out() => Some(Fit::Surroundings),
            (false, _) => None,
        }
    }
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
