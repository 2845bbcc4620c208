//! `run`, `refresh` and `rebuild`.

use probe_engine::{CacheMode, CacheUse, Options, Plan, ProbeRun, Registry, RunReport, Session, Subject};
use probe_sdk::Status;

use crate::arguments::{Again, Format, Global, Run, Work};
use crate::terminal::{self, BAD, DIM, GOOD, PLAIN, Table, WARN, name_of};
use crate::{Answer, Error};

pub(super) fn run(registry: Registry, mut global: Global, arguments: Run) -> Result<Answer, Error> {
    if let Some(path) = arguments.path {
        global.root = Some(global.root.unwrap_or_default().join(path));
    }
    let plan = registry.plan(&arguments.layer, &arguments.probe)?;
    // Naming a probe outweighs `enabled = false` in probe.toml.
    global.set.splice(..0, arguments.probe.iter().map(|id| format!("{id}.enabled=true")));
    let mode = match (arguments.no_cache, arguments.verify_cache) {
        (true, _) => CacheMode::Off,
        (_, true) => CacheMode::Verify,
        _ => CacheMode::Use,
    };
    let mut options = options(&registry, &global, &arguments.work, mode)?;
    options.shard = arguments.shard;
    if let Some(rev) = &arguments.rev {
        let commit = options.places.git()?.resolve(rev)?;
        options.subject = Subject::Commit(commit);
        if global.out.is_none() {
            options.places = options.places.for_commit(&commit)?;
            terminal::note(&format!("the output for {} goes to .probe/revs/{commit}", terminal::inert(rev)));
        }
    }
    let session = Session::open(registry, options)?;
    let plan = if arguments.layer.is_empty() && arguments.probe.is_empty() { session.default_plan() } else { plan };
    execute(session, &plan, &arguments.probe, &global, &arguments.work)
}

pub(super) fn refresh(registry: Registry, global: &Global, arguments: &Again) -> Result<Answer, Error> {
    let session = Session::open(registry.clone(), options(&registry, global, &arguments.work, CacheMode::Use)?)?;
    let plan = session.plan_refresh(&arguments.ids)?;
    if plan.is_empty() && global.format == Format::Text {
        return terminal::print("Nothing is stale.\n").map(|()| Answer::Yes);
    }
    execute(session, &plan, &arguments.ids, global, &arguments.work)
}

pub(super) fn rebuild(registry: Registry, global: &Global, arguments: &Again) -> Result<Answer, Error> {
    let session = Session::open(registry.clone(), options(&registry, global, &arguments.work, CacheMode::Rebuild)?)?;
    let plan = session.plan_rebuild(&arguments.ids)?;
    execute(session, &plan, &arguments.ids, global, &arguments.work)
}

fn options(registry: &Registry, global: &Global, work: &Work, mode: CacheMode) -> Result<Options, Error> {
    let mut options = global.options_with_remote(
        registry,
        mode != CacheMode::Off,
        work.remote_cache.as_deref(),
        work.remote_write,
    )?;
    options.cache_mode = mode;
    Ok(options)
}

fn execute(session: Session, plan: &Plan, named: &[String], global: &Global, work: &Work) -> Result<Answer, Error> {
    if work.install_tools {
        session.install_tools(plan)?;
    }
    if session.snapshot().is_empty() {
        terminal::warn("the root holds no files to probe; check the path, and what git ignores there");
    }
    let report = session.run(plan)?;
    // The program ends here, and freeing a large graph piece by piece would only delay that.
    std::mem::forget(session);
    match global.format {
        Format::Json => terminal::print_json(&report)?,
        _ => terminal::print(&table(&report, named).render())?,
    }
    report.probes.iter().chain(&report.passes).for_each(explain);
    Ok(report.is_success(work.strict).into())
}

/// A probe that does not apply to the repository has a row only if it was `named`.
fn table(report: &RunReport, named: &[String]) -> Table {
    let mut table = Table::with_header(&["probe", "status", "cache", "time", "result"]);
    for probe in &report.probes {
        if probe.status == Status::Skipped && !named.iter().any(|id| id == probe.id) {
            continue;
        }
        let status_style = match probe.status {
            Status::Ok => GOOD,
            Status::Skipped => DIM,
            Status::Failed => BAD,
            _ => WARN,
        };
        let time = match probe.duration_ms {
            milliseconds @ ..1000 => format!("{milliseconds} ms"),
            milliseconds => format!("{:.1} s", milliseconds as f64 / 1000.0),
        };
        // The whole of an error follows the table.
        let mut result = shorten(&probe.summary);
        if let Some(reason) = probe.miss_reason.as_ref().filter(|_| probe.had_cached_result) {
            result += &format!(" [{}]", shorten(reason));
        }
        let cache_style = if probe.cache == CacheUse::Miss { PLAIN } else { DIM };
        table.row([
            (PLAIN, probe.id),
            (status_style, &name_of(probe.status)),
            (cache_style, &name_of(probe.cache)),
            (DIM, &time),
            (PLAIN, &result),
        ]);
    }
    table
}

fn shorten(text: &str) -> String {
    const WIDEST: usize = 90;
    let text = text.lines().next().unwrap_or_default();
    text.char_indices().nth(WIDEST).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// Says on stderr what kept a probe from being `ok`.
fn explain(probe: &ProbeRun) {
    let id = probe.part_of.unwrap_or(probe.id);
    let say = if probe.status == Status::Failed { terminal::error } else { terminal::warn };
    for trouble in &probe.shortfalls {
        let line = trouble.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = trouble.path.as_ref().map(|path| format!("{}{line}: ", terminal::inert(path))).unwrap_or_default();
        say(&format!("{id}: {place}{}", trouble.message));
    }
    let more = probe.shortfall_count - probe.shortfalls.len();
    match probe.part_of {
        _ if more == 0 => {}
        Some(_) => say(&format!("{id}: and {more} more")),
        None => say(&format!("{id}: {more} more in slices/{id}.json")),
    }
    if let Some(what) = &probe.cache_mismatch {
        terminal::error(&format!(
            "{id}: {what} differs from a fresh computation, and was replaced; the probe is not deterministic, or the cache was tampered with"
        ));
    }
}
