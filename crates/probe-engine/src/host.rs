//! What stands behind a probe's `Context`: it answers from the session, and records each answer.

mod batches;
pub(crate) mod facts;
mod scratch;
mod trees;
mod units;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use probe_exec::Processes;
use probe_sdk::host::{
    ComputeBatch, ComputeUnit, ExtractorKey, FactStore, FindInFile, Host, KindData, Languages, ProbeResult, ReadFault,
    ScratchFolder, SearchedTree,
};
use probe_sdk::tree_sitter::Language;
use probe_sdk::{
    Command, Diagnostic, Digest, Hasher, IndexHealth, OnDisk, Output, ProbeError, ReadError, Select, Tool, ToolVersion,
    Unit, UnitResult,
};
use probe_source::Hidden;

use crate::record::digest_of;
use crate::recorder::{FileSet, Recorder};
use crate::registry::Probe;
use crate::run::Run;
use crate::trace::{Answer, Question};
use crate::{CODE_DIGEST, UnitCounts, health, lock};

/// Brings a probe up to date, and fails if it has no slice.
type RunProbe = Box<dyn Fn(&str) -> Result<(), ProbeError> + Send + Sync>;

pub(crate) struct ProbeHost {
    run: Arc<Run>,
    probe: Probe,
    /// The names of those that the probe may parse with.
    grammars: Vec<&'static str>,
    /// A place for each probe's result, which is filled when it is first read.
    results: BTreeMap<&'static str, OnceLock<Arc<ProbeResult>>>,
    /// Only a hook has this. It may read what the probe does not declare.
    run_probe: Option<RunProbe>,
    /// If set, every file's facts are the cached ones of the content with this digest.
    earlier_content: Option<Digest>,
    scratch_folders: Mutex<Vec<PathBuf>>,
    pub(crate) recorder: Recorder,
    pub(crate) processes: Processes,
    pub(crate) tally: Mutex<Tally>,
}

/// What the probe's use of the finer cache levels came to.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) files: UnitCounts,
    pub(crate) units: Option<UnitCounts>,
    /// The cache's entries and families of packs that it has used.
    pub(crate) parts: BTreeSet<String>,
    /// Whether it depends on something that its trace does not cover.
    pub(crate) is_unbounded: bool,
    /// What differed from its cached copy, when the cache is being verified.
    pub(crate) mismatch: Option<String>,
}

pub(crate) fn undeclared(kind: &str, name: &str) -> ProbeError {
    ProbeError::failed(
        "undeclared",
        format!("the probe uses the {kind} `{name}`, which its ProbeInfo does not declare"),
    )
}

impl ProbeHost {
    pub(crate) fn for_hook(run: Arc<Run>, probe: Probe, run_probe: RunProbe) -> Self {
        Self { run_probe: Some(run_probe), ..Self::new(run, probe) }
    }

    /// For extracting from a file as it was.
    pub(crate) fn for_earlier_content(run: Arc<Run>, probe: Probe, content: Digest) -> Self {
        Self { earlier_content: Some(content), ..Self::new(run, probe) }
    }

    pub(crate) fn new(run: Arc<Run>, probe: Probe) -> Self {
        let host = Self {
            results: run.inputs.registry.with_passes().map(|probe| (probe.info.id, OnceLock::new())).collect(),
            grammars: run.inputs.registry.grammars_of(probe).iter().map(|grammar| grammar.name()).collect(),
            run_probe: None,
            earlier_content: None,
            recorder: Recorder::new(&run.inputs.snapshot),
            run,
            probe,
            scratch_folders: Mutex::default(),
            processes: Processes::default(),
            tally: Mutex::default(),
        };
        // Recorded whether or not anything is parsed, which depends on what was cached.
        for name in &host.grammars {
            host.ask(Question::Grammar((*name).to_owned()));
        }
        host
    }

    /// Removes this machine's paths from a message.
    pub(crate) fn relativize(&self, text: &str) -> String {
        let folders = lock(&self.scratch_folders);
        folders
            .iter()
            .chain([&self.run.inputs.places.root])
            .fold(text.to_owned(), |text, folder| scratch::strip(&text, folder))
    }

    fn ask(&self, question: Question) -> Answer {
        let answer = self.run.answer(&question);
        self.recorder.record(question, answer.clone());
        answer
    }

