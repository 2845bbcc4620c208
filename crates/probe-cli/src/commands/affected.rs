use probe_answers::Project;
use probe_answers::affected::{Affected, Request, Selection};

use crate::Answer;
use crate::Error;
use crate::arguments::{Format, answers};
use crate::presenting::{as_argument, caveats, file_argument, lines, place, present};
use crate::terminal::{self, DIM, inert};

pub(super) fn affected(project: &Project, format: Format, arguments: &answers::Affected) -> Result<Answer, Error> {
    let request = Request {
        files: arguments.files.iter().map(|file| file_argument(project, file)).collect::<Result<_, _>>()?,
        base: arguments.base.clone(),
        select: match (arguments.tests, arguments.packages) {
            (true, _) => Selection::Tests,
            (_, true) => Selection::Packages,
            _ => Selection::Files,
        },
        through_barrels: arguments.through_barrels,
        types: arguments.types.get(),
        why: arguments.why,
    };
    let answer = project.affected(&request)?.limit(arguments.limit);
    if arguments.null && format == Format::Text {
        terminal::print_raw(answer.body.items().iter().map(|item| as_argument(item) + "\0").collect::<String>())?;
        caveats(&answer);
    } else {
        present(&answer, format, text)?;
    }
    if answer.total == 0 && format == Format::Text {
        terminal::note(if answer.body.changed.is_empty() {
            "nothing has changed, so nothing is selected"
        } else {
            "nothing is selected"
        });
    }
    Ok(Answer::Yes)
}

fn text(body: &Affected) -> String {
    let Some(why) = &body.why else { return lines(body.items()) };
    let mut text = String::new();
    for (item, chain) in why {
        text += &format!("{}\n", inert(item));
        for step in chain {
            text += &format!("  {DIM}{} {}{DIM:#}\n", place(&step.path, step.line, None), inert(&step.reason));
        }
    }
    text
}
