//! What one command does, as far as tests are concerned. A program that is not known here may run tests.

use probe_sdk::path;

/// These start no test, whatever their arguments.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // The shell and its tools
    ":", "[", "[[", "base64", "basename", "break", "cat", "cd", "chmod", "chown", "cmp", "continue", "cp", "curl", "cut", "date", "df",
    "diff", "dirname", "du", "echo", "exit", "export", "false", "find", "for", "grep", "gunzip", "gzip", "head", "jq", "ln", "local", "ls",
    "mkdir", "mktemp", "mv", "popd", "printenv", "printf", "pushd", "pwd", "read", "realpath", "return", "rimraf", "rm", "rsync", "sed",
    "set", "sha256sum", "shasum", "shopt", "sleep", "sort", "tail", "tar", "tee", "test", "touch", "tr", "true", "uname", "uniq",
    "unset", "unzip", "wc", "wget", "which", "yq", "zip",
    // Linters, formatters and type checkers
    "actionlint", "attw", "bandit", "biome", "black", "codespell", "commitlint", "cspell", "dprint", "eslint", "flake8", "gofmt",
    "golangci-lint", "isort", "knip", "markdownlint", "markdownlint-cli2", "mypy", "oxfmt", "oxlint", "prettier", "publint", "pylint",
    "pyright", "ruff", "shellcheck", "stylelint", "svelte-check", "tsc", "typos", "vue-tsc", "yamllint", "zizmor",
    // Bundlers, installers and publishers
    "apt", "apt-get", "changelogithub", "codecov", "esbuild", "husky", "mkdocs", "patch-package", "pip", "pip3", "rollup",
    "simple-git-hooks", "tsdown", "tsup", "twine", "typedoc", "unbuild", "vitepress",
];
/// These start no test with one of the first arguments that are listed.
#[rustfmt::skip]
const HARMLESS_SUBCOMMANDS: &[(&str, &[&str])] = &[
    ("brew", &["install", "update"]),
    ("cargo", &["build", "check", "clippy", "doc", "fmt", "publish"]),
    ("changeset", &["status", "version"]),
    ("corepack", &["enable", "install", "prepare"]),
    ("docker", &["login", "logout", "pull", "push", "tag"]),
    ("gh", &["api", "auth", "cache", "issue", "label", "pr", "release", "repo"]),
    ("go", &["build", "env", "fmt", "install", "list", "mod", "version", "vet"]),
    ("node", &["--version", "-v"]),
    ("pipx", &["install"]),
    ("poetry", &["build", "check", "config", "install", "lock", "publish", "version"]),
    ("uv", &["build", "export", "lock", "pip", "publish", "python", "sync", "venv", "version"]),
    ("vite", &["build"]),
];
/// The rest of the command follows one of these.
#[rustfmt::skip]
const PREFIXES: &[&[&str]] = &[
    &["!"], &["{"], &["}"], &["if"], &["then"], &["elif"], &["else"], &["fi"], &["while"], &["until"], &["do"], &["done"], &["sudo"],
    &["env"], &["time"], &["cross-env"], &["npx", "--yes"], &["npx", "-y"], &["npx"], &["bunx"], &["uvx"], &["uv", "run"],
    &["poetry", "run"], &["pipx", "run"], &["python", "-m"], &["python3", "-m"],
];
/// With one of these among its arguments, git runs a command.
const COMMANDS_OF_GIT: [&str; 5] = ["bisect", "foreach", "-x", "hook", "filter-branch"];
/// An argument that starts so gives an otherwise harmless program a command to run.
const COMMAND_OPTIONS: [&str; 6] = ["--exec", "-exec", "-ok", "--onSuccess", "--on-success", "alias."];

/// The scripts of package.json that a package manager runs by itself.
const ON_INSTALL: [&str; 3] = ["install", "prepublish", "prepare"];
const ON_PACK: [&str; 2] = ["pack", "prepare"];
const ON_PUBLISH: [&str; 4] = ["prepublishOnly", "pack", "prepare", "publish"];

pub(super) enum Effect<'a> {
    None,
    /// It runs the scripts of these names that package.json has, each with its `pre` and `post` script.
    Lifecycle(&'static [&'static str]),
    /// It runs this script of package.json. If there is none, it has the other effect.
    Script(&'a str, Box<Effect<'a>>),
    ShellScript(&'a str),
    Unknown,
}

