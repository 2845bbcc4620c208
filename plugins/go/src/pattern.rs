//! The patterns of Go's `path.Match`. `**` is `*`, braces and `!` are plain text, and a set is negated with `^`.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

/// The terms for each part of a path.
pub(crate) struct Pattern(Vec<Vec<Term>>);

enum Term {
    Star,
    /// One character. `?` is an empty set that is negated.
    Set {
        ranges: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

impl Pattern {
    /// `None` if it is malformed.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.split('/').map(parse_part).collect::<Option<_>>().map(Self)
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        path.split('/').count() == self.0.len()
            && path.split('/').zip(&self.0).all(|(name, terms)| matches_name(terms, name))
    }
}

fn parse_part(text: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let literal = |letter| Term::Set { ranges: vec![letter..=letter], is_negated: false };
        terms.push(match letter {
            '*' => Term::Star,
            '?' => Term::Set { ranges: Vec::new(), is_negated: true },
            '[' => parse_set(&mut letters)?,
            '\\' => literal(letters.next()?),
            _ => literal(letter),
        });
    }
    Some(terms)
}

fn parse_set(letters: &mut Peekable<Chars<'_>>) -> Option<Term> {
    let is_negated = letters.next_if_eq(&'^').is_some();
    let mut ranges = Vec::new();
    while letters.next_if_eq(&']').is_none() {
        let low = next_unescaped(letters)?;
        let high = if letters.next_if_eq(&'-').is_some() { next_unescaped(letters)? } else { low };
        ranges.push(low..=high);
    }
    Some(Term::Set { ranges, is_negated })
}

fn next_unescaped(letters: &mut Peekable<Chars<'_>>) -> Option<char> {
    letters.next_if_eq(&'\\');
    letters.next()
}

fn matches_name(terms: &[Term], name: &str) -> bool {
    let letters: Vec<char> = name.chars().collect();
    // For each length, whether the terms so far can match the start of the name with that length.
    let mut can_end = vec![false; letters.len() + 1];
    can_end[0] = true;
    for term in terms {
        match term {
            Term::Star => {
                let Some(shortest) = can_end.iter().position(|can| *can) else { return false };
                can_end[shortest..].fill(true);
            }
            Term::Set { ranges, is_negated } => {
                for (index, letter) in letters.iter().enumerate().rev() {
                    let is_in_set = ranges.iter().any(|range| range.contains(letter));
                    can_end[index + 1] = can_end[index] && is_in_set != *is_negated;
                }
                can_end[0] = false;
            }
        }
    }
    can_end[letters.len()]
}
