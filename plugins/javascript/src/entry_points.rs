//! Where scripts start and what loads them without an import, for the rules about unused code.

mod commands;
mod frameworks;
mod links;
mod manifests;
mod mentions;
mod places;
mod repository;
mod unbound;

use probe_sdk::facts::{CodeFile, Codebase, Entry, EntryPoints, Imports, Influences, LoadReason, Tests};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};
use rayon::prelude::*;

use self::mentions::{InSources, Targets};
pub(crate) use self::mentions::{LARGEST_CONFIG, Words};
use self::repository::{Facts, Repository};
use self::unbound::Offers;
use crate::packages::slice::Packages;
use crate::project::{LANGUAGES, Reach, Resolver, edges, roles};
use crate::syntax::imports::Mode;
use crate::syntax::{COMPONENT_EXTENSIONS, source_files};

pub(crate) struct JsEntryPoints;

register!(JsEntryPoints);

impl Probe for JsEntryPoints {
    const INFO: ProbeInfo = ProbeInfo::new("js-entry-points", "b", "Where TypeScript and JavaScript code starts")
        .requires(&[Packages::ID])
        .reads(&[Imports::KIND, Tests::KIND, Influences::KIND])
        .provides(&[EntryPoints::KIND])
        .pass()
        .grammars(crate::grammars::ALL)
        .follows_moves()
        .rejoins();
    type Config = NoConfig;
    type Slice = EntryPoints;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<EntryPoints>, ProbeError> {
        let mut codebase = Codebase::new(LANGUAGES);
        if cx.files(&source_files()).is_empty() {
            let slice = EntryPoints { codebases: vec![codebase] };
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let facts = Facts::read(cx)?;
        let repository = Repository::new(cx, &facts);
        let sources = InSources::read(&repository);

        let mut entries = Entries { repository: &repository, list: Vec::new() };
        manifests::add(&repository, &mut entries);
        let given = commands::given_folders(&repository);
        frameworks::add(&repository, &given, &mut entries);
        let unread = mentions::add_named_by_documents(&repository, &mut entries);
        places::add(&repository, &sources, &mut entries);
        add_imports_of_excluded_files(&repository, &mut entries);
        codebase.entries = entries.list;
        codebase.lists = mentions::lists(cx);
        for commands::GivenFolder { folder, script, manifest, .. } in given {
            let reason = LoadReason::Script { name: script.to_owned(), manifest: manifest.path.to_string() };
            codebase.folders.push(Entry::new(folder, reason));
        }

        let near_loaders = repository.near_loaders();
        let offers = Offers::new(&repository, &sources);
        let describe = |file: usize| describe(&repository, &sources, &offers, file, near_loaders[file]);
        codebase.files = (0..repository.len()).into_par_iter().map(describe).collect();
        let summary = text::count(codebase.entries.len(), "entry point");
        Ok(Outcome::new(EntryPoints { codebases: vec![codebase] }).summary(summary).notes(unread))
    }
}

/// The entry points so far. A file keeps its first reason, so the most telling are added first.
struct Entries<'a> {
    repository: &'a Repository<'a>,
    list: Vec<Entry>,
}

impl Entries<'_> {
    /// It serves the product or the tests, as the file itself does.
    fn add(&mut self, file: usize, reason: LoadReason) -> &mut Entry {
        let entry = Entry::new(self.repository.path(file), reason);
        self.list.push_mut(Entry { is_for_tests: self.repository.is_for_tests(file), ..entry })
    }

    fn add_by_convention(&mut self, file: usize, words: &str) -> &mut Entry {
        self.add(file, LoadReason::Convention(words.to_owned()))
    }

    /// The product loads it, even if it lies among the tests.
    fn add_for_product(&mut self, file: usize, reason: LoadReason) {
        self.add(file, reason).is_for_tests = false;
    }
}

fn add_imports_of_excluded_files(repository: &Repository<'_>, entries: &mut Entries<'_>) {
    let cx = repository.cx;
    let excluded = cx.unlisted().excluded(&source_files());
    if excluded.is_empty() {
        return;
    }
    let resolver = Resolver::new(cx, Reach::Listed);
    let mut memo = edges::Memo::default();
    for importer in &excluded {
        // Files are often excluded for their size, and that must not switch the rules off.
        let imports = cx.unlisted().extract(&Mode::Tuned, importer).unwrap_or_default();
        let file = edges::of_file(&resolver, &mut memo, importer, imports);
        for target in file.imports.iter().flat_map(|edge| edge.targets()) {
            if let Some(target) = repository.position(target) {
                entries.add_for_product(target, LoadReason::ExcludedImporter(importer.to_string()));
            }
        }
    }
}

fn describe<'a>(
    repository: &Repository<'a>,
    sources: &InSources,
    offers: &Offers<'a>,
    file: usize,
    is_near_a_loader: bool,
) -> CodeFile {
    let path = repository.path(file);
    let within = repository.within_home(file);
    let traits = sources.of(file);
    let is_component = COMPONENT_EXTENSIONS.contains(&path::extension(path));
    let targets = Targets::from(repository, file);
    CodeFile {
        path: path.into(),
        is_for_tests: repository.is_for_tests(file),
        is_for_development: roles::is_for_development(within),
        is_incidental: roles::is_sample(path) || roles::is_tool_config(within) || within.starts_with('.'),
        // What CommonJS exports, it can also use through `this` or `exports`.
        judges_exports: traits.linkage.has_export_statement && !is_component && !repository.file(file).only_declares,
        exports_used_within: traits.exports_used_within.clone(),
        // A component's markup, which is not read, may use any name of a namespace.
        may_use_any_name: is_component && traits.linkage.has_namespace_import,
        links: links::of(repository, file, targets.of_source(traits), offers.used_by(repository, sources, file)),
        loads_from_folders: if is_near_a_loader { targets.folders(traits) } else { Vec::new() },
        loads_from_files: if is_near_a_loader { repository.paths(targets.of_any_glob(traits)) } else { Vec::new() },
    }
}
