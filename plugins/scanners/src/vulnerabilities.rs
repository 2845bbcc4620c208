//! `vulnerabilities`: the advisories for the locked versions, each joined with what leads to its package.

mod exposure;
mod findings;
mod grype;
mod osv;
mod shipped;
mod slice;

use std::collections::BTreeMap;

use probe_sdk::facts::{Imports, Lockfiles, Owners, Packages, Tests, Usage};
use probe_sdk::prelude::*;
use probe_sdk::{Tool, ToolVersion, text};

use self::exposure::Repository;
use self::grype::GRYPE;
use self::osv::OSV_SCANNER;
use self::slice::{Advisory, Reach, Vulnerabilities};
use crate::pins::Pins;
use crate::syft::SYFT;
use crate::{ecosystems, unscanned};

const VULNERABILITY: Rule = Rule::new("vulnerability", Severity::Error, "A locked version has a known vulnerability");

pub struct VulnerabilitiesProbe;

register!(VulnerabilitiesProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// `osv-scanner`, or `grype`, which needs syft too. `auto` takes grype only if it alone is installed with a database.
    #[garde(skip)]
    scanner: Choice,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Choice {
    #[default]
    Auto,
    OsvScanner,
    Grype,
}

/// An advisory for one version of a package, as either scanner reports it.
#[derive(Serialize, Deserialize)]
struct Match {
    package: String,
    version: String,
    advisory: Advisory,
}

impl Probe for VulnerabilitiesProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "vulnerabilities",
        "g",
        "The advisories for the locked versions, and which code reaches each package",
    )
    .tools(&[OSV_SCANNER, GRYPE, SYFT])
    .reads(&[Lockfiles::KIND, Imports::KIND, Packages::KIND, Tests::KIND, Usage::KIND, Owners::KIND])
    .rules(&[VULNERABILITY])
    .weight(20)
    .on_request();
    type Config = Config;
    type Slice = Vulnerabilities;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Vulnerabilities>, ProbeError> {
        let is_ready = |tool: &Tool| cx.tool_version(tool) != ToolVersion::Missing && !cx.database(tool).is_empty();
        let takes_grype = match config.scanner {
            Choice::Auto => !is_ready(&OSV_SCANNER) && is_ready(&GRYPE),
            choice => matches!(choice, Choice::Grype),
        };
        let scanner = if takes_grype { GRYPE } else { OSV_SCANNER }.name;
        let files = ecosystems::lockfiles(cx);
        let pins = Pins::read(cx, &files)?;
        let (mut scanned, errors) =
            if takes_grype { (grype::scan(cx, &files, &pins)?, Vec::new()) } else { osv::scan(cx, &files, &pins)? };

        let mut slice = Vulnerabilities { scanner: scanner.to_owned(), lockfiles: scanned.files, packages: Vec::new() };
        if !scanned.found.is_empty() {
            let repository = Repository::read(cx, &files)?;
            for ((lockfile, name, version), advisories) in by_package(std::mem::take(&mut scanned.found)) {
                slice.packages.push(repository.describe(&lockfile, &name, &version, advisories));
            }
            slice.packages.sort_by_key(|package| (package.reach, std::cmp::Reverse(package.advisories[0].severity)));
        }
        let findings = findings::of(cx, &slice.packages);
        let is_shipped = |package: &&slice::Package| package.reach == Reach::Shipped;
        let summary = format!(
            "{} for {}, {} of them shipped",
            text::count(findings.len(), "finding"),
            text::count(slice.packages.len(), "package"),
            slice.packages.iter().filter(is_shipped).count()
        );
        // Where the graph has gaps, shipped code may reach more than was seen. No finding is missing for that.
        let are_all_shipped = slice.packages.iter().all(|package| is_shipped(&package));
        let doubts = if are_all_shipped { Vec::new() } else { cx.inherited_gaps() };
        let unlocked = unscanned::gaps(cx, &files, &pins)?;
        let outcome = scanned.outcome(slice).summary(summary).findings(findings).errors(errors).notes(doubts);
        Ok(if files.is_empty() && unlocked.is_empty() {
            outcome.skipped("no lockfile")
        } else {
            outcome.gaps(unlocked)
        })
    }

    fn wanted_tools(config: &Config, _: &[&str]) -> Vec<Tool> {
        if matches!(config.scanner, Choice::Grype) { vec![GRYPE, SYFT] } else { vec![OSV_SCANNER] }
    }
}

/// The advisories of each lockfile's packages, the most severe first.
fn by_package(matches: Vec<(String, Match)>) -> BTreeMap<(String, String, String), Vec<Advisory>> {
    let mut by_package = BTreeMap::<_, Vec<Advisory>>::new();
    for (lockfile, Match { package, version, mut advisory }) in matches {
        advisory.fixed_in.retain(|fixed| numbers_of(fixed) >= numbers_of(&version));
        advisory.fixed_in.sort_by_key(|fixed| numbers_of(fixed));
        advisory.fixed_in.dedup();
        by_package.entry((lockfile, package, version)).or_default().push(advisory);
    }
    for advisories in by_package.values_mut() {
        advisories.sort_by(|left, right| right.severity.cmp(&left.severity).then_with(|| left.id.cmp(&right.id)));
        advisories.dedup_by(|left, right| left.id == right.id);
    }
    by_package
}

/// The numbers that a version starts with, which order releases in every ecosystem.
fn numbers_of(version: &str) -> Vec<u64> {
    version.trim_start_matches('v').split(['.', '-', '+']).map_while(|part| part.parse().ok()).take(3).collect()
}
