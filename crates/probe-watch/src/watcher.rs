//! The watcher's loop. Each round lists the files, refreshes the slices, and journals what changed.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use probe_answers::{Project, View};
use probe_engine::Plan;
use probe_sdk::path;
use probe_source::CommitId;
use rayon::prelude::*;

use crate::Error;
use crate::control::{Control, HEARTBEAT_INTERVAL, Heartbeat, STOP};
use crate::events::{Burst, Watches};
use crate::impact::Structure;
use crate::journal::{Batch, Cause, Impact, Journal, Version, Withheld, now_ms};
use crate::privacy::Earlier;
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
/// How often a round starts over because files were saved while their slices were made.
const RETRIES: u32 = 2;
/// How many of the paths that cannot be listed the heartbeat names.
const MOST_UNSEEN: usize = 20;

#[derive(Debug, Default, Clone, Copy)]
pub struct Settings {
    pub scip: bool,
    pub poll: bool,
    /// It is in the background, and must outlive the terminal that started it.
    pub is_detached: bool,
    /// It journals what changed while no watcher ran, and ends.
    pub only_catches_up: bool,
}

pub struct Watcher<'a> {
    project: &'a Project,
    control: Control,
    settings: Settings,
    journal: Journal,
    /// It stands after `journal` so that it is dropped after it: `stop` returns as soon as the lock is free.
    lock: probe_os::PidLock,
    watches: Watches,
    scanner: Scanner,
    /// The last probe.toml that had no mistake.
    config: Option<String>,
    /// Of the last round, and of the state that the journal has.
    view: Option<View>,
    structure: Option<Structure>,
    head: Option<CommitId>,
    /// The secrets that the journal has been purged of.
    purged: Vec<String>,
    burst: Burst,
    scan_time: Duration,
}

