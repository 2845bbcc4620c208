//! `languages`: files, lines and bytes by language.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use probe_sdk::facts::{LanguageSize, LanguageSizes};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::survey::Survey;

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

impl Probe for LanguagesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("languages", "a", "Files, lines and bytes by language").provides(&[LanguageSizes::KIND]);
    type Config = NoConfig;
    type Slice = LanguageSizes;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<LanguageSizes>, ProbeError> {
        let all = cx.files(&Select::all());
        if all.is_empty() {
            return Ok(Outcome::new(LanguageSizes::default()).skipped("no files"));
        }
        let by_key: BTreeMap<&str, &str> =
            LANGUAGES.iter().flat_map(|(name, keys)| keys.iter().map(move |key| (*key, *name))).collect();
        let (files, names): (Vec<&str>, Vec<&str>) =
            all.iter().filter_map(|&file| Some((file, language_of(&by_key, file)?))).unzip();

        let mut totals = BTreeMap::new();
        let mut unread = Vec::new();
        for (name, surveyed) in names.into_iter().zip(cx.extract_shared(&Survey::new(cx), &files)) {
            let total =
                totals.entry(name).or_insert_with(|| LanguageSize { name: name.to_owned(), ..LanguageSize::default() });
            total.files += 1;
            match surveyed {
                Ok(surveyed) => {
                    total.lines += surveyed.lines;
                    total.bytes += surveyed.bytes;
                }
                Err(error) => unread.push(error.into()),
            }
        }
        let mut languages: Vec<LanguageSize> = totals.into_values().collect();
        languages.sort_by_key(|language| Reverse(language.bytes));

        let mut summary = text::count(all.len(), "file");
        for (language, separator) in languages.iter().zip([":", ",", ","]) {
            summary += &format!("{separator} {} {}", language.name, language.files);
        }
        let slice = LanguageSizes { languages, other_files: all.len() - files.len() };
        Ok(Outcome::new(slice).summary(summary).gaps(unread))
    }
}

/// By its extension, or else by a first word such as that of `Dockerfile.dev`.
fn language_of<'a>(by_key: &BTreeMap<&str, &'a str>, file: &str) -> Option<&'a str> {
    let first_word = || path::file_name(file).split('.').next().filter(|word| word.starts_with(char::is_uppercase));
    by_key.get(path::extension(file)).or_else(|| by_key.get(first_word()?)).copied()
}
