//! `boundaries`: the imports that rules in probe.toml forbid.

mod chains;
mod links;
mod network;
mod selectors;
mod sides;

use probe_sdk::facts::{Imports, Packages, check};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, BlindSpotKind, Globs};

use crate::boundaries::network::Network;
use crate::boundaries::selectors::Selectors;
use crate::rule_tally::{RuleTally, rule_name};

const BOUNDARY: Rule = Rule::new("boundary", Severity::Warning, "An import crosses a boundary that probe.toml draws");

pub struct BoundariesProbe;

register!(BoundariesProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// The boundaries, each a `[[probes.boundaries.rules]]` table.
    #[garde(dive)]
    rules: Vec<Boundary>,
}

/// Each entry of the lists is a glob, or `package:NAME`.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
struct Boundary {
    /// Names it in findings and in `probe-ignore` comments.
    #[garde(custom(rule_name))]
    name: String,
    /// The files that it binds.
    #[garde(length(min = 1), custom(Selectors::validate))]
    from: Vec<String>,
    /// Those of them that it does not bind after all.
    #[serde(default)]
    #[garde(custom(Selectors::validate))]
    except: Vec<String>,
    /// What they may not import.
    #[serde(default)]
    #[garde(custom(Selectors::validate), custom(|forbid: &[String], _| says_something(forbid, self.allow.is_some())))]
    forbid: Vec<String>,
    /// Exceptions to `forbid`. Without `forbid`, the only other files of the repository that they may import.
    #[garde(inner(custom(Selectors::validate)))]
    allow: Option<Vec<String>>,
    /// Also follow what the imported files import.
    #[serde(default)]
    transitive: bool,
    /// Let imports that are marked `type` pass.
    #[serde(default)]
    ignore_types: bool,
    /// Says why, or what to do instead.
    message: Option<String>,
    severity: Option<Severity>,
}

fn says_something(forbid: &[String], has_allow: bool) -> garde::Result {
    check(!forbid.is_empty() || has_allow, "a boundary needs `forbid` or `allow`")
}

impl Probe for BoundariesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("boundaries", "b", "The imports that the boundary rules in probe.toml forbid")
            .reads(&[Imports::KIND, Packages::KIND])
            .rules(&[BOUNDARY])
            .follows_moves();
    type Config = Config;
    type Slice = RuleTally;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<RuleTally>, ProbeError> {
        let mut tally = RuleTally::default();
        let mut findings = Vec::new();
        if config.rules.is_empty() {
            return Ok(tally.into_outcome(findings));
        }
        let graph = cx.all::<Imports>()?;
        let packages = cx.all::<Packages>()?;
        let network = Network::new(&graph, &packages);
        let mut spots = cx.blind_spots::<Imports>()?;
        spots.retain(|spot| !matches!(spot.blind_kind(), Some(BlindSpotKind::Submodule | BlindSpotKind::Computed)));
        let unseen = BlindScope::of(&spots);
        let mut partly_followed = Vec::new();
        for boundary in &config.rules {
            let checked = network.check(boundary, &unseen);
            tally.add(&boundary.name, checked.files, checked.findings.len());
            findings.extend(checked.findings);
            if !checked.partly_followed.is_empty() {
                let message =
                    format!("the rule `{}` follows imports into files that were not wholly seen", boundary.name);
                partly_followed.push(Diagnostic::new("partly-followed", message).scope(checked.partly_followed));
            }
        }
        let idle = idle_globs(cx, &config.rules);
        Ok(tally.into_outcome(findings).notes(idle).notes(partly_followed).gaps(cx.inherited_gaps()))
    }
}

/// A package that nobody imports is what a rule hopes for, but a glob that matches no file is likely a typo.
fn idle_globs(cx: &Context, boundaries: &[Boundary]) -> Vec<Diagnostic> {
    let files = cx.files(&Select::all());
    let mut notes = Vec::new();
    for Boundary { name, forbid, .. } in boundaries {
        for written in forbid.iter().filter(|entry| !entry.starts_with("package:")) {
            if Globs::new([written]).is_ok_and(|glob| !files.iter().any(|file| glob.matches(file))) {
                let message = format!("the rule `{name}` forbids `{written}`, which matches no file");
                notes.push(Diagnostic::new("idle-rule", message).path("probe.toml"));
            }
        }
    }
    notes
}
