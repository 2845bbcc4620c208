//! `init --agents`: adds the MCP server to the project's configs and a section to its instructions, and keeps all else in them.

mod claude;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use probe_answers::Project;
use probe_exec::Environment;
use probe_render::inert;
use probe_sdk::text;
use serde_json::json;

use crate::arguments::Format;
use crate::{Answer, Error, terminal};

/// Each config, with the key of its servers. The first is created, and the others are only added to.
const CONFIGS: [(&str, &str); 3] =
    [(".mcp.json", "mcpServers"), (".cursor/mcp.json", "mcpServers"), (".vscode/mcp.json", "servers")];
const SERVER: &str = "probe";

const INSTRUCTIONS: &str = "AGENTS.md";
const START: &str = "<!-- probe:start -->";
const END: &str = "<!-- probe:end -->";
const SECTION: &str = "\
## Finding your way with probe

`probe` answers from this repository's parsers and compiler. Use it before you search or read files, through its MCP tools or these commands.

- Start with `probe context`. Before you edit a file, run `probe context FILE`.
- Find a name or a feature with `probe query search WORDS`, and see what a file has with `probe query outline FILE`.
- Before you change or move something, ask `probe query importers PATH`, and in a language with an index `probe query callers NAME`.
- After you edit, run `probe check --base HEAD`, and the tests that `probe affected --tests` lists.
- To review a branch, run `probe context --base BRANCH`.
";

/// One file, as it is to be.
struct Edit {
    name: String,
    /// Where it really is, if it is a link.
    file: PathBuf,
    /// `None` if it is right already.
    content: Option<Vec<u8>>,
}

pub(super) fn set_up(project: &Project, format: Format) -> Result<Answer, Error> {
    let root = &project.places().root;
    let as_dependency = probe_exec::command_as_dependency(root);
    let command = as_dependency.as_ref().map_or(&[SERVER][..], |words| words);
    // All are worked out first, so that a mistake in one leaves every file as it was.
    let mut edits = Vec::new();
    for (index, (name, key)) in CONFIGS.into_iter().enumerate() {
        if index == 0 || root.join(name).exists() {
            edits.push(plan(root, name, |content| with_server(content, key, command))?);
        }
    }
    edits.push(plan(root, INSTRUCTIONS, |content| with_section(content, command))?);
    for name in claude::instruction_files(project)? {
        let is_new = !root.join(&name).exists();
        let edit = plan(root, &name, |content| with_section(if is_new { claude::NEW_FILE } else { content }, command))?;
        // One is often a link to the other.
        if !edits.iter().any(|other| other.file == edit.file) {
            edits.push(edit);
        }
    }

    let mut written = Vec::new();
    let mut unchanged = Vec::new();
    for Edit { name, file, content } in edits {
        let Some(content) = content else {
            unchanged.push(name);
            continue;
        };
        probe_cache::durable::write(&file, &content).map_err(|error| {
            Error::usage(format!(
                "cannot write {name}: {error}; check its folder's permissions, and the room on its disk"
            ))
        })?;
        written.push(name);
    }
    if as_dependency.is_none() && !written.is_empty() && Environment::new(Some(root)).find(SERVER).is_none() {
        terminal::note(
            "the server is started as `probe`, which is not on PATH outside this repository; \
             put it there, or write its path as the `command` in .mcp.json",
        );
    }
    if format == Format::Json {
        terminal::print_json(&json!({ "written": written, "unchanged": unchanged }))?;
    } else {
        let written = written.iter().map(|name| format!("Added probe to {}\n", inert(name)));
        terminal::print(
            &written
                .chain(unchanged.iter().map(|name| format!("{} has it already\n", inert(name))))
                .collect::<String>(),
        )?;
    }
    Ok(Answer::Yes)
}

/// `change` gets the file's text, which is empty if there is no file. Its error continues a sentence that the name begins.
fn plan(root: &Path, name: &str, change: impl Fn(&str) -> Result<String, String>) -> Result<Edit, Error> {
    let refuse = |cause: &str| Error::usage(format!("{name} {cause}. Nothing was changed"));
    let (file, original) = match probe_os::canonical(&root.join(name)) {
        Ok(file) => {
            let inside = file.strip_prefix(root).ok().filter(|inside| !inside.iter().any(|part| part == ".git"));
            inside
                .ok_or_else(|| refuse("is a link that leads out of the repository's files; edit that file yourself"))?;
            let original =
                std::fs::read(&file).map_err(|error| refuse(&format!("cannot be read: {}", error.kind())))?;
            (file, original)
        }
        Err(error) if error.kind() == ErrorKind::NotFound && !root.join(name).is_symlink() => {
            (root.join(name), Vec::new())
        }
        Err(error) => return Err(refuse(&format!("cannot be read: {}; mend or remove it", error.kind()))),
    };
    let before = text::decode(original.clone());
    let after = change(&before).map_err(|cause| refuse(&cause))?;
    if after == before {
        return Ok(Edit { name: name.to_owned(), file, content: None });
    }
    let content = text::encode_like(&original, &after).ok_or_else(|| refuse("is not valid UTF-8; save it as that"))?;
    Ok(Edit { name: name.to_owned(), file, content: Some(content) })
}

/// A server of that name that is there already stays as it is.
fn with_server(content: &str, key: &str, command: &[&str]) -> Result<String, String> {
    let content = if content.trim().is_empty() { "{}\n" } else { content };
    // Editors allow comments and a last comma in these files, and nothing else beyond JSON.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let document = CstRootNode::parse(content, &options).map_err(|error| format!("is not JSON: {error}; mend it"))?;
    let servers = document.object_value_or_create().and_then(|top| top.object_value_or_create(key));
    let servers = servers.ok_or_else(|| format!("does not have an object as `{key}`; mend it"))?;
    if servers.get(SERVER).is_none() {
        let arguments = command[1..].iter().chain(&["mcp"]).map(|&word| word.into()).collect();
        let entries =
            [("type", "stdio".into()), ("command", command[0].into()), ("args", CstInputValue::Array(arguments))];
        servers.append(SERVER, CstInputValue::Object(entries.map(|(key, value)| (key.to_owned(), value)).into()));
    }
    Ok(document.to_string())
}

/// A section that is there already stays as it is, since somebody may have edited it.
fn with_section(content: &str, command: &[&str]) -> Result<String, String> {
    if text::lines(content).any(|line| line.trim() == START) {
        return Ok(content.to_owned());
    }
    let line_end = ["\r\n", "\r"].into_iter().find(|end| content.contains(end)).unwrap_or("\n");
    let ends = if content.is_empty() {
        2
    } else {
        content.strip_suffix(line_end).map_or(0, |rest| 1 + usize::from(rest.ends_with(line_end)))
    };
    let quoted = |word: &&str| if word.contains('(') { format!("\"{word}\"") } else { (*word).to_owned() };
    let how_to_start = match command.iter().map(quoted).collect::<Vec<_>>().join(" ") {
        line if line == SERVER => String::new(),
        line => format!("\nprobe is a dependency of this project: in place of `probe`, run `{line}`.\n"),
    };
    Ok(format!(
        "{content}{}{}",
        line_end.repeat(2 - ends),
        format!("{START}\n{SECTION}{how_to_start}{END}\n").replace('\n', line_end)
    ))
}
