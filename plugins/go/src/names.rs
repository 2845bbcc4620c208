//! `go-names`: the names that are taken from a package which lacks them, and the declarations that may be unused.

mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use probe_sdk::facts::{Codebase, Edge, EntryPoints, Imports, LoneDeclaration, MISSING_EXPORT};
use probe_sdk::mentions::{hash, retain_lone};
use probe_sdk::prelude::*;
use probe_sdk::text::{self, Positions};
use probe_sdk::{History, Patch, Repair, path};
use rustc_hash::{FxHashMap, FxHashSet};

use self::scan::Sort;
use crate::folders::{self, Folders, GoFile};
use crate::modules::Modules;
use crate::resolver::GENERATED_NAMES;
use crate::{GO, GRAMMAR, GoImports, is_test};

/// Something other than Go code calls a function of such a name.
const CALLED_FROM_OUTSIDE: [&str; 3] = ["main", "init", "_"];

pub struct GoNames;

register!(GoNames);

impl Probe for GoNames {
    const INFO: ProbeInfo =
        ProbeInfo::new("go-names", "b", "The names that Go packages lack, and those that nothing takes")
            .part_of(GoImports::INFO.id)
            .requires(&[GoImports::INFO.id])
            .grammars(&[GRAMMAR])
            .provides(&[EntryPoints::KIND])
            .rules(&[MISSING_EXPORT])
            .follows_moves();
    type Config = NoConfig;
    type Slice = EntryPoints;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<EntryPoints>, ProbeError> {
        let folders = folders::read(cx);
        if folders.is_empty() {
            return Ok(Outcome::new(EntryPoints::default()).skipped("no Go files"));
        }
        let packages = Packages::read(cx, &folders);
        let graph = cx.facts_of::<Imports>(GoImports::INFO.id)?;
        let findings: Vec<Finding> = packages.missing(&graph).iter().map(Missing::finding).collect();
        let slice = EntryPoints { codebases: vec![Codebase::of_declarations(GO, packages.lone())] };
        let summary = text::count(findings.len(), "missing name");
        Ok(Outcome::new(slice).summary(summary).findings(findings).gaps(cx.inherited_gaps()))
    }

    fn repairs(
        cx: &Context,
        _: &NoConfig,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        let folders = folders::read(cx);
        let graph = cx.facts_of::<Imports>(GoImports::INFO.id)?;
        let by_place: BTreeMap<_, _> =
            findings.iter().map(|own| ((own.path.as_str(), own.line, own.column), own)).collect();
        let mut known = BTreeMap::new();
        let mut repairs = Vec::new();
        for Missing { importer, folder, name, places, line, column } in Packages::read(cx, &folders).missing(&graph) {
            let Some(finding) = by_place.get(&(importer, Some(line), Some(column))) else { continue };
            let files: Vec<&str> = folders[folder].members().map(|file| file.path).collect();
            let successors =
                known.entry((folder, name.clone())).or_insert_with(|| history.successors(cx, &files, &name, exported));
            let patches =
                |new: &str| places.iter().map(|bytes| Patch::replace(cx, importer, bytes.clone(), new).ok()).collect();
            repairs.extend(successors.repairs(finding, &name, patches));
        }
        Ok(repairs)
    }
}

/// The name and the code of each declaration that other packages can name.
fn exported(code: &str) -> Vec<(String, String)> {
    let declared = scan::of(code).declared.into_iter();
    let exported = declared.filter(|own| own.sort != Sort::Method && own.name.starts_with(char::is_uppercase));
    exported.map(|own| (own.name.to_owned(), code[own.extent].to_owned())).collect()
}

#[derive(Serialize, Deserialize)]
struct ReadNames;

/// It has no positions, so most edits leave it as it is.
#[derive(Default, Serialize, Deserialize)]
struct Names {
    /// The hashes of the names that it declares, less those of methods.
    declared: Vec<u32>,
    is_broken: bool,
    has_a_generator: bool,
    aliases: Vec<(String, String)>,
    /// The hashes of each `a` and `B` in `a.B`, sorted.
    qualified: Vec<(u32, u32)>,
    /// What it declares and has only once. An exported method may be called through an interface or by a template.
    lone: Vec<String>,
}

register_extractor!(ReadNames);

impl Extractor for ReadNames {
    type Facts = Names;

    fn extract(&self, source: &Source<'_>) -> Names {
        let code = source.text();
        let scan = scan::of(code);
        let qualified: BTreeSet<_> =
            scan.qualified.iter().map(|(qualifier, name)| (hash(qualifier), hash(name.text))).collect();
        let is_judged = |own: &&scan::Declared<'_>| match own.sort {
            Sort::Single => !CALLED_FROM_OUTSIDE.contains(&own.name),
            Sort::Method => own.name.starts_with(char::is_lowercase),
            Sort::GroupedConstant => false,
        };
        let mut lone: Vec<String> = scan.declared.iter().filter(is_judged).map(|own| own.name.to_owned()).collect();
        retain_lone(&mut lone, code, |name| name);
        Names {
            declared: scan.declared.iter().filter(|own| own.sort != Sort::Method).map(|own| hash(own.name)).collect(),
            is_broken: scan.is_broken,
            has_a_generator: code.contains("//go:generate"),
            aliases: scan.aliases.into_iter().map(|(path, name)| (path, name.to_owned())).collect(),
            qualified: qualified.into_iter().collect(),
            lone,
        }
    }
}

