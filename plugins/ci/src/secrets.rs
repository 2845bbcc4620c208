//! Keeps the values of credentials out of the commands. Variables' values are never listed at all.

use probe_sdk::secrets;
use regex_lite::Regex;

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub(crate) fn is_named_as_secret(variable: &str) -> bool {
    secrets::is_secret_name(variable)
}

/// The command with `***` for each credential that is written out. A reference to a variable stays.
pub(crate) fn redact(command: &str) -> String {
    secrets::mask_command(command.trim())
}
