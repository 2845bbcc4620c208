//! Why a question has no answer. Each message names the cause and the remedy.

use std::io;

use probe_engine::ErrorKind;
use probe_sdk::host::FETCH_MISSING_OBJECTS;

use crate::symbols::calls::NoCalls;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file} {cause}")]
    NotAFile { file: String, cause: String },
    #[error("nothing imports or declares `{package}`{hint}")]
    UnknownPackage { package: String, hint: String },
    #[error("`{0}` is not a symbol; give a name, or FILE:LINE:COL counting from 1")]
    NotASymbol(String),
    #[error("no symbol is called `{name}`{hint}")]
    UnknownSymbol { name: String, hint: String },
    #[error("no export is called `{name}`{hint}")]
    UnknownExport { name: String, hint: String },
    #[error("`{symbol}` is not the name of a declaration, and only those are known without an index: {cause}")]
    NotDeclared { symbol: String, cause: String },
    #[error("{cause}\n{languages}")]
    NotInIndex { cause: Box<Error>, languages: String },
    #[error("there is no symbol at {position}; {hint}")]
    NoSymbolAt { position: String, hint: String },
    #[error("{position} is not on an exported or imported name{hint}")]
    NoExportAt { position: String, hint: String },
    #[error(
        "{count} symbols are called `{name}`; ask for one by its position, or by its full name where those differ:{list}"
    )]
    AmbiguousSymbol { name: String, count: usize, list: String },
    #[error("`{0}` has no word to search for; give some of a name, such as \"add tax\"")]
    NothingToSearch(String),
    #[error(
        "calls are known only from the SCIP index, and {0}. `probe context FILE` lists the files that use each name of a file"
    )]
    NoCalls(NoCalls),
    #[error("`{0}` is not defined in the indexed files, so what it calls is not known")]
    DefinedElsewhere(String),
    #[error("a budget of {budget} tokens holds no brief; give at least {least}")]
    BudgetTooSmall { budget: usize, least: usize },
    #[error("the rules for owners cannot be used: {0}; shorten CODEOWNERS")]
    UnusableOwners(String),
    #[error("whether {0} is in use is not judged: it is generated, or the entry points of its language are not known")]
    UseNotJudged(String),
    #[error("{0}; switch it on for this question")]
    SwitchedOff(String),
    #[error("no runner is called `{name}`{hint} The names are {known}")]
    UnknownRunner { name: String, hint: String, known: String },
    #[error("without a git repository there is nothing to compare with; name the changed files")]
    NothingToCompare,
    #[error("{commit} cannot be compared, since this clone lacks its version of {file}; {FETCH_MISSING_OBJECTS}")]
    MissingObject { commit: String, file: String },
    #[error("the findings of {probe} are not known: {cause}")]
    FindingsUnknown { probe: String, cause: String },
    #[error("the baseline is unchanged, since {0}")]
    BaselineUnchanged(Box<Error>),
    #[error("probe-baseline.json is a link or a folder; replace it with a file")]
    BaselineIsNoFile,
    #[error(
        "the sparse checkout leaves out probe-baseline.json; add it with `git sparse-checkout add /probe-baseline.json`"
    )]
    BaselineIsLeftOut,
    #[error("cannot read probe-baseline.json: {0}")]
    BaselineUnreadable(io::Error),
    #[error("cannot write probe-baseline.json: {0}")]
    BaselineUnwritable(io::Error),
    #[error(
        "probe-baseline.json is damaged: {0}; mend it or restore it from git, or delete it and run `probe check --update-baseline`"
    )]
    BaselineDamaged(serde_json::Error),
    #[error("probe-baseline.json has version {found}, and this probe reads version {known}; upgrade probe")]
    BaselineTooNew { found: u32, known: u32 },
    #[error("the system gives no random numbers, which an entry of the baseline needs: {0}")]
    NoRandomness(String),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
    #[error(transparent)]
    Source(#[from] probe_source::SourceError),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Engine(error) => error.kind(),
            Self::FindingsUnknown { .. } | Self::BaselineUnchanged { .. } => ErrorKind::Failed,
            _ => ErrorKind::Usage,
        }
    }
}