    fn ask_names(&self, question: Question) -> Vec<String> {
        let answer = self.run.inputs.answer(&question);
        self.recorder.record(question, self.run.shortened(answer.clone()));
        let Answer::Names(names) = answer else { return Vec::new() };
        names.split('\0').filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    fn ask_digest(&self, question: Question, path: &str) -> Result<Digest, ReadError> {
        match self.ask(question) {
            Answer::Digest(digest) => Ok(digest),
            Answer::Fault(fault) => Err(fault.at(path)),
            _ => Err(ReadFault::NotFound.at(path)),
        }
    }

    /// Reads a listed file, and notes it in `files`.
    fn read_into(&self, path: &str, files: &FileSet) -> Result<(Vec<u8>, Digest), ReadError> {
        let read = self.run.inputs.snapshot.read(path);
        self.note_content(path, read.as_ref().map(|(_, digest)| *digest).map_err(Clone::clone), files);
        read.map_err(|fault| fault.at(path))
    }

    fn note_content(&self, path: &str, digest: Result<Digest, ReadFault>, files: &FileSet) {
        let snapshot = &self.run.inputs.snapshot;
        match (snapshot.index_of(path), digest) {
            (Some(index), Ok(digest)) => self.recorder.record_file(snapshot, index, digest, files),
            (_, digest) => self.recorder.record(Question::Content(path.to_owned()), Answer::content(digest)),
        }
    }

    /// Notes what a unit has asked.
    fn adopt(&self, question: Question, answer: Answer) {
        match (&question, answer) {
            (Question::Content(path), Answer::Digest(digest)) => {
                self.note_content(path, Ok(digest), &self.recorder.read_whole);
            }
            (_, answer) => self.recorder.record(question, answer),
        }
    }

    fn tool_key(&self, tool: &Tool) -> Digest {
        digest_of(&self.ask(Question::Tool(tool.name.to_owned())))
    }

    /// The start of the key of anything that this probe caches piecemeal.
    fn code_key(&self) -> Hasher {
        let mut hasher = Hasher::new();
        hasher.add(CODE_DIGEST).add(self.probe.code_digest);
        for grammar in self.grammars.iter().filter_map(|name| self.run.inputs.grammar(name)) {
            hasher.add(grammar.digest);
        }
        hasher
    }
}

impl Languages for ProbeHost {
    fn language(&self, name: &str) -> Language {
        let grammar = self.run.inputs.grammar(name).filter(|_| self.grammars.contains(&name));
        let grammar = grammar.unwrap_or_else(|| panic!("{}", undeclared("grammar", name)));
        grammar.language().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Host for ProbeHost {
    fn files(&self, select: &Select) -> Vec<&str> {
        let selected = self.run.select(select);
        self.recorder.record(Question::Listing(select.clone()), selected.answer.clone());
        selected.indices.iter().map(|&index| self.run.inputs.snapshot.path_at(index)).collect()
    }

    fn is_in_run(&self, probe: &str) -> bool {
        lock(&self.run.state.planned).contains(probe)
    }

    fn links(&self) -> Vec<&str> {
        self.ask(Question::Links);
        self.run.inputs.snapshot.links()
    }

    fn resolve(&self, path: &str) -> Option<&str> {
        self.ask(Question::Resolve(path.to_owned()));
        self.run.inputs.snapshot.resolve(path)
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.ask(Question::IsIgnored(path.to_owned())) == Answer::Flag(true)
    }

    fn hidden(&self, select: &Select) -> Vec<Diagnostic> {
        self.ask(Question::Hidden(select.clone()));
        self.run.inputs.hidden(select).map(Hidden::to_diagnostic).collect()
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.read_into(path, &self.recorder.read_whole).map(|(bytes, _)| bytes)
    }

    fn digest(&self, path: &str) -> Result<Digest, ReadError> {
        let digest = self.run.inputs.snapshot.digest(path);
        self.note_content(path, digest.clone(), &self.recorder.read_whole);
        digest.map_err(|fault| fault.at(path))
    }

    fn unlisted_files(&self, select: &Select) -> Vec<String> {
        self.ask_names(Question::UnlistedListing(select.clone()))
    }

    fn excluded_files(&self, select: &Select) -> Vec<String> {
        self.ask_names(Question::Excluded(select.clone()))
    }

    fn unlisted_lookup(&self, path: &str) -> OnDisk {
        if let Answer::OnDisk(found) = self.ask(Question::UnlistedLookup(path.to_owned())) {
            found
        } else {
            OnDisk::Absent
        }
    }

    fn unlisted_children(&self, folder: &str) -> Vec<String> {
        self.ask_names(Question::UnlistedChildren(folder.to_owned()))
    }

    fn unlisted_read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        let read = self.run.inputs.snapshot.disk().map_or(Err(ReadFault::NotFound), |disk| disk.read_unlisted(path));
        // The digest is that of the very bytes that are served.
        let digest = read.as_ref().map(|(_, digest)| *digest).map_err(Clone::clone);
        self.recorder.record(Question::UnlistedContent(path.to_owned()), Answer::content(digest));
        read.map(|(bytes, _)| bytes).map_err(|fault| fault.at(path))
    }

    fn unlisted_digest(&self, path: &str) -> Result<Digest, ReadError> {
        self.ask_digest(Question::UnlistedContent(path.to_owned()), path)
    }

    fn unlisted_tree_digest(&self, select: &Select) -> Digest {
        self.ask_digest(Question::UnlistedTree(select.clone()), select.folder()).unwrap_or(Digest::of(""))
    }

    fn search_trees(&self, search: &str, selects: &[Select], find: &FindInFile<'_>) -> Vec<SearchedTree> {
        trees::search(self, self.code_key().add(search).finish(), selects, find)
    }

    fn facts(&self, extractor: &ExtractorKey, borrower: &ExtractorKey) -> Box<dyn FactStore + '_> {
        Box::new(facts::Facts::open(self, extractor, borrower))
    }

