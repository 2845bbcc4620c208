//! The programs that write files: those of any language, and those that the linked languages know.

use probe_sdk::prelude::*;
use probe_sdk::{Generator, Language};

const OF_ANY_LANGUAGE: &[Generator] = &[
    Generator { signatures: &["protoc-gen-", "protocol buffer compiler"], ..Generator::new("protoc") },
    Generator { signatures: &["openapi generator"], ..Generator::new("openapi-generator-cli") },
    Generator { files: &["*.snap", "*.min.css", "*.css.map", "generated.*"], ..Generator::UNKNOWN },
];

#[derive(Serialize)]
pub(crate) struct Generators {
    pub(crate) all: Vec<&'static Generator>,
    /// The programs that run packages' scripts.
    pub(crate) script_runners: Vec<&'static str>,
}

impl Generators {
    pub(super) fn new(languages: &[&'static Language]) -> Self {
        let toolings = || languages.iter().map(|language| language.tooling);
        Self {
            all: OF_ANY_LANGUAGE.iter().chain(toolings().flat_map(|tooling| tooling.generators)).collect(),
            script_runners: toolings().flat_map(|tooling| tooling.script_runners).copied().collect(),
        }
    }

    /// The files whose names show that they are generated.
    pub(crate) fn files(&self) -> Select {
        Select::names(self.all.iter().flat_map(|generator| generator.files).copied())
    }

    /// The command that writes the files of this name.
    pub(crate) fn of_file(&self, file: &str) -> Option<&'static str> {
        let writes_it = |generator: &&&Generator| Select::names(generator.files.iter().copied()).matches(file);
        self.all.iter().filter(writes_it).find_map(|generator| generator.command)
    }

    /// The command of the first that a header in lower case mentions.
    pub(super) fn mentioned_in(&self, header: &str) -> Option<&'static str> {
        self.all.iter().find(|generator| generator.signatures.iter().any(|name| header.contains(name)))?.command
    }

    pub(crate) fn called(&self, command: &str) -> Option<&'static Generator> {
        self.all.iter().copied().find(|generator| generator.command == Some(command))
    }
}