impl<'a> Watcher<'a> {
    /// `None` if another process is the watcher.
    pub fn new(project: &'a Project, settings: Settings) -> Result<Option<Self>, Error> {
        let control = Control::of(project)?;
        let root = &project.places().root;
        let journal = control.journal()?;
        let Some(lock) = control.acquire()? else { return Ok(None) };
        if settings.is_detached {
            probe_os::detach();
        }
        Ok(Some(Self {
            watches: Watches::new(root, &control.requests(), settings.poll),
            scanner: Scanner::new(project, Default::default()),
            config: None,
            view: None,
            structure: None,
            head: None,
            purged: Vec::new(),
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
        let control = self.control.clone();
        let (alive, ended) = mpsc::channel::<()>();
        // One that is left behind tells of a death.
        let _mark = probe_exec::Mark::new(control.heartbeat_file());
        std::thread::scope(|scope| {
            let beat = &beat;
            let control = &control;
            scope.spawn(move || {
                beat(control, &|_| {});
                while ended.recv_timeout(HEARTBEAT_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    beat(control, &|_| {});
                }
            });
            let _alive = alive;
            self.follow(&mut told, &|watcher, trouble| {
                let spots = watcher.view.iter().flat_map(|view| view.session().snapshot().unlistable());
                let unseen: Vec<String> =
                    spots.take(MOST_UNSEEN).map(|spot| format!("{}: {}", spot.path, spot.cause)).collect();
                beat(control, &|heartbeat| {
                    heartbeat.watches = watcher.watches.count();
                    heartbeat.polling = watcher.watches.polling.clone();
                    heartbeat.trouble = trouble.clone();
                    heartbeat.unseen = unseen.clone();
                });
            })
        })
    }

    fn follow(
        &mut self,
        told: &mut dyn FnMut(Option<&Batch>),
        report: &dyn Fn(&Self, &Option<String>),
    ) -> Result<(), Error> {
        let mut trouble = self.begin(told)?;
        let mut was_polling = self.settings.poll;
        told(None);
        let mut last_scan = Instant::now();
        let mut is_ahead = false;
        report(self, &trouble);
        while self.has_its_lock() && !self.settings.only_catches_up {
            if let Some(cause) = self.watches.polling.as_ref()
                && !was_polling
            {
                was_polling = true;
                self.project.warn(&format!("scanning on a timer, since {cause}"));
            }
            let (least, factor) = if self.watches.polling.is_some() { POLL } else { RESCAN };
            let due = self.burst.end().unwrap_or(last_scan + least.max(self.scan_time * factor));
            let snapshot = self.view.as_ref().map(|view| view.session().snapshot());
            let files = &self.scanner.files;
            let matters = |path: &str| {
                files.contains_key(path)
                    || path.ends_with(".gitignore")
                    || !(is_transient(path) || snapshot.is_some_and(|snapshot| snapshot.is_ignored(path)))
            };
            let pause = |burst: Burst| burst.pause().filter(|_| !is_ahead);
            self.watches.listen(pause(self.burst).unwrap_or(due).min(Instant::now() + TICK), &mut self.burst, matters);

            // Taken before the scan, so that it sees all that was saved before they were made.
            let waits = self.control.pending_waits();
            let is_stopping = self.control.requests().join(STOP).exists();
            if waits.is_empty() && !is_stopping && Instant::now() < self.burst.end().unwrap_or(due) {
                if pause(self.burst).is_some_and(|pause| pause <= Instant::now()) {
                    // The round does this again, from the cache, and reports what goes wrong.
                    let _ =
                        self.project.now().map(|view| view.session().run(&self.project.registry().plan_in_process()));
                    is_ahead = true;
                }
                continue;
            }
            self.burst = Burst::default();
            let now = self
                .round(Cause::Edit, std::mem::take(&mut is_ahead) || !waits.is_empty() || trouble.is_some(), told)
                .unwrap_or_else(|error| Some(error.to_string()));
            now.iter().filter(|_| now != trouble).for_each(|now| self.project.warn(now));
            trouble = now;
            last_scan = Instant::now();
            report(self, &trouble);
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
        let snapshot = view.session().snapshot();
        let root = &self.project.places().root;
        self.watches.cover(snapshot.folders());
        let mut files = self.journal.files()?;
        if files.is_none() {
            let scanned = view.secrets();
            let read = |file: &&str| match scan::read(root, file, self.project.registry()) {
                Reading::Whole(version, Some(body), _) if scanned.any_in(&body) => {
                    Some(((*file).to_owned(), Version { withheld: Some(Withheld::Secret), ..version }, None))
                }
                Reading::Whole(version, body, _) => Some(((*file).to_owned(), version, body)),
                _ => None,
            };
            let listed = scan::listed(snapshot);
            self.journal.take_baseline(
                listed.chunks(BASELINE_CHUNK).flat_map(|chunk| chunk.par_iter().filter_map(read).collect::<Vec<_>>()),
            )?;
            files = self.journal.files()?;
        }
        self.scanner.files = files.unwrap_or_default();
        self.round(Cause::Offline, true, told)
    }

    /// Returns what went wrong with the slices. An error means that nothing could be journalled.
    fn round(
        &mut self,
        cause: Cause,
        must_refresh: bool,
        told: &mut dyn FnMut(Option<&Batch>),
    ) -> Result<Option<String>, Error> {
        if self.journal.follow_its_file()? {
            self.project.warn("the journal was deleted or replaced, and goes on in the file that is there now");
            self.scanner = Scanner::new(self.project, self.journal.files()?.unwrap_or_default());
            self.structure = None;
        }
        let registry = self.project.registry();
        let mut retries = 0..RETRIES;
        let refresh = |view: &View, plan: Plan| {
            let failure = |id: &str| Some(format!("{id} did not finish: {}", view.session().failure(id)?));
            view.session().run(&plan).err().map(|error| error.to_string()).or_else(|| plan.ids().find_map(failure))
        };
        loop {
            let (view, scan, mut trouble) = self.look()?;
            let head = view.session().git().and_then(|git| git.head());
            let must_refresh = must_refresh || !scan.changes.is_empty();
            if must_refresh {
                trouble = trouble.or(refresh(&view, registry.plan_in_process()));
                let structure = Structure::of(&view);
                // The probes read the disk after the scan did, and may have seen more than the batch has.
                let is_ahead = self
                    .scanner
                    .is_outdated(&scan, view.session().snapshot(), |file| shapes_the_structure(&view, file));
                if is_ahead && retries.next().is_some() {
                    continue;
                }
                let cause = if cause == Cause::Edit && self.is_a_checkout(&view, head, &scan) {
                    Cause::Checkout
                } else {
                    cause
                };
                self.record(&view, &scan, (structure, is_ahead), cause, head, told)?;
            }
            self.scanner.accept(scan);
            if must_refresh && self.settings.scip {
                trouble = trouble.or(refresh(&view, registry.plan(&[], &[])?));
            }
            self.view = Some(view);
            self.head = head;
            return Ok(trouble);
        }
    }

    /// The work tree, how it differs from the journal, and what is wrong with either.
    fn look(&mut self) -> Result<(View, Scan, Option<String>), Error> {
        let started = Instant::now();
        // A probe.toml that is in the middle of an edit must not stop the journal.
        let (view, mistake) = match (self.project.now(), &self.config) {
            (Err(error), Some(config)) => {
                (self.project.view(|options| options.config = Some(config.clone()))?, Some(error.to_string()))
            }
            (view, _) => (view?, None),
        };
        let session = view.session();
        self.config = Some(session.config().text().to_owned());
        let has_new_folders = self.watches.cover(session.snapshot().folders());
        let secrets = view.secrets().sure();
        if secrets != self.purged {
            self.journal.purge(&secrets)?;
            self.scanner.files = self.journal.files()?.unwrap_or_default();
            self.purged = secrets;
        }
        let mut scan = self.scanner.scan(session.snapshot(), &self.journal);
        let snapshot = self.view.as_ref().map(|view| view.session().snapshot());
        let earlier = Earlier { files: &self.scanner.files, journal: &self.journal, snapshot };
        earlier.withhold(&mut scan, &view, &self.project.places().root);
        self.scan_time = started.elapsed();
        if has_new_folders || scan.is_torn {
            self.burst.add(Instant::now());
        }
        let trouble = mistake.or(scan.trouble.take());
        Ok((view, scan, trouble))
    }

    fn record(
        &mut self,
        view: &View,
        scan: &Scan,
        (now, is_ahead): (Result<Structure, Error>, bool),
        cause: Cause,
        head: Option<CommitId>,
        told: &mut dyn FnMut(Option<&Batch>),
    ) -> Result<(), Error> {
        let before = self.structure.take();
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
            let mut impact =
                impact().unwrap_or_else(|trouble: String| Impact { trouble: Some(trouble), ..Impact::default() });
            if is_ahead {
                impact
                    .trouble
                    .get_or_insert("files kept changing, so some of this may belong to the next batch".to_owned());
            }
            let mut batch =
                Batch { id: 0, time_ms: now_ms(), author: None, cause, head, changes: scan.changes.clone(), impact };
            self.journal.append(&mut batch, &scan.bodies)?;
            told(Some(&batch));
        }
        self.structure = now.ok().filter(|_| !is_ahead);
        Ok(())
    }

    /// A commit moves HEAD too, but the edits after it differ from that commit.
    fn is_a_checkout(&self, view: &View, head: Option<CommitId>, scan: &Scan) -> bool {
        let moved = view.session().git().zip(head).filter(|_| head != self.head && !scan.changes.is_empty());
        let uncommitted = moved.and_then(|(git, head)| git.changes_since(&head, view.session().snapshot()).ok());
        uncommitted.is_some_and(|uncommitted| {
            let was_ignored = |new: &Version| new.withheld == Some(Withheld::WasIgnored);
            let written = scan.changes.iter().filter(|change| !change.new.as_ref().is_some_and(was_ignored));
            let written: BTreeSet<&str> = written.map(|change| change.file.path.as_str()).collect();
            !uncommitted.files.iter().any(|file| written.contains(file.path.as_str()))
        })
    }

    /// If the lock's file was removed with the repository, another watcher could take a new one.
    fn has_its_lock(&self) -> bool {
        self.lock.has_a_name() && self.control.lock_file().exists() && self.project.places().root.exists()
    }
}

fn shapes_the_structure(view: &View, file: &str) -> bool {
    view.is_source(file)
        || matches!(path::extension(file), "json" | "jsonc" | "lock" | "toml" | "yaml")
        || view.registry().languages().any(|language| language.manifests.contains(&path::file_name(file)))
}
