//! osv-scanner, on a database that the user has fetched.

use std::collections::{BTreeMap, BTreeSet};

use probe_scan::{DependsOn, Job, Report, Scan, Scanner};
use probe_sdk::prelude::*;
use probe_sdk::{Database, Tool, path, secrets};
use serde_json::{Value, json};

use super::Match;
use super::slice::{Advisory, Rating};
use crate::ecosystems::{self, GO_SUM, comparable};
use crate::handover::{self, Checked, LIST_ENDING, Lists, Reported};
use crate::pins::{Pin, Pins};
use crate::{items, listed_file, string};

const DATABASE: Database = Database::new("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", "", "osv-scanner/*/all.zip")
    .moved_in(&[2, 5], &Database::new("OSV_SCALIBR_LOCAL_DB_CACHE_DIRECTORY", "", "osv-scalibr/*/all.zip"));
pub(super) const OSV_SCANNER: Tool =
    Tool::new("osv-scanner", "install version 2, as from conda-forge, or pass --tool osv-scanner=PATH")
        .database(DATABASE)
        .isolated();

const CONFIG: &str = "osv-scanner.toml";
/// Call analysis would run the go command or cargo on the repository's code.
const OPTIONS: [&str; 8] =
    ["scan", "source", "--offline", "--no-resolve", "--no-call-analysis=all", "--all-packages", "--format", "json"];
/// Its name for the format of a plain list.
const LIST_FORMAT: &str = "osv-scanner";
const FOUND_SOME: i32 = 1;
const FOUND_NO_PACKAGES: i32 = 128;
/// It goes on without a database that it cannot load, and may then exit as if all were well.
const NO_DATABASE: &str = "could not load db";

/// With an error for each of `files` that has no database.
pub(super) fn scan(cx: &Context, files: &[&str], pins: &Pins) -> Result<(Checked<Match>, Vec<Diagnostic>), ProbeError> {
    let version = cx.require_tool(&OSV_SCANNER)?;
    let database = cx.database(&OSV_SCANNER);
    let mut ready = Vec::new();
    let mut errors = Vec::new();
    for &file in files {
        let ecosystem = ecosystems::of_pins_in(file).name;
        let is_an_empty_list =
            ecosystems::is_given_as_a_list(file) && pins.by_file.get(file).is_none_or(BTreeSet::is_empty);
        if database.contains_key(ecosystem) {
            ready.push(file);
        } else if !is_an_empty_list {
            errors.push(Diagnostic::new("database-missing", no_database(ecosystem, &version)).path(file));
        }
    }
    if let Some(error) = errors.first().filter(|_| ready.is_empty()) {
        return Err(ProbeError::unavailable("database-missing", &error.message));
    }

    let configs: BTreeSet<String> =
        ready.iter().filter_map(|file| listed_file(cx, path::parent(file), CONFIG)).collect();
    let expires = |config: &String| {
        cx.read_text(config).is_ok_and(|content| {
            ["ignoreuntil", "effectiveuntil"].iter().any(|key| content.to_lowercase().contains(key))
        })
    };
    let depends_on_the_date = configs.iter().any(expires);
    let scan = |lists: &Lists| cx.scan(&OsvScanner { configs: &configs, depends_on_the_date, lists }, &ready);
    Ok((handover::check(OSV_SCANNER.name, pins, scan)?, errors))
}

fn no_database(ecosystem: &str, version: &str) -> String {
    let database = DATABASE.in_version(version);
    format!(
        "osv-scanner has no database for {ecosystem}; fetch it with `osv-scanner scan source --offline --download-offline-databases -r .`, \
         or set {} to a folder that has {}",
        database.variable,
        database.files.replace('*', ecosystem)
    )
}

#[derive(Serialize)]
struct OsvScanner<'a> {
    /// The lists of ignored advisories, each beside a lockfile.
    configs: &'a BTreeSet<String>,
    depends_on_the_date: bool,
    #[serde(skip)]
    lists: &'a Lists,
}

impl Scanner for OsvScanner<'_> {
    const TOOL: Tool = OSV_SCANNER;
    type Item = Reported<Match>;

    fn settings(&self) -> Vec<&str> {
        self.configs.iter().map(String::as_str).collect()
    }

    fn options_for(&self, file: &str) -> Vec<u8> {
        self.lists.key_of(file)
    }

    fn depends_on(&self) -> DependsOn {
        if self.depends_on_the_date { DependsOn::Anything } else { DependsOn::OwnFile }
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Self::Item>, ProbeError> {
        for file in job.files() {
            if let Some(pins) = self.lists.of(file) {
                job.replace(&format!("{file}{LIST_ENDING}"), as_a_list(file, pins).to_string())?;
            }
            // It would read this along with go.mod, whose key does not hold it.
            if path::file_name(file) == GO_SUM {
                job.remove(file)?;
            }
        }
        let mut report = Report::default();
        let Err(error) = self.scan_files(job, job.files(), &mut report) else { return Ok(report) };
        if let [file] = job.files() {
            report.fail(file, error.diagnostic().clone());
            return Ok(report);
        }
        // One broken lockfile ends the whole run, so each is tried alone.
        for file in job.files() {
            if let Err(error) = self.scan_files(job, &[file], &mut report) {
                report.fail(file, error.diagnostic().clone());
            }
        }
        Ok(report)
    }
}

