//! `secrets`: gitleaks. A secret's value stays in the job's temporary folder, and only its place leaves it.

mod config;
mod leak;
mod log;
mod passes;

use probe_scan::{Coverage, Job, Report, Scan, Scanner};
use probe_sdk::facts::Secrets;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Tool, text};

use self::config::Config;
use self::leak::Leak;
use crate::text_files;

const SECRET: Rule = Rule::new("secret", Severity::Error, "A file holds a credential");
const GITLEAKS: Tool = Tool::new("gitleaks", "install version 8.22 or later, or pass --tool gitleaks=PATH")
    .version_arguments(&["version"])
    .isolated();
/// Earlier versions do not log the files that they skip.
const OLDEST_VERSION: [u64; 2] = [8, 22];

pub struct SecretsProbe;

register!(SecretsProbe);

/// What gitleaks was given, and where it found secrets. It has none of their values.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Slice {
    #[serde(flatten)]
    #[garde(dive)]
    pub coverage: Coverage,
    #[serde(flatten)]
    #[garde(dive)]
    pub found: Secrets,
}

impl Probe for SecretsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("secrets", "g", "Where gitleaks finds credentials, without their values")
        .tools(&[GITLEAKS])
        .rules(&[SECRET])
        .provides(&[Secrets::KIND])
        .schema_version(2)
        .weight(20)
        .on_request();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let version = cx.require_tool(&GITLEAKS)?;
        let gitleaks = Gitleaks { config: Config::read(cx)? };
        let scanned = cx.scan(&gitleaks, &text_files(cx))?;
        let findings: Vec<Finding> = scanned.items.iter().map(|(file, leak)| leak.finding(file)).collect();
        let mut slice = Slice { coverage: Coverage::new(scanned.files, &findings), found: Secrets::default() };
        slice.found.secrets = scanned.items.iter().flat_map(|(_, leak)| leak.parts.clone()).collect();
        slice.found.secrets.sort();
        slice.found.secrets.dedup();
        let summary = slice.coverage.summary();
        let gaps = too_old(&version).into_iter().chain(gitleaks.config.lack_of_rules());
        let found = slice.found.clone();
        Ok(scanned.outcome(slice).provide(found).summary(summary).findings(findings).gaps(gaps))
    }
}

fn too_old(version: &str) -> Option<Diagnostic> {
    let is_too_old = text::version_numbers(version).first_chunk().is_some_and(|own| *own < OLDEST_VERSION);
    let message = format!("gitleaks {version} does not say which files it skips; {}", GITLEAKS.remedy);
    is_too_old.then(|| Diagnostic::new("old-version", message).blind(BlindSpotKind::Other))
}

#[derive(Serialize)]
struct Gitleaks {
    config: Config,
}

impl Scanner for Gitleaks {
    const TOOL: Tool = GITLEAKS;
    type Item = Leak;

    fn settings(&self) -> Vec<&str> {
        self.config.files.iter().chain(&self.config.ignore_file).map(String::as_str).collect()
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Leak>, ProbeError> {
        let mut scan = passes::scan(job, &self.config)?;
        let mut report = Report::default();
        scan.reported.retain(|reported| !self.config.ignores(reported));
        for same_file in scan.reported.chunk_by(|left, right| left.file == right.file) {
            let file = &same_file[0].file;
            for leak in Leak::all(same_file, &probe_sdk::text::decode(job.read(file)?)) {
                report.add(file, leak);
            }
        }
        for file in scan.unread {
            let message = "gitleaks did not read this file, under any name; check .gitleaks.toml and its version";
            report.skip(file, Diagnostic::new("unread-file", message).blind(BlindSpotKind::Unreadable));
        }
        Ok(report)
    }
}