pub(super) fn effect<'a>(mut words: &[&'a str]) -> Effect<'a> {
    while let Some(rest) = without_prefix(words) {
        words = rest;
    }
    let Some((&program, arguments)) = words.split_first() else { return Effect::None };
    let is_listed = |(name, subcommands): &(&str, &[&str])| {
        *name == program && arguments.first().is_some_and(|first| subcommands.contains(first))
    };
    match (program, arguments) {
        _ if arguments.iter().any(|word| COMMAND_OPTIONS.iter().any(|start| word.starts_with(start))) => {
            Effect::Unknown
        }
        ("npm" | "pnpm" | "yarn" | "bun", _) => of_package_manager(program, arguments),
        ("changeset", ["publish", ..]) => Effect::Lifecycle(&ON_PUBLISH),
        ("git", _) if !arguments.iter().any(|word| COMMANDS_OF_GIT.contains(word)) => Effect::None,
        ("bash" | "sh" | "source" | ".", [script, ..]) => Effect::ShellScript(script),
        _ if path::extension(program) == "sh" => Effect::ShellScript(program),
        _ if HARMLESS.contains(&program) || HARMLESS_SUBCOMMANDS.iter().any(is_listed) => Effect::None,
        _ => Effect::Unknown,
    }
}

fn without_prefix<'w, 'a>(words: &'w [&'a str]) -> Option<&'w [&'a str]> {
    let (first, rest) = words.split_first()?;
    let is_a_name =
        |name: &str| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if first.split_once('=').is_some_and(|(name, _)| is_a_name(name)) {
        return Some(rest);
    }
    let prefix = PREFIXES.iter().find(|prefix| words.starts_with(prefix))?;
    Some(&words[prefix.len()..])
}

fn of_package_manager<'a>(program: &str, arguments: &[&'a str]) -> Effect<'a> {
    match without_options(arguments) {
        [] if program == "yarn" => Effect::Lifecycle(&ON_INSTALL),
        ["install" | "i" | "ci" | "add" | "dedupe" | "update", ..] => Effect::Lifecycle(&ON_INSTALL),
        ["pack", ..] => Effect::Lifecycle(&ON_PACK),
        ["publish", ..] => Effect::Lifecycle(&ON_PUBLISH),
        ["version", ..] => Effect::Lifecycle(&["version"]),
        [] | ["audit" | "cache" | "config" | "dist-tag" | "ls" | "store" | "view" | "whoami", ..] => Effect::None,
        // Another package manager's own command may have the name of a script.
        ["test" | "t", ..] => Effect::Unknown,
        ["exec" | "dlx", command @ ..] => of_installed_program(command),
        ["run" | "run-script", rest @ ..] => match without_options(rest) {
            [name, ..] => Effect::Script(name, Box::new(Effect::Unknown)),
            [] => Effect::Unknown,
        },
        command @ [name, ..] if program != "npm" => Effect::Script(name, Box::new(of_installed_program(command))),
        _ => Effect::Unknown,
    }
}

fn of_installed_program<'a>(command: &[&'a str]) -> Effect<'a> {
    // A package manager that starts another would recurse as deep as the command is long.
    let starts_a_manager = command.iter().any(|word| matches!(*word, "npm" | "pnpm" | "yarn" | "bun"));
    if starts_a_manager { Effect::Unknown } else { effect(command) }
}

/// Skips the options that choose packages or output. An unknown one stays, and so makes the command unknown.
fn without_options<'w, 'a>(mut words: &'w [&'a str]) -> &'w [&'a str] {
    const WITH_VALUE: [&str; 7] = ["--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--workspace"];
    #[rustfmt::skip]
    const ALONE: [&str; 9] =
        ["-r", "--recursive", "--parallel", "-s", "--silent", "--if-present", "--frozen-lockfile", "--immutable", "--version"];
    loop {
        words = match words {
            [option, _, rest @ ..] if WITH_VALUE.contains(option) => rest,
            [option, rest @ ..] if ALONE.contains(option) || (option.starts_with("--") && option.contains('=')) => rest,
            _ => return words,
        };
    }
}
