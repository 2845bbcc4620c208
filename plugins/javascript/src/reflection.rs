//! `reflection`: the places where static analysis is blind.

mod sites;
pub mod slice;

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::text::{self, Positions};

use crate::reflection::slice::{FileSites, Reflection, Site, SiteKind};
use crate::syntax::Lexed;

pub struct ReflectionProbe;

register!(ReflectionProbe);

#[derive(Serialize)]
struct FindSites;

impl Extractor for FindSites {
    type Facts = Vec<Site>;

    fn extract(&self, source: &Source<'_>) -> Vec<Site> {
        let mut positions = Positions::new(source.text());
        let mut found = Vec::new();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for (index, kind, name) in sites::find(tokens) {
                let mut site = Site::default();
                site.kind = kind;
                site.name = name;
                (site.line, site.column) = positions.at(tokens.offset(index));
                found.push(site);
            }
        }
        found
    }
}

impl Probe for ReflectionProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(Reflection::ID, "b", "Where static analysis is blind: eval, computed imports and calls, prototypes, decorators, environment variables")
            .weight(10);
    type Config = NoConfig;
    type Slice = Reflection;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Reflection>, ProbeError> {
        let paths = cx.files(&crate::syntax::source_files());
        let mut slice = Reflection::default();
        let mut unread = Vec::new();
        if paths.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        for (path, sites) in paths.iter().zip(cx.extract(&FindSites, &paths)) {
            let mut file = FileSites::default();
            file.path = (*path).to_owned();
            file.sites = sites.map_err(|error| unread.push(error.into())).unwrap_or_default();
            slice.files.extend((!file.sites.is_empty()).then_some(file));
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
        Ok(Outcome::new(slice).summary(summary).gaps(unread))
    }
}
