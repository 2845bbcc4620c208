//! One snapshot of a repository, with the tools, grammars and cache to probe it with.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use probe_cache::{Cache, FactPacks};
use probe_exec::{Environment, Tools};
use probe_grammar::Verified;
use probe_sdk::host::ReadFault;
use probe_sdk::{BlindSpotKind, Digest, OnDisk, Select, ToolVersion, text};
use probe_source::{CommitId, Git, Hidden, Scope, Snapshot};

use crate::compute::{self, Computed};
use crate::host::ParsedSources;
use crate::output::OutputFolder;
use crate::record::Identity;
use crate::runner::Finished;
use crate::trace::{Answer, Question};
use crate::{
    ByteSize, CacheMode, Config, Error, Observer, Options, Places, Plan, ProbeRun, Registry, RunReport, Shard, Subject,
    lock, schedule, suggest,
};

/// The family of packs that holds the digest of each git blob that has been read.
const BLOB_DIGESTS: &str = "git blobs 1";

pub struct Session(pub(crate) Arc<World>);

/// Shared with probes' threads, which a timeout may leave running.
pub(crate) struct World {
    pub(crate) registry: Registry,
    pub(crate) config: Config,
    pub(crate) snapshot: Snapshot,
    pub(crate) git: Option<Arc<Git>>,
    /// The commit that is probed, or else the one that is checked out.
    pub(crate) head: Option<CommitId>,
    pub(crate) grammars: Vec<Verified>,
    pub(crate) tools: Tools,
    pub(crate) output: OutputFolder,
    pub(crate) cache: Option<Cache>,
    pub(crate) cache_mode: CacheMode,
    cache_max_size: ByteSize,
    pub(crate) shard: Option<Shard>,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) observer: Arc<dyn Observer>,
    pub(crate) places: Places,
    pub(crate) finished: Mutex<BTreeMap<&'static str, Arc<Finished>>>,
    runs: Mutex<Vec<ProbeRun>>,
    /// A mistake in probe.toml that a probe found while it ran.
    pub(crate) wrong_setting: Mutex<Option<Error>>,
    pub(crate) parsed: ParsedSources,
}

impl Session {
    /// Takes the snapshot and verifies the grammars. It writes nothing.
    pub fn open(registry: Registry, mut options: Options) -> Result<Self, Error> {
        let (places, observer) = (options.places, options.observer);
        let declared: Vec<&str> = registry.tools().iter().map(|tool| tool.name).collect();
        if let Some((name, _)) = options.tools.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            return Err(Error::Usage(format!("--tool: no probe uses `{name}`; {}", suggest(name, declared))));
        }

        let verify = || probe_grammar::verify(&registry.grammars(), options.grammar_folder.as_deref());
        let open_git = || if matches!(options.subject, Subject::Files(_)) { Ok(None) } else { Git::open(&places.root) };
        let (git, grammars) = rayon::join(open_git, verify);
        let (grammars, git) = (grammars?, git?.map(Arc::new));
        let history = || git.clone().ok_or_else(|| places.outside_git());
        let is_own_config = options.config.is_none();
        let config = match (options.config, &options.subject) {
            (Some(text), _) => text,
            (None, Subject::WorkTree) => Config::read(&places.root)?,
            (None, Subject::Commit(commit)) => text::decode(history()?.file(commit, Config::FILE)?.unwrap_or_default()),
            (None, Subject::Files(files)) => text::decode(files.get(Config::FILE).cloned().unwrap_or_default()),
        };
        let config = Config::parse(&config, &options.overrides, &registry).map_err(|error| match &options.subject {
            Subject::Commit(commit) if is_own_config => Error::Usage(format!("in {}, {error}", commit.short())),
            _ => error,
        })?;

        let output =
            OutputFolder::open(&places, git.as_deref(), options.cache_mode == CacheMode::Use, options.writes_output)?;
        let inside = |folder: &PathBuf| Some(folder.strip_prefix(&places.root).ok()?.to_str()?.to_owned());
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
        if let (Some(commit), Some(cache), CacheMode::Use) = (snapshot.commit(), &cache, options.cache_mode) {
            let known = FactPacks::open(cache, Digest::of(BLOB_DIGESTS));
            commit.recall(|key| known.get(key));
        }
        let tools = Tools::new(Environment::new(Some(places.untrusted())), &options.tools, output.memo.clone());
        Ok(Self(Arc::new(World {
            tools: tools.map_err(Error::usage)?,
            head,
            runs: Mutex::default(),
            wrong_setting: Mutex::default(),
            cache_mode: options.cache_mode,
            cache_max_size: options.cache_max_size,
            shard: options.shard,
            threads: options.threads,
            finished: Mutex::default(),
            parsed: ParsedSources::default(),
            registry,
            config,
            snapshot,
            git,
            grammars,
            output,
            cache,
            observer,
            places,
        })))
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.0.snapshot
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    pub fn git(&self) -> Option<&Git> {
        self.0.git.as_deref()
    }

    pub fn tools(&self) -> &Tools {
        &self.0.tools
    }

