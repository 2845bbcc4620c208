//! `sbom`: syft's list of the components that the manifests and lockfiles name, and its CycloneDX document.

use probe_scan::{DependsOn, Job, Report, Scan, Scanner};
use probe_sdk::facts::{Lockfiles, Packages};
use probe_sdk::prelude::*;
use probe_sdk::{Tool, text};
use serde_json::Value;

use crate::handover::{self, LIST_ENDING, Lists, Reported};
use crate::pins::Pins;
use crate::syft::{self, DOCUMENT, SYFT};
use crate::{ecosystems, items, string, unscanned};

/// The files that syft is given, besides the lockfiles that probe reads itself and GitHub's workflows.
#[rustfmt::skip]
const NAMES: [&str; 23] = [
    "deno.lock", "setup.py", "go.sum", "*.gemspec", "pom.xml", "*.jar", "*.war", "*.ear", "*.deps.json",
    "Package.resolved", "Podfile.lock", "pubspec.yaml", "rebar.lock",
    "conan.lock", "conanfile.txt", "stack.yaml", "stack.yaml.lock", "cabal.project.freeze", "*.opam", "*.rockspec",
    ".terraform.lock.hcl", "action.yml", "action.yaml",
];

pub struct Sbom;

register!(Sbom);

/// The packages that the repository's manifests and lockfiles name.
#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Slice {
    /// Sorted by path, name and version.
    pub components: Vec<Component>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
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
        .reads(&[Lockfiles::KIND, Packages::KIND])
        .artifacts(&[DOCUMENT])
        .weight(20)
        .on_request();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let mut files = ecosystems::lockfiles(cx);
        let pins = Pins::read(cx, &files)?;
        files.extend(cx.files(&Select::names(NAMES)));
        files.extend(cx.files(&Select::extensions(["yml", "yaml"]).under(".github/workflows")));
        files.sort_unstable();
        files.dedup();
        let mut scanned = handover::check(SYFT.name, &pins, |lists| cx.scan(&Syft { lists }, &files))?;
        let unscanned = unscanned::gaps(cx, &files, &pins)?;
        if files.is_empty() && unscanned.is_empty() {
            return Ok(Outcome::new(Slice::default()).skipped("no lockfile, and no manifest that syft reads"));
        }
        let mut slice = Slice::default();
        let mut document = None;
        for (_, item) in scanned.found.drain(..) {
            match item {
                Item::Component(component) => slice.components.push(component),
                Item::Document(text) => document = Some(text),
            }
        }
        slice.components.sort();
        slice.components.dedup();
        let summary =
            format!("{} in {}", text::count(slice.components.len(), "component"), text::count(scanned.files, "file"));
        let outcome = scanned.outcome(slice).summary(summary).gaps(unscanned);
        Ok(document.into_iter().fold(outcome, |outcome, text| outcome.artifact(DOCUMENT, text.into_bytes())))
    }
}

#[derive(Serialize)]
struct Syft<'a> {
    #[serde(skip)]
    lists: &'a Lists,
}

#[derive(Serialize, Deserialize)]
enum Item {
    Component(Component),
    Document(String),
}

impl Scanner for Syft<'_> {
    const TOOL: Tool = SYFT;
    type Item = Reported<Item>;

    fn options_for(&self, file: &str) -> Vec<u8> {
        self.lists.key_of(file)
    }

    fn depends_on(&self) -> DependsOn {
        DependsOn::AllFiles
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Self::Item>, ProbeError> {
        let mut report = Report::default();
        let (_, catalogue) = syft::catalogue(job, self.lists, &mut report)?;
        for artifact in items(&catalogue["artifacts"]) {
            let field = |name: &str| string(&artifact[name]).to_owned();
            for file in syft::files_of(job, artifact) {
                let component = Component {
                    path: file.clone(),
                    name: field("name"),
                    version: field("version"),
                    kind: field("type"),
                    purl: field("purl"),
                    licenses: items(&artifact["licenses"])
                        .map(|license| string(&license["value"]).to_owned())
                        .collect(),
                };
                report.add(&file, Reported::Found(Item::Component(component)));
            }
        }
        // Without its serial number and time, the same content gives the same bytes.
        let mut document: Value = job.json_beside(DOCUMENT)?;
        document.as_object_mut().map(|fields| fields.shift_remove("serialNumber"));
        document["metadata"].as_object_mut().map(|fields| fields.shift_remove("timestamp"));
        let text = format!("{document}\n").replace(LIST_ENDING, "");
        report.add(job.files()[0], Reported::Found(Item::Document(text)));
        Ok(report)
    }
}
