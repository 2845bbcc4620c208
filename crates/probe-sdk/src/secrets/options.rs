//! Credentials that a command or a header gives by position, such as the one in `mysql -pVALUE`.

use std::ops::Range;

use memchr::memmem::find_iter;

use super::names::{self, Value};
use super::{range_of, tail};

/// Their option `-p` takes a password.
const PASSWORD_PROGRAMS: [&str; 8] = ["login", "mariadb", "mongo", "mongosh", "mysql", "mysqldump", "sshpass", "twine"];
/// Their options `-u` and `--user` take `USER:PASSWORD`.
const LOGIN_PROGRAMS: [&str; 2] = ["curl", "wget"];
const COMMAND_REACH: usize = 300;

pub(super) fn values(text: &str) -> Vec<Range<usize>> {
    let after = |mark: &'static str| find_iter(text.as_bytes(), mark).map(move |start| start + mark.len());
    let argument = |start: usize| Value::at(text[start..].trim_start_matches(' '));
    let mut found = Vec::new();
    for start in after(" -p").filter(|&start| runs_one_of(&PASSWORD_PROGRAMS, &text[..start])) {
        let is_ports = |value: &Value<'_>| value.text.split(':').filter(|port| port.parse::<u16>().is_ok()).count() > 1;
        found.extend(argument(start).filter(|value| !is_ports(value)));
    }
    let of_redis = after(" -a ").filter(|&start| runs_one_of(&["redis-cli", "valkey-cli"], &text[..start]));
    found.extend(of_redis.chain(after("requirepass ")).filter_map(argument));
    for start in after(" -u ").chain(after(" --user ")).filter(|&start| runs_one_of(&LOGIN_PROGRAMS, &text[..start])) {
        let Some(login) = argument(start) else { continue };
        found.extend(login.text.split_once(':').map(|(_, text)| Value { text, ..login }));
    }
    for end in after("--password-stdin") {
        let line = tail(&text[..end], COMMAND_REACH).rsplit('\n').next().unwrap_or_default();
        let Some((_, printed)) = line.rsplit_once("echo ").or(line.rsplit_once("printf ")) else { continue };
        found.extend(Value::at(printed.trim_start_matches("-n ")));
    }
    // The fallback in `${{ secrets.NAME || 'value' }}`.
    for start in after("secrets.") {
        let rest = text[start..].trim_start_matches(names::is_name_character).trim_start_matches(' ');
        let fallback = rest.strip_prefix("||").and_then(|rest| Value::at(rest.trim_start_matches(' ')));
        found.extend(fallback.filter(|value| value.is_quoted));
    }
    for start in after("Bearer ") {
        found.extend(argument(start).filter(|value| names::looks_generated(value.text)));
    }
    found.retain(Value::is_written_out);
    found.into_iter().map(|value| range_of(text, value.text)).collect()
}

/// Whether the command that `before` ends in has one of these words.
fn runs_one_of(programs: &[&str], before: &str) -> bool {
    let joined = tail(before, COMMAND_REACH).replace("\\\r\n", " ").replace("\\\n", " ");
    let command = joined.rsplit(['\n', '|', '&', ';']).next().unwrap_or_default();
    command.split([' ', '/', '"', '\'', '`', '(']).any(|word| programs.contains(&word))
}
