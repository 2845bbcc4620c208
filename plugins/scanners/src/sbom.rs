//! `sbom`: syft's list of the components that the manifests and lockfiles name, and its CycloneDX document.

use std::borrow::Cow;
use std::path::PathBuf;

use probe_sdk::prelude::*;
use probe_sdk::scan::{DependsOn, Job, Report, Scanner};
use probe_sdk::{BlindSpotKind, Command, Tool, path, secrets, text};
use serde_json::Value;

use crate::requirements::{self, is_requirements_file};
use crate::{items, string};

const ARTIFACT: &str = "sbom.cdx.json";
pub(crate) const SYFT: Tool = Tool::new("syft", "install it, as from conda-forge, or pass --tool syft=PATH")
    .environment(&[("SYFT_CHECK_FOR_APP_UPDATE", "false")])
    .isolated();

/// In place of the repository's .syft.yaml. With `use-packages-lib` syft would run the go command, which downloads modules.
const SYFT_CONFIG: &str = "\
check-for-app-update: false
enrich: []
cache: { ttl: 0 }
file: { metadata: { selection: none } }
golang: { use-packages-lib: false, search-remote-licenses: false, search-local-mod-cache-licenses: false }
java: { use-network: false, use-maven-local-repository: false }
javascript: { include-dev-dependencies: true, search-remote-licenses: false }
python: { search-remote-licenses: false }
unknowns: { remove-when-packages-defined: false, executables-without-packages: false, unexpanded-archives: false }
";

/// syft reads a requirements file only if its name says that it is one, so `requirements/prod.txt` gets this after its name.
const ALIAS_ENDING: &str = ".as-requirements.txt";

/// The files that syft is given, besides GitHub's workflows.
#[rustfmt::skip]
const NAMES: [&str; 40] = [
    "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.lock",
    "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "setup.py", "*.txt",
    "go.mod", "go.sum", "Cargo.lock", "Gemfile.lock", "*.gemspec", "composer.lock",
    "pom.xml", "gradle.lockfile", "*.jar", "*.war", "*.ear", "packages.lock.json", "*.deps.json",
    "Package.resolved", "Podfile.lock", "pubspec.lock", "pubspec.yaml", "mix.lock", "rebar.lock",
    "conan.lock", "conanfile.txt", "stack.yaml", "stack.yaml.lock", "cabal.project.freeze", "*.opam", "*.rockspec",
    ".terraform.lock.hcl", "action.yml", "action.yaml",
];

pub struct Sbom;

register!(Sbom);

/// The packages that the repository's manifests and lockfiles name.
#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Slice {
    /// Sorted by path, name and version.
    pub components: Vec<Component>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Component {
    /// The file that names it.
    pub path: String,
    pub name: String,
    pub version: String,
    /// syft's name for its kind, such as `npm` or `go-module`.
    pub kind: String,
    /// Its package URL.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub purl: String,
    /// Where that file has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub licenses: Vec<String>,
}

impl Probe for Sbom {
    const INFO: ProbeInfo = ProbeInfo::new("sbom", "g", "The components that syft finds, also as CycloneDX")
        .tools(&[SYFT])
        .artifacts(&[ARTIFACT])
        .weight(20)
        .on_request();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let mut files = cx.files(&Select::names(NAMES));
        let is_for_pip = |file: &str| is_requirements_file(file) && !requirements::is_prose(cx, file);
        files.retain(|file| !file.ends_with(".txt") || file.ends_with("conanfile.txt") || is_for_pip(file));
        files.extend(cx.files(&Select::extensions(["yml", "yaml"]).under(".github/workflows")));
        files.sort_unstable();
        files.dedup();
        let mut scanned = cx.scan(&Syft, &files)?;
        if files.is_empty() {
            return Ok(Outcome::new(Slice::default()).skipped("no lockfile, and no manifest that syft reads"));
        }
        let (mut slice, mut document) = (Slice::default(), None);
        for (_, item) in scanned.items.drain(..) {
            match item {
                Item::Component(component) => slice.components.push(component),
                Item::Document(text) => document = Some(text),
            }
        }
        slice.components.sort();
        slice.components.dedup();
        let summary =
            format!("{} in {}", text::count(slice.components.len(), "component"), text::count(scanned.files, "file"));
        let outcome = scanned.outcome(slice).summary(summary).gaps(crate::vulnerabilities::unscanned(cx, &files));
        Ok(document.into_iter().fold(outcome, |outcome, text| outcome.artifact(ARTIFACT, text.into_bytes())))
    }
}

