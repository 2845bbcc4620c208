//! Points an import at the name that its export has now, or at the file that it moved to.

mod earlier;
mod importer;

use std::collections::BTreeMap;

use probe_sdk::facts::{NEW_NAME, Names};
use probe_sdk::prelude::*;
use probe_sdk::{History, Patch, Repair, path};

use self::earlier::Earlier;
use self::importer::{Importer, Site, Statement};
use crate::missing_exports::suspects::Missing;
use crate::project::edges::loader_of;
use crate::project::{Reach, Resolver, quoted, roles};
use crate::summary::imports::Form;

const MOST_OPTIONS: usize = 3;
/// From 0 to 1, how alike two names must be for one to be taken for the other.
const LEAST_SIMILARITY: f64 = 0.7;

/// The exports of `target` that are spelled much like `name`, the closest first.
pub(crate) fn similar_names<'a>(names: &'a Names, target: &str, name: &str) -> Vec<&'a str> {
    let exports = names.file(target).into_iter().flat_map(|file| &file.exports);
    let name = name.to_lowercase();
    let mut scored = Vec::new();
    for export in exports {
        let other = export.name.to_lowercase();
        // A swap of two letters counts twice in the plain distance, which is far cheaper.
        if 1.0 - strsim::normalized_levenshtein(&name, &other) <= 2.0 * (1.0 - LEAST_SIMILARITY) + f64::EPSILON {
            scored.push((strsim::normalized_damerau_levenshtein(&name, &other), export.name.as_str()));
        }
    }
    scored.retain(|(score, _)| *score >= LEAST_SIMILARITY);
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    scored.into_iter().take(MOST_OPTIONS).map(|(_, name)| name).collect()
}

pub(crate) fn offer(
    cx: &Context,
    names: &Names,
    all: &[Missing<'_>],
    findings: &[Finding],
    history: &History<'_>,
) -> Vec<Repair> {
    let by_place: BTreeMap<_, _> =
        findings.iter().map(|finding| ((finding.path.as_str(), finding.line, finding.column), finding)).collect();
    let resolver = Resolver::new(cx, Reach::Listed);
    let mut known = BTreeMap::new();
    let mut repairs = Vec::new();
    for same_file in all.chunk_by(|left, right| left.importer == right.importer) {
        let Ok(text) = cx.read_text(same_file[0].importer) else { continue };
        let importer = Importer::new(same_file[0].importer, &text);
        let mender = Mender { cx, names, resolver: &resolver, text: &text, importer: &importer, same_file };
        for missing in same_file {
            let place = (missing.importer, Some(missing.place.line), Some(missing.place.column));
            if let Some(finding) = by_place.get(&place) {
                let find = || Earlier::find(cx, names, missing.target, missing.name, history);
                let earlier = known.entry((missing.target, missing.name)).or_insert_with(find);
                repairs.extend(mender.options(finding, missing, earlier));
            }
        }
    }
    repairs
}

/// Repairs the imports of one file.
struct Mender<'a> {
    cx: &'a Context,
    names: &'a Names,
    resolver: &'a Resolver,
    text: &'a str,
    importer: &'a Importer<'a>,
    same_file: &'a [Missing<'a>],
}

