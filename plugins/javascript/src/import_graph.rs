//! `import-graph`: what each source file imports, resolved to files.

mod blind_spots;
mod repairs;

use probe_sdk::facts::{Edge, File, Imports, Resolution, UNRESOLVED_IMPORT, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, History, Repair, text};
use rayon::prelude::*;

use crate::project::{LANGUAGES, Reach, Resolver, edges};
use crate::syntax::imports::{FileImports, Form, Mode};

pub struct ImportGraphProbe;

pub const ID: &str = "import-graph";

register!(ImportGraphProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Parse every file whole with tree-sitter. It is many times slower and finds the same edges, so
    /// it serves to check the default.
    #[garde(skip)]
    full_parse: bool,
}

impl Probe for ImportGraphProbe {
    const INFO: ProbeInfo = ProbeInfo::new(ID, "b", "What each source file imports, resolved to files")
        .grammars(crate::grammars::ALL)
        .provides(&[Imports::KIND])
        .languages(LANGUAGES)
        .rules(&[UNRESOLVED_IMPORT])
        .repairs_require(&[crate::exports::ID])
        .weight(10)
        .follows_moves();
    type Config = Config;
    type Slice = Imports;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Imports>, ProbeError> {
        let paths = cx.files(&crate::syntax::source_files());
        let mut graph = Imports::default();
        if paths.is_empty() {
            return Ok(Outcome::new(graph).skipped("no TypeScript or JavaScript files"));
        }
        let mode = if config.full_parse { Mode::Reference } else { Mode::Tuned };
        let (facts, resolver) = rayon::join(|| cx.extract(&mode, &paths), || Resolver::new(cx, Reach::Listed));
        let unread: Vec<Diagnostic> =
            paths.iter().zip(&facts).filter_map(|(path, facts)| blind_spots::of_file(path, facts)).collect();
        let with_globs: Vec<&str> = paths
            .iter()
            .zip(&facts)
            .filter(|(_, facts)| facts.as_ref().is_ok_and(has_globs))
            .map(|(path, _)| *path)
            .collect();
        // A file that cannot be read is still a node that others can import.
        let files = paths.par_iter().zip(facts).map_init(edges::Memo::default, |memo, (path, facts)| {
            edges::of_file(&resolver, memo, path, facts.unwrap_or_default())
        });
        graph.files = files.collect();
        let blind_spots = blind_spots::mark(cx, &resolver, &mut graph, &with_globs);

        let edges = || graph.files.iter().flat_map(|file| file.imports.iter().map(move |edge| (file, edge)));
        let findings: Vec<Finding> =
            edges().filter(|(_, edge)| edge.reason == Some(UnresolvedReason::NotFound)).map(unresolved).collect();
        let unknown_aliases = unknown_aliases(&graph);
        let [files, imports] =
            [(paths.len(), "file"), (edges().count(), "import")].map(|(count, noun)| text::count(count, noun));
        let summary = format!("{files}, {imports}, {} broken", findings.len());
        let confidence = if unknown_aliases.is_none() { Confidence::High } else { Confidence::Medium };
        Ok(Outcome::new(graph)
            .summary(summary)
            .findings(findings)
            .confidence(confidence)
            .notes(unknown_aliases)
            .notes(resolver.layout().projects.missing_bases().to_vec())
            .gaps(unread)
            .notes(blind_spots::unread_dialects(cx))
            .notes(blind_spots.notes)
            .gaps(blind_spots.gaps))
    }

    fn repairs(
        cx: &Context,
        _: &Config,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings, history)
    }
}

fn has_globs(facts: &FileImports) -> bool {
    facts.imports.iter().any(|import| matches!(import.form, Form::Glob { .. } | Form::Pattern | Form::Context { .. }))
}

fn unresolved((file, edge): (&File, &Edge)) -> Finding {
    let message = format!("`{}` does not resolve to any file", edge.specifier);
    Finding::new(&UNRESOLVED_IMPORT, file.path, message).line(edge.line).column(edge.column).subject(&edge.specifier)
}

/// No package is called `@/x` or `~/x`, so some tool must know an alias that could not be read.
fn unknown_aliases(graph: &Imports) -> Option<Diagnostic> {
    let looks_like_alias = |edge: &&Edge| {
        edge.resolution == Resolution::Package && ["@/", "~/"].iter().any(|start| edge.specifier.starts_with(start))
    };
    let first_in_each: Vec<(&File, &Edge)> =
        graph.files.iter().filter_map(|file| Some((file, file.imports.iter().find(looks_like_alias)?))).collect();
    let (file, edge) = first_in_each.first()?;
    let message = format!(
        "`{}` looks like an alias, but no config that could be read defines it, so it and any like it count as \
         packages; add it to `paths` in a tsconfig.json or jsconfig.json",
        edge.specifier
    );
    Some(
        Diagnostic::new("unknown-alias", message)
            .path(file.path)
            .line(edge.line)
            .blind(BlindSpotKind::Computed)
            .scope(first_in_each.iter().map(|(file, _)| &file.path)),
    )
}
