//! The three fronts of a repair session: `--yes`, `--choices`, and the prompt.

mod prompt;

use std::io::{IsTerminal, Read};
use std::path::Path;

use probe_answers::Project;
use probe_repair::{Applied, Choice, FileEdit, Session, Workshop};
use probe_sdk::{Finding, path, text};
use serde_json::json;

use crate::arguments::Format;
use crate::arguments::sessions::Fix;
use crate::presenting::{lines, place, print_patch};
use crate::terminal::{self, GOOD, inert};
use crate::{Answer, Error};

pub(super) fn fix(project: &Project, format: Format, arguments: &Fix) -> Result<Answer, Error> {
    let mut workshop = Workshop::open(project, !arguments.apply && !arguments.undo)?;
    if arguments.undo {
        let restored = workshop.undo()?;
        let printed = match format {
            Format::Json => terminal::print_json(&json!({ "restored": restored })),
            _ => terminal::print(&format!("{}Restored {}.\n", lines(&restored), text::count(restored.len(), "file"))),
        };
        printed.map_err(|error| Error::usage(format!("{error}\nthe files were restored all the same")))?;
        return Ok(Answer::Yes);
    }
    let is_decided = arguments.yes || arguments.choices.is_some();
    let can_ask = format == Format::Text && std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    if arguments.apply && !is_decided && !can_ask {
        return Err(Error::usage(
            "there is no terminal to ask in; add --yes to take the safe repairs, or --choices FILE",
        ));
    }

    let view = if arguments.apply { project.now()? } else { project.now_even_if_read_only()? };
    let mut session = workshop.session(&view, &arguments.rule)?;
    match &arguments.choices {
        Some(file) => {
            let taken = take_choices(&mut session, file);
            workshop.note(&mut session);
            taken?
        }
        None if format == Format::Json && !is_decided => {
            terminal::print_json(&json!({ "findings": session.present_all() }))?;
            workshop.note(&mut session);
            return Ok(Answer::Yes);
        }
        None if can_ask && !is_decided => {
            if !prompt::ask(&mut workshop, &mut session, &view, arguments.apply)? {
                terminal::note("nothing was changed");
                return Ok(Answer::Yes);
            }
        }
        None => drop(session.choose_safe()),
    }

    let edits = workshop.plan(&view, &mut session)?;
    let prefix = view.session().git().map_or("", |git| git.prefix());
    let patch: Vec<u8> = edits.iter().flat_map(|edit| edit.patch(prefix)).collect();
    let applied =
        (arguments.apply && !edits.is_empty()).then(|| workshop.apply(&view, &session, &edits)).transpose()?;
    let is_rolled_back = matches!(applied, Some(Applied::RolledBack { .. }));
    let is_kept = matches!(applied, Some(Applied::Kept));
    let unprinted = |error: Error| match is_kept {
        true => {
            Error::usage(format!("{error}\nthe repairs were applied all the same; `probe fix --undo` takes them back"))
        }
        false => error,
    };
    if format == Format::Json {
        let (remaining, new) = if let Some(Applied::RolledBack { remaining, new }) = &applied {
            (&remaining[..], &new[..])
        } else {
            (&[][..], &[][..])
        };
        terminal::print_json(&json!({
            "applied": is_kept,
            "files": edits.iter().map(|edit| &edit.path).collect::<Vec<_>>(),
            "patches": session.approved(),
            "patch": String::from_utf8_lossy(&patch),
            "findings_left": session.len() - session.chosen().count(),
            "rolled_back": is_rolled_back.then(|| json!({ "remaining": remaining, "new_errors": new })),
            "record": workshop.record_path().map(Path::to_string_lossy),
        }))
        .map_err(unprinted)?;
        return Ok((!is_rolled_back).into());
    }
    match applied {
        Some(Applied::RolledBack { remaining, new }) => {
            let list = |what: &str, findings: &[Finding]| -> String {
                findings
                    .iter()
                    .take(10)
                    .map(|finding| {
                        format!("\n{what}: {} {}", place(&finding.path, finding.line, None), inert(&finding.message))
                    })
                    .collect()
            };
            let edges = new.iter().flat_map(|finding| &finding.edges).map(|edge| &edge.from);
            let touched: Vec<&String> = new.iter().map(|finding| &finding.path).chain(edges).collect();
            let suspects = session
                .chosen()
                .filter(|(_, offer, _)| offer.patches.iter().any(|patch| touched.contains(&&patch.target)));
            terminal::error(&format!(
                "the repairs were rolled back, and every file is as it was; skip the ones at fault in the prompt or with --choices{}{}{}",
                list("it remains", &remaining),
                list("a new error", &new),
                list("likely from the repair of", &suspects.map(|(finding, ..)| finding.clone()).collect::<Vec<_>>())
            ));
        }
        Some(Applied::Kept) => report(&session, &edits).map_err(unprinted)?,
        None => print_patch(&patch)?,
    }
    if !is_rolled_back {
        advise(project, &session, &edits, arguments);
    }
    Ok((!is_rolled_back).into())
}

/// The file is a list of choices, alone or under `choices`.
fn take_choices(session: &mut Session, file: &Path) -> Result<(), Error> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Listed {
        choices: Vec<Choice>,
    }
    let name = file.display();
    let mut bytes = Vec::new();
    let read = if file.as_os_str() == "-" {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map_err(|error| Error::usage(format!("cannot read the choices in {name}: {}", error.kind())))?;
    let content = text::decode(bytes);
    let choices = if content.trim_start().starts_with('[') {
        serde_json::from_str(&content)
    } else {
        serde_json::from_str(&content).map(|listed: Listed| listed.choices)
    };
    let form = r#"write {"choices": [{"finding": FINGERPRINT, "option": ID}]}"#;
    let choices: Vec<Choice> = choices.map_err(|error| Error::usage(format!("{name}: {error}; {form}")))?;
    session.present_all();
    for (number, choice) in (1..).zip(choices) {
        let finding = choice.finding.clone();
        session
            .choose(choice)
            .map_err(|refusal| Error::usage(format!("{name}: choice {number}, for {finding}: {refusal}")))?;
    }
    Ok(())
}

fn report(session: &Session, edits: &[FileEdit]) -> Result<(), Error> {
    let line = |(finding, offer, _): (&Finding, &probe_repair::Offer, _)| {
        format!("{}  {}\n", place(&finding.path, finding.line, None), inert(&offer.label))
    };
    let [findings, files] =
        [(session.chosen().count(), "finding"), (edits.len(), "file")].map(|(count, noun)| text::count(count, noun));
    let lines: String = session.chosen().map(line).collect();
    terminal::print(&format!(
        "{lines}{GOOD}Repaired {findings} in {files}.{GOOD:#} `probe fix --undo` takes it back.\n"
    ))
}

fn advise(project: &Project, session: &Session, edits: &[FileEdit], arguments: &Fix) {
    let is_manifest = |name: &&str| project.registry().languages().any(|language| language.manifests.contains(name));
    let left = session.len() - session.chosen().count();
    if session.is_empty() {
        terminal::note("there are no findings to repair");
    } else if left > 0 {
        terminal::note(&format!(
            "left as they are: {}; choose for them with `probe fix` in a terminal, or with --choices",
            text::count(left, "finding")
        ));
    }
    if !edits.is_empty() && !arguments.apply {
        terminal::note("nothing was changed; add --apply, or pipe this to `git apply`");
    } else if let Some(manifest) = edits.iter().map(|edit| path::file_name(&edit.path)).find(is_manifest) {
        terminal::note(&format!("a {manifest} changed, so run your package manager's install to update the lockfile"));
    }
}
