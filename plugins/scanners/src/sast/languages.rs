//! Which files hold the code of each of semgrep's languages. semgrep itself knows fewer of them.

use probe_sdk::path;
use probe_sdk::prelude::*;

pub(super) struct Language {
    /// As rules have them.
    pub(super) names: &'static [&'static str],
    /// The extensions that semgrep reads.
    read: &'static [&'static str],
    /// The names of the files that it reads only under the first of those extensions.
    renamed: &'static [&'static str],
    /// The programs in the `#!` line of such a file.
    interpreters: &'static [&'static str],
    /// The extensions of files that have such code among other text.
    embedding: &'static [&'static str],
}

const fn language(names: &'static [&'static str], read: &'static [&'static str]) -> Language {
    Language { names, read, renamed: &[], interpreters: &[], embedding: &[] }
}

const COMPONENTS: &[&str] = &["astro", "svelte", "vue"];
const TYPESCRIPT: Language = Language {
    renamed: &["*.cts", "*.mts"],
    interpreters: &["bun", "deno", "ts-node", "tsx"],
    embedding: COMPONENTS,
    ..language(&["typescript", "ts"], &["ts", "tsx"])
};

/// Rules in any other language are given every file, and what semgrep reads for them is not checked.
static LANGUAGES: [Language; 25] = [
    TYPESCRIPT,
    // A rule for JavaScript holds for TypeScript too.
    Language { names: &["javascript", "js"], read: &["ts", "tsx", "cjs", "js", "jsx", "mjs"], ..TYPESCRIPT },
    Language {
        renamed: &["*.es6", "*.jsm"],
        interpreters: &["node", "nodejs", "zx"],
        ..language(&["javascript", "js"], &["js"])
    },
    Language {
        renamed: &["*.pyw", "*.wsgi", "SConscript", "SConstruct"],
        interpreters: &["python", "pypy", "uv"],
        embedding: &["ipynb", "pyx"],
        ..language(&["python", "python2", "python3", "py"], &["py", "pyi"])
    },
    Language {
        renamed: &["*.gemspec", "*.jbuilder", "*.rake", "*.ru", "Gemfile", "Rakefile"],
        interpreters: &["ruby"],
        embedding: &["erb"],
        ..language(&["ruby"], &["rb"])
    },
    Language { interpreters: &["bash", "dash", "ksh", "sh"], ..language(&["bash", "sh"], &["sh", "bash"]) },
    Language { interpreters: &["php"], ..language(&["php"], &["php", "phtml", "tpl"]) },
    Language {
        renamed: &["Containerfile", "Dockerfile.*", "Dockerfile-*"],
        ..language(&["dockerfile", "docker"], &["dockerfile", "Dockerfile"])
    },
    Language { renamed: &["*.sbt", "*.sc"], ..language(&["scala"], &["scala"]) },
    Language { renamed: &["*.csx"], embedding: &["cshtml", "razor"], ..language(&["csharp", "c#"], &["cs"]) },
    Language { embedding: &["jsp"], ..language(&["java"], &["java"]) },
    Language {
        renamed: &["*.cppm", "*.h++", "*.ixx"],
        ..language(&["cpp", "c++"], &["cpp", "c++", "cc", "cxx", "h", "hh", "hpp", "hxx", "inl", "ipp", "tpp"])
    },
    language(&["c"], &["c", "h"]),
    language(&["dart"], &["dart"]),
    language(&["go", "golang"], &["go"]),
    language(&["html"], &["html", "htm"]),
    language(&["json"], &["json", "ipynb"]),
    language(&["kotlin", "kt"], &["kt", "kts"]),
    language(&["lua"], &["lua"]),
    language(&["rust"], &["rs"]),
    language(&["solidity", "sol"], &["sol"]),
    language(&["swift"], &["swift"]),
    language(&["terraform", "hcl", "tf"], &["tf", "hcl", "tfvars"]),
    language(&["xml"], &["xml", "plist"]),
    language(&["yaml"], &["yaml", "yml"]),
];

const PLAIN_INTERPRETERS: [&str; 8] = ["bash", "node", "php", "python", "python2", "python3", "ruby", "sh"];

/// The extensions of other files that are never scripts.
#[rustfmt::skip]
const NO_SCRIPTS: [&str; 16] = [
    "css", "csv", "less", "lock", "map", "md", "mdx", "po", "pot", "rst", "scss", "snap", "sql", "svg", "toml", "txt",
];

pub(super) fn named(name: &str) -> impl Iterator<Item = &'static Language> {
    LANGUAGES.iter().filter(move |language| language.names.contains(&name))
}

/// Whether its extension leaves open what language it is in.
pub(super) fn may_be_a_script(file: &str) -> bool {
    let extension = path::extension(file);
    let is_known =
        NO_SCRIPTS.contains(&extension) || LANGUAGES.iter().any(|language| language.has_extension(extension));
    !is_known && !path::file_name(file).starts_with('.')
}

impl Language {
    /// Whether files with this extension have code in the language.
    pub(super) fn has_extension(&self, extension: &str) -> bool {
        self.read.contains(&extension) || self.embedding.contains(&extension)
    }

    /// If a file that [may be a script](may_be_a_script) is in this language, the extension that makes semgrep read it.
    pub(super) fn extension_for(&self, file: &str, content: &[u8]) -> Option<&'static str> {
        let is_renamed = Select::names(self.renamed.iter().copied()).matches(file);
        (is_renamed || self.is_started_by(content)).then_some(self.read[0])
    }

    fn is_started_by(&self, content: &[u8]) -> bool {
        let words = interpreter_line(content);
        let mut programs = words.iter().map(|word| path::file_name(word));
        let program = programs.find(|word| *word != "npx" && !word.starts_with('-') && !word.contains('='));
        let without_version =
            program.unwrap_or_default().trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        self.interpreters.contains(&without_version)
    }
}

/// Whether semgrep knows the language of a script without help.
pub(super) fn is_a_plain_script(file: &str, content: &[u8]) -> bool {
    let words = interpreter_line(content);
    path::extension(file).is_empty()
        && matches!(&words[..], [program] if PLAIN_INTERPRETERS.contains(&path::file_name(program)))
}

/// The words of the `#!` line, less `env`.
fn interpreter_line(content: &[u8]) -> Vec<String> {
    let line = content.strip_prefix(b"#!").and_then(|rest| rest.split(|byte| *byte == b'\n').next());
    let line = String::from_utf8_lossy(line.unwrap_or_default());
    line.split_whitespace().filter(|word| path::file_name(word) != "env").map(str::to_owned).collect()
}
