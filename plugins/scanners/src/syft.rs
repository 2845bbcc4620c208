//! Runs syft, for `sbom` and to feed grype.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use probe_scan::{Job, Report};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Command, Tool, secrets};
use serde_json::{Value, json};

use crate::ecosystems::{self, PYLOCK, REQUIREMENTS};
use crate::handover::{LIST_ENDING, Lists, Reported};
use crate::pins::Pin;
use crate::{items, string};

pub(crate) const SYFT: Tool = Tool::new("syft", "install it, as from conda-forge, or pass --tool syft=PATH")
    .environment(&[("SYFT_CHECK_FOR_APP_UPDATE", "false")])
    .isolated();

/// The CycloneDX document that it writes beside the copy.
pub(crate) const DOCUMENT: &str = "sbom.cdx.json";
const CATALOGUE: &str = "syft.json";
/// The part of syft that reads the lists.
const LIST_READER: &str = "sbom-cataloger";

/// In place of the repository's .syft.yaml. With `use-packages-lib` syft would run the go command, which downloads modules.
const CONFIG: &str = "\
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

/// Runs syft on the job's files, and adds to `report` what it read and what it could not. Returns the path and the content
/// of its own format.
pub(crate) fn catalogue<T>(
    job: &Job<'_>,
    lists: &Lists,
    report: &mut Report<Reported<T>>,
) -> Result<(PathBuf, Value), ProbeError> {
    prepare(job, lists)?;
    let config = job.write_beside("syft.yaml", CONFIG)?;
    let output = |format: &str, name: &str| {
        ["--output".to_owned(), format!("{format}={}", config.with_file_name(name).display())]
    };
    let command = Command::new(&SYFT)
        .folder(job.folder())
        .args([
            "scan",
            "dir:.",
            "--source-name",
            "repository",
            "--select-catalogers",
            &format!("+{LIST_READER}"),
            "--config",
        ])
        .arg(&config);
    job.run(&command.args(output("syft-json", CATALOGUE)).args(output("cyclonedx-json", DOCUMENT)), &[0])?;
    let catalogue: Value = job.json_beside(CATALOGUE)?;
    if !catalogue["artifacts"].is_array() {
        return Err(job.failure("got no list of packages from syft"));
    }

    let mut read = BTreeMap::<String, BTreeSet<Pin>>::new();
    for artifact in items(&catalogue["artifacts"]) {
        for file in files_of(job, artifact) {
            read.entry(file).or_default().insert(Pin::new(string(&artifact["name"]), string(&artifact["version"])));
        }
    }
    for file in job.files() {
        report.add(file, Reported::Read(read.remove(*file).unwrap_or_default()));
    }
    for entry in items(&catalogue["files"]) {
        let file = job.path_of(string(&entry["location"]["path"]));
        for unknown in items(&entry["unknowns"]).map(string).filter(|unknown| !unknown.starts_with(LIST_READER)) {
            add_unknown(&file, unknown, report);
        }
    }
    Ok((config.with_file_name(CATALOGUE), catalogue))
}

/// The files that name a package of syft's catalogue.
pub(crate) fn files_of(job: &Job<'_>, artifact: &Value) -> Vec<String> {
    let is_primary = |location: &&Value| location["annotations"]["evidence"] != "supporting";
    let locations = items(&artifact["locations"]).filter(is_primary);
    locations.map(|location| job.path_of(string(&location["path"]).trim_end_matches(LIST_ENDING))).collect()
}

fn prepare(job: &Job<'_>, lists: &Lists) -> Result<(), ProbeError> {
    for file in job.files() {
        if let Some(pins) = lists.of(file) {
            job.replace(&format!("{file}{LIST_ENDING}"), as_cyclonedx(file, pins).to_string())?;
        }
        if matches!(ecosystems::format_of(file), REQUIREMENTS | PYLOCK) {
            job.remove(file)?;
            continue;
        }
        // syft copies the URLs of packages into its documents, with their credentials.
        if let Ok(Cow::Owned(masked)) = str::from_utf8(&job.read(file)?).map(secrets::mask_urls) {
            job.replace(file, masked)?;
        }
    }
    Ok(())
}

fn as_cyclonedx(file: &str, pins: &BTreeSet<Pin>) -> Value {
    let kind = ecosystems::of_pins_in(file).purl_type;
    let escape = |text: &str| text.replace('@', "%40").replace('+', "%2B");
    let mut components = Vec::new();
    for Pin { name, version } in pins {
        let purl = format!("pkg:{kind}/{}@{}", escape(name).replace(':', "/"), escape(version));
        let name = name.rsplit(':').next();
        components.push(json!({ "type": "library", "name": name, "version": version, "purl": purl }));
    }
    json!({ "bomFormat": "CycloneDX", "specVersion": "1.5", "components": components })
}

fn add_unknown<T>(file: &str, unknown: &str, report: &mut Report<T>) {
    // What follows the second colon quotes the file.
    let cause = unknown.split(": ").take(2).collect::<Vec<_>>().join(": ");
    if cause.contains("unable to determine package version") {
        report.gap(file, crate::pins::unpinned());
    } else if !cause.contains("unable to determine packages") {
        let message = format!("syft cannot read it ({cause}); mend or exclude it");
        report.skip(file, Diagnostic::new("skipped-file", message).blind(BlindSpotKind::Malformed));
    }
}
