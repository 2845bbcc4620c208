use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::facts::Fact;
use crate::host::{ExtractorKey, FactLookup, FactStore, Host, ReadFault};
use crate::{
    BlindSpotKind, Command, Diagnostic, Digest, Extractor, Grammar, IndexHealth, Language, Output, ProbeError, Scratch,
    Select, Silences, Source, Tool, ToolVersion, Unit, UnitResult, Unlisted, secrets, text,
};

/// A probe's only view of the world.
///
/// Every answer is recorded, lookups that found nothing included, and a cached result is reused
/// only while all of them still hold. Paths are relative to the root; see [`path`](crate::path).
#[derive(Clone)]
pub struct Context(
    pub(crate) Arc<dyn Host>,
    /// The extractor that is [borrowing](Extractor::borrow) through this context.
    pub(crate) Option<Arc<ExtractorKey>>,
);

impl Context {
    /// The selected files, sorted. They are those git would list, less node_modules and the excluded
    /// ones. Links are not among them.
    pub fn files(&self, select: &Select) -> Vec<&str> {
        self.0.files(select)
    }

    /// The listed symbolic links, sorted.
    pub fn links(&self) -> Vec<&str> {
        self.0.links()
    }

    /// The listed file that `path` leads to once links are followed, if there is one.
    pub fn resolve(&self, path: &str) -> Option<&str> {
        self.0.resolve(path)
    }

    /// Whether a file at `path` would be left out of the listing: ignored, excluded or in a submodule.
    pub fn is_ignored(&self, path: &str) -> bool {
        self.0.is_ignored(path)
    }

    /// A blind spot for each file or folder that is not listed, and that may hold selected files: what a
    /// sparse checkout leaves out, what cannot be listed, and submodules.
    ///
    /// A probe need not report these. For each call to [`files`](Self::files), the engine makes all but the submodules gaps.
    pub fn hidden(&self, select: &Select) -> Vec<Diagnostic> {
        self.0.hidden(select)
    }

