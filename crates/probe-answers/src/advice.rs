//! The settings that fit a repository, for `probe init`.

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::Output;
use probe_sdk::{Finding, Severity, path};

use crate::purpose::SHOWCASES;
use crate::{Error, Project};

/// With a suffix, as in `template-react`, where several such folders stand side by side.
const SCAFFOLD_PREFIXES: [&str; 3] = ["template-", "starter-", "example-"];

#[derive(Debug, Default)]
pub struct Advice {
    /// The rules that are off until they are configured, each with its severity.
    pub rules: Vec<(&'static str, Severity)>,
    /// The folders of examples and the like that have findings, each with the rules of those.
    pub showcases: BTreeMap<String, BTreeSet<String>>,
    /// How many errors and warnings are left with those settings.
    pub errors: usize,
    pub warnings: usize,
}

impl Advice {
    /// The lines of the table `[rules]`. A JSON string is a TOML string too.
    pub fn rule_settings(&self) -> String {
        self.rules.iter().map(|(rule, severity)| format!("{rule} = {}\n", serde_json::json!(severity))).collect()
    }
}

impl Project {
    /// For a root without a probe.toml. It runs only the probes that start no program.
    pub fn advice(&self) -> Result<Advice, Error> {
        let registry = self.registry();
        let in_process: Vec<&str> = registry.plan_in_process().ids().collect();
        let mut rules = registry.rules();
        rules.retain(|rule| registry.reporters(rule.id).all(|probe| in_process.contains(&probe)));

        let view = self.view(|options| options.output = Output::Nothing)?;
        let files = view.files();
        let stricter = rules.iter().filter(|rule| rule.is_opt_in).map(|rule| (rule.id, rule.severity));
        let mut advice = Advice { rules: stricter.collect(), ..Advice::default() };

        let settings = format!("[rules]\n{}", advice.rule_settings());
        let configured = self.view(|options| {
            options.output = Output::Nothing;
            options.config = Some(settings);
        })?;
        let ids: Vec<String> = rules.iter().map(|rule| rule.id.to_owned()).collect();
        let findings = if ids.is_empty() { Vec::new() } else { configured.findings(&ids)?.complete()?.findings };
        let folders: BTreeSet<&str> = files.iter().flat_map(|file| path::ancestors(path::parent(file))).collect();
        for finding in findings.iter().filter(|finding| finding.severity > Severity::Info) {
            match showcase_of(finding, &folders) {
                Some(folder) => _ = advice.showcases.entry(folder).or_default().insert(finding.rule.clone()),
                None if finding.severity == Severity::Error => advice.errors += 1,
                None => advice.warnings += 1,
            }
        }
        Ok(advice)
    }
}

/// The glob of the outermost such folder around the finding.
fn showcase_of(finding: &Finding, folders: &BTreeSet<&str>) -> Option<String> {
    let glob = |folder: &str| {
        let above = path::parent(folder);
        let name = path::file_name(folder);
        if SHOWCASES.contains(&name) {
            return Some(crate::exact_glob(folder));
        }
        let start = path::child(above, SCAFFOLD_PREFIXES.iter().find(|prefix| name.starts_with(**prefix))?);
        let alike = folders.range(start.as_str()..).take_while(|other| other.starts_with(&start));
        (alike.filter(|other| path::parent(other) == above).count() > 2).then(|| crate::exact_glob(&start) + "*")
    };
    let around = path::ancestors(path::parent(&finding.path)).filter_map(glob).last()?;
    let start = around.trim_start_matches('/').trim_end_matches('*');
    finding.edges.iter().all(|edge| edge.from.starts_with(start)).then_some(around)
}
