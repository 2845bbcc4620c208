//! `sast`: semgrep, with rules from the repository.

mod languages;
mod reading;
mod rules;

use std::collections::BTreeMap;
use std::time::Duration;

use probe_scan::{Coverage, DependsOn, Hit, Job, Report, Scan, Scanner};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Tool, text};
use serde_json::Value;

use self::reading::{Given, IGNORED};
use self::rules::Rules;
use crate::{items, string};

const SAST: Rule = Rule::new("sast", Severity::Error, "One of the repository's semgrep rules matches");
const SEMGREP: Tool = Tool::new("semgrep", "install it with `pipx install semgrep`, or pass --tool semgrep=PATH")
    .version_arguments(&["--version", "--disable-version-check"])
    .environment(&[("SEMGREP_SEND_METRICS", "off"), ("SEMGREP_ENABLE_VERSION_CHECK", "0")])
    .wheel("semgrep")
    .isolated();

/// With `--verbose`, the report lists the files that were skipped.
const OPTIONS: [&str; 10] = [
    "--metrics=off",
    "--disable-version-check",
    "--oss-only",
    "--no-git-ignore",
    "--project-root=.",
    "--max-target-bytes=0",
    "--verbose",
    "--json",
    "--no-autofix",
    "--no-error",
];
/// The kinds of error that say that a file's syntax is beyond semgrep. They come again whenever it is scanned.
const SYNTAX_ERRORS: [&str; 5] =
    ["PartialParsing", "Syntax error", "Lexical error", "Other syntax error", "AST builder error"];
/// The reasons to skip a file that the rules or the ignore files asked for, or that an error tells more about.
const CHOSEN_SKIPS: [&str; 6] = [
    IGNORED,
    "excluded_by_config",
    "wrong_language",
    "irrelevant_rule",
    "always_skipped",
    "analysis_failed_parser_or_internal_error",
];

pub struct Sast;

register!(Sast);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// The repository's files of semgrep rules, or folders of them.
    #[garde(skip)]
    rules: Vec<String>,
}

impl Probe for Sast {
    const INFO: ProbeInfo = ProbeInfo::new("sast", "g", "What semgrep finds with the repository's rules")
        .tools(&[SEMGREP])
        .rules(&[SAST])
        .weight(100)
        .timeout(Duration::from_secs(3600))
        .on_request();
    type Config = Config;
    type Slice = Coverage;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Coverage>, ProbeError> {
        cx.require_tool(&SEMGREP)?;
        let rules = Rules::read(cx, &config.rules)?;
        Ok(cx.scan(&rules, &rules.targets(cx))?.findings(&SAST))
    }
}

impl Scanner for Rules {
    const TOOL: Tool = SEMGREP;
    type Item = Hit;

    fn settings(&self) -> Vec<&str> {
        self.files.iter().chain(&self.further_files).map(String::as_str).collect()
    }

    fn depends_on(&self) -> DependsOn {
        if self.look_across_files { DependsOn::AllFiles } else { DependsOn::OwnFile }
    }

    fn scan(&self, job: &Job<'_>) -> Result<Report<Hit>, ProbeError> {
        // With `./`, no name is taken for one in the registry.
        let configs = self.files.iter().flat_map(|file| ["--config".to_owned(), format!("./{file}")]);
        let mut command = job.command().arg("scan").args(OPTIONS).arg(format!("--jobs={}", job.cores())).args(configs);
        let given = Given::prepare(job, self)?;
        if let Some(rules) = given.idle_rules() {
            command = command.arg("--config").arg(job.write_beside("idle.json", rules)?);
        }
        let output = job.try_run(&command.arg("--output").arg(job.report_path()).arg("."))?;
        let log: Result<Value, _> = job.json();
        // A rule that cannot be parsed is left out, and the exit code is still 0.
        if let Some(error) =
            log.iter().flat_map(|log| items(&log["errors"])).find(|error| is_about_the_run(error, self, job))
        {
            let said = error["message"].as_str().or(error["long_msg"].as_str()).unwrap_or_default();
            return Err(job.failure(&format!("cannot use the rules: {}", text::clip(said, 600))));
        }
        if !output.success() {
            return Err(job.failure(&output.last_words()));
        }
        read_log(&log?, job, &given)
    }
}

