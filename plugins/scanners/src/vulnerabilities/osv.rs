//! osv-scanner, on a database that the user has fetched.

use probe_sdk::prelude::*;
use probe_sdk::scan::{DependsOn, Job, Report, Scanned, Scanner};
use probe_sdk::{Database, Tool, path, secrets};
use serde_json::Value;

use super::slice::{Advisory, Rating};
use super::{Match, ecosystems};
use crate::{items, listed_file, requirements, string};

const FOLDER_VARIABLE: &str = "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY";
pub(super) const OSV_SCANNER: Tool =
    Tool::new("osv-scanner", "install version 2, as from conda-forge, or pass --tool osv-scanner=PATH")
        .database(Database::new(FOLDER_VARIABLE, "", "osv-scanner/*/all.zip"))
        .isolated();

/// Call analysis would run the go command or cargo on the repository's code.
const OPTIONS: [&str; 7] =
    ["scan", "source", "--offline", "--no-resolve", "--no-call-analysis=all", "--format", "json"];
const FOUND_SOME: i32 = 1;
const FOUND_NO_PACKAGES: i32 = 128;
/// It goes on without a database that it cannot load, and may then exit as if all were well.
const NO_DATABASE: &str = "could not load db";

/// With an error for each of `files` that has no database.
pub(super) fn scan(cx: &Context, files: &[&str]) -> Result<(Scanned<Match>, Vec<Diagnostic>), ProbeError> {
    cx.require_tool(&OSV_SCANNER)?;
    let database = cx.database(&OSV_SCANNER);
    let name_of = |file: &str| ecosystems::of(file).map_or("", |ecosystem| ecosystem.name);
    let (ready, lacking): (Vec<&str>, Vec<&str>) = files.iter().partition(|file| database.contains_key(name_of(file)));
    let no_database = |file: &&str| {
        format!(
            "osv-scanner has no database for {}; fetch it with `osv-scanner scan source --offline --download-offline-databases -r .`, \
             or set {FOLDER_VARIABLE} to the folder that has it",
            name_of(file)
        )
    };
    if let Some(file) = lacking.first().filter(|_| ready.is_empty()) {
        return Err(ProbeError::unavailable("database-missing", no_database(file)));
    }
    let errors =
        lacking.iter().map(|file| Diagnostic::new("database-missing", no_database(file)).path(*file)).collect();

    let mut configs: Vec<String> =
        ready.iter().filter_map(|file| listed_file(cx, path::parent(file), "osv-scanner.toml")).collect();
    configs.dedup();
    let expires = |config: &String| {
        cx.read_text(config).is_ok_and(|content| {
            ["ignoreuntil", "effectiveuntil"].iter().any(|key| content.to_lowercase().contains(key))
        })
    };
    let scanner = OsvScanner { depends_on_the_date: configs.iter().any(expires), configs };
    Ok((cx.scan(&scanner, &ready)?, errors))
}

#[derive(Serialize)]
struct OsvScanner {
    /// The lists of ignored advisories, each beside a lockfile.
    configs: Vec<String>,
    depends_on_the_date: bool,
}

impl Scanner for OsvScanner {
    const TOOL: Tool = OSV_SCANNER;
    type Item = Match;

    fn settings(&self) -> Vec<&str> {
        self.configs.iter().map(String::as_str).collect()
    }

    fn depends_on(&self) -> DependsOn {
        if self.depends_on_the_date { DependsOn::Anything } else { DependsOn::OwnFile }
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Match>, ProbeError> {
        let mut report = Report::default();
        requirements::keep_only_pins(job, &mut report)?;
        let Err(error) = scan_files(job, job.files(), &mut report) else { return Ok(report) };
        // One broken lockfile ends the whole run, so each is tried alone.
        let mut failures = Vec::new();
        for file in job.files().iter().filter(|_| job.files().len() > 1) {
            failures.extend(scan_files(job, &[file], &mut report).err().map(|error| (file, error)));
        }
        if job.files().len() == 1 {
            failures.push((&job.files()[0], error));
        }
        failures.into_iter().for_each(|(file, error)| report.fail(file, error.diagnostic().clone()));
        Ok(report)
    }
}

fn scan_files(job: &Job<'_>, files: &[&str], report: &mut Report<Match>) -> Result<(), ProbeError> {
    // An earlier attempt's report must not pass for this one's.
    job.write_beside("report", "")?;
    let lockfiles =
        files.iter().flat_map(|file| ["--lockfile".to_owned(), format!("{}:{file}", ecosystems::format_of(file))]);
    let command = job.command().args(OPTIONS).arg("--output").arg(job.report_path()).args(lockfiles);
    let output = job.run(&command, &[0, FOUND_SOME, FOUND_NO_PACKAGES])?;
    let mut said = output.stderr.lines().chain(output.stdout.lines());
    if let Some(line) = said.find(|line| {
        [NO_DATABASE, "Error during extraction", "is not a valid", "Ignored invalid config"]
            .iter()
            .any(|sign| line.contains(sign))
    }) {
        return Err(job.failure(&format!("left something out: {line}")));
    }
    if output.code == Some(FOUND_NO_PACKAGES) {
        return Ok(());
    }
    let log: Value = job.json()?;
    if log.get("results").is_none() {
        return Err(job.failure("wrote a report without a list of results"));
    }
    for source in items(&log["results"]) {
        let file = job.path_of(string(&source["source"]["path"]));
        for entry in items(&source["packages"]) {
            let (package, version) = (string(&entry["package"]["name"]), string(&entry["package"]["version"]));
            for group in items(&entry["groups"]) {
                report.add(
                    &file,
                    Match {
                        package: package.to_owned(),
                        version: secrets::mask_urls(version).into_owned(),
                        advisory: advisory(group, entry),
                    },
                );
            }
        }
    }
    Ok(())
}

/// A group is the records of several databases about one vulnerability.
fn advisory(group: &Value, entry: &Value) -> Advisory {
    let ids: Vec<&str> = items(&group["ids"]).map(string).collect();
    let records: Vec<&Value> =
        items(&entry["vulnerabilities"]).filter(|record| ids.contains(&string(&record["id"]))).collect();
    // A record from another database that comes later must not rename the finding.
    let id = ids.iter().min_by_key(|id| (!id.starts_with("GHSA-"), **id)).copied().unwrap_or_default();
    let first = |read: fn(&Value) -> &Value| records.iter().find_map(|record| read(record).as_str());
    let name = super::exposure::comparable(string(&entry["package"]["name"]));
    let affected = records.iter().flat_map(|record| items(&record["affected"]));
    let affected =
        affected.filter(|affected| super::exposure::comparable(string(&affected["package"]["name"])) == name);
    let ranges = affected.flat_map(|affected| items(&affected["ranges"])).filter(|range| range["type"] != "GIT");
    let events = ranges.flat_map(|range| items(&range["events"]));
    let named = || Rating::named(first(|record| &record["database_specific"]["severity"]).unwrap_or_default());
    Advisory {
        id: id.to_owned(),
        aliases: items(&group["aliases"]).map(string).filter(|alias| *alias != id).map(str::to_owned).collect(),
        summary: super::findings::headline(
            first(|record| &record["summary"]).or(first(|record| &record["details"])).unwrap_or_default(),
        ),
        severity: string(&group["max_severity"]).parse().map_or_else(|_| named(), Rating::of_score),
        fixed_in: events.filter_map(|event| event["fixed"].as_str()).map(str::to_owned).collect(),
    }
}
