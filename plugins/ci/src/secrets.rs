//! Keeps the values of credentials out of the commands. Variables' values are never listed at all.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// Parts of the name of a variable or an option that holds a secret.
const NAME: &str = r"[\w.:-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|license|signing|deploy|ssh)[_-]?key|[_-](?:key|pass|pwd|pat|auth|dsn)\b)[\w-]*";
/// A quoted string, or a word.
const VALUE: &str = r#"("[^"]*"|'[^']*'|[^\s"';&|]+)"#;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)^{NAME}$")));
/// In each, the first group is kept and the second is the credential.
static CREDENTIALS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    [
        format!(r#"(?i)({NAME}["']?(?:=|: +)){VALUE}"#),
        format!(r"(?i)((?:^|\s)--{NAME} +){VALUE}"),
        format!(r"(?i)((?:\b(?:login|sshpass|mysql\w*)\b[^\n|&;]*? -p *|\bset +{NAME} +)){VALUE}"),
        r#"(?i)(\b(?:bearer|basic|authorization: +token) +)([^\s"']{8,})"#.to_owned(),
        r"(://[^\s/:@]*:)([^\s/@]+)@".to_owned(),
        r#"(\s(?:-u|--user) +["']?[A-Za-z][^\s:"']*:)([^\s"']{3,})"#.to_owned(),
        r"()(\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|xox[abps]-|[sr]k_live_|sk-|AKIA|AIza|eyJ)[\w.-]{16,})"
            .to_owned(),
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.*?)(?:-----END|$)".to_owned(),
    ]
    .map(|source| pattern(&source))
});

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(crate) fn is_named_as_secret(variable: &str) -> bool {
    SECRET_NAME.is_match(variable)
}

/// The command with `***` for each credential that is written out. A reference to a variable stays.
pub(crate) fn redact(command: &str) -> String {
    let hide = |found: &Captures<'_>| {
        let value = found[2].trim_matches(['"', '\'']);
        let is_no_credential =
            value.is_empty() || value.starts_with(['$', '-', '`']) || matches!(value, "true" | "false");
        if is_no_credential {
            return found[0].to_owned();
        }
        format!("{}***{}", &found[1], &found[0][found[1].len() + found[2].len()..])
    };
    let mut redacted = command.trim().to_owned();
    for credential in CREDENTIALS.iter() {
        redacted = credential.replace_all(&redacted, hide).into_owned();
    }
    redacted
}
