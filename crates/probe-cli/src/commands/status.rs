use probe_engine::{Registry, Session};
use probe_sdk::{IndexHealth, text};
use serde_json::json;

use crate::arguments::{Format, Global};
use crate::terminal::{self, DIM, GOOD, PLAIN, Table, WARN, name_of};
use crate::{Answer, Error};

const PATHS_SHOWN: usize = 10;

pub(super) fn status(registry: Registry, global: &Global, ids: &[String], strict: bool) -> Result<Answer, Error> {
    let session = Session::open(registry.clone(), global.options(&registry, false)?)?;
    let indices = session.status(ids)?;
    let databases = session.database_ages(indices.iter().map(|index| index.probe.as_str()));
    let is_stale = |strict: bool| {
        indices.iter().filter_map(|index| index.reason.as_ref()).any(|reason| strict || !reason.permanent)
    };
    match global.format {
        Format::Json => terminal::print_json(&json!({ "indices": indices, "databases": databases }))?,
        _ => {
            let hint = if is_stale(false) { "Run `probe refresh` to bring them up to date.\n" } else { "" };
            terminal::print(&(table(&indices).render() + hint))?;
            databases.iter().for_each(|age| terminal::note(&age.to_string()));
        }
    }
    Ok((!is_stale(strict)).into())
}

fn table(indices: &[IndexHealth]) -> Table {
    let mut table = Table::default();
    for IndexHealth { probe, reason, .. } in indices {
        let Some(reason) = reason else {
            table.row([(PLAIN, probe), (GOOD, "fresh")]);
            continue;
        };
        let behind = reason
            .commits_behind
            .filter(|&count| count > 0)
            .map(|count| format!("; {} behind", text::count(count as usize, "commit")));
        let message = format!(
            "{}: {}{}",
            name_of(reason.kind),
            reason.message.lines().next().unwrap_or_default(),
            behind.unwrap_or_default()
        );
        table.row([(PLAIN, probe), (WARN, "stale"), (PLAIN, &message)]);
        let more = reason.paths.len().checked_sub(PATHS_SHOWN + 1).map(|more| format!("and {} more", more + 1));
        let is_said = matches!(&reason.paths[..], [only] if message.contains(only));
        for path in reason.paths.iter().take(PATHS_SHOWN).chain(&more).filter(|_| !is_said) {
            table.row([(PLAIN, ""), (PLAIN, ""), (DIM, &format!("  {path}"))]);
        }
    }
    table
}
