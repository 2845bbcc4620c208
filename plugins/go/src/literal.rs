//! Go's string literals, as far as paths need them.

/// The value of the literal or bare word that `text` starts with, and the text after it.
pub(crate) fn first_word(text: &str) -> (String, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        return unquote(quoted);
    }
    let (word, after) = match text.strip_prefix('`') {
        Some(raw) => raw.split_once('`').unwrap_or((raw, "")),
        None => text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())),
    };
    (word.to_owned(), after)
}

/// `rest` starts after the opening quote.
fn unquote(mut rest: &str) -> (String, &str) {
    let mut bytes = Vec::new();
    while let Some(letter) = rest.chars().next() {
        let (written, after) = rest.split_at(letter.len_utf8());
        rest = after;
        match letter {
            '"' => break,
            '\\' => {
                let (value, length) = escaped(rest).unwrap_or((vec![b'\\'], 0));
                bytes.extend(value);
                rest = &rest[length..];
            }
            _ => bytes.extend(written.bytes()),
        }
    }
    (String::from_utf8_lossy(&bytes).into_owned(), rest)
}

/// What the text after a backslash stands for, and how long that text is.
fn escaped(text: &str) -> Option<(Vec<u8>, usize)> {
    let byte = |digits: &str, radix| u8::from_str_radix(digits, radix).ok().map(|byte| vec![byte]);
    let letter = |digits: &str| Some(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?.to_string().into_bytes());
    match text.bytes().next()? {
        itself @ (b'\\' | b'"') => Some((vec![itself], 1)),
        b'x' => Some((byte(text.get(1..3)?, 16)?, 3)),
        b'u' => Some((letter(text.get(1..5)?)?, 5)),
        b'U' => Some((letter(text.get(1..9)?)?, 9)),
        _ => Some((byte(text.get(..3)?, 8)?, 3)),
    }
}
