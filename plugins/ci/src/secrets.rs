//! Keeps the values of credentials out of the commands. Variables' values are never listed at all.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// The name of a variable, an option or a header that holds a secret.
const NAME: &str = r"(?:[\w./:-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|license|signing|deploy|ssh|auth|encryption|master)[_-]?key|[_-](?:pass|pwd|pat|auth|dsn))(?:_\w+)?|\bpass)";
/// A quoted string, or a word.
const VALUE: &str = r#"("[^"]*"|'[^']*'|[^\s"';&|\\]+)"#;
/// The space between two words of a command, which may go on in the next line.
const GAP: &str = r"(?:[ \t]|\\\r?\n)+";

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)^(?:{NAME}|\w+_key)$")));
/// In each, the first group is kept and the second is the credential.
static CREDENTIALS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        // A default, as in `${TOKEN:-value}` and `${{ secrets.TOKEN || 'value' }}`.
        format!(r"(?i)(\$\{{{NAME}:?[-=])([^}}]+)"),
        r"(?i)(\bsecrets\.[\w-]+ *\|\| *)('[^']*')".to_owned(),
        format!(r#"(?i)((?:^|[^\w{{]){NAME}["']?(?:=| = |: *)){VALUE}"#),
        format!(r"(\b[A-Z_]+_KEY=){VALUE}"),
        format!(r"(?i)((?:(?:^|\s)--|\bset +){NAME}{GAP}){VALUE}"),
        format!(r"(?is)(\b(?:login|sshpass|twine|mysql\w*)\b(?:[^\n|&;]|\\\n)*?\s-p *){VALUE}"),
        format!(r"(\b(?:echo|printf) +){VALUE} *\|[^\n]*--password-stdin"),
        r#"(?i)(\bauthorization: *(?:bearer|basic|token) +)([^\s"']+)"#.to_owned(),
        r"(://[^\s/:@]*:)([^\s/@]+)@".to_owned(),
        r"(https?://)([^\s/:@]{8,})@".to_owned(),
        r#"(\b(?:curl|wget)\b[^\n]*?\s(?:-u|--user) +["']?[^\s:"']*:)([^\s"']+)"#.to_owned(),
        r"()(\b(?:gh[pousr]_|github_pat_|glpat-|npm_[A-Za-z0-9]{20}|pypi-Ag|xox[abps]-|[sr]k_live_|sk-|AKIA|AIza|eyJ)[\w.-]{16,})".to_owned(),
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.*?)(?:-----END|$)".to_owned(),
    ];
    patterns.iter().map(|source| pattern(source)).collect()
});

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(crate) fn is_named_as_secret(variable: &str) -> bool {
    SECRET_NAME.is_match(variable)
}

/// The command with `***` for each credential that is written out. A reference to a variable stays.
pub fn redact(command: &str) -> String {
    let hide = |found: &Captures<'_>| {
        let value = found[2].trim_matches(['"', '\'']);
        if value.is_empty() || value.starts_with(['$', '-', '`']) || matches!(value, "true" | "false") {
            return found[0].to_owned();
        }
        format!("{}***{}", &found[1], &found[0][found[1].len() + found[2].len()..])
    };
    let mut redacted = command.trim().to_owned();
    // Most commands have no sign of one, and the patterns are slow.
    if may_hold_a_credential(command) {
        for credential in CREDENTIALS.iter() {
            redacted = credential.replace_all(&redacted, hide).into_owned();
        }
    }
    redacted
}

/// Each of the patterns needs one of these signs, or a long word.
fn may_hold_a_credential(command: &str) -> bool {
    let has_a_long_word = || command.split_whitespace().any(|word| word.len() >= 19);
    let signs =
        ["token", "secret", "pass", "credential", "key", "pwd", "pat", "auth", "dsn", "@", " -p", " -u", "--user"];
    let command = command.to_lowercase();
    signs.iter().any(|sign| command.contains(sign)) || has_a_long_word()
}
