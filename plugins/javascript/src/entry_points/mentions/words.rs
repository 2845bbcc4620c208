//! The words of a text that could name source files.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::path;
use probe_sdk::prelude::*;
use probe_sdk::secrets::{self, TextKind};

use crate::syntax::is_source;

const LONGEST_WORD: usize = 200;
const MOST_FUNCTIONS: usize = 200;
/// In a larger document, which is data, only the words with the ending of a source file count.
pub(crate) const LARGEST_CONFIG: usize = 128 << 10;
/// Programs whose first argument is a script, whose ending may be left out.
const RUNNERS: [&str; 10] =
    ["babel-node", "bun", "esno", "jiti", "node", "nodemon", "ts-node", "ts-node-dev", "tsx", "vite-node"];

#[derive(Default, Clone, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(default)]
pub(crate) struct Words {
    /// Paths, with or without their ending.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) paths: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) globs: BTreeSet<String>,
    /// The files of serverless handlers, and the folders of code that any of them may count from.
    #[serde(skip)]
    #[borsh(skip)]
    handlers: BTreeSet<String>,
    #[serde(skip)]
    #[borsh(skip)]
    code_folders: BTreeSet<String>,
}

impl Words {
    /// Reads commands, settings or markup.
    pub(crate) fn add_text(&mut self, text: &str) {
        // Split at its colons, a URL would leave its password as the start of a path.
        let text = secrets::mask_urls(text);
        let words = text.split(|letter: char| {
            letter.is_whitespace() || matches!(letter, '"' | '\'' | '`' | '=' | ';' | '<' | '>' | ':')
        });
        let mut previous = "";
        let mut awaits_script = false;
        for word in words.map(|word| word.trim_matches([',', '(', ')'])).filter(|word| !word.is_empty()) {
            let is_option = word.starts_with('-') || matches!(word, "run" | "watch");
            match previous {
                "handler" | "Handler" => self.add_handler(word),
                "CodeUri" => self.add_code_folder(word),
                _ if previous == "entryFile" || (awaits_script && !is_option) => self.add(&format!("./{word}")),
                _ => {}
            }
            self.add(word);
            awaits_script = RUNNERS.contains(&word) || (awaits_script && is_option);
            previous = word;
        }
    }

    /// A serverless function is written as `FILE.EXPORT`.
    pub(crate) fn add_handler(&mut self, word: &str) {
        if let Some((file, _)) = word.rsplit_once('.') {
            self.add(&format!("{file}.js"));
            self.handlers.insert(format!("{file}.js"));
        }
    }

    pub(crate) fn add_code_folder(&mut self, folder: &str) {
        self.code_folders.insert(folder.trim_end_matches('/').to_owned());
    }

    /// Call it when all has been added.
    pub(crate) fn join_handlers(&mut self) {
        for folder in self.code_folders.iter().take(MOST_FUNCTIONS) {
            self.paths.extend(self.handlers.iter().take(MOST_FUNCTIONS).map(|handler| format!("{folder}/{handler}")));
        }
    }

    pub(crate) fn add(&mut self, word: &str) {
        // Most words have neither an ending nor a folder.
        if !word.bytes().any(|byte| matches!(byte, b'.' | b'/')) {
            return;
        }
        // What follows `#` is an export or a fragment, and what follows `?` a query.
        let word = word.split('#').next().unwrap_or_default();
        let word = word.split_once('?').filter(|(file, _)| is_source(file)).map_or(word, |(file, _)| file);
        if word.len() > LONGEST_WORD || word.starts_with("//") || word.contains("://") || word.contains("node_modules")
        {
            return;
        }
        if word.contains('*') || (word.contains('{') && word.contains(',')) {
            let ending = path::file_name(word).split_once('.').map_or("", |(_, ending)| ending);
            let is_of_scripts =
                ["js", "ts", "vue", "svelte"].iter().any(|known| ending.replace("json", "").contains(known))
                    || ending.contains("]s");
            self.globs.extend((is_of_scripts && !word.starts_with('!')).then(|| word.to_owned()));
        } else if is_source(word) || (word.contains('/') && !word.ends_with('/') && !has_a_data_ending(word)) {
            self.paths.insert(word.to_owned());
        }
    }
}

fn has_a_data_ending(word: &str) -> bool {
    matches!(
        path::extension(word),
        "css" | "html" | "jpg" | "json" | "md" | "png" | "scss" | "svg" | "txt" | "yaml" | "yml"
    )
}

#[derive(Serialize, Deserialize)]
pub(super) struct ReadDocument;

register_extractor!(ReadDocument);

impl Extractor for ReadDocument {
    type Facts = Words;

    fn extract(&self, source: &Source<'_>) -> Words {
        let text = source.text();
        let mut words = Words::default();
        if matches!(source.extension(), "md" | "mdx") {
            // Prose may speak of any file. A command, an import, a layout or an included snippet needs it.
            let needs_a_file = |line: &&str| {
                // As bytes, since this reads all of a repository's prose.
                let mut parts = line.as_bytes().split(|byte| matches!(byte, b' ' | b'`'));
                ["<<<", "import ", "layout:"].iter().any(|start| line.trim_start().starts_with(start))
                    || parts.any(|word| RUNNERS.iter().any(|runner| runner.as_bytes() == word) || word == b"deno")
            };
            text.lines().filter(needs_a_file).for_each(|line| words.add_text(line));
        } else {
            words.add_text(text);
        }
        words.join_handlers();
        if text.len() > LARGEST_CONFIG {
            words.paths.retain(|word| is_source(word));
        }
        words
    }

    fn may_cache(&self, source: &Source<'_>, _: &Self::Facts) -> bool {
        // Of prose only a few lines are read, and a large document keeps only the names of sources.
        matches!(source.extension(), "md" | "mdx")
            || source.text().len() > LARGEST_CONFIG
            || !secrets::is_in(source.text(), TextKind::Settings)
    }
}
