//! Keeps the values of credentials out of the commands. Variables' values are never listed at all.

use probe_sdk::secrets;
use regex_lite::Regex;

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The command with `***` for each credential that is written out. A reference to a variable stays.
pub(crate) fn redact(command: &str) -> String {
    secrets::mask_command(command.trim())
}
