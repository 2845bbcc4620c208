//! The watcher's loop. Each round lists the files, refreshes the slices, and journals what changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use probe_answers::{Project, View};
use probe_engine::{Error, Plan};
use probe_journal::{Batch, Cause, Impact, Journal, now_ms};
use probe_source::CommitId;
use rayon::prelude::*;

use crate::control::{Control, HEARTBEAT_INTERVAL, Heartbeat, STOP};
use crate::events::{Burst, Watches};
use crate::impact::Structure;
use crate::scan::{self, Reading, Scan, Scanner};
use crate::secrets::is_transient;

/// How often requests are looked for, in case their events are lost.
const TICK: Duration = Duration::from_millis(250);
/// The least time between two scans that no event asked for, and how many times a scan's own
/// duration, with events and without.
const RESCAN: (Duration, u32) = (Duration::from_secs(15), 400);
const POLL: (Duration, u32) = (Duration::from_secs(1), 20);
/// How many files of the baseline are in memory at once.
const BASELINE_CHUNK: usize = 512;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub scip: bool,
    pub poll: bool,
    /// It is in the background, and must outlive the terminal that started it.
    pub is_detached: bool,
}

pub struct Watcher<'a> {
    project: &'a Project,
    control: Control,
    settings: Settings,
    lock: fs::File,
    journal: Journal,
    watches: Watches,
    scanner: Scanner,
    /// The last probe.toml that had no mistake.
    config: Option<String>,
    /// Of the last round, and of the state that the journal has.
    view: Option<View>,
    structure: Option<Structure>,
    head: Option<CommitId>,
    burst: Burst,
    scan_time: Duration,
}

impl<'a> Watcher<'a> {
    /// `None` if another process is the watcher.
    pub fn new(project: &'a Project, settings: Settings) -> Result<Option<Self>, Error> {
        let (control, root) = (Control::of(project)?, &project.places().root);
        let journal = control.journal()?;
        let Some(lock) = control.acquire()? else { return Ok(None) };
        if settings.is_detached {
            let _ = rustix::process::setsid();
        }
        Ok(Some(Self {
            watches: Watches::new(root, &control.requests(), settings.poll),
            scanner: Scanner::new(root, Default::default()),
            config: None,
            view: None,
            structure: None,
            head: None,
            burst: Burst::default(),
            scan_time: Duration::ZERO,
            project,
            control,
            settings,
            lock,
            journal,
        }))
    }

    /// Watches until it is asked to stop, or its folder goes. `told` hears of each batch, and once of none when it is ready.
    pub fn run(mut self, mut told: impl FnMut(Option<&Batch>)) -> Result<(), Error> {
        let heartbeat =
            Mutex::new(Heartbeat { started_ms: now_ms(), scip: self.settings.scip, ..Heartbeat::default() });
        let beat = |control: &Control, change: &dyn Fn(&mut Heartbeat)| {
            let mut heartbeat = heartbeat.lock().unwrap_or_else(PoisonError::into_inner);
            change(&mut heartbeat);
            control.beat(&heartbeat);
        };
        let (control, (alive, ended)) = (self.control.clone(), mpsc::channel::<()>());
        let outcome = std::thread::scope(|scope| {
            let (beat, control) = (&beat, &control);
            scope.spawn(move || {
                beat(control, &|_| {});
                while ended.recv_timeout(HEARTBEAT_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    beat(control, &|_| {});
                }
            });
            let _alive = alive;
            self.follow(&mut told, &|watches, trouble| {
                beat(control, &|heartbeat| {
                    (heartbeat.watches, heartbeat.polling, heartbeat.trouble) =
                        (watches.count(), watches.polling.clone(), trouble.clone())
                });
            })
        });
        let _ = fs::remove_file(control.heartbeat_file());
        outcome
    }

    fn follow(
        &mut self,
        told: &mut dyn FnMut(Option<&Batch>),
        report: &dyn Fn(&Watches, &Option<String>),
    ) -> Result<(), Error> {
        let (mut trouble, mut was_polling) = (self.begin(told)?, self.settings.poll);
        told(None);
        let mut last_scan = Instant::now();
        report(&self.watches, &trouble);
        while self.has_its_lock() {
            if let Some(cause) = self.watches.polling.as_ref().filter(|_| !std::mem::replace(&mut was_polling, true)) {
                self.project.warn(&format!("scanning on a timer, since {cause}"));
            }
            let (least, factor) = if self.watches.polling.is_some() { POLL } else { RESCAN };
            let due = self.burst.end().unwrap_or(last_scan + least.max(self.scan_time * factor));
            let (snapshot, files) = (self.view.as_ref().map(|view| view.session().snapshot()), &self.scanner.files);
            let matters = |path: &str| {
                files.contains_key(path)
                    || path.ends_with(".gitignore")
                    || !(is_transient(path) || snapshot.is_some_and(|snapshot| snapshot.is_ignored(path)))
            };
            self.watches.listen(due.min(Instant::now() + TICK), &mut self.burst, matters);

            // Taken before the scan, so that it sees all that was saved before they were made.
            let (waits, is_stopping) = (self.control.pending_waits(), self.control.requests().join(STOP).exists());
            if waits.is_empty() && !is_stopping && Instant::now() < self.burst.end().unwrap_or(due) {
                continue;
            }
            self.burst = Burst::default();
            let now = self
                .round(Cause::Edit, !waits.is_empty() || trouble.is_some(), told)
                .unwrap_or_else(|error| Some(error.to_string()));
            now.iter().filter(|_| now != trouble).for_each(|now| self.project.warn(now));
            (trouble, last_scan) = (now, Instant::now());
            report(&self.watches, &trouble);
            waits.iter().for_each(|request| self.control.answer(request, trouble.as_deref().unwrap_or_default()));
            if is_stopping {
                break;
            }
        }
        Ok(())
    }

