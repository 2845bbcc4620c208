//! One snapshot of a repository, with the tools, grammars and cache to probe it with.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use probe_cache::{Cache, Remote, Seal};
use probe_exec::{Environment, Tools};
use probe_grammar::Verified;
use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, OnDisk, Select, ToolVersion, text};
use probe_source::{BlindSpot, Git, Snapshot, WorkTreeOptions};

use crate::host::ParsedSources;
use crate::output::OutputFolder;
use crate::runner::Finished;
use crate::trace::{Answer, Question};
use crate::{ByteSize, Config, Error, Observer, Places, Plan, Quiet, Registry, RunReport, lock, schedule, suggest};

pub struct Options {
    pub places: Places,
    pub cache_mode: CacheMode,
    pub cache_max_size: ByteSize,
    pub seal: Seal,
    pub remote: Option<Box<dyn Remote>>,
    pub shard: Option<Shard>,
    /// The programs named with `--tool`.
    pub tools: Vec<(String, PathBuf)>,
    pub grammar_folder: Option<PathBuf>,
    /// Settings that override probe.toml's, as `PROBE.KEY=VALUE`.
    pub overrides: Vec<String>,
    /// Files to probe instead of the root's.
    pub files: Option<BTreeMap<String, Vec<u8>>>,
    pub observer: Arc<dyn Observer>,
}

impl Options {
    pub const DEFAULT_CACHE_MAX_SIZE: ByteSize = ByteSize(2 << 30);

    pub fn new(places: Places) -> Self {
        Self {
            places,
            cache_mode: CacheMode::Use,
            cache_max_size: Self::DEFAULT_CACHE_MAX_SIZE,
            seal: Seal::default(),
            remote: None,
            shard: None,
            tools: Vec::new(),
            grammar_folder: None,
            overrides: Vec::new(),
            files: None,
            observer: Arc::new(Quiet),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheMode {
    Use,
    /// Neither read nor written.
    Off,
    /// Written but not read.
    Rebuild,
    /// Everything is computed, and compared with what the cache has.
    Verify,
}

/// Part `index` of `count`, from 1.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard =
            text.split_once('/').and_then(|(i, n)| Some(Self { index: i.parse().ok()?, count: n.parse().ok()? }));
        let shard = shard.filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or_else(|| "write it as I/N with I from 1 to N, such as 2/4".to_owned())
    }
}

pub struct Session(pub(crate) Arc<World>);

/// Shared with probes' threads, which a timeout may leave running.
pub(crate) struct World {
    pub(crate) registry: Registry,
    pub(crate) config: Config,
    pub(crate) snapshot: Snapshot,
    pub(crate) git: Option<Arc<Git>>,
    pub(crate) head: Option<String>,
    pub(crate) grammars: Vec<Verified>,
    pub(crate) tools: Tools,
    pub(crate) output: OutputFolder,
    pub(crate) cache: Option<Cache>,
    pub(crate) cache_mode: CacheMode,
    cache_max_size: ByteSize,
    pub(crate) shard: Option<Shard>,
    pub(crate) observer: Arc<dyn Observer>,
    pub(crate) places: Places,
    pub(crate) finished: Mutex<BTreeMap<&'static str, Arc<Finished>>>,
    pub(crate) parsed: ParsedSources,
}

impl Session {
    /// Takes the snapshot and verifies the grammars. It writes nothing.
    pub fn open(registry: Registry, mut options: Options) -> Result<Self, Error> {
        let (places, observer) = (options.places, options.observer);
        let config = match &options.files {
            Some(files) => {
                let bytes = files.get(crate::config::FILE).cloned().unwrap_or_default();
                Config::parse(&text::decode(bytes), &options.overrides, &registry)?
            }
            None => Config::load(&places.root, &options.overrides, &registry)?,
        };
        let declared: Vec<&str> = registry.tools().iter().map(|tool| tool.name).collect();
        if let Some((name, _)) = options.tools.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            return Err(Error::Usage(format!("--tool: no probe uses `{name}`; {}", suggest(name, declared))));
        }

