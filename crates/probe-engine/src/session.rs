//! One snapshot of a repository, with the tools, grammars and cache to probe it with.

mod hooks;
mod results;
mod status;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use probe_cache::Cache;
use probe_exec::{Environment, Tools};
use probe_sdk::text;
use probe_sdk::tree_sitter::Tree;
use probe_source::{Git, Scope, Snapshot};

use crate::inputs::Inputs;
use crate::output::OutputFolder;
use crate::run::Run;
use crate::state::State;
use crate::stores::Stores;
use crate::{CacheMode, Config, Error, Options, Plan, Registry, RunReport, Subject, lock, schedule, suggest};

/// The engine's front. It brings probes up to date on one snapshot, and gives their results.
pub struct Session(Arc<Run>);

impl Session {
    /// Takes the snapshot and verifies the grammars. It writes nothing.
    pub fn open(registry: Registry, mut options: Options) -> Result<Self, Error> {
        let places = options.places;
        let observer = options.observer;
        let declared: Vec<&str> = registry.tools().iter().map(|tool| tool.name).collect();
        if let Some((name, _)) = options.tools.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            return Err(Error::Usage(format!("--tool: no probe uses `{name}`; {}", suggest(name, declared))));
        }

        let verify = || probe_grammar::verify(&registry.grammars(), options.grammar_folder.as_deref());
        let open_git = || if matches!(options.subject, Subject::Files(_)) { Ok(None) } else { Git::open(&places.root) };
        let (git, grammars) = rayon::join(open_git, verify);
        let grammars = grammars?;
        let git = git?.map(Arc::new);
        let history = || git.clone().ok_or_else(|| places.outside_git());
        let is_own_config = options.config.is_none();
        let config = match (options.config, &options.subject) {
            (Some(text), _) => text,
            (None, Subject::WorkTree) => Config::read(&places.root, git.as_deref())?,
            (None, Subject::Commit(commit)) => text::decode(history()?.file(commit, Config::FILE)?.unwrap_or_default()),
            (None, Subject::Files(files)) => text::decode(files.get(Config::FILE).cloned().unwrap_or_default()),
        };
        let config = Config::parse(&config, &options.overrides, &registry).map_err(|error| match &options.subject {
            Subject::Commit(commit) if is_own_config => Error::Usage(format!("in {}, {error}", commit.short())),
            _ => error,
        })?;

        let output =
            OutputFolder::open(&places, git.as_deref(), options.cache_mode == CacheMode::Use, options.writes_output)?;
        let inside = |folder: &PathBuf| probe_os::relative(folder, &places.root);
        let scope = Scope {
            exclude: config.excluded.clone(),
            own_folders: [&places.output, &places.cache].into_iter().filter_map(inside).collect(),
            max_file_bytes: config.max_file_bytes,
        };
        let (snapshot, head) = match options.subject {
            Subject::Files(files) => (Snapshot::in_memory(files, scope), None),
            Subject::Commit(commit) => (Snapshot::of_commit(history()?, &commit, scope)?, Some(commit)),
            Subject::WorkTree if git.as_ref().is_some_and(|git| !git.has_work_tree()) => {
                return Err(Error::usage(
                    "a bare repository has no work tree; `run`, `query` and `graph` take `--rev HEAD`, and `diff` and `bisect` take commits",
                ));
            }
            Subject::WorkTree => (
                Snapshot::of_work_tree(&places.root, git.clone(), scope, output.memo.clone())?,
                git.as_ref().and_then(|git| git.head()),
            ),
        };

        let snapshot = if options.overlay.is_empty() { snapshot } else { snapshot.overlaid(options.overlay) };

        if let Some(folder) = places.hiding_other_files() {
            observer.warn(&format!(
                "{} holds other files, which are not probed; give --out and --cache-dir folders of their own",
                folder.display()
            ));
        }
        if options.cache_mode != CacheMode::Off && git.as_ref().is_some_and(|git| git.tracks(&places.cache)) {
            let folder = places.cache.display();
            observer.warn(&format!(
                "git tracks files in the cache folder {folder}, so it is not used: a commit could have planted \
                 results there. Remove them with `git rm -r`, or pass --cache-dir DIR"
            ));
            options.cache_mode = CacheMode::Off;
        }
        let cache =
            (options.cache_mode != CacheMode::Off).then(|| Cache::open(&places.cache, options.seal, options.remote));
        let tools = Tools::new(Environment::new(Some(places.untrusted())), &options.tools, output.memo.clone());
        let stores = Stores { output, cache, cache_mode: options.cache_mode, cache_max_size: options.cache_max_size };
        if let Some(commit) = snapshot.commit() {
            stores.recall_blob_digests(commit);
        }
        let inputs =
            Inputs { tools: tools.map_err(Error::usage)?, registry, config, places, snapshot, git, head, grammars };
        let shard = options.shard;
        let threads = options.threads;
        Ok(Self(Arc::new(Run { inputs, stores, state: State::default(), shard, threads, observer })))
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.0.inputs.snapshot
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

    /// Installs the plan's tools that are missing and have a pinned package.
    pub fn install_tools(&self, plan: &Plan) -> Result<(), Error> {
        let Inputs { tools, config, .. } = &self.0.inputs;
        let observer = &self.0.observer;
        let running = plan.0.iter().filter(|probe| config.switched_off_by(probe).is_none());
        let wanted = running.flat_map(|probe| config.wanted_tools(probe, tools));
        for tool in wanted.filter(|tool| tools.needs_install(tool)) {
            let task = format!("installing {}", tool.name);
            observer.started(&task);
            let installed = tools.install(&tool);
            observer.finished(&task);
            installed.map_err(Error::usage)?;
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
        if let Some(commit) = run.inputs.snapshot.commit() {
            run.stores.keep_blob_digests(commit);
        }
        if let Some(error) = run.stores.finish() {
            let folder = run.inputs.places.cache.display();
            run.observer
                .warn(&format!("cannot write to the cache in {folder}: {error}; make room, or pass --cache-dir DIR"));
        }
        let mut runs = lock(&run.state.reports);
        runs.extend(probes?);
        let report = RunReport::new(&runs);
        let json = serde_json::to_string_pretty(&report).expect("a report serialises") + "\n";
        run.stores.output.write("run.json", json.as_bytes()).map_err(|error| run.stores.output.unwritable(error))?;
        lock(&run.state.wrong_setting).take().map_or(Ok(report), Err)
    }
}
