//! `ci`: the jobs of GitHub Actions and GitLab CI, with their commands and the names of their secrets.

use probe_sdk::facts::{Job, Jobs};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text;

use crate::pipelines::{Malformed, Pipeline, Work, github, gitlab, redact};

/// Each job repeats its pipeline's triggers and secrets. This bounds the bytes of those copies.
const MOST_REPEATED_BYTES: usize = 1 << 20;

pub struct CiProbe;

register!(CiProbe);

impl Probe for CiProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("ci", "a", "The jobs of GitHub Actions and GitLab CI, with their commands and secrets' names")
            .provides(&[Jobs::KIND]);
    type Config = NoConfig;
    type Slice = Jobs;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Jobs>, ProbeError> {
        let mut jobs = Vec::new();
        let mut notes = Vec::new();
        let workflows: Vec<_> = github::workflows(cx).par_iter().map(|file| jobs_of_workflow(cx, file)).collect();
        for workflow in workflows {
            match workflow {
                Ok(own) => jobs.extend(own),
                Err(note) => notes.push(*note),
            }
        }
        if let Some(pipeline) = gitlab::read(cx, &mut notes) {
            jobs.extend(jobs_of("gitlab", gitlab::MAIN_FILE, &pipeline));
        }
        if jobs.is_empty() && notes.is_empty() {
            return Ok(Outcome::new(Jobs::default()).skipped("no jobs"));
        }
        let summary = text::count(jobs.len(), "job");
        // They are notes and not gaps, since no rule depends on the jobs.
        Ok(Outcome::new(Jobs { jobs }).summary(summary).notes(notes))
    }
}

fn jobs_of_workflow(cx: &Context, file: &str) -> Result<Vec<Job>, Box<Diagnostic>> {
    let document = github::read(cx, file).map_err(Diagnostic::from)?;
    let Some(pipeline) = document.pipeline.as_ref().map_err(|malformed| malformed.note(file))? else {
        return Ok(Vec::new());
    };
    let shared_bytes: usize = pipeline.triggers.iter().chain(&pipeline.secrets).map(|name| name.len() + 1).sum();
    if shared_bytes * pipeline.jobs.len() > MOST_REPEATED_BYTES {
        let cause = "it has too many jobs for its triggers and secrets; split it".to_owned();
        return Err(Malformed { line: None, cause }.note(file).into());
    }
    Ok(jobs_of("github", file, pipeline))
}

fn jobs_of(service: &str, file: &str, pipeline: &Pipeline) -> Vec<Job> {
    let mut jobs = Vec::new();
    for job in &pipeline.jobs {
        let mut commands = Vec::new();
        let mut uses = Vec::new();
        for step in &job.steps {
            match &step.work {
                Work::Script { text, .. } => commands.push(redact(text)),
                Work::Action { name, .. } | Work::Pipeline(name) => uses.push(redact(name)),
                Work::Unknown => {}
            }
        }
        jobs.push(Job {
            service: service.to_owned(),
            path: job.file.as_deref().unwrap_or(file).into(),
            id: job.id.clone(),
            name: job.name.clone(),
            triggers: pipeline.triggers.clone(),
            stage: job.stage.clone(),
            needs: job.needs.clone(),
            commands,
            uses,
            secrets: job.secrets.union(&pipeline.secrets).cloned().collect(),
        });
    }
    jobs
}
