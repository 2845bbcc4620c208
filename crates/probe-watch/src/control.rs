//! How other processes find the watcher and speak to it: a lock, a heartbeat and request files.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use probe_answers::Project;
use probe_cache::AtomicWriter;
use probe_os::PidLock;
use serde::{Deserialize, Serialize};

use crate::journal::{Journal, now_ms};
use crate::{Error, Settings, Watcher};

pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// A holder of the lock that has been silent for this long is stopped or hung.
const SILENCE_MS: i64 = 10_000;
/// How long a watcher gets to finish its last batch before it is killed.
const LAST_BATCH_TIME: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(5);
pub(crate) const STOP: &str = "stop";

#[derive(Clone)]
pub struct Control {
    pub(crate) folder: PathBuf,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Heartbeat {
    pub heartbeat_ms: i64,
    pub started_ms: i64,
    /// How many folders it has a watch on.
    pub watches: usize,
    /// Why it scans on a timer instead, if it does.
    pub polling: Option<String>,
    pub scip: bool,
    /// What went wrong in its last round.
    pub trouble: Option<String>,
    /// Paths that cannot be listed, and so are not journalled, each with its cause.
    pub unseen: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Standing {
    Stopped,
    /// It ended without being stopped.
    Died,
    Running {
        pid: i32,
        #[serde(flatten)]
        heartbeat: Heartbeat,
    },
    /// It holds the lock, but has no heartbeat.
    Unresponsive {
        pid: i32,
    },
}

pub enum Waited {
    /// With what went wrong, if the slices could not be refreshed.
    Done(Option<String>),
    TimedOut,
}

impl Control {
    pub fn of(project: &Project) -> Result<Self, Error> {
        Ok(Self { folder: Journal::folder(project)? })
    }

    pub fn journal(&self) -> Result<Journal, Error> {
        Ok(Journal::open(&self.folder)?)
    }

    /// Never call this in the watcher's own process: closing the lock's file there would release the lock.
    pub fn standing(&self) -> Standing {
        let heartbeat = || serde_json::from_slice::<Heartbeat>(&fs::read(self.heartbeat_file()).ok()?).ok();
        let is_recent = |heartbeat: &Heartbeat| now_ms() - heartbeat.heartbeat_ms < SILENCE_MS;
        // One that has only just started, or whose machine has just woken up, is about to beat.
        let settled = until(2 * HEARTBEAT_INTERVAL, || match self.holder() {
            Some(pid) => heartbeat().filter(is_recent).map(|heartbeat| Standing::Running { pid, heartbeat }),
            None => Some(if self.heartbeat_file().exists() { Standing::Died } else { Standing::Stopped }),
        });
        settled.unwrap_or_else(|| self.holder().map_or(Standing::Stopped, |pid| Standing::Unresponsive { pid }))
    }

    pub fn is_held(&self) -> bool {
        self.holder().is_some()
    }

    /// The process that has the lock. One in another process namespace has the id 0.
    fn holder(&self) -> Option<i32> {
        PidLock::holder(&self.lock_file())
    }

    /// Starts this program again as the watcher, unless one runs, and returns once it has caught up.
    /// Returns whether it is a new one.
    pub fn start(&self, flag: &str) -> Result<bool, Error> {
        self.journal()?;
        let Some(turn) = self.make_way()? else { return Ok(false) };
        let log = self.folder.join("watcher.log");
        let spawned = fs::File::create(&log).and_then(|log| probe_exec::attached::again_in_background(flag, &log));
        let mut child = spawned.map_err(|error| self.unwritable(&error))?;
        until(Duration::MAX, || (self.is_held() || !matches!(child.try_wait(), Ok(None))).then_some(()));
        drop(turn);
        self.wait(Duration::MAX).map_err(|error| {
            let said = fs::read_to_string(&log).unwrap_or_default();
            if said.is_empty() {
                error
            } else {
                Error::NotStarted(said.trim().trim_start_matches("error: ").to_owned())
            }
        })?;
        Ok(matches!(child.try_wait(), Ok(None)))
    }

    /// Ends a watcher that no longer responds. Unless a sound one is running, it returns the turn, to be
    /// kept until the next one has the lock.
    pub fn make_way(&self) -> Result<Option<fs::File>, Error> {
        let turn = self.take_turn()?;
        match self.standing() {
            Standing::Running { .. } => Ok(None),
            Standing::Unresponsive { .. } => self.end().map(|_| Some(turn)),
            _ => Ok(Some(turn)),
        }
    }

    /// Returns whether there was a watcher.
    pub fn stop(&self) -> Result<bool, Error> {
        let _turn = self.folder.exists().then(|| self.take_turn()).transpose()?;
        self.end()
    }

    /// Starts, stops and claims take turns, so that none counts on a watcher that is about to leave.
    fn take_turn(&self) -> Result<fs::File, Error> {
        if !self.folder.exists() {
            self.journal()?;
        }
        let file = fs::File::create(self.folder.join("turn.lock"));
        file.and_then(|file| file.lock().map(|()| file)).map_err(|error| self.unwritable(&error))
    }

    fn end(&self) -> Result<bool, Error> {
        let standing = self.standing();
        let has_gone = |patience| until(patience, || (!self.is_held()).then_some(())).is_some();
        if let Standing::Running { pid, .. } | Standing::Unresponsive { pid } = standing {
            fs::write(self.requests().join(STOP), "").map_err(|error| self.unwritable(&error))?;
            if matches!(standing, Standing::Unresponsive { .. }) || !has_gone(LAST_BATCH_TIME) {
                probe_os::kill(pid);
            }
            if !has_gone(LAST_BATCH_TIME) {
                return Err(Error::NotStopped(pid));
            }
        }
        let _ = fs::remove_file(self.heartbeat_file());
        Ok(matches!(standing, Standing::Running { .. } | Standing::Unresponsive { .. }))
    }

    /// Asks for a round that starts after this call, and waits for its end.
    pub fn wait(&self, timeout: Duration) -> Result<Waited, Error> {
        let gone = || if matches!(self.standing(), Standing::Died) { Error::Died } else { Error::NotRunning };
        let request = self.requests().join(format!("{}-{}.wait", std::process::id(), now_ms()));
        if !self.is_held() {
            return Err(gone());
        }
        fs::write(&request, "").map_err(|error| self.unwritable(&error))?;
        let answer = request.with_extension("done");
        let outcome = until(timeout, || {
            let was_locked = self.is_held();
            fs::read_to_string(&answer).ok().map(Ok).or_else(|| (!was_locked).then(|| Err(gone())))
        });
        let _ = [request, answer].map(fs::remove_file);
        Ok(outcome
            .transpose()?
            .map_or(Waited::TimedOut, |trouble| Waited::Done(Some(trouble).filter(|trouble| !trouble.is_empty()))))
    }

    /// Gets what has been saved so far into the journal, if a watcher runs.
    pub fn flush(&self) -> Result<bool, Error> {
        if !matches!(self.standing(), Standing::Running { .. }) {
            return Ok(false);
        }
        self.wait(Duration::from_secs(60))
            .map(|_| true)
            .or_else(|error| if self.is_held() { Err(error) } else { Ok(false) })
    }

    /// What was saved before this still goes to the earlier claim, also if the watcher is down.
    pub fn claim(&self, project: &Project, name: Option<&str>) -> Result<(), Error> {
        let mut journal = self.journal()?;
        let _turn = self.take_turn()?;
        if !self.flush()? && journal.claim()?.as_deref() != name && journal.files()?.is_some() {
            let project = project.clone().writing_sidecars();
            let watcher =
                Watcher::new(&project, Settings { poll: true, only_catches_up: true, ..Settings::default() })?;
            watcher.map_or(Ok(()), |watcher| watcher.run(|_| {}))?;
        }
        Ok(journal.set_claim(name)?)
    }

    /// Returns where the journal went, if it was damaged and had to be put aside.
    pub fn reset(&self, is_forced: bool) -> Result<Option<PathBuf>, Error> {
        let is_watched = self.flush()? || self.is_held();
        match self.journal().and_then(|mut journal| Ok(journal.reset(is_forced, is_watched)?)) {
            Err(_) if is_forced && !is_watched => Ok(Journal::put_aside(&self.folder).map(Some)?),
            done => done.map(|()| None),
        }
    }

    /// Takes the lock, unless another process has it.
    pub(crate) fn acquire(&self) -> Result<Option<PidLock>, Error> {
        let lock = fs::create_dir_all(self.requests()).and_then(|()| PidLock::acquire(&self.lock_file()));
        let lock = lock.map_err(|error| self.unwritable(&error))?;
        // A request to stop was for an earlier watcher, unless that one is still there.
        Ok(lock.inspect(|_| _ = fs::remove_file(self.requests().join(STOP))))
    }

    pub(crate) fn beat(&self, heartbeat: &Heartbeat) {
        let heartbeat = serde_json::to_vec(&Heartbeat { heartbeat_ms: now_ms(), ..heartbeat.clone() })
            .expect("a heartbeat serialises");
        // A missed beat shows as one. The folder must not come back once it has been removed.
        let _ = self.lock_file().exists().then(|| self.write(&self.heartbeat_file(), &heartbeat));
    }

    pub(crate) fn pending_waits(&self) -> Vec<PathBuf> {
        let requests = fs::read_dir(self.requests()).into_iter().flatten().flatten().map(|entry| entry.path());
        requests.filter(|request| request.extension().is_some_and(|ending| ending == "wait")).collect()
    }

    pub(crate) fn answer(&self, request: &Path, trouble: &str) {
        // Whoever asked may have given up, and taken the request back.
        if fs::remove_file(request).is_ok() {
            let _ = self.write(&request.with_extension("done"), trouble.as_bytes());
        }
    }

    pub(crate) fn requests(&self) -> PathBuf {
        self.folder.join("requests")
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.folder.join("watcher.lock")
    }

    pub(crate) fn heartbeat_file(&self) -> PathBuf {
        self.folder.join("watcher.json")
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        AtomicWriter::new(self.folder.clone()).write(file, bytes)
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::Unwritable { folder: self.folder.clone(), cause: error.to_string() }
    }
}

/// Tries until there is a result or the time is up.
fn until<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            None if started.elapsed() < patience => std::thread::sleep(POLL),
            result => return result,
        }
    }
}
