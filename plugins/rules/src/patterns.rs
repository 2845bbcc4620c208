//! `patterns`: the code that the tree-sitter queries in probe.toml match.

mod queries;
mod subject;

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Globs, Withheld, text};

use crate::patterns::queries::Queries;
use crate::rule_tally::{RuleTally, rule_name};

const PATTERN: Rule = Rule::new("pattern", Severity::Warning, "Code matches a tree-sitter query in probe.toml");

pub struct PatternsProbe;

register!(PatternsProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// The patterns, each a `[[probes.patterns.rules]]` table.
    #[garde(dive)]
    rules: Vec<Pattern>,
}

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
struct Pattern {
    /// Names it in findings and in `probe-ignore` comments.
    #[garde(custom(rule_name))]
    name: String,
    /// A tree-sitter query. A finding stands at the capture `@match`, or else at the whole match.
    query: String,
    #[garde(length(min = 1))]
    message: String,
    /// Globs of the files to search. Without any, every source file whose grammar takes the query.
    #[serde(default)]
    #[garde(custom(Globs::validate))]
    files: Vec<String>,
    /// Globs of the files to leave out.
    #[serde(default)]
    #[garde(custom(Globs::validate))]
    except: Vec<String>,
    severity: Option<Severity>,
}

impl Probe for PatternsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("patterns", "b", "The code that the tree-sitter queries in probe.toml match")
            .grammars(probe_javascript::grammars::ALL)
            .parses_any_language()
            .rules(&[PATTERN])
            .weight(20);
    type Config = Config;
    type Slice = RuleTally;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<RuleTally>, ProbeError> {
        let mut tally = RuleTally::default();
        let mut findings = Vec::new();
        if config.rules.is_empty() {
            return Ok(tally.into_outcome(findings));
        }
        let queries = Queries::compile(cx, config.rules.iter().map(|pattern| pattern.query.as_str()).collect())?;
        let globs = |list: &[String]| Globs::new(list).unwrap_or_default();
        let scopes: Vec<[Globs; 2]> =
            config.rules.iter().map(|pattern| [globs(&pattern.files), globs(&pattern.except)]).collect();
        let applies = |rule: usize, file: &str| {
            (config.rules[rule].files.is_empty() || scopes[rule][0].matches(file))
                && !scopes[rule][1].matches(file)
                && queries.suits(cx, rule, file)
        };
        let mut files = cx.files(&queries.files());
        files.retain(|file| (0..scopes.len()).any(|rule| applies(rule, file)));

        let mut by_rule = vec![Vec::new(); scopes.len()];
        let mut unread = Vec::new();
        let mut misread = BTreeSet::new();
        for (file, facts) in files.iter().zip(cx.extract(&queries, &files)) {
            let facts = facts.map_err(|error| unread.push(Diagnostic::from(error))).unwrap_or_default();
            misread.extend(facts.first_mistake.map(|line| (*file, line)));
            for found in facts.matches.into_iter().filter(|found| applies(found.rule, file)) {
                let Pattern { name, message, severity, .. } = &config.rules[found.rule];
                let finding =
                    Finding::new(&PATTERN, *file, format!("{name}: {message}")).line(found.at.0).column(found.at.1);
                by_rule[found.rule].push(
                    finding
                        .name(name)
                        .subject(format!("{name}: {}", found.text))
                        .withheld(found.withheld.map(|excerpt| Withheld::new(vec![excerpt])))
                        .severity(severity.unwrap_or(PATTERN.severity)),
                );
            }
        }
        for (rule, found) in by_rule.into_iter().enumerate() {
            let searched = files.iter().filter(|file| applies(rule, file)).count();
            tally.add(&config.rules[rule].name, searched, found.len());
            findings.extend(found);
        }

        let misread = misread.first().map(|(file, line)| {
            let scope = misread.iter().skip(1).map(|(other, _)| *other);
            let others = if misread.len() > 1 {
                format!(", and parts of {}", text::count(misread.len() - 1, "other file"))
            } else {
                String::new()
            };
            let message = format!("tree-sitter cannot parse this{others}, so patterns may miss code there");
            Diagnostic::new("unparsed-code", message)
                .path(*file)
                .line(*line)
                .blind(BlindSpotKind::Malformed)
                .scope(scope)
        });
        let confidence = if misread.is_none() { Confidence::High } else { Confidence::Medium };
        Ok(tally.into_outcome(findings).confidence(confidence).notes(misread).gaps(unread))
    }
}
