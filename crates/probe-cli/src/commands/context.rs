use probe_answers::Project;
use probe_answers::context::{self, Request};

use crate::arguments::{Format, answers};
use crate::presenting::file_arguments;
use crate::{Answer, Error, terminal};

pub(super) fn context(project: &Project, format: Format, arguments: answers::Context) -> Result<Answer, Error> {
    let brief =
        project.context(&Request { paths: file_arguments(project, &arguments.paths)?, base: arguments.base })?;
    let render = if format == Format::Json { probe_render::brief_json } else { probe_render::brief_markdown };
    terminal::print_raw(context::fit(&brief, arguments.budget, render)?)?;
    Ok(Answer::Yes)
}