    /// Installs the plan's tools that are missing and have a pinned package.
    pub fn install_tools(&self, plan: &Plan) -> Result<(), Error> {
        let World { tools, observer, config, .. } = &*self.0;
        let wanted = plan.0.iter().flat_map(|probe| config.wanted_tools(probe, tools));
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
        let world = &self.0;
        let due = Plan(plan.0.iter().copied().filter(|probe| world.finished(probe.info.id).is_none()).collect());
        if due.is_empty() && !plan.is_empty() {
            return Ok(RunReport { probes: lock(&world.runs).clone() });
        }
        world.output.prepare()?;
        world.parsed.share_among(&due);
        let probes = schedule::run(world, &due);
        world.keep_blob_digests();
        if world.cache_mode != CacheMode::Off {
            world.output.save_memo();
        }
        if let Some(error) = world.cache.as_ref().and_then(|cache| cache.finish(world.cache_max_size.0)) {
            let folder = world.places.cache.display();
            world
                .observer
                .warn(&format!("cannot write to the cache in {folder}: {error}; make room, or pass --cache-dir DIR"));
        }
        let mut runs = lock(&world.runs);
        runs.extend(probes?);
        let report = RunReport { probes: runs.clone() };
        let json = serde_json::to_string_pretty(&report).expect("a report serialises") + "\n";
        world.output.write("run.json", json.as_bytes()).map_err(|error| world.output.unwritable(error))?;
        lock(&world.wrong_setting).take().map_or(Ok(report), Err)
    }
}

impl World {
    /// A sidecar or an artifact of a probe that has finished. Since then, another run may have replaced the
    /// one in the output folder, and the cache may have been cleared.
    pub(crate) fn stored(self: &Arc<Self>, probe: &str, name: &str, digest: Digest) -> Option<Vec<u8>> {
        self.output.read(name, digest).or_else(|| self.cache.as_ref()?.object(digest)).or_else(|| {
            let probe = self.registry.get(probe).ok()?;
            let Computed { sidecar, artifacts, .. } =
                compute::run(self, probe, Identity::of(probe, &self.config), None);
            artifacts.into_iter().chain([sidecar]).find(|bytes| Digest::of(bytes) == digest)
        })
    }

    fn keep_blob_digests(&self) {
        let learnt = self.snapshot.commit().map(|commit| commit.learnt()).unwrap_or_default();
        if let (Some(cache), Some(commit), false) = (&self.cache, self.snapshot.commit(), learnt.is_empty()) {
            let known = FactPacks::open(cache, Digest::of(BLOB_DIGESTS));
            // This marks the commit's other blobs as used, which keeps them when packs are merged.
            commit.recall(|key| known.get(key));
            learnt.into_iter().for_each(|(key, value)| known.add(key, value));
            known.save();
        }
    }

    /// The present answer to a question from a trace. Slices are those of this run.
    pub(crate) fn answer(&self, question: &Question) -> Answer {
        let (snapshot, disk) = (&self.snapshot, self.snapshot.disk());
        let absent = Answer::Fault(ReadFault::NotFound);
        match question {
            Question::Tool(name) => {
                let tool = self.registry.tools().into_iter().find(|tool| tool.name == name);
                let (version, output) = tool.map_or((ToolVersion::Missing, None), |tool| self.tools.identity(&tool));
                Answer::Tool(version, output)
            }
            Question::ToolIsNamed(name) => Answer::Flag(self.tools.is_named(name)),
            Question::DeclaredTools => {
                Answer::names(&self.registry.tools().iter().map(|tool| tool.name).collect::<Vec<_>>())
            }
            Question::Grammar(name) => self.grammar(name).map_or(absent, |grammar| Answer::Digest(grammar.digest)),
            Question::Content(path) => Answer::content(snapshot.digest(path)),
            Question::Listing(select) => self.listing_answer(select, &snapshot.files(select)),
            Question::Links => Answer::names(&snapshot.links()),
            Question::Resolve(path) => Answer::names(snapshot.resolve(path).as_slice()),
            Question::IsIgnored(path) => Answer::Flag(snapshot.is_ignored(path)),
            Question::UnlistedContent(path) => disk.map_or(absent, |disk| Answer::content(disk.digest_unlisted(path))),
            Question::UnlistedListing(select) => {
                Answer::names(&disk.map(|disk| disk.unlisted_files(select)).unwrap_or_default())
            }
            Question::Excluded(select) => {
                Answer::names(&disk.map(|disk| disk.excluded_files(select)).unwrap_or_default())
            }
            Question::Hidden(select) => Answer::names(&self.hidden(select).map(describe).collect::<Vec<_>>()),
            Question::UnlistedLookup(path) => Answer::OnDisk(disk.map_or(OnDisk::Absent, |disk| disk.lookup(path))),
            Question::UnlistedChildren(folder) => {
                Answer::names(&disk.map(|disk| disk.children(folder)).unwrap_or_default())
            }
            Question::UnlistedTree(select) => {
                Answer::Digest(disk.map_or(Digest::of(""), |disk| disk.tree_digest(select)))
            }
            Question::Slice(probe) => {
                self.finished(probe).map_or(absent, |done| Answer::Digest(done.record.slice_digest))
            }
        }
    }

    /// A listing's answer takes in what could not be listed, since the sidecar reports that.
    pub(crate) fn listing_answer(&self, select: &Select, files: &[&str]) -> Answer {
        let blind: Vec<String> = self.gaps_in_listing(select).map(describe).collect();
        Answer::names(&files.iter().copied().chain(blind.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    pub(crate) fn hidden(&self, select: &Select) -> impl Iterator<Item = &Hidden> {
        self.snapshot.hidden().iter().filter(|hidden| hidden.may_hold(select))
    }

    /// A submodule's files are not this repository's, so a listing is whole without them.
    pub(crate) fn gaps_in_listing(&self, select: &Select) -> impl Iterator<Item = &Hidden> {
        self.hidden(select).filter(|hidden| hidden.kind != BlindSpotKind::Submodule)
    }

    pub(crate) fn grammar(&self, name: &str) -> Option<&Verified> {
        self.grammars.iter().find(|grammar| grammar.locked.language == name)
    }

    pub(crate) fn finished(&self, probe: &str) -> Option<Arc<Finished>> {
        lock(&self.finished).get(probe).cloned()
    }
}

fn describe(hidden: &Hidden) -> String {
    format!("{} ({})", hidden.path, hidden.cause)
}
