//! The brief on a whole repository.

mod entry_points;
mod structure;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Declarations, Fact, Job, Jobs, LanguageSizes, Task, Tasks, UnresolvedReason, Usage};
use probe_sdk::{path, text};

use super::facts::{Facts, Loader};
use super::{Brief, Item, Section, Topic, guides, key_files, sections};
use crate::Error;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages};

/// Further files would take a very large budget, and their items take time to make.
const MOST_KEY_FILES: usize = 200;
const LONGEST_COMMAND: usize = 80;

pub(super) fn brief(facts: &Facts<'_>) -> Result<(Brief, BlindSpots), Error> {
    let view = facts.view;
    view.need(&[LanguageSizes::KIND, Tasks::KIND, Jobs::KIND, Usage::KIND])?;
    let loader = Loader::new(view);
    let sections = [
        guides::about(facts),
        language_sizes(&loader.all()),
        structure::packages(facts),
        structure::folders(facts),
        entry_points::section(facts, &loader.all()),
        commands(facts, &loader.all()).rest_by(facts.sidecars_of(Tasks::KIND)),
        guides::section(facts),
        most_used(facts),
        test_suites(facts),
        sections::owners("Owners", &facts.owners, &view.files())?,
        sections::generated(facts, &facts.generated.files),
        jobs(&loader.all()).rest_by(facts.sidecars_of(Jobs::KIND)),
        trust(facts),
    ];

    let mut unseen = loader.failures();
    unseen.add(languages::of_repository(view));
    unseen.merge(GraphBlindSpots::new(view, &facts.imports)?.of_everything());
    unseen.add(view.blind_spots(&[Declarations::KIND, Jobs::KIND])?);
    let root = facts.packages.in_folder("").iter().filter_map(|&index| facts.packages.packages[index].name.clone());
    Ok((Brief::new(Topic::Repository, root.take(1).collect(), sections), unseen))
}

fn language_sizes(sizes: &LanguageSizes) -> Section {
    let describe = |language: &probe_sdk::facts::LanguageSize| {
        let files = text::count(language.files, "file");
        let lines = text::count(language.lines as usize, "line");
        Item::default().note(format!("{}: {files}, {lines}", language.name))
    };
    // Data and prose would often come first by their size.
    let is_data = |name: &str| ["JSON", "YAML", "TOML", "XML", "Markdown", "MDX"].contains(&name);
    let mut languages = Vec::from_iter(&sizes.languages);
    languages.sort_by_key(|language| is_data(&language.name));
    Section::new("languages", "Languages", languages.into_iter().map(describe)).shares(4, 0)
}

fn commands(facts: &Facts<'_>, tasks: &Tasks) -> Section {
    let is_of_a_sample = |task: &Task| !facts.purposes.is_shipped(&path::child(path::unshown(&task.folder), "_"));
    let depth = |task: &Task| path::ancestors(path::unshown(&task.folder)).count();
    let mut tasks: Vec<&Task> = tasks.tasks.iter().filter(|task| !is_of_a_sample(task)).collect();
    tasks.sort_by_key(|task| (depth(task), task.is_variant, task.purpose));
    let item = |task: &Task| {
        let item = Item::new(&task.command).note(format!("to {:?}", task.purpose).to_lowercase());
        let runs = task.runs.as_deref().map(|runs| text::clip(runs, LONGEST_COMMAND));
        item.detail("in", Some(&task.folder).filter(|folder| *folder != ".")).detail("runs", runs)
    };
    Section::new("commands", "Commands", tasks.into_iter().map(item)).shares(10, 1)
}

fn most_used(facts: &Facts<'_>) -> Section {
    let files = facts.declarations.files.iter().map(|file| file.path.as_str());
    let ranked = key_files::ranked(facts, files).into_iter().filter(|(file, dependents)| {
        *dependents > 0 && facts.purposes.is_shipped(file) && facts.generated.file(file).is_none()
    });
    let items = ranked.take(MOST_KEY_FILES).map(|(file, dependents)| key_files::item(facts, file, dependents));
    Section::new("files", "The most depended-on files", items).shares(6, 2).at_most(20).rest_by("probe context FOLDER")
}

fn test_suites(facts: &Facts<'_>) -> Section {
    let mut by_runner: BTreeMap<&str, (BTreeSet<&String>, BTreeSet<&String>)> = BTreeMap::new();
    for suite in facts.tests.suites.iter().filter(|suite| !suite.tests.is_empty()) {
        let (tests, configs) = by_runner.entry(suite.runner.as_deref().unwrap_or("an unknown runner")).or_default();
        tests.extend(&suite.tests);
        configs.extend(&suite.config_files);
    }
    let mut runners = Vec::from_iter(by_runner);
    runners.sort_by_key(|(_, (tests, _))| Reverse(tests.len()));
    let item = |(runner, (tests, configs)): (&str, (BTreeSet<&String>, BTreeSet<&String>))| {
        let mut configs = Vec::from_iter(configs);
        configs.sort_by_key(|config| config.matches('/').count());
        let item = Item::default().note(format!("{runner}: {}", text::count(tests.len(), "test file")));
        item.detail_of("configured in", configs.iter().take(2), configs.len())
    };
    Section::new("tests", "Tests", runners.into_iter().map(item))
}

fn jobs(jobs: &Jobs) -> Section {
    let mut jobs: Vec<&Job> = jobs.jobs.iter().collect();
    // Those that judge a change come first.
    let judges_changes =
        |job: &Job| job.triggers.is_empty() || job.triggers.iter().any(|event| event == "pull_request");
    let checks = |job: &Job| job.commands.iter().any(|run| ["test", "lint"].iter().any(|word| run.contains(word)));
    jobs.sort_by_key(|job| (!judges_changes(job), !checks(job), job.commands.is_empty()));
    let item = |job: &Job| {
        let first_lines = job.commands.iter().filter_map(|script| gist(script));
        Item::new(&job.id)
            .detail("in", [&job.path])
            .detail("runs", first_lines)
            .detail("with the secrets", &job.secrets)
    };
    Section::new("ci", "CI jobs", jobs.into_iter().map(item)).shares(3, 1)
}

/// The first line of a script that does some work, with an ellipsis if others follow.
fn gist(script: &str) -> Option<String> {
    let is_idle = |line: &&str| {
        line.is_empty()
            || ["#", "echo ", "printf ", "set ", "cd "]
                .iter()
                .any(|start| line.starts_with(start) && !line.contains("&&"))
    };
    let mut lines = script.lines().map(str::trim).filter(|line| !is_idle(line));
    let first = text::clip(lines.next()?, LONGEST_COMMAND);
    Some(if lines.next().is_some() && !first.ends_with('…') { first + " …" } else { first })
}

fn trust(facts: &Facts<'_>) -> Section {
    let edges = || facts.imports.files.iter().flat_map(|file| &file.imports);
    let broken = edges().filter(|edge| edge.reason == Some(UnresolvedReason::NotFound)).count();
    let files = text::count(facts.imports.files.len(), "file");
    let imports = text::count(edges().count(), "import");
    let mut notes =
        vec![format!("All of this is from the files as they are now: {files} with {imports}, {broken} broken")];
    let without_index = languages::without_index(facts.view, "its callers and references are not known");
    notes.extend(without_index.into_iter().map(|spot| spot.message));
    Section::new("trust", "How far to trust it", notes.into_iter().map(|note| Item::default().note(note)))
}
