//! The credentials in URLs.

use std::ops::Range;

use super::{head, names, range_of, tokens, until};

const LONGEST_URL: usize = 4096;
/// Beside a password, a shorter user name is no token.
const SHORTEST_TOKEN: usize = 16;
/// The same, for the user name of a web address that has no password.
const SHORTEST_LONE_TOKEN: usize = 8;

/// The password of each URL, a user name that may be a token, a key in its path, and parameters such as `token`.
pub(super) fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut scheme_ends = memchr::memmem::find_iter(text.as_bytes(), "://").peekable();
    while let Some(scheme_end) = scheme_ends.next() {
        // A URL in the parameter of another is read by itself.
        let end = scheme_ends.peek().copied().unwrap_or(text.len());
        let is_outside = |letter: char| {
            letter.is_whitespace()
                || letter.is_control()
                || letter == char::REPLACEMENT_CHARACTER
                || "\"'`\\".contains(letter)
        };
        let url = until(head(&text[scheme_end + 3..end], LONGEST_URL), is_outside);
        let authority = until(url, |letter| letter == '/');
        if let Some((login, _)) = authority.rsplit_once('@') {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let is_of_the_web = text[..scheme_end].ends_with("http") || text[..scheme_end].ends_with("https");
            let is_alone = is_of_the_web && (password.is_empty() || password == "x-oauth-basic");
            if user.len() >= if is_alone { SHORTEST_LONE_TOKEN } else { SHORTEST_TOKEN } {
                values.push(user);
            }
            values.push(password);
        }
        let path = until(&url[authority.len()..], |letter| "?#)".contains(letter));
        values.extend(path.split(['/', ':']).filter(|segment| tokens::is_key_in_path(segment)));
        for parameter in url.split(['?', '&', '#', ')', ';']).skip(1) {
            if let Some((name, value)) = parameter.split_once('=')
                && names::is_secret_parameter(name, value)
            {
                values.push(value);
            }
        }
    }
    values.retain(|value| !value.is_empty() && !names::is_placeholder(value));
    values.into_iter().map(|value| range_of(text, value)).collect()
}
