//! Opens a session: its settings, its snapshot and its stores.

use std::path::PathBuf;
use std::sync::Arc;

use probe_cache::{Cache, RemoteAccess};
use probe_exec::{Environment, Tools};
use probe_grammar::Verified;
use probe_sdk::{Digest, text};
use probe_source::{Git, Scope, Snapshot, Surroundings};

use super::Session;
use crate::inputs::Inputs;
use crate::memory::KeptWorkTree;
use crate::objects::Objects;
use crate::output::OutputFolder;
use crate::run::Run;
use crate::state::State;
use crate::stores::Stores;
use crate::{CODE_DIGEST, CacheMode, Config, Error, Options, Registry, Subject, lock, suggest};

impl Session {
    /// Takes the snapshot and verifies the grammars. It writes nothing.
    pub fn open(registry: Registry, options: Options) -> Result<Self, Error> {
        let places = &options.places;
        let declared: Vec<&str> = registry.tools().iter().map(|tool| tool.name).collect();
        if let Some((name, _)) = options.tools.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            return Err(Error::Usage(format!("--tool: no probe uses `{name}`; {}", suggest(name, declared))));
        }

        let is_plain_work_tree = matches!(options.subject, Subject::WorkTree) && options.overlay.is_empty();
        let mut sentinel = options.memory.work_tree.as_ref().filter(|_| is_plain_work_tree).map(lock);
        let kept = sentinel.as_mut().and_then(|sentinel| sentinel.unchanged().cloned());
        let open_git = || match (&kept, &options.subject) {
            (Some(kept), _) => Ok(kept.git.clone()),
            (_, Subject::Files(_)) => Ok(None),
            (_, Subject::Commit(_)) if let Some(git) = lock(&options.memory.git).upgrade() => Ok(Some(git)),
            _ => Git::open(&places.root).map(|git| git.map(Arc::new)),
        };
        let (git, grammars) = rayon::join(open_git, || verified_grammars(&registry, &options));
        let grammars = grammars?;
        let git = git?;
        *lock(&options.memory.git) = git.as_ref().map(Arc::downgrade).unwrap_or_default();
        let config = read_config(&registry, &options, git.as_deref())?;
        let kept = kept.filter(|kept| kept.config == config.text());

        let output = OutputFolder::open(git.as_deref(), &options, kept.as_ref().map(|kept| kept.memo.clone()))?;
        let snapshot = match (kept, sentinel) {
            (Some(kept), _) => kept.snapshot,
            (None, None) => Arc::new(take_snapshot(&options, &config, &git, &output)?),
            (None, Some(mut sentinel)) => {
                let around = Surroundings::of(&places.root, git.as_deref());
                let snapshot = Arc::new(take_snapshot(&options, &config, &git, &output)?);
                let config = config.text().to_owned();
                let kept =
                    KeptWorkTree { git: git.clone(), config, memo: output.memo.clone(), snapshot: snapshot.clone() };
                sentinel.keep(&snapshot, around, kept);
                snapshot
            }
        };
        let head = match &options.subject {
            Subject::Files(_) => None,
            Subject::Commit(commit) => Some(*commit),
            Subject::WorkTree => git.as_ref().and_then(|git| git.head()),
        };

        let tools = Tools::new(Environment::new(Some(places.untrusted())), &options.tools, output.memo.clone());
        let stores = open_stores(&options, git.as_deref(), output);
        if let Some(commit) = snapshot.commit() {
            stores.recall_blob_digests(commit);
        }
        let Options { places, memory, shard, threads, observer, .. } = options;
        let inputs =
            Inputs { tools: tools.map_err(Error::usage)?, registry, config, places, snapshot, git, head, grammars };
        Ok(Self(Arc::new(Run { inputs, stores, state: State::default(), memory, shard, threads, observer })))
    }
}

