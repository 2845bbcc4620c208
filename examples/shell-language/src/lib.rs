//! Teaches probe about shell scripts that `source` each other, about their tests, and about where they start.

use probe_sdk::facts::{
    CodeFile, Codebase, Edge, Entry, EntryPoints, File, Imports, LoadReason, Suite, Tests, UNRESOLVED_IMPORT,
};
use probe_sdk::prelude::*;
use probe_sdk::{Language, Role, path, text};

const SHELL: Language = Language::new("Shell", &["sh", "bats"]).role(role);

fn role(file: &str) -> Role {
    if path::extension(file) == "bats" { Role::Test } else { Role::Ordinary }
}

/// Which script sources which.
pub struct ShellImports;

register!(ShellImports);

impl Probe for ShellImports {
    const INFO: ProbeInfo = ProbeInfo::new("shell-imports", "b", "What each shell script sources")
        .provides(&[Imports::KIND])
        .languages(&[SHELL])
        .rules(&[UNRESOLVED_IMPORT]);
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let mut files = Vec::new();
        let mut findings = Vec::new();
        let mut unread = Vec::new();
        for script in cx.files(&Select::extensions(SHELL.extensions.iter().copied())) {
            let file = match cx.read_text(script) {
                Ok(text) => read_script(cx, script, &text),
                Err(error) => {
                    unread.push(error.into());
                    File::new(script, Vec::new())
                }
            };
            for edge in file.imports.iter().filter(|edge| edge.target.is_none()) {
                let finding = Finding::new(&UNRESOLVED_IMPORT, script, format!("there is no `{}`", edge.specifier));
                findings.push(finding.line(edge.line).column(edge.column).subject(&edge.specifier));
            }
            files.push(file);
        }
        let summary = text::count(files.len(), "script");
        Ok(Outcome::new(Imports::new(files)).summary(summary).findings(findings).gaps(unread))
    }
}

/// Reads the lines that start with `source` or `.`. A path counts from the script's own folder.
fn read_script(cx: &Context, script: &str, text: &str) -> File {
    let mut file = File::new(script, Vec::new());
    for (number, line) in (1..).zip(text::lines(text)) {
        let statement = line.trim_start();
        let Some(rest) = statement.strip_prefix("source ").or(statement.strip_prefix(". ")) else { continue };
        let written = rest.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\'']);
        if written.contains(['$', '`']) {
            // Answers then say that they may miss something, and `affected` selects this script's users.
            file.computed_imports.push(number);
            continue;
        }
        let target = path::join(path::parent(script), written).and_then(|target| cx.resolve(&target));
        let column = line[..line.len() - rest.trim_start().len()].chars().count() as u32 + 1;
        file.imports.push(Edge::new(written, number, column, target));
    }
    file
}

/// Which scripts are tests.
pub struct ShellTests;

register!(ShellTests);

impl Probe for ShellTests {
    const INFO: ProbeInfo = ProbeInfo::new("shell-tests", "a", "The Bats tests").provides(&[Tests::KIND]);
    type Config = NoConfig;
    type Slice = Tests;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Tests>, ProbeError> {
        let mut tests = Tests::default();
        tests.suites.push(Suite::new(Some("bats"), cx.files(&Select::extensions(["bats"]))));
        Ok(Outcome::new(tests))
    }
}

/// Which scripts are run by hand. Any other that neither these nor the tests source is unused.
pub struct ShellEntryPoints;

register!(ShellEntryPoints);

impl Probe for ShellEntryPoints {
    const INFO: ProbeInfo =
        ProbeInfo::new("shell-entry-points", "b", "The shell scripts that are commands").provides(&[EntryPoints::KIND]);
    type Config = NoConfig;
    type Slice = EntryPoints;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<EntryPoints>, ProbeError> {
        let mut codebase = Codebase::new(&[SHELL]);
        for script in cx.files(&Select::extensions(SHELL.extensions.iter().copied())) {
            codebase.files.push(CodeFile::new(script));
            if role(script) != Role::Test && cx.read_text(script).is_ok_and(|text| text.starts_with("#!")) {
                codebase.entries.push(Entry::new(script, LoadReason::Convention("starts with `#!`".to_owned())));
            }
        }
        Ok(Outcome::new(EntryPoints { codebases: vec![codebase] }))
    }
}
