//! Files that are no source code, and whose users can be told well enough that a change to one need not select their whole package.

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, Generated, UnresolvedReason};
use probe_sdk::mentions::whole_words;
use probe_sdk::{Generator, Language, Role, Select, path};

use super::Facts;
use crate::{Error, View};

const FIXTURE_FOLDERS: [&str; 8] =
    ["__fixtures__", "fixtures", "golden", "samples", "snapshots", "test-data", "test_data", "testdata"];

/// Code that has one of these may go through whole folders.
const WALKS: [&str; 6] = ["**/", "rglob(", "walk(", "Walk(", "WalkDir(", "recursive"];

/// The code that a generator makes from `input`, and the files that import such code where it is not checked in.
/// Empty if the file is no generator's input, or if nothing is known to come of it.
pub(super) fn made_from<'a>(view: &'a View, now: &'a Facts, input: &str) -> Result<BTreeSet<&'a str>, Error> {
    let all = view.registry().languages().flat_map(|language| language.tooling.generators);
    let generators: Vec<&Generator> =
        all.filter(|generator| generator.inputs.contains(&path::extension(input))).collect();
    if generators.is_empty() {
        return Ok(BTreeSet::new());
    }
    let snapshot = view.session().snapshot();
    let mut outputs = BTreeSet::new();
    for generator in &generators {
        outputs.extend(snapshot.files(&Select::names(generator.files.iter().copied())));
        let is_its_own = |name: &String| generator.command.is_some_and(|command| name.contains(command));
        for file in view
            .all::<Generated>()
            .unwrap_or_default()
            .files
            .iter()
            .filter(|file| file.generator.as_ref().is_some_and(is_its_own))
        {
            outputs.extend(snapshot.resolve(&file.path));
        }
    }
    // One input may include another, and some generators join all of theirs, so only the outputs of other inputs are left out.
    let is_named_after = |output: &str, input: &str| {
        let stem = path::file_name(input).split('.').next().unwrap_or_default();
        path::file_name(output).strip_prefix(stem).is_some_and(|rest| rest.starts_with(['.', '_']))
    };
    let others = snapshot.files(&Select::extensions([path::extension(input)]));
    outputs.retain(|output| is_named_after(output, input) || !others.iter().any(|other| is_named_after(output, other)));

    let takes_an_output = |edge: &Edge| {
        edge.reason == Some(UnresolvedReason::Ignored)
            || generators
                .iter()
                .any(|generator| generator.package.is_some() && generator.package == edge.package.as_deref())
    };
    let importers = now.imports.files.iter().filter(|file| file.imports.iter().any(takes_an_output));
    let has_one = |language: &&Language| {
        language.tooling.generators.iter().any(|own| own.inputs.contains(&path::extension(input)))
    };
    let languages = view.registry().languages().filter(has_one);
    let samples: Vec<String> =
        languages.flat_map(|language| language.extensions).map(|extension| format!("output.{extension}")).collect();
    let is_of_its_language = |file: &&str| samples.iter().any(|sample| view.registry().can_import(file, sample));
    outputs.extend(importers.map(|file| file.path.as_str()).filter(is_of_its_language));
    outputs.retain(|output| view.is_source(output));
    Ok(outputs)
}

/// The outermost folder of fixtures around the file.
pub(super) fn fixture_folder<'a>(view: &View, file: &'a str) -> Option<&'a str> {
    let folders =
        path::ancestors(path::parent(file)).filter(|folder| FIXTURE_FOLDERS.contains(&path::file_name(folder)));
    folders.last().filter(|_| !view.is_source(file) && view.registry().role_of(file) != Role::Config)
}

/// The source files beside the folder of `fixtures` that may put the path of `file` together: a string of theirs ends with one of
/// its folders, and no name of a file follows. Or they have a pattern that fits it.
pub(super) fn may_compute_path<'a>(view: &View, now: &'a Facts, fixtures: &str, file: &str) -> Vec<&'a str> {
    let folders = path::ancestors(path::parent(file)).take_while(|folder| path::is_inside(folder, fixtures));
    let names: Vec<&str> = folders.map(path::file_name).collect();
    let is_open_ended = |rest: &str| {
        let Some(after_the_string) = rest.trim_start_matches('/').strip_prefix(['"', '\'', '`']) else {
            return rest.strip_prefix('/').is_some_and(|rest| rest.starts_with(['*', '{', '$', '%']));
        };
        let next = after_the_string.trim_start_matches([' ', ',', '/']).strip_prefix(['"', '\'']);
        next.and_then(|next| next.split(['"', '\'']).next()).is_none_or(|word| word.contains(['*', '%']))
    };
    let pattern = format!("*.{}", path::extension(file));
    let has_one = |text: String| {
        let ends_a_string = |name: &&str| whole_words(&text, name).any(|at| is_open_ended(&text[at + name.len()..]));
        text.contains(&pattern) || WALKS.iter().any(|walk| text.contains(walk)) || names.iter().any(ends_a_string)
    };
    let near = now.imports.files_under(path::parent(fixtures)).iter().map(|own| own.path.as_str());
    near.filter(|own| !path::is_inside(own, fixtures) && has_one(view.text(own))).collect()
}
