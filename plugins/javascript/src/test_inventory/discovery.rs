//! Finds the runners' configs: by name, in manifests and their scripts, and among the projects of other configs.

use std::collections::BTreeSet;

use probe_sdk::{Context, Diagnostic, Select, path};

use crate::configs::{self, Module};
use crate::frameworks::{Runner, runners};
use crate::project::documents::entries;
use crate::project::glob::{Globs, escape};
use crate::project::{Manifest, Resolver};
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::test_inventory::config::{Config, Standing};
use crate::test_inventory::named_files::NamedFiles;
use crate::test_inventory::patterns::Patterns;
use crate::test_inventory::reader::{Place, Reader};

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
    let mut reader = Reader::new(NamedFiles { cx, resolver });
    for runner in runners() {
        let first = reader.configs.len();
        let mut named = cx.files(&Select::names(runner.configs.iter().copied()));
        named.retain(|file| (runner.is_config)(path::file_name(file)));
        // The reader takes them one by one, so they are evaluated beforehand, on all cores.
        configs::read_all(cx, &named);
        let mut known: BTreeSet<&str> = named.iter().copied().collect();
        for file in named {
            add(&mut reader, runner, standing_by_name(file), file);
        }
        for manifest in resolver.layout().manifests.all() {
            read_manifest(&mut reader, manifest, runner, &known);
        }
        while !reader.project_patterns.is_empty() {
            let globs = Globs::new(std::mem::take(&mut reader.project_patterns));
            for file in cx.files(&Select::extensions(SCRIPT_EXTENSIONS.into_iter().chain(["json"]))) {
                let name = path::file_name(file);
                if (name.contains("config") || name.contains(runner.name)) && globs.matches(file) && known.insert(file)
                {
                    add(&mut reader, runner, Standing::Variant, file);
                }
            }
        }
        for file in cx.files(&Select::names(runner.shared_configs.iter().copied())) {
            add(&mut reader, runner, Standing::Addition, file);
        }
        add_usual_setup(cx, resolver, runner, first, &mut reader.configs);
    }
    let patterns = Patterns::new(&reader.patterns, reader.expressions);
    (reader.configs, patterns, reader.unread)
}

fn add(reader: &mut Reader<'_>, runner: &'static Runner, standing: Standing, file: &str) {
    let root = path::parent(file);
    reader.add_file(Config::new(runner, standing, root), Place { file, root });
}

pub(crate) fn standing_by_name(file: &str) -> Standing {
    let name = path::file_name(file).trim_start_matches('.');
    match name.split('.').collect::<Vec<_>>()[..] {
        [_, "workspace" | "projects", _] => Standing::Parent,
        [_, "preset", _] => Standing::Addition,
        [tool, "config" | "conf", _] | [tool, _] | [tool] if !tool.contains('-') => Standing::Default,
        _ => Standing::Variant,
    }
}

fn read_manifest(reader: &mut Reader<'_>, manifest: &Manifest, runner: &'static Runner, known: &BTreeSet<&str>) {
    let folder = manifest.folder();
    let place = Place { file: &manifest.path, root: folder };
    if let Some(settings) = runner.field.and_then(|field| manifest.json.get(field)) {
        reader.add_module(Config::new(runner, Standing::Default, folder), &Module::of_json(settings), place);
    }
    let scripts = entries(&manifest.json["scripts"]).filter_map(|(_, script)| script.as_str());
    for command in scripts.flat_map(|script| script.split(['&', ';', '|'])) {
        let words: Vec<&str> = command.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
        if !runner.is_run_by(&words) {
            continue;
        }
        let mut flags = Config::new(runner, Standing::Addition, folder);
        flags.is_a_script = true;
        for [flag, value] in words.array_windows() {
            match reader.named.file(value, place) {
                Some(file) if SETUP_FLAGS.contains(flag) => _ = flags.setup_files.insert(file),
                Some(file) if known.contains(file.as_str()) && path::parent(&file) == folder => {}
                Some(file) if matches!(*flag, "--config" | "-c" | "--config-file") => {
                    let root = if runner.counts_from_start { folder } else { path::parent(&file) };
                    reader.add_file(Config::new(runner, Standing::Variant, folder), Place { file: &file, root });
                }
                _ => {}
            }
        }
        reader.configs.push(flags);
    }
}

fn add_usual_setup(
    cx: &Context,
    resolver: &Resolver,
    runner: &'static Runner,
    first: usize,
    configs: &mut Vec<Config>,
) {
    if runner.usual_setup.is_empty() {
        return;
    }
    let packages = resolver.layout().manifests.all().iter().filter(|manifest| runner.is_declared_by(manifest));
    let configured = configs[first..].iter().map(|config| config.folder.as_str());
    let folders: BTreeSet<String> = packages.map(Manifest::folder).chain(configured).map(str::to_owned).collect();
    for folder in folders {
        let globs = Globs::new(runner.usual_setup.iter().map(|glob| path::child(&escape(&folder), glob)));
        let scripts = cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(&folder));
        let mut config = Config::new(runner, Standing::Addition, &folder);
        config.setup_files.extend(scripts.into_iter().filter(|file| globs.matches(file)).map(str::to_owned));
        if !config.setup_files.is_empty() {
            configs.push(config);
        }
    }
}