/// One about a rule has no path, that of the rule's file, or that of a temporary file of semgrep's.
fn is_about_the_run(error: &Value, rules: &Rules, job: &Job<'_>) -> bool {
    let is_in_a_rule = kind_of(error).contains("Rule") || kind_of(error).to_lowercase().contains("pattern");
    let file = job.path_of(string(&error["path"]));
    (is_in_a_rule && rules.files.contains(&file)) || job.read(&file).is_err()
}

/// A kind that has details is a list, with its name first.
fn kind_of(error: &Value) -> &str {
    error["type"].as_str().unwrap_or(string(&error["type"][0]))
}

fn read_log(log: &Value, job: &Job<'_>, given: &Given<'_>) -> Result<Report<Hit>, ProbeError> {
    if !log["results"].is_array() {
        return Err(job.failure("wrote a report without a list of results"));
    }
    let mut report = Report::default();
    let mut by_file = BTreeMap::<String, Vec<&Value>>::new();
    for result in items(&log["results"]).filter(|result| result["extra"]["is_ignored"] != true) {
        by_file.entry(job.path_of(string(&result["path"]))).or_default().push(result);
    }
    for (copy, results) in by_file {
        let file = given.file_of(&results[0]["path"]);
        let content = job.read(&copy)?;
        let text = String::from_utf8_lossy(&content);
        results.into_iter().for_each(|result| report.add(&file, hit(result, &content).in_file(&text)));
    }
    // Its messages quote the code, so only their kinds are kept.
    for error in items(&log["errors"]) {
        let file = given.file_of(&error["path"]);
        let kind = kind_of(error);
        if SYNTAX_ERRORS.contains(&kind) {
            let message = "semgrep cannot parse this, so its rules may miss code here";
            let line = error["spans"][0]["start"]["line"].as_u64().unwrap_or(1) as u32;
            report.gap(&file, Diagnostic::new("unparsed-code", message).line(line).blind(BlindSpotKind::Malformed));
        } else {
            let rule = error["rule_id"].as_str().map(|rule| format!(" in the rule {rule}")).unwrap_or_default();
            let message =
                format!("semgrep did not finish this file ({kind}{rule}); run again, or list it in .semgrepignore");
            report.fail(&file, Diagnostic::new("unfinished-file", message));
        }
    }
    for skipped in items(&log["paths"]["skipped"]).filter(|skipped| !CHOSEN_SKIPS.contains(&string(&skipped["reason"])))
    {
        let message = format!("semgrep skipped this file ({}); list it in .semgrepignore", string(&skipped["reason"]));
        report.skip(&given.file_of(&skipped["path"]), Diagnostic::new("skipped-file", message));
    }
    given.compare(log, &mut report);
    Ok(report)
}

/// semgrep counts columns in bytes.
fn hit(result: &Value, content: &[u8]) -> Hit {
    let number = |end: &str, key: &str| result[end][key].as_u64().unwrap_or_default() as usize;
    let start = number("start", "offset");
    let end = number("end", "offset");
    let part = |range| String::from_utf8_lossy(content.get(range).unwrap_or_default());
    let before = part(start.saturating_sub(number("start", "col").saturating_sub(1))..start);
    let position = (number("start", "line") as u32, before.trim_start_matches('\u{feff}').chars().count() as u32 + 1);
    let hit = Hit::new(string(&result["check_id"]), string(&result["extra"]["message"]), position, &part(start..end));
    hit.severity(match string(&result["extra"]["severity"]) {
        "ERROR" | "CRITICAL" | "HIGH" => Severity::Error,
        "INFO" | "LOW" | "INVENTORY" | "EXPERIMENT" => Severity::Info,
        _ => Severity::Warning,
    })
}