/// What was verified once stays so, since it is those very bytes that are loaded.
fn verified_grammars(registry: &Registry, options: &Options) -> Result<Arc<Vec<Verified>>, Error> {
    if let Some(grammars) = options.memory.grammars.get() {
        return Ok(grammars.clone());
    }
    let grammars = probe_grammar::verify(&registry.grammars(), options.grammar_folder.as_deref())?;
    Ok(options.memory.grammars.get_or_init(|| Arc::new(grammars)).clone())
}

fn read_config(registry: &Registry, options: &Options, git: Option<&Git>) -> Result<Config, Error> {
    let text = match (&options.config, &options.subject) {
        (Some(text), _) => text.clone(),
        (None, Subject::WorkTree) => Config::read(&options.places.root, git)?,
        (None, Subject::Commit(commit)) => text::decode(
            git.ok_or_else(|| options.places.outside_git())?.file(commit, Config::FILE)?.unwrap_or_default(),
        ),
        (None, Subject::Files(files)) => text::decode(files.get(Config::FILE).cloned().unwrap_or_default()),
    };
    Config::parse(&text, &options.overrides, registry).map_err(|error| match &options.subject {
        Subject::Commit(commit) if options.config.is_none() => Error::Usage(format!("in {}, {error}", commit.short())),
        _ => error,
    })
}

impl Config {
    /// What a snapshot takes in.
    pub fn scope(&self, places: &crate::Places) -> Scope {
        let inside = |folder: &PathBuf| probe_os::relative(folder, &places.root);
        Scope {
            exclude: self.excluded.clone(),
            own_folders: [&places.output, &places.cache].into_iter().filter_map(inside).collect(),
            max_file_bytes: self.max_file_bytes,
        }
    }
}

fn take_snapshot(
    options: &Options,
    config: &Config,
    git: &Option<Arc<Git>>,
    output: &OutputFolder,
) -> Result<Snapshot, Error> {
    let places = &options.places;
    let scope = config.scope(places);
    let snapshot = match &options.subject {
        Subject::Files(files) => Snapshot::in_memory(files.clone(), scope),
        Subject::Commit(commit) => {
            Snapshot::of_commit(git.clone().ok_or_else(|| places.outside_git())?, commit, scope)?
        }
        Subject::WorkTree if git.as_ref().is_some_and(|git| !git.has_work_tree()) => {
            return Err(Error::usage(
                "a bare repository has no work tree; `run`, `query` and `graph` take `--rev HEAD`, and `diff` and `bisect` take commits",
            ));
        }
        Subject::WorkTree => Snapshot::of_work_tree(&places.root, git.clone(), scope, output.memo.clone())?,
    };
    Ok(if options.overlay.is_empty() { snapshot } else { snapshot.overlaid(options.overlay.clone()) })
}

fn open_stores(options: &Options, git: Option<&Git>, output: OutputFolder) -> Stores {
    let Options { places, observer, .. } = options;
    if let Some(folder) = places.hiding_other_files() {
        observer.warn(&format!(
            "{} holds other files, which are not probed; give --out and --cache-dir folders of their own",
            folder.display()
        ));
    }
    let mut cache_mode = options.cache_mode;
    if cache_mode != CacheMode::Off && git.is_some_and(|git| git.tracks(&places.cache)) {
        let folder = places.cache.display();
        observer.warn(&format!(
            "git tracks files in the cache folder {folder}, so it is not used: a commit could have planted \
             results there. Remove them with `git rm -r`, or pass --cache-dir DIR"
        ));
        cache_mode = CacheMode::Off;
    }
    let remote = options.remote.clone().map(|store| RemoteAccess {
        store,
        version: Digest::of(CODE_DIGEST),
        shard: options.shard.map(|shard| (shard.index, shard.count)),
    });
    Stores {
        objects: Objects::new(output.objects_folder()),
        output,
        cache: (cache_mode != CacheMode::Off).then(|| Cache::open(&places.cache, options.seal, remote)),
        cache_mode,
        cache_max_size: options.cache_max_size,
    }
}
