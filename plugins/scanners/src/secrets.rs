//! `secrets`: gitleaks. A secret's value stays in the job's temporary folder; only its place and a checksum leave it.

use probe_sdk::facts::{Secret, Secrets};
use probe_sdk::prelude::*;
use probe_sdk::scan::{Coverage, Job, Report, Scanner};
use probe_sdk::{BlindSpotKind, Output, Tool, text};
use toml::Table;

use crate::{listed_file, refused, text_files};

const SECRET: Rule = Rule::new("secret", Severity::Error, "A file holds a credential");
const GITLEAKS: Tool = Tool::new("gitleaks", "install version 8.19 or later, or pass --tool gitleaks=PATH")
    .version_arguments(&["version"])
    .isolated();
const CONFIG: &str = ".gitleaks.toml";
const IGNORE_FILE: &str = ".gitleaksignore";

pub struct SecretsProbe;

register!(SecretsProbe);

/// What gitleaks was given, and where it found secrets. It has none of their values.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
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
        .weight(20)
        .on_request();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        cx.require_tool(&GITLEAKS)?;
        let scanned = cx.scan(&Gitleaks::new(cx)?, &text_files(cx))?;
        let findings: Vec<Finding> = scanned.items.iter().map(|(file, leak)| leak.finding(file)).collect();
        let mut slice = Slice { coverage: Coverage::new(scanned.files, &findings), found: Secrets::default() };
        slice.found.secrets = scanned.items.iter().flat_map(|(_, leak)| leak.parts.clone()).collect();
        slice.found.secrets.sort();
        slice.found.secrets.dedup();
        let summary = slice.coverage.summary();
        Ok(scanned.outcome(slice).summary(summary).findings(findings))
    }
}

#[derive(Serialize)]
struct Gitleaks {
    /// The config with those that it extends, and the ignore file.
    settings: Vec<String>,
}

impl Gitleaks {
    fn new(cx: &Context) -> Result<Self, ProbeError> {
        let (mut settings, mut next) = (Vec::new(), listed_file(cx, "", CONFIG));
        while let Some(file) = next.take().filter(|file| !settings.contains(file)) {
            next = extended_by(cx, &file)?;
            settings.push(file);
        }
        settings.extend(listed_file(cx, "", IGNORE_FILE));
        Ok(Self { settings })
    }
}

/// The file that the config `file` extends. gitleaks reads keys in any case, and takes the path from the root.
fn extended_by(cx: &Context, file: &str) -> Result<Option<String>, ProbeError> {
    let config: Table = cx
        .read_text(file)?
        .parse()
        .map_err(|error: toml::de::Error| refused(file, format!("it is not valid TOML: {}", error.message())))?;
    let mut named = Vec::new();
    for (name, value) in &config {
        let inner = value.as_table().into_iter().flatten().map(|(key, value)| (format!("{name}.{key}"), value));
        let sources = inner
            .chain([(name.clone(), value)])
            .filter(|(key, _)| matches!(&*key.to_lowercase(), "extend.path" | "extend.url"));
        named.extend(sources.filter_map(|(_, value)| value.as_str()).filter(|source| !source.is_empty()));
    }
    match named[..] {
        [] => Ok(None),
        [source] if let Some(extended) = listed_file(cx, "", source) => Ok(Some(extended)),
        _ => Err(refused(
            file,
            format!(
                "it extends `{}`, and only one file of this repository can be extended; commit that config",
                named.join("` and `")
            ),
        )),
    }
}

/// One entry of gitleaks' JSON report.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Reported {
    #[serde(rename = "RuleID")]
    rule: String,
    #[serde(default)]
    description: String,
    file: String,
    start_line: usize,
    #[serde(default)]
    end_line: usize,
    #[serde(default)]
    secret: String,
}

#[derive(Serialize, Deserialize)]
struct Leak {
    rule: String,
    description: String,
    /// None for a rule about a file's path.
    position: Option<(u32, u32)>,
    checksum: String,
    parts: Vec<Secret>,
}