impl OsvScanner<'_> {
    fn scan_files(
        &self,
        job: &Job<'_>,
        files: &[&str],
        report: &mut Report<Reported<Match>>,
    ) -> Result<(), ProbeError> {
        let mut inputs = Vec::new();
        for file in files {
            if !ecosystems::is_given_as_a_list(file) {
                inputs.push(format!("{}:{file}", ecosystems::format_of(file)));
            }
            if self.lists.of(file).is_some() {
                inputs.push(format!("{LIST_FORMAT}:{file}{LIST_ENDING}"));
            }
        }
        let run = if inputs.is_empty() { Run::default() } else { run(job, &inputs)? };

        let mut read = BTreeMap::<String, BTreeSet<Pin>>::new();
        for source in items(&run.results) {
            let file = job.path_of(string(&source["source"]["path"]).trim_end_matches(LIST_ENDING));
            for entry in items(&source["packages"]) {
                let package = string(&entry["package"]["name"]);
                let version = secrets::mask_urls(string(&entry["package"]["version"]));
                read.entry(file.clone()).or_default().insert(Pin::new(package, &version));
                for group in items(&entry["groups"]) {
                    let found = Match {
                        package: package.to_owned(),
                        version: version.to_string(),
                        advisory: advisory(group, entry),
                    };
                    report.add(&file, Reported::Found(found));
                }
            }
        }
        for file in files {
            let mut own = read.remove(*file).unwrap_or_default();
            if self.configs.contains(&path::child(path::parent(file), CONFIG)) {
                own.extend(run.ignored.iter().cloned());
            }
            report.add(file, Reported::Read(own));
        }
        Ok(())
    }
}

fn as_a_list(file: &str, pins: &BTreeSet<Pin>) -> Value {
    let ecosystem = ecosystems::of_pins_in(file).name;
    let entry = |pin: &Pin| json!({ "package": { "ecosystem": ecosystem, "name": pin.name, "version": pin.version.trim_start_matches('v') } });
    json!({ "results": [{ "packages": Value::from_iter(pins.iter().map(entry)) }] })
}

#[derive(Default)]
struct Run {
    results: Value,
    /// The packages that it read, and that a config keeps out of the results.
    ignored: Vec<Pin>,
}

/// Each of `inputs` is `FORMAT:PATH`.
fn run(job: &Job<'_>, inputs: &[String]) -> Result<Run, ProbeError> {
    // An earlier attempt's report must not pass for this one's.
    job.write_beside("report", "")?;
    let lockfiles = inputs.iter().flat_map(|input| ["--lockfile", input]);
    let command = job.command().args(OPTIONS).arg("--output").arg(job.report_path()).args(lockfiles);
    let output = job.run(&command, &[0, FOUND_SOME, FOUND_NO_PACKAGES])?;
    let mut run = Run::default();
    for line in output.stderr.lines().chain(output.stdout.lines()) {
        let signs = [NO_DATABASE, "Error during extraction", "is not a valid", "Ignored invalid config"];
        if signs.iter().any(|sign| line.contains(sign)) {
            return Err(job.failure(&format!("left something out: {line}")));
        }
        run.ignored.extend(ignored_package(line));
    }
    if output.code != Some(FOUND_NO_PACKAGES) {
        let mut log: Value = job.json()?;
        let results = log.get_mut("results").ok_or_else(|| job.failure("wrote a report without a list of results"))?;
        run.results = results.take();
    }
    Ok(run)
}

/// `Package ECOSYSTEM/NAME/VERSION has been filtered out because: REASON`
fn ignored_package(line: &str) -> Option<Pin> {
    let (package, _) = line.strip_prefix("Package ")?.split_once(" has been filtered out")?;
    let (name, version) = package.split_once('/')?.1.rsplit_once('/')?;
    Some(Pin::new(name, &secrets::mask_urls(version)))
}

/// A group is the records of several databases about one vulnerability.
fn advisory(group: &Value, entry: &Value) -> Advisory {
    let ids: Vec<&str> = items(&group["ids"]).map(string).collect();
    let records: Vec<&Value> =
        items(&entry["vulnerabilities"]).filter(|record| ids.contains(&string(&record["id"]))).collect();
    // A record from another database that comes later must not rename the finding.
    let id = ids.iter().min_by_key(|id| (!id.starts_with("GHSA-"), **id)).copied().unwrap_or_default();
    let first = |read: fn(&Value) -> &Value| records.iter().find_map(|record| read(record).as_str());
    let name = comparable(string(&entry["package"]["name"]));
    let affected = records.iter().flat_map(|record| items(&record["affected"]));
    let affected = affected.filter(|affected| comparable(string(&affected["package"]["name"])) == name);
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