    fn required(&self) -> Vec<&str> {
        self.run.inputs.registry.requirements(self.probe)
    }

    fn result(&self, probe: &str) -> Result<&ProbeResult, ProbeError> {
        let place = self.results.get(probe).ok_or_else(|| undeclared("slice", probe))?;
        if place.get().is_none() {
            match &self.run_probe {
                Some(run_probe) => run_probe(probe)?,
                None if self.required().contains(&probe) => {}
                None => return Err(undeclared("slice", probe)),
            }
        }
        let finished = self.run.state.finished(probe).ok_or_else(|| undeclared("slice", probe))?;
        self.ask(Question::Slice(probe.to_owned()));
        Ok(place.get_or_init(|| finished.result.clone()))
    }

    fn kind(&self, kind: &str) -> Result<Arc<KindData>, ProbeError> {
        if self.run_probe.is_none() && !self.probe.info.reads.iter().any(|read| read.name() == kind) {
            return Err(undeclared("kind of fact", kind));
        }
        self.ask(Question::Providers(kind.to_owned()));
        for provider in self.run.inputs.registry.providers(kind) {
            self.result(provider)?;
        }
        Ok(self.run.state.kind(kind, self.run.inputs.registry.providers(kind), &self.run.memory))
    }

    fn comments(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        self.ask(Question::Languages);
        if let Some(grammar) = self.run.inputs.registry.language_of(path).and_then(|language| language.grammar) {
            self.ask(Question::Grammar(grammar.name().to_owned()));
        }
        self.run.inputs.comments(path, text)
    }

    fn declared_languages(&self) -> Vec<&'static probe_sdk::Language> {
        self.ask(Question::Languages);
        self.run.inputs.registry.languages().collect()
    }

    fn declared_tools(&self) -> Vec<Tool> {
        self.ask(Question::DeclaredTools);
        self.run.inputs.registry.usual_tools()
    }

    fn tool_version(&self, tool: &Tool) -> ToolVersion {
        match self.ask(Question::Tool(tool.name.to_owned())) {
            Answer::Tool(version, _) if self.run.inputs.registry.tool(tool.name).is_some() => version,
            _ => ToolVersion::Broken { cause: "is not declared in any ProbeInfo".to_owned() },
        }
    }

    fn is_tool_named(&self, tool: &Tool) -> bool {
        self.ask(Question::ToolIsNamed(tool.name.to_owned())) == Answer::Flag(true)
    }

    fn database(&self, tool: &Tool) -> BTreeMap<String, Digest> {
        let parts = self.ask_names(Question::Database(tool.name.to_owned()));
        let parts = parts.iter().filter_map(|entry| entry.split_once(' '));
        parts.filter_map(|(digest, part)| Some((part.to_owned(), Digest::from_hex(digest)?))).collect()
    }

    fn exec(&self, command: &Command) -> Result<Output, ProbeError> {
        if !self.probe.info.tools.iter().any(|tool| tool.name == command.tool.name) {
            return Err(undeclared("tool", command.tool.name));
        }
        self.run.inputs.tools.run(command, &self.processes)
    }

    fn scratch(&self) -> Result<Box<dyn ScratchFolder>, ProbeError> {
        let scratch = scratch::Scratch::new(&self.run)?;
        lock(&self.scratch_folders).push(scratch.path().to_owned());
        Ok(Box::new(scratch))
    }

    fn run_units(&self, units: &[Unit], compute: &ComputeUnit<'_>) -> Vec<UnitResult> {
        units::run(self, units, compute)
    }

    fn run_batch(&self, tool: &Tool, units: &[Unit], compute: &ComputeBatch<'_>) -> Vec<UnitResult> {
        batches::run(self, tool, units, compute)
    }

    fn progress(&self, message: &str) {
        self.run.observer.progressed(self.probe.info.id, message);
    }

    fn index_health(&self) -> Result<Vec<IndexHealth>, ProbeError> {
        let too_early = || ProbeError::failed("undeclared", "only a probe that runs last may ask for the index health");
        self.probe.info.runs_last.then(|| health::of_all(&self.run)).ok_or_else(too_early)
    }
}
