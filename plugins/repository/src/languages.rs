//! `languages`: files, lines and bytes by language.

pub mod slice;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use probe_sdk::facts::LanguageSizes;
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::languages::slice::{Language, Languages};

/// Each language with its extensions, and the whole names of files that have none.
const LANGUAGES: [(&str, &[&str]); 40] = [
    ("TypeScript", &["ts", "tsx", "mts", "cts"]),
    ("JavaScript", &["js", "jsx", "mjs", "cjs"]),
    ("Vue", &["vue"]),
    ("Svelte", &["svelte"]),
    ("Astro", &["astro"]),
    ("JSON", &["json", "jsonc", "json5", "webmanifest"]),
    ("YAML", &["yaml", "yml"]),
    ("TOML", &["toml"]),
    ("XML", &["xml"]),
    ("Markdown", &["md", "markdown"]),
    ("MDX", &["mdx"]),
    ("HTML", &["html", "htm"]),
    ("CSS", &["css"]),
    ("SCSS", &["scss", "sass"]),
    ("Less", &["less"]),
    ("Stylus", &["styl"]),
    ("GraphQL", &["graphql", "gql"]),
    ("SQL", &["sql"]),
    ("Prisma", &["prisma"]),
    ("Protocol Buffers", &["proto"]),
    ("Handlebars", &["hbs", "handlebars"]),
    ("EJS", &["ejs"]),
    ("Pug", &["pug"]),
    ("CoffeeScript", &["coffee"]),
    ("Shell", &["sh", "bash", "zsh"]),
    ("PowerShell", &["ps1"]),
    ("Dockerfile", &["Dockerfile", "dockerfile"]),
    ("Makefile", &["Makefile", "mk"]),
    ("HCL", &["tf", "hcl"]),
    ("Python", &["py"]),
    ("Rust", &["rs"]),
    ("Go", &["go"]),
    ("Java", &["java"]),
    ("Kotlin", &["kt", "kts"]),
    ("Swift", &["swift"]),
    ("Ruby", &["rb"]),
    ("PHP", &["php"]),
    ("C", &["c", "h"]),
    ("C++", &["cc", "cpp", "cxx", "hpp"]),
    ("C#", &["cs"]),
];

pub struct LanguagesProbe;

register!(LanguagesProbe);

#[derive(Serialize)]
struct Measure;

impl Extractor for Measure {
    /// Lines and bytes.
    type Facts = (u64, u64);

    fn extract(&self, source: &Source<'_>) -> (u64, u64) {
        let text = source.text();
        let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
        let breaks = Some(count(b'\n')).filter(|&breaks| breaks > 0).unwrap_or_else(|| count(b'\r'));
        let has_open_line = !text.is_empty() && !text.ends_with(['\n', '\r']);
        (breaks as u64 + u64::from(has_open_line), source.size())
    }
}

impl Probe for LanguagesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(Languages::ID, "a", "Files, lines and bytes by language").provides(&[LanguageSizes::KIND]);
    type Config = NoConfig;
    type Slice = Languages;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Languages>, ProbeError> {
        let by_key: BTreeMap<&str, &str> =
            LANGUAGES.iter().flat_map(|(name, keys)| keys.iter().map(move |key| (*key, *name))).collect();
        let language_of = |file: &str| {
            let first_word =
                || path::file_name(file).split('.').next().filter(|word| word.starts_with(char::is_uppercase));
            by_key.get(path::extension(file)).or_else(|| by_key.get(first_word()?)).copied()
        };
        let all = cx.files(&Select::all());
        let (files, names): (Vec<&str>, Vec<&str>) =
            all.iter().filter_map(|file| Some((*file, language_of(file)?))).unzip();

        let mut totals = BTreeMap::<&str, Language>::new();
        let mut unread = Vec::new();
        for (name, measured) in names.into_iter().zip(cx.extract(&Measure, &files)) {
            let (lines, bytes) = measured.map_err(|error| unread.push(error.into())).unwrap_or_default();
            let total = totals.entry(name).or_default();
            total.files = total.files + 1;
            total.lines = total.lines + lines;
            total.bytes = total.bytes + bytes;
        }
        let mut slice = Languages::default();
        slice.other_files = all.len() - files.len();
        for (name, mut language) in totals {
            language.name = name.to_owned();
            slice.languages.push(language);
        }
        slice.languages.sort_by_key(|language| Reverse(language.bytes));

        let largest = slice.languages.iter().take(3).map(|language| format!("{} {}", language.name, language.files));
        let summary =
            format!("{}: {}", probe_sdk::text::count(all.len(), "file"), largest.collect::<Vec<_>>().join(", "));
        let size = |language: &Language| probe_sdk::facts::LanguageSize {
            name: language.name.clone(),
            files: language.files,
            lines: language.lines,
        };
        let sizes = LanguageSizes { languages: slice.languages.iter().map(size).collect() };
        let outcome = Outcome::new(slice).provide(sizes).summary(summary.trim_end_matches([':', ' '])).gaps(unread);
        Ok(if all.is_empty() { outcome.skipped("no files") } else { outcome })
    }
}
