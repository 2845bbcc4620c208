//! `linguist-generated` in .gitattributes files.

use probe_javascript::project::glob::{Globs, escape};
use probe_sdk::{Context, Diagnostic, Select, path};

/// Each pattern with what it sets, the weakest first. `None` takes back what an earlier line set.
pub(crate) struct Attributes(Vec<(Globs, Option<bool>)>);

impl Attributes {
    pub(crate) fn read(cx: &Context) -> (Self, Vec<Diagnostic>) {
        let mut files = cx.files(&Select::names([".gitattributes"]));
        files.sort_by_key(|file| file.len());
        let mut rules = Vec::new();
        let mut unread = Vec::new();
        for file in files {
            let text = cx.read_text(file).map_err(|error| unread.push(error.into())).unwrap_or_default();
            rules.extend(text.split(['\n', '\r']).filter_map(|line| rule(path::parent(file), line.trim())));
        }
        (Self(rules), unread)
    }

    pub(crate) fn is_generated(&self, file: &str) -> Option<bool> {
        self.0.iter().rfind(|(pattern, _)| pattern.matches(file))?.1
    }
}

fn rule(folder: &str, line: &str) -> Option<(Globs, Option<bool>)> {
    let (pattern, attributes) =
        line.strip_prefix('"').map_or_else(|| line.split_once([' ', '\t']), |quoted| quoted.split_once('"'))?;
    let value =
        attributes.split_whitespace().rev().filter(|_| !line.starts_with('#')).find_map(
            |attribute| match attribute {
                "linguist-generated" | "linguist-generated=true" => Some(Some(true)),
                "-linguist-generated" | "linguist-generated=false" => Some(Some(false)),
                "!linguist-generated" => Some(None),
                _ => None,
            },
        )?;
    // Unlike in .gitignore, a pattern that matches a folder does not match what is in it.
    let anchored =
        if pattern.contains('/') { pattern.trim_start_matches('/').to_owned() } else { format!("**/{pattern}") };
    // Git has no braces or groups in its patterns.
    let literal = anchored.replace('{', "[{]").replace('}', "[}]").replace('(', "[(]").replace(')', "[)]");
    Some((Globs::new([path::child(&escape(folder), &literal)]), value))
}
