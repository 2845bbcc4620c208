//! One snapshot of a repository, with the tools, grammars and cache to probe it with.

mod hooks;
mod kept;
mod opening;
mod results;
mod status;

use std::ops::Range;
use std::sync::Arc;

use probe_cache::Removed;
use probe_exec::Tools;
use probe_sdk::tree_sitter::Tree;
use probe_sdk::{Digest, Select, Tool, path};
use probe_source::{Git, Snapshot};
use rayon::prelude::*;

use crate::host::facts;
use crate::inputs::Inputs;
use crate::run::Run;
use crate::{Config, Error, Focus, Plan, Registry, RunReport, lock, schedule};

/// The engine's front. It brings probes up to date on one snapshot, and gives their results.
pub struct Session(Arc<Run>);

impl Session {
    pub fn snapshot(&self) -> &Snapshot {
        &self.0.inputs.snapshot
    }

    pub fn root(&self) -> &std::path::Path {
        &self.0.inputs.places.root
    }

    pub fn config(&self) -> &Config {
        &self.0.inputs.config
    }

    pub fn registry(&self) -> &Registry {
        &self.0.inputs.registry
    }

    pub fn git(&self) -> Option<&Git> {
        self.0.inputs.git.as_deref()
    }

    pub fn tools(&self) -> &Tools {
        &self.0.inputs.tools
    }

    /// The syntax tree of `text`, if the language of the file `path` has a grammar.
    pub fn parse(&self, path: &str, text: &str) -> Option<Tree> {
        self.0.inputs.parse(path, text)
    }

    /// The byte ranges of the comments in `text`, the content of the file `path`.
    pub fn comments(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        self.0.inputs.comments(path, text)
    }

    /// A plan for the probes that run when none is named: all but those on request that probe.toml does not switch on.
    pub fn default_plan(&self) -> Plan {
        self.registry().plan_of(self.0.inputs.default_probes().collect())
    }

    /// Runs those of the probes that have not run yet, together.
    pub fn need<'a>(&self, probes: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
        let plan = self.registry().plan_for(probes)?;
        if !plan.is_empty() {
            self.run(&plan)?;
        }
        Ok(())
    }

    /// Like [`need`](Self::need), for a question about some files. A probe that works file by file may leave the others for
    /// later, and if it has done so before, it runs again. With `None` it leaves out nothing.
    pub fn need_for(&self, probes: &[&str], focus: Option<Focus>) -> Result<(), Error> {
        let state = &self.0.state;
        for probe in probes.iter().filter(|probe| lock(&state.deferring).remove(**probe)) {
            state.forget(probe);
        }
        *lock(&state.focus) = focus;
        let result = self.need(probes.iter().copied());
        *lock(&state.focus) = None;
        result
    }

    /// Whether a probe has left some files for later.
    pub fn has_deferred(&self, probe: &str) -> bool {
        lock(&self.0.state.deferring).contains(probe)
    }

    /// Shrinks the cache to the latest results, and to the pieces that those of this snapshot's next version will be made of.
    pub fn prune_cache(&self) -> Removed {
        let snapshot = self.snapshot();
        let key = |file: &String| Some(facts::key(path::extension(file), snapshot.digest(file).ok()?));
        let keys: Vec<Digest> = snapshot.paths().par_iter().filter_map(key).collect();
        self.0.stores.cache.as_ref().map(|cache| cache.prune(keys)).unwrap_or_default()
    }

    /// Stores the facts that have been extracted.
    fn save_facts(&self) {
        let Some(cache) = &self.0.stores.cache else { return };
        let families: Vec<_> = lock(&self.0.state.families).values().cloned().collect();
        families.par_iter().filter_map(|family| family.packs.get()).for_each(|packs| packs.save(cache));
    }

    fn finish_storing(&self) {
        if let Some(error) = self.0.stores.finish() {
            let folder = self.0.inputs.places.cache.display();
            let message = format!("cannot write to the cache in {folder}: {error}; make room, or pass --cache-dir DIR");
            self.0.observer.warn(&message);
        }
    }

    /// Installs the plan's tools that are missing and have a pinned package.
    pub fn install_tools(&self, plan: &Plan) -> Result<(), Error> {
        let Inputs { tools, config, .. } = &self.0.inputs;
        let observer = &self.0.observer;
        let running = plan.0.iter().filter(|probe| config.switched_off_by(probe).is_none());
        let wanted = running.flat_map(|probe| config.wanted_tools(probe, tools));
        let has_any =
            |extensions: &[&str]| !self.snapshot().files(&Select::extensions(extensions.iter().copied())).is_empty();
        // In a folder without sources, the tools are being installed for later.
        let has_sources = self.registry().languages().any(|language| has_any(language.extensions));
        let is_of_use = |tool: &Tool| tool.extensions.is_empty() || has_any(tool.extensions);
        for tool in wanted.filter(|tool| (is_of_use(tool) || !has_sources) && tools.needs_install(tool)) {
            let task = format!("installing {}", tool.name);
            observer.started(&task);
            let installed = tools.install(&tool);
            observer.finished(&task);
            match installed {
                Err(error) if tool.pinned_wheel.is_some() && !has_sources => observer.warn(&error.to_string()),
                other => other.map_err(Error::usage)?,
            }
        }
        Ok(())
    }

    /// Brings the plan's sidecars up to date, and writes run.json. A probe runs once in a session, and
    /// the report covers all that have.
    pub fn run(&self, plan: &Plan) -> Result<RunReport, Error> {
        let run = &self.0;
        let due = Plan(plan.0.iter().copied().filter(|probe| run.state.finished(probe.info.id).is_none()).collect());
        if due.is_empty() && !plan.is_empty() {
            return Ok(RunReport::new(&lock(&run.state.reports)));
        }
        run.stores.output.prepare()?;
        lock(&run.state.planned).extend(due.0.iter().map(|probe| probe.info.id));
        run.state.parsed.share_among(due.0.len());
        let probes = schedule::run(run, &due);
        self.save_facts();
        if let Some(commit) = run.inputs.snapshot.commit() {
            run.stores.keep_blob_digests(commit);
        }
        self.finish_storing();
        let mut runs = lock(&run.state.reports);
        runs.extend(probes?);
        let report = RunReport::new(&runs);
        let json = serde_json::to_string_pretty(&report).expect("a report serialises") + "\n";
        run.stores.output.write("run.json", json.as_bytes()).map_err(|error| run.stores.output.unwritable(error))?;
        lock(&run.state.wrong_setting).take().map_or(Ok(report), Err)
    }
}