#[derive(Serialize)]
struct Syft;

#[derive(Serialize, Deserialize)]
enum Item {
    Component(Component),
    Document(String),
}

impl Scanner for Syft {
    const TOOL: Tool = SYFT;
    type Item = Item;

    fn depends_on(&self) -> DependsOn {
        DependsOn::AllFiles
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Item>, ProbeError> {
        let mut report = Report::default();
        let (_, catalogue) = catalogue(job, &mut report)?;
        for artifact in items(&catalogue["artifacts"]) {
            let field = |name: &str| string(&artifact[name]).to_owned();
            let component = Component {
                path: file_of(job, artifact),
                name: field("name"),
                version: field("version"),
                kind: field("type"),
                purl: field("purl"),
                licenses: items(&artifact["licenses"]).map(|license| string(&license["value"]).to_owned()).collect(),
            };
            report.add(&component.path.clone(), Item::Component(component));
        }
        // Without its serial number and time, the same content gives the same bytes.
        let mut document: Value = job.json_beside(ARTIFACT)?;
        document.as_object_mut().map(|fields| fields.shift_remove("serialNumber"));
        document["metadata"].as_object_mut().map(|fields| fields.shift_remove("timestamp"));
        report.add(job.files()[0], Item::Document(format!("{document}\n").replace(ALIAS_ENDING, "")));
        Ok(report)
    }
}

/// The file that names a package of syft's catalogue.
pub(crate) fn file_of(job: &Job<'_>, artifact: &Value) -> String {
    job.path_of(string(&artifact["locations"][0]["path"]).trim_end_matches(ALIAS_ENDING))
}

/// syft copies the URLs of packages into its documents, with their credentials.
fn prepare<T>(job: &Job<'_>, report: &mut Report<T>) -> Result<(), ProbeError> {
    requirements::keep_only_pins(job, report)?;
    for file in job.files() {
        let bytes = job.read(file)?;
        if is_requirements_file(file) && !path::file_name(file).contains("requirements") {
            job.replace(&format!("{file}{ALIAS_ENDING}"), bytes)?;
        } else if let Ok(Cow::Owned(masked)) = str::from_utf8(&bytes).map(secrets::mask_urls) {
            job.replace(file, masked)?;
        }
    }
    Ok(())
}

/// Runs syft on the job's files, and adds to `report` what it could not read. Returns the path and the content of its own format.
pub(crate) fn catalogue<T>(job: &Job<'_>, report: &mut Report<T>) -> Result<(PathBuf, Value), ProbeError> {
    const CATALOGUE: &str = "syft.json";
    prepare(job, report)?;
    let config = job.write_beside("syft.yaml", SYFT_CONFIG)?;
    let output = |format: &str, name: &str| {
        ["--output".to_owned(), format!("{format}={}", config.with_file_name(name).display())]
    };
    let command = Command::new(&SYFT)
        .folder(job.folder())
        .args(["scan", "dir:.", "--source-name", "repository", "--config"])
        .arg(&config);
    job.run(&command.args(output("syft-json", CATALOGUE)).args(output("cyclonedx-json", ARTIFACT)), &[0])?;
    let catalogue: Value = job.json_beside(CATALOGUE)?;
    if !catalogue["artifacts"].is_array() {
        return Err(job.failure("got no list of packages from syft"));
    }
    for entry in items(&catalogue["files"]) {
        let file = job.path_of(string(&entry["location"]["path"]));
        // What follows the second colon quotes the file.
        for cause in
            items(&entry["unknowns"]).map(|unknown| string(unknown).split(": ").take(2).collect::<Vec<_>>().join(": "))
        {
            if cause.contains("unable to determine package version") {
                let message =
                    "some requirements are not pinned with `==`, so they are left out; pin them, or commit a lockfile";
                report.gap(&file, Diagnostic::new("unpinned", message));
            } else if !cause.contains("unable to determine packages") {
                let message = format!("syft cannot read it ({cause}); mend or exclude it");
                report.skip(&file, Diagnostic::new("skipped-file", message).blind(BlindSpotKind::Malformed));
            }
        }
    }
    Ok((config.with_file_name(CATALOGUE), catalogue))
}
