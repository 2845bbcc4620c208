use probe_answers::unused::{Unused, Wanted};
use probe_answers::{Project, View};
use probe_sdk::facts::{KeptFile, UsedBy};

use crate::Error;
use crate::arguments::{Format, answers};
use crate::presenting::{as_argument, file_argument, place, present};
use crate::terminal::{self, DIM, inert};

/// Returns false only if the file of `--why` is unused.
pub(super) fn answer(
    project: &Project,
    view: &View,
    asked: &answers::Unused,
    format: Format,
    limit: Option<usize>,
) -> Result<bool, Error> {
    match &asked.why {
        Some(Some(file)) => {
            let answer = view.why_in_use(&file_argument(project, file)?)?.limit(limit);
            let unused = format!("{} is unused: no entry point reaches it\n", inert(&answer.body.file));
            present(&answer, format, |body| if body.used { reasons(&body.chain) } else { unused })?;
            return Ok(answer.body.used);
        }
        Some(None) => present(&view.entry_points()?.limit(limit), format, |body| reasons(&body.entry_points))?,
        None => {
            let wanted = match (asked.files, asked.exports) {
                (true, _) => Wanted::Files,
                (_, true) => Wanted::Exports,
                _ => Wanted::Both,
            };
            let answer = view.unused(wanted)?.limit(limit);
            if answer.total == 0 && format == Format::Text {
                terminal::note("nothing is known to be unused");
            }
            present(&answer, format, listing)?;
        }
    }
    Ok(true)
}

fn reasons(files: &[KeptFile]) -> String {
    let line = |file: &KeptFile| {
        let by = file.by.as_deref().map(|by| format!(" {}", inert(by))).unwrap_or_default();
        format!("{} {DIM}{}{DIM:#}{by}\n", inert(&as_argument(&file.path)), inert(&file.reason))
    };
    files.iter().map(line).collect()
}

fn listing(body: &Unused) -> String {
    let remark = |used_by: UsedBy| match used_by {
        UsedBy::Tests => format!("  {DIM}used only by tests{DIM:#}"),
        UsedBy::OwnFile => format!("  {DIM}used only in its own file{DIM:#}"),
        _ => String::new(),
    };
    let files = body.files.iter().map(|file| format!("{}{}\n", inert(&as_argument(&file.path)), remark(file.used_by)));
    let exports = body.exports.iter().map(|export| {
        let place = place(&as_argument(&export.path), Some(export.line), export.column);
        format!("{place}  {}{}\n", inert(&export.name), remark(export.used_by))
    });
    files.chain(exports).collect()
}
