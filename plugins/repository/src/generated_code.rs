//! `generated-code`: the files that a program wrote, with the generator and the script that runs it.

mod attributes;
mod header;
pub mod slice;

use probe_javascript::packages::slice::Packages;
use probe_javascript::syntax::{COMPONENT_EXTENSIONS, SCRIPT_EXTENSIONS};
use probe_sdk::facts::Generated;
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::generated_code::attributes::Attributes;
use crate::generated_code::header::{Header, ReadHeader};
use crate::generated_code::slice::{Evidence, GeneratedCode, GeneratedFile, Script};

/// Besides scripts, the kinds of file whose header is read.
const WITH_COMMENTS: [&str; 16] = [
    "css", "scss", "less", "graphql", "gql", "yaml", "yml", "toml", "html", "md", "sql", "proto", "prisma", "sh", "py",
    "go",
];
const GENERATED_FOLDERS: [&str; 3] = ["__generated__", "generated", ".generated"];
/// Names that show a generated file, each with its generator if the name tells it.
const CONVENTIONS: [(&str, Option<&str>); 23] = [
    ("package-lock.json", Some("npm")),
    ("npm-shrinkwrap.json", Some("npm")),
    ("pnpm-lock.yaml", Some("pnpm")),
    ("yarn.lock", Some("yarn")),
    ("bun.lock*", Some("bun")),
    ("deno.lock", Some("deno")),
    ("next-env.d.ts", Some("next")),
    ("routeTree.gen.*", Some("tanstack-router")),
    ("*_pb.js", Some("protoc")),
    ("*_pb.ts", Some("protoc")),
    ("*_pb.d.ts", Some("protoc")),
    ("*.pb.ts", Some("protoc")),
    ("*.pb.js", Some("protoc")),
    ("*.graphql.ts", Some("relay-compiler")),
    ("*.tsbuildinfo", Some("tsc")),
    ("*.snap", None),
    ("*.min.js", None),
    ("*.min.css", None),
    ("*.js.map", None),
    ("*.css.map", None),
    ("*.ts.map", None),
    ("generated.*", None),
    ("*.bundle.js", None),
];

pub struct GeneratedCodeProbe;

register!(GeneratedCodeProbe);

impl Probe for GeneratedCodeProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        GeneratedCode::ID,
        "b",
        "Generated files, with their generator and the script that regenerates them",
    )
    .requires(&[Packages::ID])
    .provides(&[Generated::KIND]);
    type Config = NoConfig;
    type Slice = GeneratedCode;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<GeneratedCode>, ProbeError> {
        let packages = cx.slice::<Packages>(Packages::ID)?;
        let (attributes, mut unread) = Attributes::read(cx);
        let commented = cx
            .files(&Select::extensions(SCRIPT_EXTENSIONS.into_iter().chain(COMPONENT_EXTENSIONS).chain(WITH_COMMENTS)));
        let mut headers = commented.iter().zip(cx.extract(&ReadHeader, &commented)).peekable();
        let conventions = CONVENTIONS.map(|(name, generator)| (Select::names([name]), generator));

        let mut slice = GeneratedCode::default();
        for file in cx.files(&Select::all()) {
            let header = headers
                .next_if(|(path, _)| **path == file)
                .and_then(|(_, header)| header.map_err(|error| unread.push(error.into())).ok()?);
            let named = conventions.iter().find(|(select, _)| select.matches(file));
            let is_conventional = named.is_some()
                || path::parent(file).split('/').any(|folder| GENERATED_FOLDERS.contains(&folder))
                || [".generated.", ".gen."].iter().any(|tag| path::file_name(file).contains(tag));
            let attribute = attributes.is_generated(file);
            let signs = [
                (header.is_some(), Evidence::Header),
                (attribute == Some(true), Evidence::Gitattributes),
                (is_conventional, Evidence::Convention),
            ];
            // Unsetting the attribute is how people say that a file only looks generated.
            if attribute != Some(false) && signs.iter().any(|(is_seen, _)| *is_seen) {
                let header = header.unwrap_or_default();
                let mut generated = GeneratedFile::default();
                generated.path = file.to_owned();
                generated.evidence =
                    signs.into_iter().filter(|(is_seen, _)| *is_seen).map(|(_, evidence)| evidence).collect();
                generated.generator =
                    named.and_then(|(_, generator)| generator.map(str::to_owned)).or(header.generator.clone());
                generated.script = script(&packages, &generated, &header);
                slice.files.push(generated);
            }
        }
        let summary = text::count(slice.files.len(), "generated file");
        let to_facts = |file: &GeneratedFile| probe_sdk::facts::GeneratedFile {
            path: file.path.clone(),
            generator: file.generator.clone(),
            script: file
                .script
                .clone()
                .map(|Script { manifest, name, .. }| probe_sdk::facts::GeneratorScript { manifest, name }),
        };
        let generated = Generated { files: slice.files.iter().map(to_facts).collect() };
        Ok(Outcome::new(slice).provide(generated).summary(summary).gaps(unread))
    }
}

/// The script in the nearest package that the header names, or else that names the file, its generator or its folder.
fn script(packages: &Packages, file: &GeneratedFile, header: &Header) -> Option<Script> {
    let generator = file
        .generator
        .as_deref()
        .filter(|name| !matches!(*name, "npm" | "pnpm" | "yarn" | "bun" | "deno" | "next" | "tsc"))
        .map(str::to_lowercase);
    let mut enclosing: Vec<_> =
        packages.packages.iter().filter(|package| path::is_inside(&file.path, package.folder())).collect();
    enclosing.sort_by_key(|package| std::cmp::Reverse(package.manifest.len()));
    enclosing.into_iter().find_map(|package| {
        let within = file.path[package.folder().len()..].trim_start_matches('/');
        let rank = |name: &str, command: &str| {
            let words: Vec<&str> = command
                .split([' ', '=', '"', '\'', '>', '&', ';'])
                .map(|word| word.trim_start_matches("./").trim_end_matches('/'))
                .collect();
            let runs = |generator: &String| {
                let is_it = |word: &&str| {
                    word.to_lowercase() == *generator
                        || (generator.contains('.') && path::file_name(word) == path::file_name(generator))
                };
                words.iter().any(is_it) && (generator != "prisma" || words.contains(&"generate"))
            };
            let is_own_folder = |word: &&str| word.contains("generated") && path::is_inside(within, word);
            let signs = [
                header.script.as_deref() == Some(name),
                words.contains(&within),
                generator.as_ref().is_some_and(runs),
                words.iter().any(is_own_folder),
            ];
            // Scripts also name a generated file in order to check, format or delete it.
            let only_handles_it = ["lint", "clean", "format", "test", "check"].iter().any(|word| name.contains(word));
            signs.iter().position(|&is_seen| is_seen).filter(|&rank| rank == 0 || !only_handles_it)
        };
        let ranked = package
            .scripts
            .iter()
            .filter_map(|(name, command)| Some(((rank(name, command)?, command.len()), name, command)));
        ranked.min().map(|(_, name, command)| {
            let mut script = Script::default();
            script.manifest = package.manifest.clone();
            script.name = name.clone();
            script.command = command.clone();
            script
        })
    })
}
