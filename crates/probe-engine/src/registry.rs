//! The probes that a binary links, checked against each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::host::{Registration, inventory};
use probe_sdk::{Grammar, Language, Role, Rule, Tool, path};
use rustc_hash::FxHashMap;

use crate::{Error, suggest};

pub(crate) type Probe = &'static Registration;

#[derive(Clone)]
pub struct Registry {
    /// The probes and their inner passes.
    probes: BTreeMap<&'static str, Probe>,
    languages: Arc<ByExtension>,
}

/// Each language, with the id of the probe that declares it.
type ByExtension = FxHashMap<&'static str, (&'static Language, &'static str)>;

/// The probes to run: those asked for and all they require, the most urgent first.
#[derive(Clone)]
pub struct Plan(pub(crate) Vec<Probe>);

impl Registry {
    /// Every probe that is linked into this program.
    pub fn linked() -> Result<Self, Error> {
        Self::new(inventory::iter::<Registration>)
    }

    pub fn new(probes: impl IntoIterator<Item = Probe>) -> Result<Self, Error> {
        let mut probes: Vec<Probe> = probes.into_iter().collect();
        probes.sort_by_key(|probe| (probe.info.id, probe.package));
        check_names(&probes).map_err(invalid)?;
        let languages = Arc::new(languages_by_extension(&probes).map_err(invalid)?);
        let registry = Self { languages, probes: probes.into_iter().map(|probe| (probe.info.id, probe)).collect() };
        for probe in registry.with_passes() {
            registry.check_requirements(probe, &mut Vec::new()).map_err(invalid)?;
            if let Some(owner) = probe.info.part_of {
                registry
                    .find(owner)
                    .map_err(|error| invalid(format!("`{}` is a part of `{owner}`, but {error}", probe.info.id)))?;
            }
        }
        Ok(registry)
    }

    /// The probes that users know, sorted by id.
    pub fn probes(&self) -> impl Iterator<Item = Probe> {
        self.with_passes().filter(|probe| probe.info.part_of.is_none())
    }

    /// The probes and their inner passes, sorted by id.
    pub fn with_passes(&self) -> impl Iterator<Item = Probe> {
        self.probes.values().copied()
    }

    /// The probes and passes that run without being asked for, sorted by id.
    pub fn usual_probes(&self) -> impl Iterator<Item = Probe> {
        self.with_passes().filter(|probe| !probe.info.on_request)
    }

    /// The probe that a user names.
    pub fn get(&self, id: &str) -> Result<Probe, Error> {
        let probe = self.find(id)?;
        match probe.info.part_of {
            Some(owner) if owner == id => Err(Error::Usage(format!(
                "there is no probe `{id}`; that work is done when it is needed, so leave it out"
            ))),
            Some(owner) => Err(Error::Usage(format!(
                "there is no probe `{id}`; that work is a part of `{owner}`, so name that or leave it out"
            ))),
            None => Ok(probe),
        }
    }

    /// A probe or a pass.
    pub fn find(&self, id: &str) -> Result<Probe, Error> {
        let known = self.probes().map(|probe| probe.info.id);
        let unknown = || Error::Usage(format!("there is no probe `{id}`; {}", suggest(id, known)));
        self.probes.get(id).copied().ok_or_else(unknown)
    }

    /// The probe itself, or the one that a pass is a part of.
    pub fn owner(&self, probe: Probe) -> Probe {
        probe.info.part_of.map_or(probe, |owner| self.probes[owner])
    }