struct Missing<'a> {
    importer: &'a str,
    folder: &'a str,
    name: String,
    places: Vec<Range<usize>>,
    line: u32,
    column: u32,
}

impl Missing<'_> {
    fn finding(&self) -> Finding {
        let Self { importer, name, line, column, .. } = self;
        let folder = path::shown(self.folder);
        let finding = Finding::new(&MISSING_EXPORT, *importer, format!("the package in {folder} has no `{name}`"));
        finding.line(*line).column(*column).subject(format!("{name} of {folder}"))
    }
}

struct Packages<'a> {
    cx: &'a Context,
    folders: &'a Folders<'a>,
    /// The files that some build of `./...` takes in.
    built: Vec<(&'a GoFile<'a>, Names)>,
    /// What the files of each folder declare, on any platform. A folder with a broken file is not among them.
    declared: FxHashMap<&'a str, FxHashSet<u32>>,
    with_generators: FxHashSet<&'a str>,
}

impl<'a> Packages<'a> {
    fn read(cx: &'a Context, folders: &'a Folders<'a>) -> Self {
        let modules = Modules::read(cx);
        let files: Vec<&GoFile<'_>> = folders.values().flat_map(|folder| &folder.files).collect();
        let contents: Vec<&str> = files.iter().map(|file| file.links_to.unwrap_or(file.path)).collect();
        let mut packages = Self {
            cx,
            folders,
            built: Vec::new(),
            declared: FxHashMap::default(),
            with_generators: FxHashSet::default(),
        };
        let mut broken = Vec::new();
        for (file, names) in files.into_iter().zip(cx.extract(&ReadNames, &contents)) {
            let names = names.unwrap_or_else(|_| Names { is_broken: true, ..Names::default() });
            let folder = path::parent(file.path);
            packages.declared.entry(folder).or_default().extend(&names.declared);
            packages.with_generators.extend(names.has_a_generator.then_some(folder));
            broken.extend((names.is_broken && file.is_built()).then_some(folder));
            if file.is_built() && file.links_to.is_none() && folders::is_listed_by_go(folder, &modules) {
                packages.built.push((file, names));
            }
        }
        packages.declared.retain(|folder, _| !broken.contains(folder));
        packages
    }

    fn missing(&self, graph: &'a Imports) -> Vec<Missing<'a>> {
        let mut found = Vec::new();
        for (file, names) in &self.built {
            for edge in graph.file(file.path).into_iter().flat_map(|own| &own.imports) {
                found.extend(self.missing_from(file, names, edge).unwrap_or_default());
            }
        }
        found
    }

    fn missing_from(&self, file: &'a GoFile<'a>, names: &Names, edge: &'a Edge) -> Option<Vec<Missing<'a>>> {
        let folder = path::unshown(edge.folder()?);
        let declared = self.declared.get(folder)?;
        let alias = names.aliases.iter().find(|(path, _)| *path == edge.specifier);
        let local = alias.map_or(&self.folders.get(folder)?.name, |(_, alias)| alias);
        let is_lacking = |&(qualifier, name): &(u32, u32)| qualifier == hash(local) && !declared.contains(&name);
        if !names.qualified.iter().any(is_lacking) || self.may_lack_files(folder) {
            return None;
        }
        let code = self.cx.read_text(file.path).ok()?;
        let mut places: BTreeMap<&str, Vec<Range<usize>>> = BTreeMap::new();
        for (qualifier, name) in scan::of(&code).qualified {
            if qualifier == local && !declared.contains(&hash(name.text)) {
                places.entry(name.text).or_default().push(name.offset..name.offset + name.text.len());
            }
        }
        let missing = |(name, places): (&str, Vec<Range<usize>>)| {
            let (line, column) = Positions::new(&code).at(places[0].start);
            Missing { importer: file.path, folder, name: name.to_owned(), places, line, column }
        };
        Some(places.into_iter().map(missing).collect())
    }

    /// Generated files that git ignores may declare more, whether or not they have been made yet.
    fn may_lack_files(&self, folder: &str) -> bool {
        let is_ignored = |name: &str| self.cx.is_ignored(&path::child(folder, name));
        let on_disk = self.cx.unlisted().children(folder);
        let is_an_input = |name: &String| matches!(path::extension(name), "graphql" | "proto" | "sql" | "templ" | "y");
        let is_generated_into = self.with_generators.contains(folder) || on_disk.iter().any(is_an_input);
        on_disk.iter().any(|name| GO.has_file(name) && is_ignored(name))
            || self
                .cx
                .hidden(&Select::extensions(["go"]).under(folder))
                .iter()
                .any(|spot| spot.path.as_deref().map(path::parent) == Some(folder))
            || (is_generated_into && GENERATED_NAMES.into_iter().any(is_ignored))
    }

    /// Another module may use what a package exports, unless that is internal. A program may be a plugin, whose host looks names up.
    fn lone(&self) -> Vec<LoneDeclaration> {
        let mut lone = Vec::new();
        for (file, names) in &self.built {
            let is_closed = !is_test(file.path) && file.path.split('/').any(|name| name == "internal");
            for name in &names.lone {
                let is_folder_private = !name.starts_with(char::is_uppercase);
                if is_folder_private || is_closed {
                    lone.push(LoneDeclaration { path: file.path.into(), name: name.clone(), is_folder_private });
                }
            }
        }
        lone
    }
}