impl Scanner for Gitleaks {
    const TOOL: Tool = GITLEAKS;
    type Item = Leak;

    fn settings(&self) -> Vec<&str> {
        self.settings.iter().map(String::as_str).collect()
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Leak>, ProbeError> {
        let options = [
            "dir",
            ".",
            "--no-banner",
            "--no-color",
            "--log-level",
            "warn",
            "--exit-code",
            "0",
            "--report-format",
            "json",
        ];
        let mut output = job.try_run(&job.command().args(options).arg("--report-path").arg(job.report_path()))?;
        let has_left_files_out = keep_only_complaints(&mut output);
        if !output.success() || has_left_files_out || output.truncated {
            return Err(job.failure(&format!("did not scan everything: it {}", output.last_words())));
        }
        let mut report = Report::default();
        for reported in job.json::<Vec<Reported>>()? {
            let file = job.path_of(&reported.file);
            report.add(&file, Leak::new(&reported, &file, &String::from_utf8_lossy(&job.read(&file)?)));
        }
        for file in job.files() {
            if matches!(job.read(file)?[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
                let message = "gitleaks finds nothing in UTF-16; save the file as UTF-8";
                report.gap(file, Diagnostic::new("wide-text", message).blind(BlindSpotKind::Unreadable));
            }
        }
        Ok(report)
    }
}

/// Drops all that it printed but its log's warnings and errors, which quote no file. Returns whether one is about a file
/// that was not read: gitleaks goes on after those, and exits with 0.
fn keep_only_complaints(output: &mut Output) -> bool {
    let level =
        |line: &str| ["WRN", "ERR", "FTL"].into_iter().find(|level| line.split(' ').take(2).any(|word| word == *level));
    let complaints: Vec<&str> =
        output.stderr.lines().filter(|line| level(line).is_some() || line.starts_with("Error: unknown")).collect();
    let has_left_files_out = complaints
        .iter()
        .any(|line| level(line) == Some("ERR") || line.contains("skipping") || line.contains("issue reading"));
    (output.stdout, output.stderr) = (String::new(), complaints.join("\n"));
    has_left_files_out
}

impl Leak {
    /// gitleaks' columns are those of the whole match, and off by one on most lines, so the value is looked for.
    fn new(reported: &Reported, file: &str, content: &str) -> Self {
        let count = reported.end_line.saturating_sub(reported.start_line) + usize::from(reported.start_line > 0);
        let lines = (1..).zip(content.split('\n')).skip(reported.start_line.saturating_sub(1)).take(count);
        let wanted: Vec<&str> = text::lines(&reported.secret).map(str::trim).filter(|part| !part.is_empty()).collect();
        let (mut position, mut parts) = (None, Vec::new());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            // A value that gitleaks decoded is not in the text, so its whole line counts as the secret.
            let value = wanted
                .iter()
                .copied()
                .filter(|part| line.contains(part))
                .max_by_key(|part| part.len())
                .unwrap_or(line.trim());
            let before = &line[..line.find(value).unwrap_or_default()];
            position.get_or_insert((number, before.trim_start_matches('\u{feff}').chars().count() as u32 + 1));
            parts.push(Secret::new(file, number, value));
        }
        let description = wanted.iter().fold(reported.description.clone(), |text, part| text.replace(part, "***"));
        Self {
            rule: reported.rule.clone(),
            description,
            position,
            checksum: Secret::checksum_of(&wanted.concat()),
            parts,
        }
    }

    fn finding(&self, file: &str) -> Finding {
        let Self { rule, description, checksum, .. } = self;
        let finding = Finding::new(&SECRET, file, format!("{rule}: {description}"))
            .name(rule)
            .subject(format!("{rule} {checksum}"));
        match self.position {
            Some((line, column)) => finding.line(line).column(column),
            None => finding,
        }
    }
}
