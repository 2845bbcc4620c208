//! Names in text that has no tokens, such as a comment, a JSX tag or code with a syntax error.

/// Whether `letter` can be part of a name.
pub(crate) fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

/// The pieces of `text` between the letters that no name has. The first is empty unless `text` starts with a name.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_name_part(letter))
}
