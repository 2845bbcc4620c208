//! All that an indexer needs beside its language, if it can index any set of files: the cache, the shards, the failures, the
//! artifact and the facts.

mod document;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Digest, Output, Scratch, Tool, Unit, text};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

pub use self::document::{Document, DocumentBuilder, Name, Symbol};
use crate::artifact::{self, corrupt};
use crate::{Adapter, Ledger, ScipIndex, link};

/// How often a failing tool is started again, with fewer files, to find those that end it.
const MOST_RETRIES: usize = 24;

/// The settings of such a probe.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Larger files are not indexed. They are listed, and make the slice partial.
    #[garde(range(min = 1))]
    pub max_file_bytes: u64,
    /// The `project_root` in the index's metadata, such as `file:///home/me/app`. Empty keeps the
    /// index the same in every folder.
    #[garde(skip)]
    pub project_root: String,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_file_bytes: 1 << 20, project_root: String::new() }
    }
}

/// A file to index.
pub struct Task<'a> {
    /// From the root.
    pub path: &'a str,
    /// A digest of the file and of all that it can see.
    pub key: Digest,
    /// In bytes, or else why no indexer may get it.
    pub size: Result<u64, Diagnostic>,
    /// It may be broken on purpose, as a fixture is.
    pub is_sample: bool,
}

/// One file's part of the index, as it is cached.
#[derive(Serialize, Deserialize)]
pub struct Indexed<Notes> {
    /// What the file says by itself.
    pub document: Document,
    /// What [`Indexer::join`] needs of it.
    pub notes: Notes,
}

/// One for each task.
pub type Results<Notes> = Vec<Result<Indexed<Notes>, ProbeError>>;

/// What is particular to one language.
pub trait Indexer: Adapter {
    /// The probe's id.
    const ID: &'static str;
    /// The name of the probe's artifact.
    const ARTIFACT: &'static str;
    /// The language's name in SCIP.
    const LANGUAGE: &'static str;
    /// The tool whose version is part of each key.
    const TOOL: Tool;
    /// What a file knows that only counts together with the others.
    type Notes: Serialize + DeserializeOwned + Send + Sync;

    /// Starts the tool once for the tasks at these places, and gives the result of each. That must not depend on which others
    /// are among them.
    fn index(&self, tasks: &[usize]) -> Result<Results<Self::Notes>, ProbeError>;

    /// Adds what follows from several files together.
    fn join(&self, files: &mut [Indexed<Self::Notes>]);
}

/// The error for a tool that ended without its work done. `copy` is the folder in which it worked.
pub fn failure(name: &str, output: &Output, copy: &Scratch) -> ProbeError {
    let (code, what) = match output.success() {
        true => ("no-index", "wrote no index, and "),
        false => (if output.timed_out { "timeout" } else { "indexer-failed" }, ""),
    };
    ProbeError::failed(code, copy.relativize(&format!("{name} {what}{}", output.last_words())))
}

/// The probe's whole result. The `tasks` are sorted by path.
pub fn run<I: Indexer>(
    cx: &Context,
    config: &Config,
    indexer: &I,
    tasks: &[Task<'_>],
) -> Result<Outcome<ScipIndex>, ProbeError> {
    let version = cx.require_tool(&I::TOOL)?;
    let mut ledger = Ledger::default();
    let mut admitted = Vec::new();
    let mut units = Vec::new();
    for (place, task) in tasks.iter().enumerate() {
        if ledger.admits(I::ID, task.path, task.size.clone(), config.max_file_bytes) {
            admitted.push(place);
            units.push(Unit::new(task.path, Some(task.key)).cost(task.size.clone().unwrap_or_default()));
        }
    }
    let results = cx.run_batch(&I::TOOL, &units, |pending, _| {
        let pending: Vec<usize> = pending.iter().map(|&unit| admitted[unit]).collect();
        let encode = |indexed: Result<Indexed<I::Notes>, ProbeError>| postcard::to_stdvec(&indexed?).map_err(corrupt);
        index_around_failures(indexer, &pending).into_par_iter().map(encode).collect()
    });

    let outputs = admitted.iter().zip(&results).filter_map(|(&place, result)| {
        Some((&tasks[place], ledger.output_of(I::LANGUAGE, tasks[place].path, result)?))
    });
    let (done, outputs): (Vec<&Task<'_>>, Vec<&[u8]>) = outputs.unzip();
    if let Some(failure) = ledger.take_failure().filter(|_| done.is_empty()) {
        return Err(failure);
    }
    let decode = |bytes: &&[u8]| postcard::from_bytes(bytes).map_err(corrupt);
    let mut files: Vec<Indexed<I::Notes>> = outputs.par_iter().map(decode).collect::<Result<_, _>>()?;
    indexer.join(&mut files);
    for (task, file) in done.iter().zip(&files).filter(|(task, _)| !task.is_sample) {
        if let Some(mistake) = &file.document.mistake {
            let gap = Diagnostic::new("file-cut-short", format!("only a part of it is indexed: {mistake}"));
            ledger.note_cut_short(gap.path(task.path).blind(BlindSpotKind::Malformed));
        }
    }

    let finish = |(task, file): (&&Task<'_>, Indexed<I::Notes>)| {
        Ok((file.document.encode(task.path, I::LANGUAGE)?, file.document.convert(task.path)))
    };
    let finished: Vec<_> = done.par_iter().zip(files).map(finish).collect::<Result<_, ProbeError>>()?;
    let (encoded, converted): (Vec<Vec<u8>>, Vec<_>) = finished.into_iter().unzip();
    let documents: Vec<&[u8]> = encoded.iter().map(Vec::as_slice).collect();
    let (bytes, mut symbols) = rayon::join(
        || artifact::assemble(("probe", &version), &config.project_root, &documents, &[]),
        || link(converted, &[], indexer),
    );
    let slice = ScipIndex {
        indexer: I::TOOL.name.to_owned(),
        indexer_version: version,
        artifact: Some(format!("artifacts/{}", I::ARTIFACT)),
        files_in_repo: tasks.len(),
        files_indexed: done.len(),
        indexer_errors: ledger.indexer_errors(),
        not_indexed: ledger.take_not_indexed(),
        ..ScipIndex::default()
    };
    symbols.not_indexed.clone_from(&slice.not_indexed);
    let summary = format!("{} of {}", slice.files_indexed, text::count(slice.files_in_repo, "file"));
    Ok(ledger.report(Outcome::new(slice).provide(symbols).summary(summary).artifact(I::ARTIFACT, bytes?)))
}

/// If the tool dies, each half of its files is tried by itself. So a file that ends it, or takes all the memory, costs few others.
fn index_around_failures<I: Indexer>(indexer: &I, tasks: &[usize]) -> Results<I::Notes> {
    let mut results = Vec::with_capacity(tasks.len());
    let mut parts = vec![tasks];
    let mut retries = 0;
    while let Some(part) = parts.pop() {
        match indexer.index(part) {
            Ok(indexed) => results.extend(indexed),
            Err(error) if error.diagnostic().code == "indexer-failed" && part.len() > 1 && retries < MOST_RETRIES => {
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
                retries += 1;
            }
            Err(error) => results.extend(part.iter().map(|_| Err(error.clone()))),
        }
    }
    results
}
