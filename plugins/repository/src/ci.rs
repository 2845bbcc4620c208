//! `ci`: the jobs of GitHub Actions and GitLab CI, with their commands and the names of their secrets.

mod documents;
mod github;
mod gitlab;
mod secrets;

use probe_sdk::facts::Jobs;
use probe_sdk::prelude::*;
use probe_sdk::text;

pub struct CiProbe;

register!(CiProbe);

impl Probe for CiProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("ci", "a", "The jobs of GitHub Actions and GitLab CI, with their commands and secrets' names")
            .provides(&[Jobs::KIND]);
    type Config = NoConfig;
    type Slice = Jobs;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Jobs>, ProbeError> {
        let mut slice = Jobs::default();
        let mut notes = Vec::new();
        slice.jobs = github::jobs(cx, &mut notes);
        slice.jobs.extend(gitlab::jobs(cx, &mut notes));
        if slice.jobs.is_empty() && notes.is_empty() {
            return Ok(Outcome::new(slice).skipped("no jobs"));
        }
        let summary = text::count(slice.jobs.len(), "job");
        // They are notes and not gaps, since no rule depends on the jobs.
        Ok(Outcome::new(slice).summary(summary).notes(notes))
    }
}
