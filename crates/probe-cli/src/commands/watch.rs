//! `watch` and its subcommands.

use std::path::Path;
use std::time::Duration;

use probe_answers::Project;
use probe_engine::ByteSize;
use probe_sdk::text;
use probe_watch::journal::{Batch, Journal};
use probe_watch::{Control, Settings, Standing, Waited, Watcher};
use serde_json::{Value, json};

use crate::arguments::Format;
use crate::arguments::sessions::{Watch, WatchCommand, WatchSettings};
use crate::presenting::print_patch;
use crate::terminal::{self, BOLD, DIM, inert};
use crate::{Answer, Error};

const TAIL_INTERVAL: Duration = Duration::from_millis(50);
const TAIL_BACKLOG: i64 = 10;

pub(super) fn watch(project: &Project, format: Format, Watch { command, settings }: Watch) -> Result<Answer, Error> {
    let control = Control::of(project)?;
    let with = |own: &WatchSettings, is_detached| Settings {
        scip: settings.scip || own.scip,
        poll: settings.poll || own.poll,
        is_detached,
        only_catches_up: false,
    };
    let report = |json: Value, text: String| {
        if format == Format::Json { terminal::print_json(&json) } else { terminal::print(&(text + "\n")) }
    };
    match command {
        None => foreground(project, &control, format, with(&settings, false))?,
        Some(WatchCommand::Start { settings, detached: true }) => {
            Watcher::new(project, with(&settings, true))?.map_or(Ok(()), |watcher| watcher.run(|_| {}))?
        }
        Some(WatchCommand::Start { settings, .. }) => {
            let is_new = control.start("--detached")?;
            let (standing, mut json, text) = status(&control)?;
            if let Standing::Running { heartbeat, .. } = standing {
                let asked = with(&settings, true);
                let lacking =
                    [(asked.scip && !heartbeat.scip, "--scip"), (asked.poll && heartbeat.polling.is_none(), "--poll")];
                for (_, flag) in lacking.into_iter().filter(|(is_lacking, _)| *is_lacking) {
                    terminal::warn(&format!(
                        "the running watcher was started without {flag}; stop it, and start again"
                    ));
                }
            }
            json["attached"] = (!is_new).into();
            report(
                json,
                format!(
                    "{}\n{text}",
                    if is_new { "Started a watcher." } else { "Attached to the watcher that was running." }
                ),
            )?;
        }
        Some(WatchCommand::Stop) => {
            let was_running = control.stop()?;
            report(
                json!({ "was_running": was_running }),
                if was_running { "Stopped the watcher." } else { "No watcher was running." }.to_owned(),
            )?;
        }
        Some(WatchCommand::Status) => {
            let (standing, json, text) = status(&control)?;
            return report(json, text).map(|()| matches!(standing, Standing::Running { .. }).into());
        }
        Some(WatchCommand::Wait { timeout }) => return wait(&control, format, timeout),
        Some(WatchCommand::Tail { since, no_follow }) => tail(&control, since, !no_follow, Format::Json)?,
        Some(WatchCommand::Claim { name, .. }) => {
            control.claim(project, name.as_deref())?;
            report(
                json!({ "claim": name }),
                format!("The following batches are by {}.", inert(name.as_deref().unwrap_or("nobody"))),
            )?;
        }
        Some(WatchCommand::Export { folder, since }) => export(project, &control, format, folder.as_deref(), since)?,
        Some(WatchCommand::Gc { max_size }) => {
            let done = control.journal()?.collect(max_size.0)?;
            if done.bytes > max_size.0 {
                terminal::note("the rest is the files as they are now, and the notes, which are always kept");
            }
            report(
                json!(done),
                format!(
                    "Dropped {} and kept {} batches. The journal has {}.",
                    done.dropped_batches,
                    done.kept_batches,
                    ByteSize(done.bytes)
                ),
            )?;
        }
        Some(WatchCommand::Reset { force }) => {
            control.reset(force)?.into_iter().for_each(|aside| {
                terminal::warn(&format!("the journal could not be used, and is kept as {}", aside.display()))
            });
            report(json!({ "reset": true }), "The journal is empty.".to_owned())?;
        }
    }
    Ok(Answer::Yes)
}

fn foreground(project: &Project, control: &Control, format: Format, settings: Settings) -> Result<(), Error> {
    let watcher = control.make_way()?.map(|_turn| Watcher::new(project, settings)).transpose()?;
    let Some(watcher) = watcher.flatten() else {
        terminal::note("a watcher is already running; these are its batches");
        return tail(control, Some(control.journal()?.newest()?.unwrap_or(0)), true, format);
    };
    Ok(watcher.run(|batch| match batch {
        Some(batch) => _ = terminal::stream(&line(batch, format)),
        None => terminal::note("watching; `probe walk` steps through the batches, and Ctrl-C stops"),
    })?)
}