    /// Every rule once, as the first of the probes that declare it has it.
    pub fn rules(&self) -> Vec<&'static Rule> {
        let mut seen = BTreeSet::new();
        self.with_passes().flat_map(|probe| probe.info.rules).filter(|rule| seen.insert(rule.id)).collect()
    }

    pub fn rule(&self, id: &str) -> Result<&'static Rule, Error> {
        let rules = self.rules();
        let unknown =
            || Error::Usage(format!("there is no rule `{id}`; {}", suggest(id, rules.iter().map(|rule| rule.id))));
        rules.iter().copied().find(|rule| rule.id == id).ok_or_else(unknown)
    }

    /// The ids of the probes that declare the rule.
    pub fn reporters(&self, rule: &str) -> impl Iterator<Item = &'static str> {
        let reporters = self.with_passes().filter(move |probe| probe.info.rules.iter().any(|own| own.id == rule));
        reporters.map(|probe| probe.info.id)
    }

    /// The ids of the probes that provide the kind of fact with this name.
    pub fn providers(&self, kind: &str) -> impl Iterator<Item = &'static str> {
        let providers =
            self.with_passes().filter(move |probe| probe.info.provides.iter().any(|own| own.name() == kind));
        providers.map(|probe| probe.info.id)
    }

    /// The ids of the probes that must finish before it: those that it names, and the providers of what it reads.
    pub fn requirements(&self, probe: Probe) -> Vec<&'static str> {
        let mut ids = probe.info.requires.to_vec();
        for provider in probe.info.reads.iter().flat_map(|kind| self.providers(kind.name())) {
            if !ids.contains(&provider) {
                ids.push(provider);
            }
        }
        ids
    }

    pub fn languages(&self) -> impl Iterator<Item = &'static Language> {
        self.with_passes().flat_map(|probe| probe.info.languages)
    }

    /// The language of a source file.
    pub fn language_of(&self, file: &str) -> Option<&'static Language> {
        self.languages.get(path::extension(file)).map(|(language, _)| *language)
    }

    /// False if both are source files whose languages belong to different probes, as a script and a Go file do.
    pub fn can_import(&self, importer: &str, file: &str) -> bool {
        let declarer = |file: &str| self.languages.get(path::extension(file)).map(|(_, probe)| *probe);
        declarer(importer).zip(declarer(file)).is_none_or(|(own, theirs)| own == theirs)
    }

    /// The providers of a kind of fact that may cover `file`. That leaves out those that only build on the probes of other languages.
    pub fn providers_for(&self, kind: &str, file: &str) -> Vec<&'static str> {
        let may_cover = |id: &&'static str| {
            let Ok(probe) = self.get(id) else { return false };
            let required = probe.info.requires.iter().flat_map(|id| self.get(id));
            let languages: Vec<&Language> = required.chain([probe]).flat_map(|own| own.info.languages).collect();
            languages.is_empty()
                || !self.languages.contains_key(path::extension(file))
                || languages.iter().any(|own| own.has_file(file))
        };
        self.providers(kind).filter(may_cover).collect()
    }

    /// The file's role by its own language. For a file in none, it is the first that any language gives it.
    pub fn role_of(&self, file: &str) -> Role {
        match self.language_of(file) {
            Some(language) => (language.role)(file),
            None => self
                .languages()
                .map(|language| (language.role)(file))
                .find(|role| *role != Role::Ordinary)
                .unwrap_or(Role::Ordinary),
        }
    }

    /// The code digests of the probes that describe languages.
    pub(crate) fn language_versions(&self) -> Vec<&'static str> {
        self.with_passes().filter(|probe| !probe.info.languages.is_empty()).map(|probe| probe.code_digest).collect()
    }

    /// Every declared tool, sorted by name.
    pub fn tools(&self) -> Vec<Tool> {
        tools_of(self.with_passes())
    }

    /// Like [`tools`](Self::tools), less those that only probes on request use.
    pub(crate) fn usual_tools(&self) -> Vec<Tool> {
        tools_of(self.usual_probes())
    }

    pub(crate) fn tool(&self, name: &str) -> Option<Tool> {
        self.tools().into_iter().find(|tool| tool.name == name)
    }

    /// The grammars of the probes and of the languages, sorted by name.
    pub fn grammars(&self) -> Vec<Grammar> {
        let grammars = self
            .with_passes()
            .flat_map(|probe| probe.info.grammars)
            .chain(self.languages().filter_map(|language| language.grammar.as_ref()));
        grammars.map(|grammar| (grammar.name(), *grammar)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// The grammars that the probe may parse with.
    pub(crate) fn grammars_of(&self, probe: Probe) -> Vec<Grammar> {
        let languages = self.languages().filter(|_| probe.info.parses_any_language);
        probe.info.grammars.iter().copied().chain(languages.filter_map(|language| language.grammar)).collect()
    }

    /// The probes of `layers` and those named in `ids`; with neither, all but those that run on request.
    pub fn plan(&self, layers: &[String], ids: &[String]) -> Result<Plan, Error> {
        let known_layers = || self.probes().map(|probe| probe.info.layer);
        if let Some(layer) = layers.iter().find(|layer| !known_layers().any(|known| known == *layer)) {
            return Err(Error::Usage(format!("there is no layer `{layer}`; {}", suggest(layer, known_layers()))));
        }
        let mut wanted = ids.iter().map(|id| self.get(id)).collect::<Result<Vec<_>, _>>()?;
        // A pass on request runs only for what reads it.
        let runs_with_its_layer = |probe: &Probe| probe.info.part_of.is_none() || !probe.info.on_request;
        let is_in_layers = |probe: &Probe| layers.iter().any(|layer| layer == probe.info.layer);
        wanted.extend(self.with_passes().filter(is_in_layers).filter(runs_with_its_layer));
        wanted.extend(self.usual_probes().filter(|_| layers.is_empty() && ids.is_empty()));
        Ok(self.plan_of(wanted))
    }

    /// The usual probes that start no program, and require none that does.
    pub fn plan_in_process(&self) -> Plan {
        let is_in_process =
            |probe: &Probe| self.plan_of(vec![probe]).0.iter().all(|needed| needed.info.tools.is_empty());
        self.plan_of(self.usual_probes().filter(is_in_process).collect())
    }

    /// These probes or passes, and all that they require.
    pub fn plan_for<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Plan, Error> {
        Ok(self.plan_of(ids.into_iter().map(|id| self.find(id)).collect::<Result<_, _>>()?))
    }

    /// A probe is as urgent as the heaviest chain of probes that waits for it.
    pub(crate) fn plan_of(&self, wanted: Vec<Probe>) -> Plan {
        let mut urgency: BTreeMap<&str, u64> = BTreeMap::new();
        let mut pending: Vec<(Probe, u64)> = wanted.into_iter().map(|probe| (probe, 0)).collect();
        while let Some((probe, waiting)) = pending.pop() {
            let chain = waiting + u64::from(probe.info.weight);
            if urgency.get(probe.info.id).is_none_or(|&known| known < chain) {
                urgency.insert(probe.info.id, chain);
                pending.extend(self.requirements(probe).iter().map(|id| (self.probes[id], chain)));
            }
        }
        let mut probes: Vec<Probe> = urgency.keys().map(|id| self.probes[id]).collect();
        probes.sort_by_key(|probe| std::cmp::Reverse(urgency[probe.info.id]));
        Plan(probes)
    }

    fn check_requirements(&self, probe: Probe, chain: &mut Vec<&'static str>) -> Result<(), String> {
        let id = probe.info.id;
        if let Some(start) = chain.iter().position(|earlier| *earlier == id) {
            return Err(format!("requirements go in a circle: {} -> {id}", chain[start..].join(" -> ")));
        }
        chain.push(id);
        for required in self.requirements(probe) {
            let Some(dependency) = self.probes.get(required) else {
                let hint = suggest(required, self.probes.keys().copied());
                return Err(format!("`{id}` requires `{required}`, which is not linked; {hint}"));
            };
            if dependency.info.runs_last {
                return Err(format!("`{id}` requires `{required}`, which runs last"));
            }
            self.check_requirements(dependency, chain)?;
        }
        chain.pop();
        Ok(())
    }
}

impl Plan {
    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|probe| probe.info.id)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn tools_of(probes: impl Iterator<Item = Probe>) -> Vec<Tool> {
    let tools = probes.flat_map(|probe| probe.info.tools);
    tools.map(|tool| (tool.name, *tool)).collect::<BTreeMap<_, _>>().into_values().collect()
}

fn invalid(cause: String) -> Error {
    Error::Usage(format!("this program's probes do not fit together: {cause}"))
}

/// Ids become file names and keys, so they must be plain. Only layers and rules may be shared.
fn check_names(probes: &[Probe]) -> Result<(), String> {
    let mut owners = BTreeMap::new();
    let mut locks = BTreeMap::new();
    for probe in probes {
        let info = &probe.info;
        let rules = info.rules.iter().map(|rule| ("rule", rule.id));
        let artifacts = info.artifacts.iter().map(|name| ("artifact", *name));
        let names: BTreeSet<_> =
            [("probe id", info.id), ("layer", info.layer)].into_iter().chain(rules).chain(artifacts).collect();
        for (kind, name) in names {
            let is_allowed = |letter: char| {
                letter.is_ascii_lowercase()
                    || letter.is_ascii_digit()
                    || letter == '-'
                    || (kind == "artifact" && letter == '.')
            };
            if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_allowed) {
                return Err(format!(
                    "the {kind} `{name}` in {} must be lowercase letters, digits and hyphens",
                    probe.package
                ));
            }
            if let Some(other) =
                owners.insert((kind, name), probe.package).filter(|_| !matches!(kind, "layer" | "rule"))
            {
                return Err(format!("the {kind} `{name}` is declared twice, in {other} and in {}", probe.package));
            }
        }
        for grammar in info.grammars {
            let name = grammar.name();
            let lock = probe_sdk::host::grammar_code(grammar).lock;
            if locks.insert(name, lock).is_some_and(|other| other != lock) {
                return Err(format!("the grammar `{name}` of {} has another lock elsewhere", probe.package));
            }
        }
    }
    Ok(())
}

fn languages_by_extension(probes: &[Probe]) -> Result<ByExtension, String> {
    let mut by_extension = ByExtension::default();
    for probe in probes {
        for language in probe.info.languages {
            for extension in language.extensions {
                if let Some((other, _)) = by_extension.insert(extension, (language, probe.info.id)) {
                    return Err(format!("both {} and {} claim the extension `{extension}`", other.name, language.name));
                }
            }
        }
    }
    Ok(by_extension)
}
