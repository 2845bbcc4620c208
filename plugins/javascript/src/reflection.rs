//! `reflection`: the places where static analysis is blind.

pub mod slice;

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, text};

use crate::reflection::slice::{FileSites, Reflection, Site, SiteKind};
use crate::summary;
use crate::summary::reflection::Sites;

pub struct ReflectionProbe;

register!(ReflectionProbe);

impl Probe for ReflectionProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(Reflection::ID, "b", "Where static analysis is blind: eval, computed imports and calls, prototypes, decorators, environment variables")
            .weight(10).rejoins();
    type Config = NoConfig;
    type Slice = Reflection;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Reflection>, ProbeError> {
        let paths = cx.files(&crate::syntax::source_files());
        let mut slice = Reflection::default();
        let mut unread = Vec::new();
        let mut partly_read = Vec::new();
        if paths.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        for (&path, sites) in paths.iter().zip(summary::read::<Sites>(cx, &paths)) {
            let Sites { found, is_partial } = sites.map_err(|error| unread.push(error.into())).unwrap_or_default();
            if is_partial {
                let note = Diagnostic::new("syntax-error", "it cannot be parsed in full, so sites may be missing");
                partly_read.push(note.path(path).blind(BlindSpotKind::Malformed));
            }
            let mut sites = Vec::new();
            for site in found {
                sites.push(Site { kind: site.kind, line: site.place.line, column: site.place.column, name: site.name });
            }
            if !sites.is_empty() {
                slice.files.push(FileSites { path: path.into(), sites });
            }
        }
        let sites = || slice.files.iter().flat_map(|file| &file.sites);
        let variables: BTreeSet<String> = sites()
            .filter(|site| site.kind == SiteKind::EnvironmentVariable)
            .filter_map(|site| site.name.clone())
            .collect();
        let summary = format!(
            "{}, {}",
            text::count(sites().count(), "site"),
            text::count(variables.len(), "environment variable")
        );
        slice.environment_variables = variables.into_iter().collect();
        Ok(Outcome::new(slice).summary(summary).notes(partly_read).gaps(unread))
    }
}