    /// A listed file's bytes.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.0.read(path)
    }

    /// A listed file's text, [decoded](text::decode).
    pub fn read_text(&self, path: &str) -> Result<String, ReadError> {
        self.read(path).map(text::decode)
    }

    /// A listed file's digest. It usually costs no read.
    pub fn digest(&self, path: &str) -> Result<Digest, ReadError> {
        self.0.digest(path)
    }

    /// The files that are on disk but not listed.
    pub fn unlisted(&self) -> Unlisted<'_> {
        Unlisted(&*self.0)
    }

    /// Each file's facts, in the order of `paths`: from the cache, or else extracted on all cores.
    /// Facts that repeat what looks like a [secret](crate::secrets) of their file are not cached.
    pub fn extract<E: Extractor>(&self, extractor: &E, paths: &[&str]) -> Vec<Result<E::Facts, ReadError>> {
        let key = Arc::new(ExtractorKey::of(extractor));
        let borrower = self.1.as_ref().unwrap_or(&key);
        let borrowed = extractor.borrow(&Self(self.0.clone(), Some(borrower.clone())), paths);
        let store = self.0.facts(&key, borrower);
        let complete = |(path, borrowed): (&&str, Result<Option<E::Facts>, ReadError>)| match borrowed? {
            Some(facts) => Ok(facts),
            None => self.extract_one(extractor, &*store, path),
        };
        let facts = paths.par_iter().zip_eq(borrowed).map(complete).collect();
        store.finish();
        facts
    }

    /// Like [`extract`](Self::extract), for an extractor that several probes of one crate use. Within a run they share
    /// each file's facts, so it is read once, with or without a cache.
    pub fn extract_shared<E>(&self, extractor: &E, paths: &[&str]) -> Vec<Result<Arc<E::Facts>, ReadError>>
    where
        E: Extractor<Facts: Any + Sync>,
    {
        let key = ExtractorKey::of(extractor);
        let store = self.0.facts(&key, self.1.as_deref().unwrap_or(&key));
        let facts = paths.par_iter().map(|path| {
            let facts = store.share(path, &|| Ok(Arc::new(self.extract_one(extractor, &*store, path)?)))?;
            Ok(facts.downcast().expect("a store holds the facts of one extractor"))
        });
        let facts = facts.collect();
        store.finish();
        facts
    }

    /// Whether this run was asked for a probe. The answer is not recorded, so no result may depend on it. An extractor
    /// can use it to do another probe's work while it has a file's tree.
    pub fn is_in_run(&self, probe: &str) -> bool {
        self.0.is_in_run(probe)
    }

    fn extract_one<E: Extractor>(
        &self,
        extractor: &E,
        store: &dyn FactStore,
        path: &str,
    ) -> Result<E::Facts, ReadError> {
        let shared = match store.lookup(path)? {
            FactLookup::Missing(shared) => shared,
            FactLookup::Cached(bytes) => match rmp_serde::from_slice(bytes) {
                Ok(facts) => return Ok(facts),
                Err(_) => store.source(path)?,
            },
        };
        let source = Source { shared: &shared, languages: &*self.0 };
        let facts = extractor.extract(&source);
        let is_kept = store.keeps_facts() && extractor.may_cache(&source, &facts);
        // With field names, so that `skip_serializing_if` and the like read back correctly.
        let bytes = is_kept.then(|| rmp_serde::to_vec_named(&facts).ok()).flatten();
        let bytes = bytes.filter(|bytes| !secrets::repeats_a_credential(bytes, &shared.text));
        store.save(shared, bytes);
        Ok(facts)
    }

    /// A loaded grammar, for building queries.
    ///
    /// # Panics
    /// If the probe did not declare the grammar in its [`ProbeInfo`](crate::ProbeInfo).
    pub fn language(&self, grammar: Grammar) -> tree_sitter::Language {
        self.0.language(grammar.name)
    }

    /// The languages that the linked probes declare.
    pub fn languages(&self) -> Vec<&'static Language> {
        self.0.declared_languages()
    }

    /// The slice of a probe that this one [requires](crate::ProbeInfo::requires). `T` is that
    /// probe's slice type, or any type that its JSON fits.
    pub fn slice<T: DeserializeOwned + Any + Send + Sync>(&self, probe: &str) -> Result<Arc<T>, ProbeError> {
        self.0.result(probe)?.slice()
    }

    /// The facts of one kind that come from one probe that this one [requires](crate::ProbeInfo::requires).
    pub fn facts_of<F: Fact>(&self, probe: &str) -> Result<Arc<F>, ProbeError> {
        self.0.result(probe)?.facts()
    }

    /// All facts of one kind, merged over its providers. The kind must be among those that the probe
    /// [`reads`](crate::ProbeInfo::reads). Linking a further provider invalidates the result.
    pub fn all<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        self.0.kind(F::KIND.name())?.get()
    }

    /// The blind spots of the providers of one kind.
    pub fn blind_spots<F: Fact>(&self) -> Result<Vec<Diagnostic>, ProbeError> {
        Ok(self.0.kind(F::KIND.name())?.blind_spots())
    }

    /// What the comments in `text` silence, by the rules of the language of the file `path`.
    pub fn silences<'a>(&self, path: &str, text: &'a str) -> Silences<'a> {
        let language = self.languages().into_iter().find(|language| language.has_file(path));
        Silences::new(text, language, || self.0.comments(path, text))
    }

    /// The blind spots of a probe that this one requires.
    pub fn blind_spots_of(&self, probe: &str) -> Result<&[Diagnostic], ProbeError> {
        Ok(&self.0.result(probe)?.blind_spots)
    }

    /// One diagnostic for each required slice that is `partial`. A probe whose answers are only as
    /// complete as those slices passes them to [`Outcome::gaps`](crate::Outcome::gaps).
    pub fn inherited_gaps(&self) -> Vec<Diagnostic> {
        let mut gaps = Vec::new();
        for probe in self.0.required() {
            if let Some(result) = self.0.result(probe).ok().filter(|result| !result.is_complete) {
                let message = format!("the result of {} is partial, so this one may be too", result.owner);
                gaps.push(Diagnostic::new("partial-input", message).blind(BlindSpotKind::Inherited));
            }
        }
        gaps
    }

    /// Every tool that a registered probe declares, sorted by name, less those of the probes that run on request.
    pub fn declared_tools(&self) -> Vec<Tool> {
        self.0.declared_tools()
    }

    /// A declared tool's version. It is found out once per run, and usually without a process.
    pub fn tool_version(&self, tool: &Tool) -> ToolVersion {
        self.0.tool_version(tool)
    }

    /// Whether the user gave the tool's path with `--tool`.
    pub fn is_tool_named(&self, tool: &Tool) -> bool {
        self.0.is_tool_named(tool)
    }

    /// A declared tool's version, or else the error to end the probe with.
    pub fn require_tool(&self, tool: &Tool) -> Result<String, ProbeError> {
        let name = tool.name;
        match self.tool_version(tool) {
            ToolVersion::Found { version, .. } => Ok(version),
            ToolVersion::Missing => {
                Err(ProbeError::unavailable("tool-missing", format!("{name} is not installed; {}", tool.remedy)))
            }
            ToolVersion::Broken { cause } => Err(ProbeError::failed("tool-broken", format!("{name} {cause}"))),
        }
    }

    /// The digest of each part of a declared tool's [database](Tool#structfield.database), by the part's name. It is
    /// empty if there is none.
    pub fn database(&self, tool: &Tool) -> BTreeMap<String, Digest> {
        self.0.database(tool)
    }

    /// Runs a declared tool to its end. An exit code other than 0 is not an error here.
    pub fn exec(&self, command: &Command) -> Result<Output, ProbeError> {
        self.require_tool(&command.tool)?;
        self.0.exec(command)
    }

    /// A temporary folder that holds a copy of the listed files `paths`.
    pub fn scratch(&self, paths: &[&str]) -> Result<Scratch, ProbeError> {
        let scratch = Scratch(self.0.scratch()?);
        for path in paths {
            scratch.write(path, self.read(path)?)?;
        }
        Ok(scratch)
    }

    /// Each unit's output, in order: from the cache, or else from `compute`, which gets the unit's
    /// index and runs in parallel within the memory available.
    ///
    /// What `compute` asks of this context is stored with the output, which is reused only while those
    /// answers hold. What it takes from the probe's own variables must be in the unit's inputs.
    pub fn run_units(
        &self,
        units: &[Unit],
        compute: impl Fn(usize) -> Result<Vec<u8>, ProbeError> + Sync,
    ) -> Vec<UnitResult> {
        self.0.run_units(units, &compute)
    }

    /// Like [`run_units`](Self::run_units), for many small units that one run of `tool` computes
    /// together, such as one for each file.
    ///
    /// `compute` is called at most once, with the indices of the units that are not cached, and with how
    /// many processes there are cores and memory for. It returns the outputs in that order. The keys hold the
    /// version of `tool` alone. A shard gets a run of neighbouring units, so put together those that share work.
    ///
    /// The engine cannot tell for which unit `compute` reads a file, so each unit's inputs must cover all that it
    /// depends on. The testkit's conformance check edits every file in turn to find one that they lack.
    pub fn run_batch(
        &self,
        tool: &Tool,
        units: &[Unit],
        compute: impl Fn(&[usize], usize) -> Vec<Result<Vec<u8>, ProbeError>> + Sync,
    ) -> Vec<UnitResult> {
        self.0.run_batch(tool, units, &compute)
    }

    /// Tells whoever waits how far the probe has come, as in `120 of 800 files`.
    pub fn progress(&self, message: &str) {
        self.0.progress(message);
    }

    /// The freshness of the other probes' sidecars, for a probe that
    /// [runs last](crate::ProbeInfo::runs_last).
    pub fn index_health(&self) -> Result<Vec<IndexHealth>, ProbeError> {
        self.0.index_health()
    }
}

/// A file could not be read. Turn it into a [`Diagnostic`](crate::Diagnostic) to go on without the
/// file, or return it with `?` to fail.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{path}: {fault}")]
pub struct ReadError {
    pub(crate) path: String,
    pub(crate) fault: ReadFault,
}

impl ReadError {
    /// The file.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What went wrong, without the path.
    pub fn cause(&self) -> String {
        self.fault.to_string()
    }

    /// Whether there is no such file.
    pub fn is_not_found(&self) -> bool {
        self.fault == ReadFault::NotFound
    }

    /// Whether the file is over probe.toml's `max_file_bytes`.
    pub fn is_too_large(&self) -> bool {
        matches!(self.fault, ReadFault::TooLarge { .. })
    }
}
