//! The files that a broken import may mean, the likeliest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Names};
use probe_sdk::{Context, Select, path};

use super::moves::Moves;
use super::{IMPLIED_ENDINGS, Written};
use crate::project::{Resolved, Resolver, module_path, roles};

const MOST_OFFERED: usize = 5;

pub(super) struct Candidate<'a> {
    pub(super) file: &'a str,
    pub(super) was_moved: bool,
    /// Whether it is not known to lack one of the imported names.
    pub(super) has_the_names: bool,
    pub(super) evidence: String,
}

pub(super) struct Candidates<'a> {
    resolver: &'a Resolver,
    exports: &'a Names,
    /// Every file, by the last word of a specifier for it, in lowercase.
    by_name: BTreeMap<String, Vec<&'a str>>,
    /// The files that declare each exported name.
    by_export: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(cx: &'a Context, resolver: &'a Resolver, exports: &'a Names) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let mut by_export = BTreeMap::<_, Vec<_>>::new();
        for file in cx.files(&Select::all()) {
            let implied = IMPLIED_ENDINGS.iter().find_map(|ending| file.strip_suffix(ending)?.strip_suffix('.'));
            [file].into_iter().chain(implied).for_each(|name| by_name.entry(last_word(name)).or_default().push(file));
        }
        for file in &exports.files {
            let own = file.exports.iter().filter(|export| export.origin.is_none());
            own.for_each(|export| by_export.entry(export.name.as_str()).or_default().push(file.path.as_str()));
        }
        Self { resolver, exports, by_name, by_export }
    }

    pub(super) fn names(&self, written: &Written<'_>) -> impl Iterator<Item = &'a str> {
        let import = self.exports.file(written.file).and_then(|file| file.import(written.edge));
        import.into_iter().flat_map(|import| &import.names).map(String::as_str).filter(|name| *name != "*")
    }

    pub(super) fn has_the_names(&self, written: &Written<'_>, file: &str) -> bool {
        let Some(theirs) = self.exports.file(file) else { return true };
        // CommonJS can export what its text does not show, and its default import is the module.
        let is_open = !theirs.unknown_stars.is_empty()
            || theirs.export("export=").is_some()
            || (theirs.exports.is_empty() && !path::extension(file).contains("ts"));
        let is_commonjs = |name: &str| name == "default" && matches!(path::extension(file), "cjs" | "cts");
        is_open || self.names(written).all(|name| theirs.export(name).is_some() || is_commonjs(name))
    }

    /// After a move, an `export *` may itself lead astray, and then tells nothing of the names that it will have.
    pub(super) fn may_have_the_names(&self, written: &Written<'_>, file: &str) -> bool {
        let mut imports = self.exports.file(file).into_iter().flat_map(|theirs| &theirs.imports);
        self.has_the_names(written, file) || imports.any(|import| import.reexport && import.names == ["*"])
    }

    /// Barrels are so alike that git takes any for the rename of another. One that moved must lead to a file that is not new.
    pub(super) fn is_a_lookalike(&self, file: &str, graph: &Imports, moves: &Moves<'_>) -> bool {
        let (Some(own), Some(node)) = (self.exports.file(file), graph.file(file)) else { return false };
        let nearby: Vec<_> = node.imports.iter().filter(|edge| edge.specifier.starts_with('.')).collect();
        let is_explained = |edge: &Edge| {
            !moves.meant_by(&Written { file, edge }).is_empty()
                || edge.targets().any(|target| moves.was_there_for(file, target))
        };
        moves.has_moved(file)
            && !nearby.is_empty()
            && !own.exports.is_empty()
            && own.exports.iter().all(|export| export.origin.is_some())
            && !nearby.into_iter().any(is_explained)
    }

    pub(super) fn ranked(&self, written: &Written<'_>, moved: &[(&'a str, String)]) -> Vec<Candidate<'a>> {
        let Resolved::Unresolved(_, sought) = written.resolved_from(self.resolver, written.file) else {
            return Vec::new();
        };
        let words: BTreeSet<String> = sought.iter().map(|sought| last_word(sought)).collect();
        let named: BTreeSet<&str> = words.iter().filter_map(|word| self.by_name.get(word)).flatten().copied().collect();
        let names: Vec<&str> = self.names(written).filter(|name| *name != "default").collect();
        let declaring = names.iter().filter_map(|name| self.by_export.get(name)).flatten().copied();

        let package = |file: &str| {
            self.resolver.layout().manifests.above(path::parent(file)).next().map(|manifest| &manifest.path)
        };
        let is_plausible = |file: &&str| {
            let is_for_tests =
                |file: &str| roles::is_named_as_test(file) || roles::is_sample(file) || file.contains("__mocks__/");
            *file != written.file
                && (!is_for_tests(file) || is_for_tests(written.file))
                && sought.iter().map(String::as_str).chain([written.file]).any(|near| package(near) == package(file))
                && self.has_the_names(written, file)
        };
        let differs_in_case = |file: &str| sought.iter().any(|sought| whole_name(sought) == whole_name(file));
        let closeness = |file: &str| {
            sought
                .iter()
                .map(|sought| sought.split('/').zip(file.split('/')).take_while(|(left, right)| left == right).count())
                .max()
        };
        let mut others: Vec<&str> =
            named.iter().copied().chain(declaring).filter(is_plausible).collect::<BTreeSet<_>>().into_iter().collect();
        others.retain(|file| !moved.iter().any(|(known, _)| module_path(known) == module_path(file)));
        others.dedup_by_key(|file| module_path(file));
        // A path that differs only in case is what a case-blind file system found, and leaves no doubt.
        if others.iter().any(|file| differs_in_case(file)) {
            others.retain(|file| differs_in_case(file));
        }
        others.sort_by_key(|file| Reverse((named.contains(file), closeness(file))));

        let guessed = others.into_iter().map(|file| {
            let exported = names.iter().take(3).copied().collect::<Vec<_>>().join(", ");
            let evidence = match (differs_in_case(file), named.contains(file), names.is_empty()) {
                (true, ..) => "it differs only in case".to_owned(),
                (_, true, true) => "it has the same name".to_owned(),
                (_, true, false) => format!("it has the same name, and exports {exported}"),
                _ => format!("it exports {exported}"),
            };
            Candidate { file, was_moved: false, has_the_names: true, evidence }
        });
        let moved = moved.iter().map(|(file, evidence)| {
            let has_the_names = self.may_have_the_names(written, file);
            let evidence =
                if has_the_names { evidence.clone() } else { format!("{evidence}, but it lacks an imported name") };
            Candidate { file, was_moved: true, has_the_names, evidence }
        });
        moved.chain(guessed).take(MOST_OFFERED).collect()
    }
}

fn whole_name(file: &str) -> String {
    module_path(file).trim_end_matches("/index").to_lowercase()
}

fn last_word(file: &str) -> String {
    path::file_name(&whole_name(file)).to_owned()
}

/// Whether a text of the past, for which there is no slice, has `name` in the head of an export.
pub(super) fn seems_to_export(text: &str, name: &str) -> bool {
    text.split("export").skip(1).any(|rest| {
        let rest = rest.trim_start().trim_start_matches("type").trim_start().trim_start_matches('{');
        let head = rest.split(['=', '(', ';', '{', '}', ':']).next().unwrap_or_default();
        crate::syntax::words(head).any(|word| word == name)
    })
}
