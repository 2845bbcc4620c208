//! `probe --help`, with the commands grouped by purpose. clap itself has only one list of them.

use clap::{Command, CommandFactory};

use super::Arguments;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Gather facts", &["run", "status", "refresh", "rebuild"]),
    ("Ask and explore", &["query", "context", "graph", "report", "mcp"]),
    ("Check a change", &["affected", "test", "check", "fix", "diff", "bisect"]),
    ("Review edits as they happen", &["watch", "walk", "notes"]),
    ("Set up and maintain", &["init", "doctor", "cache", "grammars", "completions"]),
    ("Look up", &["list", "schema"]),
];

const EXAMPLES: &str = "  \
  probe run --layer b --install-tools
  probe query importers src/format.ts
  probe test --base main
  probe check --base main
";

pub(crate) fn command() -> Command {
    let command = Arguments::command();
    let header = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    template += &format!("\n{header}Examples:{header:#}\n{EXAMPLES}");
    for (title, names) in GROUPS {
        template += &format!("\n{header}{title}:{header:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
            template += &format!("  {literal}{name:13}{literal:#}{}\n", about.unwrap_or_default());
        }
    }
    template += &format!("\n{header}Options of every command:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = command();
        let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
        let mut commands: Vec<&str> = shown.map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}
