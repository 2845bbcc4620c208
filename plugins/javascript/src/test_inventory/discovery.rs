//! Finds the runners' configs: by name, in manifests and their scripts, and among the projects of other configs.

use std::collections::BTreeSet;

use probe_sdk::{Context, Diagnostic, Select, path};

use crate::project::documents::entries;
use crate::project::glob::{Globs, escape};
use crate::project::{Manifest, Resolver};
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::test_inventory::config::{Config, Standing};
use crate::test_inventory::frameworks::{FRAMEWORKS, Framework};
use crate::test_inventory::patterns::Patterns;
use crate::test_inventory::reader::Reader;

const SETUP_FLAGS: [&str; 9] = [
    "--require",
    "-r",
    "--import",
    "--loader",
    "--preload",
    "--file",
    "--setupFiles",
    "--setupFilesAfterEnv",
    "--globalSetup",
];

pub(crate) fn find(cx: &Context, resolver: &Resolver) -> (Vec<Config>, Patterns, Vec<Diagnostic>) {
    let mut reader = Reader::new(cx, resolver);
    for framework in &FRAMEWORKS {
        let first = reader.configs.len();
        let mut named = cx.files(&Select::names(framework.configs.iter().copied()));
        named.retain(|file| is_a_config(file));
        let mut known: BTreeSet<String> = named.iter().map(|file| (*file).to_owned()).collect();
        for file in named {
            reader.add_file(
                Config::new(framework.name, standing_by_name(file), path::parent(file)),
                file,
                path::parent(file),
            );
        }
        for manifest in resolver.layout().manifests.all() {
            read_manifest(&mut reader, manifest, framework, &known);
        }
        while let Some(pattern) = reader.project_patterns.pop() {
            let globs = Globs::new([pattern]);
            let candidates = Select::extensions(SCRIPT_EXTENSIONS.into_iter().chain(["json"]));
            let is_likely = |file: &&str| {
                path::file_name(file).contains("config") || path::file_name(file).contains(framework.name)
            };
            for file in cx.files(&candidates).into_iter().filter(is_likely).filter(|file| globs.matches(file)) {
                if known.insert(file.to_owned()) {
                    reader.add_file(
                        Config::new(framework.name, Standing::Variant, path::parent(file)),
                        file,
                        path::parent(file),
                    );
                }
            }
        }
        for file in cx.files(&Select::names(framework.shared_configs.iter().copied())) {
            reader.add_file(
                Config::new(framework.name, Standing::Addition, path::parent(file)),
                file,
                path::parent(file),
            );
        }
        add_usual_setup(cx, resolver, framework, first, &mut reader.configs);
    }
    let patterns = Patterns::new(&reader.patterns, reader.expressions);
    (reader.configs, patterns, reader.unread)
}

/// `vitest.setup.ts` and `jest-utils.ts` are not configs.
fn is_a_config(file: &str) -> bool {
    let name = path::file_name(file);
    if name.starts_with("playwright") || name.starts_with("cypress") {
        return name.contains(".config.") || name == "cypress.json";
    }
    let is_loose = name.starts_with("vitest") || name.starts_with("jest");
    !is_loose || ["config", "workspace", "projects", ".preset", ".json"].iter().any(|word| name.contains(word))
}

fn standing_by_name(file: &str) -> Standing {
    let name = path::file_name(file).trim_start_matches('.');
    match name.split('.').collect::<Vec<_>>()[..] {
        [_, "workspace" | "projects", _] => Standing::Parent,
        [_, "preset", _] => Standing::Addition,
        [tool, "config" | "conf", _] | [tool, _] | [tool] if !tool.contains('-') => Standing::Default,
        _ => Standing::Variant,
    }
}

fn read_manifest(reader: &mut Reader<'_>, manifest: &Manifest, framework: &Framework, known: &BTreeSet<String>) {
    let folder = manifest.folder();
    if let Some(settings) = framework.field.and_then(|field| manifest.json.get(field)) {
        reader.add_text(
            Config::new(framework.name, Standing::Default, folder),
            &manifest.path,
            &settings.to_string(),
            folder,
        );
    }
    let scripts = entries(&manifest.json["scripts"]).filter_map(|(_, script)| script.as_str());
    for command in scripts.flat_map(|script| script.split(['&', ';', '|'])) {
        let words: Vec<&str> = command.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
        if !framework.is_run_by(&words) {
            continue;
        }
        let mut flags = Config::new(framework.name, Standing::Addition, folder);
        flags.is_a_script = true;
        for [flag, value] in words.array_windows() {
            match reader.file(value, &manifest.path, folder) {
                Some(file) if SETUP_FLAGS.contains(flag) => _ = flags.setup_files.insert(file),
                Some(file) if known.contains(&file) && path::parent(&file) == folder => {}
                Some(file) if matches!(*flag, "--config" | "-c" | "--config-file") => {
                    // Vitest's paths count from where it is started, and the others' from their config.
                    let root = if framework.name == "vitest" { folder } else { path::parent(&file) };
                    reader.add_file(Config::new(framework.name, Standing::Variant, folder), &file, root);
                }
                _ => {}
            }
        }
        reader.configs.push(flags);
    }
}

fn add_usual_setup(cx: &Context, resolver: &Resolver, framework: &Framework, first: usize, configs: &mut Vec<Config>) {
    if framework.usual_setup.is_empty() {
        return;
    }
    let packages = resolver.layout().manifests.all().iter().filter(|manifest| framework.is_declared_by(manifest));
    let configured = configs[first..].iter().map(|config| config.folder.as_str());
    let folders: BTreeSet<String> = packages.map(Manifest::folder).chain(configured).map(str::to_owned).collect();
    for folder in folders {
        let globs = Globs::new(framework.usual_setup.iter().map(|glob| path::child(&escape(&folder), glob)));
        let scripts = cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(&folder));
        let mut config = Config::new(framework.name, Standing::Addition, &folder);
        config.setup_files.extend(scripts.into_iter().filter(|file| globs.matches(file)).map(str::to_owned));
        if !config.setup_files.is_empty() {
            configs.push(config);
        }
    }
}