        let verify = || probe_grammar::verify(&registry.grammars(), options.grammar_folder.as_deref());
        let open_git = || if options.files.is_none() { Git::open(&places.root) } else { Ok(None) };
        let (git, grammars) = rayon::join(open_git, verify);
        let (grammars, git) = (grammars?, git.map_err(Error::usage)?.map(Arc::new));
        let output = OutputFolder::open(&places, git.as_deref(), options.cache_mode == CacheMode::Use)?;
        let snapshot = match options.files {
            Some(files) => Snapshot::in_memory(files, &config.excluded, config.max_file_bytes),
            None => {
                let listing = WorkTreeOptions {
                    git: git.clone(),
                    exclude: config.excluded.clone(),
                    own_folders: vec![places.output.clone(), places.cache.clone()],
                    max_file_bytes: config.max_file_bytes,
                    memo: output.memo.clone(),
                };
                Snapshot::of_work_tree(&places.root, listing).map_err(Error::usage)?
            }
        };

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
        Ok(Self(Arc::new(World {
            tools: tools.map_err(Error::usage)?,
            head: git.as_ref().and_then(|git| git.head()),
            cache_mode: options.cache_mode,
            cache_max_size: options.cache_max_size,
            shard: options.shard,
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

    pub fn tools(&self) -> &Tools {
        &self.0.tools
    }

    /// Installs the plan's tools that are missing and have a pinned package.
    pub fn install_tools(&self, plan: &Plan) -> Result<(), Error> {
        let World { tools, observer, .. } = &*self.0;
        for tool in plan.0.iter().flat_map(|probe| probe.info.tools).filter(|tool| tools.needs_install(tool)) {
            let task = format!("installing {}", tool.name);
            observer.started(&task);
            let installed = tools.install(tool);
            observer.finished(&task);
            installed.map_err(Error::usage)?;
        }
        Ok(())
    }

    /// Brings the plan's sidecars up to date, and writes run.json.
    pub fn run(&self, plan: &Plan) -> Result<RunReport, Error> {
        let world = &self.0;
        world.output.prepare()?;
        world.parsed.share_among(plan);
        let probes = schedule::run(world, plan);
        if world.cache_mode != CacheMode::Off {
            world.output.save_memo();
        }
        if let Some(error) = world.cache.as_ref().and_then(|cache| cache.finish(world.cache_max_size.0)) {
            let folder = world.places.cache.display();
            world
                .observer
                .warn(&format!("cannot write to the cache in {folder}: {error}; make room, or pass --cache-dir DIR"));
        }
        let report = RunReport { probes: probes? };
        let json = serde_json::to_string_pretty(&report).expect("a report serialises") + "\n";
        world.output.write("run.json", json.as_bytes()).map_err(|error| world.output.unwritable(error))?;
        Ok(report)
    }
}

impl World {
    /// The present answer to a question from a trace. Slices are those of this run.
    pub(crate) fn answer(&self, question: &Question) -> Answer {
        let (snapshot, disk) = (&self.snapshot, self.snapshot.disk());
        let absent = Answer::Fault(ReadFault::NotFound);
        match question {
            Question::Tool(name) => {
                let tool = self.registry.tools().into_iter().find(|tool| tool.name == name);
                Answer::Tool(tool.map_or(ToolVersion::Missing, |tool| self.tools.version(&tool)))
            }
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
        let blind: Vec<String> =
            self.blind_spots(select).map(|spot| format!("{} ({})", spot.path, spot.cause)).collect();
        Answer::names(&files.iter().copied().chain(blind.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    pub(crate) fn blind_spots(&self, select: &Select) -> impl Iterator<Item = &BlindSpot> {
        let hides =
            |spot: &&BlindSpot| if spot.is_folder { select.reaches(&spot.path) } else { select.matches(&spot.path) };
        self.snapshot.blind_spots().iter().filter(hides)
    }

    pub(crate) fn grammar(&self, name: &str) -> Option<&Verified> {
        self.grammars.iter().find(|grammar| grammar.locked.language == name)
    }

    pub(crate) fn finished(&self, probe: &str) -> Option<Arc<Finished>> {
        lock(&self.finished).get(probe).cloned()
    }
}