impl Mender<'_> {
    fn options(&self, finding: &Finding, missing: &Missing<'_>, earlier: &Earlier<'_>) -> Vec<Repair> {
        let Missing { name, target, .. } = *missing;
        let is_certain = earlier.renamed_to.len() + earlier.moved_to.len() == 1;
        let rename = |new: &str, evidence: &str| {
            Some(Repair::new(
                finding,
                &format!("{NEW_NAME}{new}"),
                format!("import `{new}`: {evidence}"),
                self.renaming(missing, new)?,
            ))
        };
        let redirect = |file: &str, evidence: &str| {
            Some(Repair::new(
                finding,
                &format!("import-from {file}"),
                format!("import it from {file}: {evidence}"),
                self.moving(missing, file)?,
            ))
        };
        let renamed = earlier.renamed_to.iter().filter_map(|new| rename(new, &format!("`{name}` was renamed to that")));
        let moved = earlier.moved_to.iter().filter_map(|file| redirect(file, "its declaration moved there"));
        let mut options: Vec<Repair> = renamed.chain(moved).map(|repair| repair.safe(is_certain)).collect();

        let mut guesses: Vec<(&str, &str)> =
            earlier.new_names.iter().map(|new| (*new, "it came when the other went")).collect();
        guesses.extend(
            similar_names(self.names, target, name).into_iter().map(|similar| (similar, "it is spelled much the same")),
        );
        let mut declarers = earlier::declarers(self.names, name);
        declarers.retain(|file| *file != missing.importer && !roles::is_named_as_test(file) && !roles::is_sample(file));
        declarers.sort_by_key(|file| path::relative(path::parent(target), file).matches('/').count());
        let elsewhere =
            declarers.into_iter().take(MOST_OPTIONS).filter_map(|file| redirect(file, "it exports that name"));
        for guess in guesses.into_iter().filter_map(|(new, evidence)| rename(new, evidence)).chain(elsewhere) {
            if options.iter().all(|known| known.kind != guess.kind) {
                options.push(guess);
            }
        }
        options
    }

    /// The importer's own name for it stays, so that nothing else in the file has to change.
    fn renaming(&self, missing: &Missing<'_>, new: &str) -> Option<Vec<Patch>> {
        let patch = |site: &Site| {
            let mut span = site.span.clone();
            let old = &self.text[site.span.clone()];
            let replacement = match site.form {
                Form::Item => format!("{new} as {old}"),
                Form::Shorthand => format!("{new}: {old}"),
                Form::Member => new.to_owned(),
                Form::AliasedItem(_) => {
                    if let Some(alias) = site.alias.clone().filter(|alias| self.text[alias.clone()] == *new) {
                        span.end = alias.end;
                    }
                    new.to_owned()
                }
                Form::Default if self.importer.statement(missing.edge)?.bindings.len() > 1 => return None,
                Form::Default if new == old => format!("{{ {new} }}"),
                Form::Default => format!("{{ {new} as {old} }}"),
            };
            Patch::replace(self.cx, missing.importer, span, &replacement).ok()
        };
        self.importer.sites(missing.edge, missing.name).map(patch).collect()
    }

    /// All the statement's missing names that `file` has go together, so that their findings share the patches.
    fn moving(&self, missing: &Missing<'_>, file: &str) -> Option<Vec<Patch>> {
        let Statement { tokens, keyword, declaration, bindings } = self.importer.statement(missing.edge)?;
        let importer = self.resolver.importer(missing.importer);
        let specifier = importer.specifier_for(file, &missing.edge.specifier, &[], loader_of(missing.edge))?;
        let written = tokens.span(declaration.specifier);
        let specifier = quoted(&specifier, self.text[written.clone()].chars().next()?);
        let exports = self.names.file(file)?;
        let moves = |name: &str| {
            exports.export(name).is_some()
                && self.same_file.iter().any(|other| other.edge == missing.edge && other.name == name)
        };
        let patch = |span, text: &str| Patch::replace(self.cx, missing.importer, span, text).ok();
        if bindings.iter().all(|binding| moves(&binding.name)) {
            return Some(vec![patch(written, &specifier)?]);
        }
        let brace = (keyword..declaration.specifier).find(|&at| tokens.text(at) == "{")?;
        let mut patches = Vec::new();
        let mut moved = Vec::new();
        for item in tokens.items(brace) {
            if bindings.iter().any(|binding| binding.local == item.end - 1 && moves(&binding.name)) {
                let own = tokens.offset(item.start)..tokens.span(item.end - 1).end;
                patches.push(patch(tokens.removal_of(item), "")?);
                moved.push(&self.text[own]);
            }
        }
        let has_semicolon = tokens.text(declaration.specifier + 1) == ";";
        let end = tokens.span(declaration.specifier + usize::from(has_semicolon)).end;
        let start = if declaration.has_type_keyword {
            format!("{} type", tokens.text(keyword))
        } else {
            tokens.text(keyword).to_owned()
        };
        let added =
            format!("\n{start} {{ {} }} from {specifier}{}", moved.join(", "), if has_semicolon { ";" } else { "" });
        patches.push(patch(end..end, &added)?);
        (!moved.is_empty()).then_some(patches)
    }
}
