//! Runs a probe on an in-memory repository, and checks that it keeps the contract.
//!
//! ```no_run
//! # fn example<MyProbe: probe_sdk::Probe>() {
//! use probe_testkit::Repo;
//!
//! let repo = Repo::new().file("src/a.ts", "export const a = 1;");
//! let run = repo.run::<MyProbe>();
//! assert!(run.findings.is_empty());
//! repo.assert_conforms::<MyProbe>();
//! # }
//! ```
//!
//! The probes that it requires must be linked into the test, as with `use probe_javascript as _;`.
//! Everything here panics on failure, as a test should.

#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use probe_engine::{CacheMode, CacheUse, Options, Places, Registry, Session, Sidecar, Subject};
use probe_sdk::facts::{Declaration, Declarations};
use probe_sdk::host::{Registration, inventory};
use probe_sdk::{Confidence, Diagnostic, Finding, Probe, Status};
use serde_json::Value;

/// The files of a repository. A probe.toml among them configures the probes.
#[derive(Debug, Clone, Default)]
pub struct Repo {
    files: BTreeMap<String, Vec<u8>>,
    tools: Vec<(String, PathBuf)>,
}

/// What a probe wrote in its sidecar.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run<S> {
    /// How it ended. It is never `failed` or `unavailable`.
    pub status: Status,
    /// How far the slice can be trusted.
    pub confidence: Confidence,
    /// Its slice.
    pub slice: S,
    /// Its findings, in the sidecar's order.
    pub findings: Vec<Finding>,
    /// Its diagnostics, in the sidecar's order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Repo {
    /// A repository with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// A repository from one text, in which each line `-- PATH` starts a file. The indentation of the
    /// first such line is removed from every line.
    pub fn parse(text: &str) -> Self {
        let first = text.lines().find(|line| line.trim_start().starts_with("-- ")).unwrap_or_default();
        let indentation = &first[..first.len() - first.trim_start().len()];
        let mut repo = Self::new();
        let mut current = None;
        for line in text.trim_end_matches(' ').lines().map(|line| line.strip_prefix(indentation).unwrap_or(line)) {
            match (line.strip_prefix("-- "), &mut current) {
                (Some(path), _) => current = Some(repo.files.entry(path.to_owned()).or_default()),
                (None, Some(file)) => file.extend(line.bytes().chain(*b"\n")),
                (None, None) => {}
            }
        }
        repo
    }

    /// Adds or replaces a file.
    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.to_owned(), content.as_ref().to_owned());
        self
    }

    /// Uses the program at `path` for the tool `name`, as `--tool` does.
    pub fn tool(mut self, name: &str, path: impl Into<PathBuf>) -> Self {
        self.tools.push((name.to_owned(), path.into()));
        self
    }

    /// Writes the files into `folder`.
    pub fn write_to(&self, folder: &Path) {
        fs::create_dir_all(folder).expect("the folder can be created");
        for (path, content) in &self.files {
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(&file, content)).expect(path);
        }
    }

    /// Runs `P`, and what it requires, without a cache. Panics if it gives no slice.
    #[track_caller]
    pub fn run<P: Probe>(&self) -> Run<P::Slice> {
        let mut sidecar = self.sidecar::<P>();
        let data = sidecar["data"].take();
        let Sidecar { status, confidence, findings, diagnostics, .. } =
            serde_json::from_value(sidecar).expect("a sidecar");
        assert!(
            !matches!(status, Status::Failed | Status::Unavailable),
            "{} is {status:?}: {diagnostics:#?}",
            P::INFO.id
        );
        let slice = serde_json::from_value(data).expect("the slice reads back from its JSON");
        Run { status, confidence, slice, findings, diagnostics }
    }

    /// Like [`run`](Self::run), but returns the whole sidecar, however the probe ended.
    #[track_caller]
    pub fn sidecar<P: Probe>(&self) -> Value {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let in_memory = |options: &mut Options| {
            options.cache_mode = CacheMode::Off;
            options.subject = Subject::Files(self.files.clone());
        };
        let (bytes, _) = self.execute::<P>(folder.path(), &folder.path().join("cache"), in_memory);
        serde_json::from_slice(&bytes).expect("a sidecar is JSON")
    }

    /// Checks that on this repository `P` gives a slice that matches its schema and reads back, and
    /// that its sidecar is the same on every run: cold or warm, on any number of threads, and in any folder. It then
    /// empties and deletes each file in turn, and checks that the warm sidecar equals a cold one.
    #[track_caller]
    pub fn assert_conforms<P: Probe>(&self) {
        let id = P::INFO.id;
        let temporary = tempfile::tempdir().expect("a temporary folder");
        let top = probe_os::canonical(temporary.path()).expect("the temporary folder exists");
        let [here, elsewhere, cache] = ["here", "quite (elsewhere)/é", "cache"].map(|name| top.join(name));
        self.write_to(&here);
        self.write_to(&elsewhere);

        let run = |root: &Path, mode| self.execute::<P>(root, &cache, |options| options.cache_mode = mode);
        let (cold, _) = run(&here, CacheMode::Use);
        let expected = String::from_utf8_lossy(&cold);
        let same = |(bytes, cache_use): (Vec<u8>, CacheUse), otherwise: &str| {
            assert_eq!(String::from_utf8_lossy(&bytes), expected, "{id} {otherwise}");
            cache_use
        };
        // Several times also because a hash map's order may repeat by chance.
        for threads in [1, 2, 7] {
            let on_threads = |options: &mut Options| {
                options.cache_mode = CacheMode::Off;
                options.threads = NonZeroUsize::new(threads);
            };
            same(self.execute::<P>(&here, &cache, on_threads), &format!("is not deterministic (threads: {threads})"));
        }
        same(run(&elsewhere, CacheMode::Off), "depends on the folder");
        let warm = same(run(&elsewhere, CacheMode::Use), "differs warm and cold");
        // Without the results, it runs again on its cached facts and units.
        fs::remove_dir_all(cache.join("probe-v1/results")).ok();
        same(run(&here, CacheMode::Use), "differs when its facts come from the cache");

        let sidecar: Value = serde_json::from_slice(&cold).expect("a sidecar is JSON");
        assert!(
            matches!(sidecar["status"].as_str(), Some("ok" | "partial" | "skipped")),
            "{id} gives no slice: {expected}"
        );
        assert!(warm == CacheUse::Hit || !P::INFO.cacheable, "{id} misses the cache on a second run: {expected}");
        assert!(!expected.contains(&*top.to_string_lossy()), "{id} writes an absolute path: {expected}");
        let schema = probe_engine::sidecar_schema(registry::<P>().get(id).expect("it was just run"));
        if let Err(error) = jsonschema::validate(&schema, &sidecar) {
            panic!("{id} does not match its schema at {}: {error}", error.instance_path());
        }
        for kind in P::INFO.provides {
            if let Err(error) = probe_sdk::host::check_kind(kind, &sidecar["data"]) {
                panic!("the slice of {id} does not hold the {} that it provides: {error}", kind.name());
            }
        }
        let slice: P::Slice =
            serde_json::from_value(sidecar["data"].clone()).expect("the slice reads back from its JSON");
        assert_eq!(serde_json::to_value(slice).ok().as_ref(), Some(&sidecar["data"]), "{id} loses data when read back");
        if P::INFO.cacheable {
            self.assert_sees_every_edit::<P>(&here, &cache);
        }
    }

    /// `root` holds this repository, and `cache` is warm for it.
    #[track_caller]
    fn assert_sees_every_edit<P: Probe>(&self, root: &Path, cache: &Path) {
        for (path, content) in &self.files {
            let file = root.join(path);
            let compare = |edit: &str| {
                let [warm, cold] = [CacheMode::Use, CacheMode::Off].map(|mode| {
                    let (sidecar, _) = self.execute::<P>(root, cache, |options| options.cache_mode = mode);
                    String::from_utf8_lossy(&sidecar).into_owned()
                });
                assert_eq!(warm, cold, "{} is stale after {path} was {edit}", P::INFO.id);
            };
            fs::write(&file, "").expect(path);
            compare("emptied");
            fs::remove_file(&file).expect(path);
            compare("deleted");
            fs::write(&file, content).expect(path);
        }
    }

    #[track_caller]
    fn execute<P: Probe>(&self, root: &Path, cache: &Path, adjust: impl FnOnce(&mut Options)) -> (Vec<u8>, CacheUse) {
        let id = P::INFO.id;
        let registry = registry::<P>();
        let attempt = || {
            let plan = registry.plan(&[], &[id.to_owned()])?;
            let mut options = Options::new(Places::new(root.to_owned(), None, Some(cache), true)?);
            options.tools = self.tools.clone();
            adjust(&mut options);
            Session::open(registry.clone(), options)?.run(&plan)
        };
        let report = attempt().unwrap_or_else(|error| panic!("{error}"));
        let cache_use = report.probes.iter().find(|probe| probe.id == id).expect("the probe is in its plan").cache;
        (fs::read(root.join(format!(".probe/slices/{id}.json"))).expect("every probe writes a sidecar"), cache_use)
    }
}

/// The declarations that `P` finds in one file, each as `LINE:COL Kind name | signature | summary`. The name of an
/// exported one ends in `*`.
#[track_caller]
pub fn outline<P: Probe<Slice = Declarations>>(file: &str, text: &str) -> Vec<String> {
    let slice = Repo::new().file(file, text).run::<P>().slice;
    let describe = |own: &Declaration| {
        let name = own.full_name();
        let mark = if own.exported { "*" } else { "" };
        let line = format!("{}:{} {:?} {name}{mark} | {}", own.line, own.column, own.kind, own.signature);
        if own.summary.is_empty() { line } else { format!("{line} | {}", own.summary) }
    };
    slice.of(file).iter().map(describe).collect()
}

/// The linked probes, with `P` among them even if it is not registered.
#[track_caller]
fn registry<P: Probe>() -> Registry {
    let others = inventory::iter::<Registration>.into_iter().filter(|probe| probe.info.id != P::INFO.id);
    let own = &const { Registration::new::<P>("the test", "under test") };
    Registry::new(others.chain([own])).unwrap_or_else(|error| panic!("{error}"))
}
