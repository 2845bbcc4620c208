//! A check for code hosts. `prefix` is the way from the top of the repository to the root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use probe_answers::Answer;
use probe_answers::check::Check;
use probe_sdk::{Finding, Rule, Severity, path};
use serde_json::{Value, json};

use crate::inert;

const NOT_IN_A_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// SARIF 2.1.0. A probe that failed makes the invocation unsuccessful.
pub fn sarif(answer: &Answer<Check>, rules: &[&Rule], prefix: &str) -> Value {
    let level = |severity: Severity| match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    };
    // Braces would be placeholders, and brackets before a parenthesis a link.
    let message = |text: &str| json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") });
    let location = |file: &str, line: Option<u32>, column: Option<u32>| {
        let uri = utf8_percent_encode(&path::child(prefix, file), NOT_IN_A_URI).to_string();
        let mut region = json!({ "startLine": line.unwrap_or(1).max(1) });
        column.into_iter().for_each(|column| region["startColumn"] = column.max(1).into());
        json!({ "physicalLocation": { "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region } })
    };
    let result = |finding: &Finding| {
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rules.iter().position(|rule| rule.id == finding.rule),
            "level": level(finding.severity),
            "message": message(&finding.message),
            "locations": [location(&finding.path, finding.line, finding.column)],
            // GitHub's upload action adds `primaryLocationLineHash`, and warns of each result that has another value there.
            "partialFingerprints": { "probe/v1": finding.fingerprint },
        })
    };
    let rule = |rule: &&Rule| json!({ "id": rule.id, "shortDescription": message(rule.description), "defaultConfiguration": { "level": level(rule.severity) } });
    let failures = answer.body.failures.iter().map(|failure| {
        json!({ "level": "error", "message": message(&format!("{} did not finish: {}", failure.probe, failure.message)) })
    });
    let unseen = answer.unseen.iter().map(|unseen| {
        let locations = Vec::from_iter(unseen.path.as_deref().map(|file| location(file, unseen.line, None)));
        json!({ "level": "warning", "message": message(&unseen.message), "locations": locations })
    });
    let driver = json!({ "name": "probe", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(rule).collect::<Value>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{
                "executionSuccessful": answer.body.failures.is_empty(),
                "toolExecutionNotifications": failures.chain(unseen).collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": answer.body.findings.iter().map(result).collect::<Value>(),
            "properties": { "confidence": answer.confidence, "truncated": answer.truncated },
        }],
    })
}

/// Workflow commands for GitHub Actions, one a line.
pub fn annotations(answer: &Answer<Check>, prefix: &str) -> String {
    let data = |text: &str| inert(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let finding = |finding: &Finding| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "notice",
        };
        let numbers = [("line", finding.line), ("col", finding.column)].into_iter();
        let position: String = numbers.filter_map(|(key, number)| Some(format!(",{key}={}", number?))).collect();
        let file = property(&path::child(prefix, &finding.path));
        format!("::{level} file={file}{position},title={}::{}\n", property(&finding.rule), data(&finding.message))
    };
    let failures = answer.body.failures.iter();
    let failures = failures.map(|failure| {
        format!("::error title={} did not finish::{}\n", property(&failure.probe), data(&failure.message))
    });
    failures.chain(answer.body.findings.iter().map(finding)).collect()
}
