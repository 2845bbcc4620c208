//! A bisection that lasts over many commands.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use probe_answers::Project;
use probe_source::{Commit, CommitId, Git};
use serde::Serialize;

use crate::scratch::Scratch;
use crate::search::History;
use crate::state::State;
use crate::{Error, Judged, Progress, Verdict};

const SKIP_CODE: i32 = 125;
/// A shell's codes for a command that cannot be run or found.
const SHELL_CODES: [i32; 2] = [126, 127];

pub struct Session<'a> {
    project: &'a Project,
    git: Git,
    file: PathBuf,
    /// `None` while another command holds it.
    lock: Option<fs::File>,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    #[serde(flatten)]
    pub progress: Progress,
    /// Where the commit under test is laid out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    pub verdicts: Vec<Judged>,
}

impl<'a> Session<'a> {
    pub fn open(project: &'a Project) -> Result<Self, Error> {
        let git = project.places().git()?;
        let folder = project.places().state(Some(&git))?;
        let lock = fs::create_dir_all(&folder).and_then(|()| fs::File::create(folder.join("bisect.lock")));
        let lock = lock.map_err(|error| Error::Unwritable { path: folder.clone(), cause: error })?;
        Ok(Self { project, git, file: folder.join("bisect.json"), lock: lock.try_lock().is_ok().then_some(lock) })
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit, Error> {
        Ok(self.git.commit(id)?)
    }

    pub fn start(&self, bad: Option<&str>, goods: &[String], probes: Vec<String>) -> Result<Standing, Error> {
        self.exclusively()?;
        if State::read(&self.file)?.is_some() {
            return Err(Error::SessionUnderWay);
        }
        self.project.registry().plan(&[], &probes)?;
        let mut state = State::new(probes);
        let ends = bad
            .map(|bad| (bad, Verdict::Bad))
            .into_iter()
            .chain(goods.iter().map(|good| (good.as_str(), Verdict::Good)));
        for (revision, verdict) in ends {
            state.verdicts.push(Judged { commit: self.git.resolve(revision)?, verdict });
        }
        self.advance(&mut state)
    }

    /// Without revisions, it judges the commit under test, or before there is one HEAD. `A..B` may be skipped.
    pub fn judge(&self, verdict: Verdict, revisions: &[String]) -> Result<Standing, Error> {
        let mut state = self.state_to_change()?;
        let mut commits = Vec::new();
        for revision in revisions {
            match revision.split_once("..").filter(|_| verdict == Verdict::Skip) {
                None => commits.push(self.git.resolve(revision)?),
                Some((from, to)) => {
                    let [older, newer] = [from, to]
                        .map(|end| self.git.ancestry([self.git.resolve(if end.is_empty() { "HEAD" } else { end })?]));
                    let older: std::collections::HashSet<_> = older?.into_iter().map(|(commit, _)| commit).collect();
                    commits
                        .extend(newer?.into_iter().map(|(commit, _)| commit).filter(|commit| !older.contains(commit)));
                }
            }
        }
        if revisions.is_empty() {
            commits.push(self.under_test(&mut state)?);
        }
        state.verdicts.extend(commits.into_iter().map(|commit| Judged { commit, verdict }));
        self.advance(&mut state)
    }

    /// Takes back the last verdict.
    pub fn undo(&self) -> Result<Standing, Error> {
        let mut state = self.state_to_change()?;
        state.verdicts.pop().ok_or(Error::NoVerdict)?;
        self.advance(&mut state)
    }

    /// Where the session stands. It lays the commit out again if that was interrupted.
    pub fn log(&self) -> Result<Standing, Error> {
        let mut state = self.state()?;
        if self.lock.is_some() {
            return self.advance(&mut state);
        }
        Ok(Standing { progress: self.progress(&state)?, folder: None, verdicts: state.verdicts })
    }

    /// Ends the session. Returns whether there was one. A damaged state is kept beside its place.
    pub fn reset(&self) -> Result<bool, Error> {
        self.exclusively()?;
        let failed = |error: std::io::Error| Error::NotRemoved(error);
        match State::read(&self.file) {
            Ok(None) => return Ok(false),
            Ok(Some(state)) => {
                Scratch::reopen(state.folder.as_deref()).map(Scratch::remove).transpose().map_err(failed)?;
                fs::remove_file(&self.file).map_err(failed)?;
            }
            Err(_) => {
                let aside = self.file.with_extension("json.damaged");
                fs::rename(&self.file, &aside).map_err(failed)?;
                self.project.warn(&format!("the state could not be read, and is kept as {}", aside.display()));
            }
        }
        Ok(true)
    }

    /// Lets `command` judge each commit by its exit code. `told` hears of each step before it, and of its verdict after.
    pub fn run(
        &self,
        command: &[OsString],
        mut told: impl FnMut(&Progress, Option<Verdict>),
    ) -> Result<Standing, Error> {
        let mut state = self.state_to_change()?;
        let mut standing = self.advance(&mut state)?;
        let mut is_proven = false;
        if let Progress::Waiting { .. } = standing.progress {
            return Err(Error::NoEnds);
        }
        while let Progress::Testing { commit, .. } = &standing.progress {
            told(&standing.progress, None);
            let status = self.execute(command, &mut state, commit.id)?;
            let verdict = match status.code() {
                Some(0) => Verdict::Good,
                Some(SKIP_CODE) => Verdict::Skip,
                Some(1..=127) => Verdict::Bad,
                _ => {
                    self.advance(&mut state)?;
                    return Err(Error::Aborted { status: status.to_string(), commit: commit.id.short() });
                }
            };
            // As in git: a typo must not make every commit bad.
            let good = state.verdicts.iter().find(|judged| judged.verdict == Verdict::Good).map(|judged| judged.commit);
            if let Some(good) =
                good.filter(|_| !is_proven && status.code().is_some_and(|code| SHELL_CODES.contains(&code)))
                && self.execute(command, &mut state, good)? == status
            {
                self.advance(&mut state)?;
                return Err(Error::FailsOnGoodCommit(status.to_string()));
            }
            is_proven = true;
            told(&standing.progress, Some(verdict));
            state.verdicts.push(Judged { commit: commit.id, verdict });
            standing = self.advance(&mut state)?;
        }
        Ok(standing)
    }

    fn execute(&self, command: &[OsString], state: &mut State, commit: CommitId) -> Result<ExitStatus, Error> {
        let tree = self.laid_out(state, commit)?;
        Scratch::reopen(state.folder.as_deref())
            .map(|scratch| scratch.spoil())
            .transpose()
            .map_err(Error::NoScratchFolder)?;
        let given = Path::new(&command[0]);
        let id = commit.to_string();
        // A script that the commit lacks is the user's own.
        let candidates = [
            tree.join(given),
            std::path::absolute(given)
                .map_err(|error| Error::CannotRun { program: given.to_owned(), cause: error.to_string() })?,
        ];
        let program = candidates
            .into_iter()
            .find(|file| given.components().count() > 1 && file.is_file())
            .unwrap_or_else(|| given.to_owned());
        let slices = tree.join(".probe/slices");
        let variables = [
            ("PROBE_COMMIT", id.as_ref()),
            ("PROBE_SLICES", slices.as_os_str()),
            ("PROBE_CACHE_DIR", self.project.places().cache.as_os_str()),
        ];
        probe_exec::attached::run(&program, &command[1..], &tree, &variables)
            .map_err(|error| Error::CannotRun { program: given.to_owned(), cause: error.to_string() })
    }

    /// Checks the verdicts, saves them, and lays out the next commit. Verdicts that are refused are not saved.
    fn advance(&self, state: &mut State) -> Result<Standing, Error> {
        let progress = self.progress(state)?;
        state.write(&self.file)?;
        let folder = if let Progress::Testing { commit, .. } = &progress {
            Some(self.laid_out(state, commit.id)?)
        } else {
            None
        };
        Ok(Standing { progress, folder, verdicts: state.verdicts.clone() })
    }

    fn laid_out(&self, state: &mut State, commit: CommitId) -> Result<PathBuf, Error> {
        let scratch = Scratch::reopen(state.folder.as_deref()).map_or_else(Scratch::create, Ok)?;
        if state.folder.replace(scratch.0.clone()) != state.folder {
            state.write(&self.file)?;
        }
        if !scratch.holds(&commit) {
            scratch.lay_out(self.project, commit, &state.probes)?;
        }
        Ok(scratch.tree())
    }

    fn under_test(&self, state: &mut State) -> Result<CommitId, Error> {
        match self.progress(state)? {
            Progress::Waiting { .. } => Ok(self.git.resolve("HEAD")?),
            Progress::Testing { commit, .. }
                if Scratch::reopen(state.folder.as_deref()).is_some_and(|scratch| !scratch.holds(&commit.id)) =>
            {
                let tree = self.laid_out(state, commit.id)?;
                Err(Error::Interrupted { commit: commit.id.short(), folder: tree.to_owned() })
            }
            Progress::Testing { commit, .. } => Ok(commit.id),
            _ => Err(Error::NothingUnderTest),
        }
    }

    fn progress(&self, state: &State) -> Result<Progress, Error> {
        History::of(&self.git, &state.verdicts)?.progress(&state.verdicts)
    }

    fn state(&self) -> Result<State, Error> {
        State::read(&self.file)?.ok_or(Error::NoSession)
    }

    fn state_to_change(&self) -> Result<State, Error> {
        self.exclusively().and_then(|()| self.state())
    }

    fn exclusively(&self) -> Result<(), Error> {
        self.lock.as_ref().map(drop).ok_or(Error::Busy)
    }
}
