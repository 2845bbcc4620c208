//! Reads go.mod and go.work. Both have one directive on a line, or a block of them in parentheses.

use std::collections::BTreeMap;

use probe_sdk::text;

#[derive(Default)]
pub(crate) struct ModuleFile {
    pub(crate) module: Option<String>,
    /// The version of each module that is required.
    pub(crate) requires: BTreeMap<String, String>,
    pub(crate) replaces: Vec<Replacement>,
    /// The folders of a workspace's modules.
    pub(crate) uses: Vec<String>,
    /// The folders that `./...` leaves out. One that starts with `./` counts from the module, and any other at any depth.
    pub(crate) ignores: Vec<String>,
    /// The other directives that bear on a build, such as `go 1.22`.
    pub(crate) settings: Vec<String>,
    /// The first line that makes no sense. All the others still count.
    pub(crate) mistake: Option<u32>,
}

pub(crate) struct Replacement {
    pub(crate) module: String,
    /// Only this version is replaced.
    pub(crate) version: Option<String>,
    /// A folder, or another module and its version.
    pub(crate) by: String,
}

impl Replacement {
    pub(crate) fn folder(&self) -> Option<&str> {
        let has_drive = self.by.get(1..2) == Some(":");
        Some(self.by.as_str()).filter(|by| by.starts_with(['.', '/']) || has_drive)
    }
}

impl ModuleFile {
    pub(crate) fn parse(content: &str) -> Self {
        let mut file = Self::default();
        let mut block = None;
        for (number, line) in (1..).zip(text::lines(content)) {
            let is_understood = match (block, &words(line)[..]) {
                (_, []) | (None, [_, "(", ")"]) => true,
                (None, &[verb, "("]) => {
                    block = Some((verb, number));
                    true
                }
                (Some(_), [")"]) => {
                    block = None;
                    true
                }
                (Some((verb, _)), arguments) => file.add(verb, arguments),
                (None, [verb, arguments @ ..]) => file.add(verb, arguments),
            };
            if !is_understood {
                file.mistake.get_or_insert(number);
            }
        }
        file.mistake = file.mistake.or(block.map(|(_, opened_at)| opened_at));
        file
    }

    /// Returns whether the directive is well formed.
    fn add(&mut self, verb: &str, arguments: &[&str]) -> bool {
        let mut replace = |module: &str, version: Option<&str>, by: &[&str]| {
            let module = module.to_owned();
            let version = version.map(str::to_owned);
            self.replaces.push(Replacement { module, version, by: by.join(" ").replace('\\', "/") });
        };
        match (verb, arguments) {
            ("module", &[module]) => self.module = Some(module.to_owned()),
            ("require", &[module, version]) => _ = self.requires.insert(module.to_owned(), version.to_owned()),
            ("replace", [module, "=>", by @ ..]) if !by.is_empty() => replace(module, None, by),
            ("replace", [module, version, "=>", by @ ..]) if !by.is_empty() => replace(module, Some(version), by),
            ("use", &[folder]) => self.uses.push(folder.replace('\\', "/")),
            ("ignore", &[folder]) => self.ignores.push(folder.trim_end_matches('/').to_owned()),
            ("go" | "toolchain" | "godebug" | "exclude", [_, ..]) => {
                self.settings.push(format!("{verb} {}", arguments.join(" ")));
            }
            ("retract" | "tool", [_, ..]) => {}
            _ => return false,
        }
        true
    }

    /// What replaces `module` when `version` of it is required.
    pub(crate) fn replacement(&self, module: &str, version: Option<&String>) -> Option<&Replacement> {
        let applies =
            |own: &&Replacement| own.module == module && (own.version.is_none() || own.version.as_ref() == version);
        self.replaces.iter().filter(applies).max_by_key(|own| own.version.is_some())
    }
}

/// The words before any comment, without their quotes.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first).unwrap_or((rest, "")),
            '(' | ')' => rest.split_at(1),
            _ => {
                let end = rest.find(|letter: char| letter.is_whitespace() || "()".contains(letter));
                rest.split_at(end.into_iter().chain(rest.find("//")).min().unwrap_or(rest.len()))
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}
