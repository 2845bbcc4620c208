//! Reads a report in SARIF 2.1.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::{Hit, Job, Report};
use probe_sdk::{Diagnostic, ProbeError, Severity, secrets, text};

impl Job<'_> {
    /// The results of the SARIF log that the tool wrote to [`report_path`](Self::report_path), less the suppressed ones.
    ///
    /// A warning of the tool's about one file is a gap there, and an error fails that file. An unsuccessful run, or an
    /// error about no file, fails the job.
    pub fn sarif(&self) -> Result<Report<Hit>, ProbeError> {
        let log: Value = self.json()?;
        let mut report = Report::default();
        let runs =
            log["runs"].as_array().filter(|runs| !runs.is_empty() && runs.iter().all(|run| run["results"].is_array()));
        for run in runs.ok_or_else(|| self.failure("wrote a SARIF log without a list of results"))? {
            for invocation in items(&run["invocations"]) {
                self.read_invocation(invocation, run, &mut report)?;
            }
            let mut by_file = BTreeMap::<String, Vec<&Value>>::new();
            for result in items(&run["results"]).filter(|result| is_a_finding(result)) {
                let file = self.file_of(result, run).ok_or_else(|| self.failure("reported a result in no file"))?;
                by_file.entry(file).or_default().push(result);
            }
            for (file, results) in by_file {
                let content =
                    self.read(&file).map_err(|_| self.failure(&format!("reported {file}, which it was not given")))?;
                let content = text::decode(content);
                let lines: Vec<&str> = text::lines(&content).collect();
                results.into_iter().for_each(|result| report.add(&file, hit(result, run, &lines).in_file(&content)));
            }
        }
        Ok(report)
    }

    fn read_invocation(&self, invocation: &Value, run: &Value, report: &mut Report<Hit>) -> Result<(), ProbeError> {
        let lists = ["toolExecutionNotifications", "toolConfigurationNotifications"];
        for notification in lists.iter().flat_map(|list| items(&invocation[list])) {
            let said =
                notification["message"]["text"].as_str().and_then(|said| said.lines().next()).unwrap_or_default();
            let diagnostic = || Diagnostic::new("tool-notification", secrets::mask(said));
            match (notification["level"].as_str().unwrap_or("warning"), self.file_of(notification, run)) {
                ("error", Some(file)) => report.fail(&file, diagnostic()),
                ("error", None) => return Err(self.failure(&format!("reported an error: {said}"))),
                ("warning", Some(file)) => report.gap(&file, diagnostic()),
                // It may be about any of the files.
                ("warning", None) => self.files().iter().for_each(|file| report.skip(file, diagnostic())),
                _ => {}
            }
        }
        if invocation["executionSuccessful"] == false {
            Err(self.failure("reported that it did not finish"))
        } else {
            Ok(())
        }
    }

    fn file_of(&self, entry: &Value, run: &Value) -> Option<String> {
        let location = &entry["locations"][0]["physicalLocation"]["artifactLocation"];
        let listed = || run["artifacts"][location["index"].as_u64()? as usize]["location"]["uri"].as_str();
        let uri = location["uri"].as_str().or_else(listed)?;
        // A path with a drive letter has a slash before it only in a URI.
        let path = uri.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" }).unwrap_or(uri);
        Some(self.path_of(&percent_decode_str(path).decode_utf8_lossy()))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_a_finding(result: &Value) -> bool {
    let is_suppressed =
        items(&result["suppressions"]).any(|own| own["status"].as_str().is_none_or(|status| status == "accepted"));
    !is_suppressed && !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
}

fn hit(result: &Value, run: &Value, lines: &[&str]) -> Hit {
    let rules = &run["tool"]["driver"]["rules"];
    let by_index = result["ruleIndex"].as_u64().map(|index| &rules[index as usize]);
    let rule = by_index.or_else(|| items(rules).find(|rule| rule["id"] == result["ruleId"])).unwrap_or(&Value::Null);
    let name = result["ruleId"].as_str().or(rule["id"].as_str()).unwrap_or("unnamed");
    let message = result["message"]["text"].as_str().or(rule["shortDescription"]["text"].as_str()).unwrap_or_default();

    let number = |key: &str| {
        result["locations"][0]["physicalLocation"]["region"][key].as_u64().map(|number| number.max(1) as usize)
    };
    let first = number("startLine").unwrap_or(1);
    let code = lines.get(first - 1..number("endLine").unwrap_or(first).min(lines.len())).unwrap_or_default().join("\n");
    let hit = Hit::new(name, message, (first as u32, number("startColumn").unwrap_or(1) as u32), &code);
    hit.of_whole_lines().severity(match result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()) {
        Some("error") => Severity::Error,
        Some("note" | "none") => Severity::Info,
        _ => Severity::Warning,
    })
}
