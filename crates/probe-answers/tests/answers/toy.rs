//! A made-up language, in which each line of a `.toy` file states one fact.
//!
//! | line | fact |
//! |---|---|
//! | `use PATH`, `type PATH` | an import, and one of types only |
//! | `use ?` | a computed import |
//! | `reads PATH` | an influence |
//! | `test SETUP...` | the file is a test, with these setup files |
//! | `package NAME FOLDER...` | its folder is a package, which depends on those in the other folders |

use probe_answers::Project;
use probe_engine::{CacheMode, Options, Places, Registry, Subject};
use probe_sdk::facts::{
    Dependency, Edge, File, Imports, Influence, Influences, Package, Packages, Suite, Tests, UNRESOLVED_IMPORT,
};
use probe_sdk::host::Registration;
use probe_sdk::prelude::*;
use probe_sdk::{Change, Impact, Language, path};

#[derive(Default)]
struct Found {
    files: Vec<File>,
    influences: Vec<Influence>,
    packages: Vec<Package>,
    suites: Vec<Suite>,
}

struct Toy;

impl Probe for Toy {
    const INFO: ProbeInfo = ProbeInfo::new("toy", "b", "")
        .provides(&[Imports::KIND, Influences::KIND, Packages::KIND, Tests::KIND])
        .languages(&[Language::new("Toy", &["toy"])])
        .rules(&[UNRESOLVED_IMPORT]);
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let mut found = Found::default();
        let mut findings = Vec::new();
        let mut unread = Vec::new();
        for path in cx.files(&Select::extensions(["toy"])) {
            let mut file = File::new(path, Vec::new());
            let text = cx.read_text(path).map_err(|error| unread.push(error.into())).unwrap_or_default();
            for (number, line) in (1..).zip(text.lines()) {
                match &line.split(' ').collect::<Vec<_>>()[..] {
                    ["use", "?"] => file.computed_imports.push(number),
                    [word @ ("use" | "type"), target, ..] => {
                        let mut edge = Edge::new(*target, number, 1, cx.resolve(target));
                        edge.type_only = *word == "type";
                        findings.extend(edge.reason.map(|_| Finding::new(&UNRESOLVED_IMPORT, path, "").line(number)));
                        file.imports.push(edge);
                    }
                    ["reads", other] => found.influences.push(Influence::new([path], "reads", [*other])),
                    ["test", setup @ ..] => {
                        let suite = found.suites.push_mut(Suite::new(None, [path]));
                        suite.setup_files = setup.iter().map(|file| (*file).to_owned()).collect();
                    }
                    ["package", name, folders @ ..] => found.packages.push(package(path, name, folders)),
                    _ => {}
                }
            }
            found.files.push(file);
        }
        let outcome = Outcome::new(Imports::new(found.files))
            .provide(Influences { influences: found.influences, ..Influences::default() })
            .provide(Packages::new(found.packages))
            .provide(Tests { suites: found.suites, ..Tests::default() });
        Ok(outcome.findings(findings).gaps(unread))
    }

    /// A change to `X.lock` selects `X.toy`, and nothing else.
    fn compare(_: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        let mut impact = Impact::default();
        for file in change.files() {
            if let Some(stem) = file.path.strip_suffix(".lock") {
                impact.explain(file.path);
                impact.select(&format!("{stem}.toy"), None, "is locked by it");
            }
        }
        Ok(impact)
    }
}

fn package(manifest: &str, name: &str, folders: &[&str]) -> Package {
    let mut package = Package {
        name: Some(name.to_owned()),
        manifest: manifest.to_owned(),
        path: path::shown(path::parent(manifest)).to_owned(),
        ..Package::default()
    };
    for folder in folders {
        package.dependencies.push_mut(Dependency::default()).workspace = Some((*folder).to_owned());
    }
    package
}

/// A second provider: each `.link` file imports the file that it holds the name of.
struct Links;

impl Probe for Links {
    const INFO: ProbeInfo = ProbeInfo::new("links", "b", "").provides(&[Imports::KIND]).rules(&[UNRESOLVED_IMPORT]);
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let mut files = Vec::new();
        let mut findings = Vec::new();
        for link in cx.files(&Select::extensions(["link"])) {
            let text = cx.read_text(link)?;
            let edge = Edge::new(&text, 1, 1, cx.resolve(&text));
            findings.extend(edge.reason.map(|_| Finding::new(&UNRESOLVED_IMPORT, link, "")));
            files.push(File::new(link, vec![edge]));
        }
        Ok(Outcome::new(Imports::new(files)).findings(findings))
    }
}

/// A repository in memory. In a file's text, `;` ends a line.
pub(crate) fn project(files: &[(&str, &str)]) -> Project {
    let probes = [&const { Registration::new::<Toy>("toy", "") }, &const { Registration::new::<Links>("links", "") }];
    let root = tempfile::tempdir().unwrap().path().to_owned();
    let mut options = Options::new(Places::new(root, None, None, false).unwrap());
    let files = files.iter().map(|(path, text)| ((*path).to_owned(), text.replace("; ", "\n").into_bytes()));
    options.subject = Subject::Files(files.collect());
    options.cache_mode = CacheMode::Off;
    options.output = probe_engine::Output::Nothing;
    Project::new(Registry::new(probes).unwrap(), options)
}
