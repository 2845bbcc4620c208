//! Why a bisection cannot go on. Each message names the cause and the remedy.

use std::io;
use std::path::PathBuf;

use probe_engine::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file} in {commit}: {cause}")]
    MissingObject { file: String, commit: String, cause: String },
    #[error("{file} could not be read: {cause}")]
    Unread { file: String, cause: String },
    #[error("the good end {commit} already has {what}; give an older --good{hint}")]
    GoodEndHasIt { commit: String, what: String, hint: &'static str },
    #[error(
        "the bad end {commit} does not have {what}; give a --bad that does, and mind that uncommitted work is not seen"
    )]
    BadEndLacksIt { commit: String, what: String },
    #[error("`{given}` is too short for a fingerprint; give at least {fewest} of its digits")]
    ShortFingerprint { given: String, fewest: usize },
    #[error("several fingerprints start with `{0}`; give more of it")]
    AmbiguousFingerprint(String),
    #[error(
        "the bad end {commit} has no finding `{given}`; `probe check --format json` lists the fingerprints, and uncommitted work is not seen"
    )]
    UnknownFingerprint { commit: String, given: String },
    #[error(
        "this clone is shallow, and lacks commits between the good and the bad one; fetch them with `git fetch --unshallow`"
    )]
    Shallow,
    #[error(
        "the good commit {good} and the bad one {bad} share no history; give a good commit that the bad one descends from"
    )]
    Unrelated { good: String, bad: String },
    #[error("{0} cannot be both good and bad; check the verdicts")]
    GoodAndBad(String),
    #[error(
        "the bad commit {bad} is an ancestor of the good one {good}; the good commit must be the older, so swap them, or in a session take a verdict back with `probe bisect undo`"
    )]
    SwappedEnds { good: String, bad: String },
    #[error(
        "the verdicts contradict each other: {bad} is bad, but its descendant {good} is good; take a verdict back with `probe bisect undo`, or if it was mended in between, begin again from an older good commit"
    )]
    Contradiction { good: String, bad: String },
    #[error("the bisect state in {file} is damaged: {cause}; mend it, or put it aside with `probe bisect reset`")]
    StateDamaged { file: PathBuf, cause: String },
    #[error("the bisect state in {file} has version {found}, and this probe reads version {known}; upgrade probe")]
    StateTooNew { file: PathBuf, found: u64, known: u32 },
    #[error("cannot write to {path}: {cause}")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot make a scratch folder: {0}; check TMPDIR")]
    NoScratchFolder(io::Error),
    #[error("cannot lay out {commit} in {folder}: {cause}")]
    NotLaidOut { commit: String, folder: PathBuf, cause: String },
    #[error("there is no bisect session; begin one with `probe bisect start BAD GOOD`")]
    NoSession,
    #[error("a bisect session is under way; `probe bisect log` shows it, and `probe bisect reset` ends it")]
    SessionUnderWay,
    #[error("another `probe bisect` is at work in this repository; wait for it, or stop it")]
    Busy,
    #[error("cannot remove the bisect session: {0}")]
    NotRemoved(io::Error),
    #[error("there is no verdict to take back")]
    NoVerdict,
    #[error(
        "the session needs a good and a bad commit first; give them with `probe bisect good REV` and `probe bisect bad REV`"
    )]
    NoEnds,
    #[error("no commit is under test any more; name the one to judge, or see `probe bisect log`")]
    NothingUnderTest,
    #[error("the last step was interrupted, and only now is {commit} in {folder}; test it, and give the verdict again")]
    Interrupted { commit: String, folder: PathBuf },
    #[error(
        "the command ended with {status} at {commit}, which aborts the run; the session is kept, so run it again or judge by hand"
    )]
    Aborted { status: String, commit: String },
    #[error(
        "the command ends with {0} on the good commit too, so it cannot be run; it starts in the scratch folder, so give files of your own by their absolute paths"
    )]
    FailsOnGoodCommit(String),
    #[error("cannot run `{program}`: {cause}; for a line of shell, use `probe bisect run sh -c '...'`")]
    CannotRun { program: PathBuf, cause: String },
    #[error(transparent)]
    Answers(#[from] probe_answers::Error),
    #[error(transparent)]
    Engine(#[from] probe_engine::Error),
    #[error(transparent)]
    Source(#[from] probe_source::SourceError),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Answers(error) => error.kind(),
            Self::Engine(error) => error.kind(),
            Self::Unread { .. } => ErrorKind::Failed,
            _ => ErrorKind::Usage,
        }
    }
}
