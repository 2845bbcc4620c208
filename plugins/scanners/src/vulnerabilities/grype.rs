//! grype, on a database that the user has fetched.
//!
//! It is given syft's catalogue. Its own would lack the development dependencies, would not say which files it could not
//! read, and would run the go command.

use probe_scan::{Job, Report, Scan, Scanner};
use probe_sdk::prelude::*;
use probe_sdk::{Database, Tool};
use serde_json::Value;

use super::slice::{Advisory, Rating};
use super::{Match, findings};
use crate::handover::{self, Checked, Lists, Reported};
use crate::pins::Pins;
use crate::syft::{self, SYFT};
use crate::{items, string};

const FOLDER_VARIABLE: &str = "GRYPE_DB_CACHE_DIR";
pub(super) const GRYPE: Tool =
    Tool::new("grype", "install version 0.88 or later, as from conda-forge, or pass --tool grype=PATH")
        .environment(&[("GRYPE_CHECK_FOR_APP_UPDATE", "false"), ("GRYPE_DB_AUTO_UPDATE", "false")])
        .database(Database::new(FOLDER_VARIABLE, "grype/db", "*/vulnerability.db"))
        .isolated();

/// In place of the repository's .grype.yaml. Without `validate-age`, the result does not depend on the date.
const CONFIG: &str = "\
check-for-app-update: false
external-sources: { enable: false }
db: { auto-update: false, require-update-check: false, validate-age: false }
";

pub(super) fn scan(cx: &Context, files: &[&str], pins: &Pins) -> Result<Checked<Match>, ProbeError> {
    cx.require_tool(&GRYPE)?;
    if cx.database(&GRYPE).is_empty() {
        let message = format!(
            "grype has no database; fetch it with `grype db update`, or set {FOLDER_VARIABLE} to the folder that has it"
        );
        return Err(ProbeError::unavailable("database-missing", message));
    }
    let syft_version = &cx.require_tool(&SYFT)?;
    handover::check(SYFT.name, pins, |lists| cx.scan(&Grype { syft_version, lists }, files))
}

#[derive(Serialize)]
struct Grype<'a> {
    syft_version: &'a str,
    #[serde(skip)]
    lists: &'a Lists,
}

impl Scanner for Grype<'_> {
    const TOOL: Tool = GRYPE;
    type Item = Reported<Match>;

    fn options_for(&self, file: &str) -> Vec<u8> {
        self.lists.key_of(file)
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Self::Item>, ProbeError> {
        let mut report = Report::default();
        let (catalogue, _) = syft::catalogue(job, self.lists, &mut report)?;
        let command = job
            .command()
            .arg(format!("sbom:{}", catalogue.display()))
            .arg("--config")
            .arg(job.write_beside("grype.yaml", CONFIG)?);
        job.run(&command.args(["--output", "json", "--file"]).arg(job.report_path()), &[0])?;
        let log: Value = job.json()?;
        for found in log["matches"].as_array().ok_or_else(|| job.failure("wrote a report without a list of matches"))? {
            let artifact = &found["artifact"];
            let record = &found["vulnerability"];
            let related = items(&found["relatedVulnerabilities"]).map(|related| string(&related["id"]).to_owned());
            let advisory = Advisory {
                id: string(&record["id"]).to_owned(),
                aliases: related.collect(),
                summary: findings::headline(string(&record["description"])),
                severity: Rating::named(string(&record["severity"])),
                fixed_in: items(&record["fix"]["versions"]).map(|version| string(version).to_owned()).collect(),
            };
            for file in syft::files_of(job, artifact) {
                let package = string(&artifact["name"]).to_owned();
                let version = string(&artifact["version"]).to_owned();
                report.add(&file, Reported::Found(Match { package, version, advisory: advisory.clone() }));
            }
        }
        Ok(report)
    }
}
