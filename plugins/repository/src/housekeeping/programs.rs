//! What one command does, as far as tests are concerned. A program that neither this file nor a language knows may run tests.

use probe_sdk::{Context, Runs, Tooling, path};

/// These start no test, whatever follows.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // The shell and its tools
    ":", "[", "[[", "base64", "basename", "break", "cat", "cd", "chmod", "chown", "cmp", "continue", "cp", "curl", "cut", "date", "df",
    "diff", "dirname", "du", "echo", "exit", "export", "false", "find", "for", "grep", "gunzip", "gzip", "head", "jq", "ln", "local", "ls",
    "mkdir", "mktemp", "mv", "popd", "printenv", "printf", "pushd", "pwd", "read", "realpath", "return", "rm", "rsync", "sed",
    "set", "sha256sum", "shasum", "shopt", "sleep", "sort", "tail", "tar", "tee", "test", "touch", "tr", "true", "uname", "uniq",
    "unset", "unzip", "wc", "wget", "which", "yq", "zip",
    // Linters and formatters
    "actionlint", "codespell", "commitlint", "cspell", "dprint", "markdownlint", "markdownlint-cli2", "shellcheck", "typos",
    "yamllint", "zizmor",
    // Installers and publishers
    "apt", "apt-get", "brew install", "brew update", "codecov", "docker login", "docker logout", "docker pull", "docker push",
    "docker tag", "gh api", "gh auth", "gh cache", "gh issue", "gh label", "gh pr", "gh release", "gh repo",
    "cargo build", "cargo check", "cargo clippy", "cargo doc", "cargo fmt", "cargo publish",
];
/// The rest of the command follows one of these.
const WRAPPERS: &[&str] =
    &["!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "sudo", "env", "time"];
/// With one of these among its arguments, git runs a command.
const COMMANDS_OF_GIT: [&str; 5] = ["bisect", "foreach", "-x", "hook", "filter-branch"];
/// An argument that starts so gives an otherwise harmless program a command to run.
const COMMAND_OPTIONS: [&str; 6] = ["--exec", "-exec", "-ok", "--onSuccess", "--on-success", "alias."];

pub(super) enum Effect<'a> {
    None,
    /// It runs those of these scripts that some package has.
    PackageScripts(Vec<String>),
    ShellScript(&'a str),
    Unknown,
}

pub(super) struct Programs(Vec<&'static Tooling>);

impl Programs {
    pub(super) fn new(cx: &Context) -> Self {
        const OWN: Tooling = Tooling { harmless_commands: HARMLESS, wrappers: WRAPPERS, ..Tooling::NONE };
        Self(cx.languages().into_iter().map(|language| language.tooling).chain([&OWN]).collect())
    }

    pub(super) fn effect<'a>(&self, mut words: &[&'a str], has_script: &dyn Fn(&str) -> bool) -> Effect<'a> {
        if words.iter().any(|word| COMMAND_OPTIONS.iter().any(|start| word.starts_with(start))) {
            return Effect::Unknown;
        }
        while let Some(runs) = self.runs(words, has_script) {
            match runs {
                Runs::Scripts(names) => return Effect::PackageScripts(names),
                Runs::CommandAfter(count) if (1..=words.len()).contains(&count) => words = &words[count..],
                Runs::CommandAfter(_) => return Effect::Unknown,
            }
        }
        let mut harmless = self.0.iter().flat_map(|tooling| tooling.harmless_commands);
        match words {
            [] => Effect::None,
            ["git", arguments @ ..] if !arguments.iter().any(|word| COMMANDS_OF_GIT.contains(word)) => Effect::None,
            ["bash" | "sh" | "source" | ".", script, ..] => Effect::ShellScript(script),
            [program, ..] if path::extension(program) == "sh" => Effect::ShellScript(program),
            _ if harmless.any(|start| starts_with(words, start)) => Effect::None,
            _ => Effect::Unknown,
        }
    }

    /// What the command hands its work on to, if it does.
    fn runs(&self, words: &[&str], has_script: &dyn Fn(&str) -> bool) -> Option<Runs> {
        if is_assignment(words.first()?) {
            return Some(Runs::CommandAfter(1));
        }
        let mut wrappers = self.0.iter().flat_map(|tooling| tooling.wrappers);
        if let Some(wrapper) = wrappers.find(|wrapper| starts_with(words, wrapper)) {
            return Some(Runs::CommandAfter(wrapper.split(' ').count()));
        }
        self.0.iter().find_map(|tooling| (tooling.read_command)(words, has_script))
    }
}

fn starts_with(words: &[&str], start: &str) -> bool {
    start.split(' ').enumerate().all(|(position, word)| words.get(position) == Some(&word))
}

fn is_assignment(word: &str) -> bool {
    let Some((name, _)) = word.split_once('=') else { return false };
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
