//! `patterns`: the code that the tree-sitter queries in probe.toml match.

mod compile;
mod queries;
mod subject;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Globs, Withheld, text};

use self::queries::{Match, Queries};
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
        let scopes: Vec<Scope> = config.rules.iter().map(Scope::of).collect();
        let applies = |rule: usize, file: &str| scopes[rule].holds(file) && queries.suits(cx, rule, file);
        let mut files = cx.files(&queries.files());
        files.retain(|file| (0..scopes.len()).any(|rule| applies(rule, file)));

        let mut by_rule = vec![Vec::new(); scopes.len()];
        let mut unread = Vec::new();
        let mut misread = Vec::new();
        for (&file, facts) in files.iter().zip(cx.extract(&queries, &files)) {
            let facts = match facts {
                Ok(facts) => facts,
                Err(error) => {
                    unread.push(error.into());
                    continue;
                }
            };
            misread.extend(facts.first_mistake.map(|line| (file, line)));
            for found in facts.matches.into_iter().filter(|found| applies(found.rule, file)) {
                by_rule[found.rule].push(config.rules[found.rule].finding(file, found));
            }
        }
        for (rule, found) in by_rule.into_iter().enumerate() {
            let searched = files.iter().filter(|file| applies(rule, file)).count();
            tally.add(&config.rules[rule].name, searched, found.len());
            findings.extend(found);
        }
        let confidence = if misread.is_empty() { Confidence::High } else { Confidence::Medium };
        Ok(tally.into_outcome(findings).confidence(confidence).notes(unparsed_code(&misread)).gaps(unread))
    }
}

impl Pattern {
    fn finding(&self, file: &str, found: Match) -> Finding {
        let Self { name, message, severity, .. } = self;
        Finding::new(&PATTERN, file, format!("{name}: {message}"))
            .line(found.line)
            .column(found.column)
            .name(name)
            .subject(format!("{name}: {}", found.text))
            .withheld(found.withheld.map(|excerpt| Withheld::new(vec![excerpt])))
            .severity(severity.unwrap_or(PATTERN.severity))
    }
}

/// The files that a pattern's globs choose.
struct Scope {
    files: Option<Globs>,
    except: Globs,
}

impl Scope {
    fn of(pattern: &Pattern) -> Self {
        // The config's validation has refused any glob that is not valid.
        let globs = |list: &[String]| Globs::new(list).unwrap_or_default();
        Self { files: (!pattern.files.is_empty()).then(|| globs(&pattern.files)), except: globs(&pattern.except) }
    }

    fn holds(&self, file: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.matches(file)) && !self.except.matches(file)
    }
}

/// One note for all the files that a grammar rejects, each given with the first such line.
fn unparsed_code(misread: &[(&str, u32)]) -> Option<Diagnostic> {
    let (&(file, line), others) = misread.split_first()?;
    let and_others = match others.len() {
        0 => String::new(),
        count => format!(", and parts of {}", text::count(count, "other file")),
    };
    let message = format!("tree-sitter cannot parse this{and_others}, so patterns may miss code there");
    let note = Diagnostic::new("unparsed-code", message).path(file).line(line).blind(BlindSpotKind::Malformed);
    Some(note.scope(others.iter().map(|&(other, _)| other)))
}