    /// Takes the baseline, or else journals what changed while no watcher ran.
    fn begin(&mut self, told: &mut dyn FnMut(Option<&Batch>)) -> Result<Option<String>, Error> {
        let view = self.project.now()?;
        let (snapshot, root) = (view.session().snapshot(), &self.project.places().root);
        self.watches.cover(snapshot.folders());
        if self.journal.files()?.is_none() {
            let read = |file: &&str| match scan::read(root, file) {
                Reading::Whole(version, body, _) => Some(((*file).to_owned(), version, body)),
                _ => None,
            };
            let listed = scan::listed(snapshot);
            self.journal.take_baseline(
                listed.chunks(BASELINE_CHUNK).flat_map(|chunk| chunk.par_iter().filter_map(read).collect::<Vec<_>>()),
            )?;
        }
        self.scanner.files = self.journal.files()?.unwrap_or_default();
        self.round(Cause::Offline, true, told)
    }

    /// Returns what went wrong with the slices. An error means that nothing could be journalled.
    fn round(
        &mut self,
        cause: Cause,
        must_refresh: bool,
        told: &mut dyn FnMut(Option<&Batch>),
    ) -> Result<Option<String>, Error> {
        let started = Instant::now();
        // A probe.toml that is in the middle of an edit must not stop the journal.
        let (view, mistake) = match (self.project.now(), &self.config) {
            (Err(error), Some(config)) => {
                (self.project.view(|options| options.config = Some(config.clone()))?, Some(error.to_string()))
            }
            (view, _) => (view?, None),
        };
        let (session, registry) = (view.session(), self.project.registry());
        self.config = Some(session.config().text().to_owned());
        let has_new_folders = self.watches.cover(session.snapshot().folders());
        let scan = self.scanner.scan(session.snapshot(), &self.journal);
        self.scan_time = started.elapsed();
        if has_new_folders || scan.is_torn {
            self.burst.add(Instant::now());
        }

        let (must_refresh, mut trouble) = (must_refresh || !scan.changes.is_empty(), mistake);
        let refresh = |plan: Plan| {
            let failure = |id: &str| Some(format!("{id} did not finish: {}", session.failure(id)?));
            session.run(&plan).err().map(|error| error.to_string()).or_else(|| plan.ids().find_map(failure))
        };
        let head = session.git().and_then(|git| git.head());
        if must_refresh {
            trouble = trouble.or(refresh(registry.plan_in_process()));
            self.record(
                &view,
                &scan,
                if cause == Cause::Edit && self.is_a_checkout(&view, head, &scan) { Cause::Checkout } else { cause },
                told,
            )?;
        }
        self.scanner.accept(scan);
        if must_refresh && self.settings.scip {
            trouble = trouble.or(refresh(registry.plan(&[], &[])?));
        }
        (self.view, self.head) = (Some(view), head);
        Ok(trouble)
    }

    fn record(
        &mut self,
        view: &View,
        scan: &Scan,
        cause: Cause,
        told: &mut dyn FnMut(Option<&Batch>),
    ) -> Result<(), Error> {
        let (now, before) = (Structure::of(view), self.structure.take());
        if !scan.changes.is_empty() {
            let impact = || {
                let now = now.as_ref().map_err(Error::to_string)?;
                let rebuilt =
                    || Structure::before(self.project, view.session().config().text(), &scan.changes, &self.journal);
                before
                    .map_or_else(rebuilt, Ok)
                    .and_then(|before| now.since(&before, view, &scan.changes, &self.journal))
                    .map_err(|error| error.to_string())
            };
            let impact =
                impact().unwrap_or_else(|trouble: String| Impact { trouble: Some(trouble), ..Impact::default() });
            let head = view.session().git().and_then(|git| git.head());
            let mut batch =
                Batch { id: 0, time_ms: now_ms(), author: None, cause, head, changes: scan.changes.clone(), impact };
            self.journal.append(&mut batch, &scan.bodies)?;
            told(Some(&batch));
        }
        self.structure = now.ok();
        Ok(())
    }

    /// A commit moves HEAD too, but the edits after it differ from that commit.
    fn is_a_checkout(&self, view: &View, head: Option<CommitId>, scan: &Scan) -> bool {
        let moved = view.session().git().zip(head).filter(|_| head != self.head && !scan.changes.is_empty());
        let uncommitted = moved.and_then(|(git, head)| git.changes_since(&head, view.session().snapshot()).ok());
        uncommitted.is_some_and(|uncommitted| {
            !uncommitted.files.iter().any(|file| scan.changes.iter().any(|change| change.file.path == file.path))
        })
    }

    /// If the lock's file was removed with the repository, another watcher could take a new one.
    fn has_its_lock(&self) -> bool {
        self.lock.metadata().is_ok_and(|lock| lock.nlink() > 0)
            && self.control.lock_file().exists()
            && self.project.places().root.exists()
    }
}