fn line(batch: &Batch, format: Format) -> String {
    if format == Format::Json {
        return json!(batch).to_string();
    }
    let impact = &batch.impact;
    let first = batch.changes.first().map(|change| inert(&change.file.path)).unwrap_or_default();
    let more = if batch.changes.len() > 1 { format!(" and {} more", batch.changes.len() - 1) } else { String::new() };
    let delta =
        |added: usize, removed: usize, noun: &str| (added + removed > 0).then(|| format!("+{added} -{removed} {noun}"));
    let facts = [
        delta(impact.edges.added.len(), impact.edges.removed.len(), "edges"),
        delta(impact.findings.added.len(), impact.findings.removed.len(), "findings"),
        Some(text::count(impact.tests.len(), "test")),
        batch.author.as_deref().map(|author| format!("by {}", inert(author))),
    ];
    format!(
        "{BOLD}batch {}{BOLD:#}  {first}{more}  {DIM}{}{DIM:#}",
        batch.id,
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

fn status(control: &Control) -> Result<(Standing, Value, String), Error> {
    let standing = control.standing();
    let journal = control.journal()?;
    let last = journal.newest()?;
    let claim = journal.claim()?;
    let waiting = journal.notes(None, false)?.len();
    let mut text = match &standing {
        Standing::Stopped => "No watcher is running.".to_owned(),
        Standing::Died => {
            "The watcher has died; `probe watch start` replaces it, and journals what it missed.".to_owned()
        }
        Standing::Unresponsive { pid } => {
            format!("The watcher, process {pid}, does not respond; `probe watch start` replaces it.")
        }
        Standing::Running { pid, heartbeat } => {
            let how = heartbeat.polling.as_ref().map_or_else(
                || format!("watches {}", text::count(heartbeat.watches, "folder")),
                |cause| format!("scans on a timer, since {cause}"),
            );
            let trouble = heartbeat
                .trouble
                .as_ref()
                .map(|trouble| format!("\nIts last round had trouble: {}", terminal::inert_lines(trouble)));
            let unseen: String =
                heartbeat.unseen.iter().map(|spot| format!("\nIt cannot see {}.", inert(spot))).collect();
            format!("Process {pid} {how}.{}{unseen}", trouble.unwrap_or_default())
        }
    };
    text.extend(last.map(|last| format!("\nThe last batch is {last}.")));
    text.extend(claim.as_deref().map(|claim| format!("\nThe claim is held by {}.", inert(claim))));
    text.extend((waiting > 0).then(|| format!("\nWaiting to be acknowledged: {}.", text::count(waiting, "note"))));
    let mut json = json!(standing);
    json["running"] = matches!(standing, Standing::Running { .. }).into();
    json["last_batch"] = last.into();
    json["claim"] = claim.into();
    json["notes_waiting"] = waiting.into();
    Ok((standing, json, text))
}

fn wait(control: &Control, format: Format, timeout: Duration) -> Result<Answer, Error> {
    let Waited::Done(trouble) = control.wait(timeout)? else {
        terminal::error(&format!(
            "the watcher did not catch up within {} s; raise --timeout, or see `probe watch status`",
            timeout.as_secs_f64()
        ));
        return Ok(Answer::TimedOut);
    };
    if format == Format::Json {
        terminal::print_json(&json!({ "last_batch": control.journal()?.newest()?, "trouble": trouble }))?;
    }
    trouble.iter().for_each(|trouble| terminal::error(&format!("the slices may be stale: {trouble}")));
    Ok(trouble.is_none().into())
}

fn tail(control: &Control, since: Option<i64>, follows: bool, format: Format) -> Result<(), Error> {
    let journal = control.journal()?;
    let mut last = since.unwrap_or(journal.newest()?.map_or(0, |last| last - TAIL_BACKLOG));
    loop {
        // Asked first, so that a watcher's last batch is still printed.
        let is_watched = control.is_held();
        for batch in journal.batches_since(last)? {
            last = batch.id;
            if !terminal::stream(&line(&batch, format)) {
                return Ok(());
            }
        }
        if !follows || !is_watched {
            follows.then(|| terminal::note("no watcher is running, so no more batches will come"));
            return Ok(());
        }
        std::thread::sleep(TAIL_INTERVAL);
    }
}

fn export(
    project: &Project,
    control: &Control,
    format: Format,
    folder: Option<&Path>,
    since: i64,
) -> Result<(), Error> {
    control.flush()?;
    if let Standing::Running { heartbeat, .. } = control.standing() {
        heartbeat.unseen.iter().for_each(|spot| terminal::warn(&format!("the journal cannot see {}", inert(spot))));
    }
    let prefix = project.places().git().map(|git| git.prefix().to_owned()).unwrap_or_default();
    let series = Journal::of(project)?.export(since, &prefix, folder.is_none() && format == Format::Text)?;
    let mut patches = Vec::new();
    if folder.is_some_and(|folder| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())) {
        return Err(Error::usage(
            "that folder is not empty, and older patches would be taken for part of the series; give a new one",
        ));
    }
    for (id, patch) in &series.patches {
        let Some(file) = folder.map(|folder| folder.join(format!("{id:06}.patch"))) else {
            patches.push(json!({ "batch": id, "patch": String::from_utf8_lossy(patch) }));
            continue;
        };
        probe_cache::durable::write(&std::path::absolute(&file).map_err(Error::usage)?, patch)
            .map_err(|error| Error::usage(format!("cannot write {}: {error}", file.display())))?;
        patches.push(json!({ "batch": id, "file": file.to_string_lossy() }));
    }
    if format == Format::Json {
        let lacking: Vec<Value> =
            series.lacking.iter().map(|(path, lack)| json!({ "path": path, "reason": lack })).collect();
        return terminal::print_json(&json!({ "patches": patches, "lacking": lacking }));
    }
    let stream: Vec<u8> = series.patches.into_iter().flat_map(|(_, patch)| patch).collect();
    match folder {
        Some(_) => terminal::print(
            &patches
                .iter()
                .filter_map(|patch| patch["file"].as_str())
                .map(|file| inert(file) + "\n")
                .collect::<String>(),
        )?,
        None => print_patch(&stream)?,
    }
    for (path, lack) in &series.lacking {
        terminal::warn(&format!("{} is left out: it {}", inert(path), lack.reason()));
    }
    patches.is_empty().then(|| terminal::note("there is nothing to export"));
    Ok(())
}
