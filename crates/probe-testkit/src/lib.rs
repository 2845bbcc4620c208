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

mod conformance;
mod execution;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use probe_engine::{CacheMode, Options, Registry, Sidecar, Subject};
use probe_sdk::facts::{Declaration, Declarations, Fact};
use probe_sdk::host::{Registration, inventory};
use probe_sdk::{Confidence, Diagnostic, Finding, Probe, Status};
use serde_json::Value;

use crate::conformance::Conformance;
use crate::execution::Execution;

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

    /// Like [`run`](Self::run), but returns the whole sidecar, however the probe ended. For an inner pass it is what
    /// the sidecar would be.
    #[track_caller]
    pub fn sidecar<P: Probe>(&self) -> Value {
        let run = self.run_in_memory::<P>();
        let mut sidecar = run.sidecar();
        if P::INFO.part_of.is_some() {
            let slice = run.session.slice::<P::Slice>(P::INFO.id).ok();
            sidecar["data"] = serde_json::to_value(slice).expect("a slice serialises");
        }
        sidecar
    }

    /// The facts of the kind `F` that `P` hands over.
    #[track_caller]
    pub fn facts<P: Probe, F: Fact>(&self) -> F {
        let facts = self.run_in_memory::<P>().session.facts_of::<F>(P::INFO.id);
        F::clone(&facts.unwrap_or_else(|error| panic!("{error}")))
    }

    /// Checks that on this repository `P` gives a slice that matches its schema and reads back, and that its sidecar and
    /// its facts are the same on every run: cold or warm, on any number of threads, and in any folder. It then
    /// empties and deletes each file in turn, and checks that the warm result equals a cold one.
    #[track_caller]
    pub fn assert_conforms<P: Probe>(&self) {
        let sidecar = Conformance { repo: self, registry: registry::<P>(), info: P::INFO }.check();
        if P::INFO.part_of.is_none() {
            let data = &sidecar["data"];
            let slice: P::Slice = serde_json::from_value(data.clone()).expect("the slice reads back from its JSON");
            assert_eq!(
                serde_json::to_value(slice).ok().as_ref(),
                Some(data),
                "{} loses data when read back",
                P::INFO.id
            );
        }
    }

    /// Like [`assert_conforms`](Self::assert_conforms), for the linked probe or pass with this `id`. Returns how it ended.
    #[track_caller]
    pub fn assert_linked_probe_conforms(&self, id: &str) -> Status {
        let registry = Registry::linked().unwrap_or_else(|error| panic!("{error}"));
        let info = registry.find(id).unwrap_or_else(|error| panic!("{error}")).info;
        let mut sidecar = Conformance { repo: self, registry, info }.check();
        serde_json::from_value(sidecar["status"].take()).expect("a sidecar has a status")
    }

    #[track_caller]
    fn run_in_memory<P: Probe>(&self) -> Execution {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let in_memory = |options: &mut Options| {
            options.cache_mode = CacheMode::Off;
            options.subject = Subject::Files(self.files.clone());
        };
        Execution::new(self, &registry::<P>(), P::INFO.id, folder.path(), &folder.path().join("cache"), in_memory)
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
