//! Playwright's setup and teardown projects, whose tests run around those of every project that names them.

use probe_sdk::path;

use crate::project::glob::Globs;
use crate::project::settings::{expression, field, objects, values};
use crate::syntax::Tokens;

/// Those of `scripts` that such a project runs. The list of projects starts at `list`.
pub(crate) fn setup_tests(tokens: Tokens<'_>, list: usize, root: &str, scripts: &[&str]) -> Vec<String> {
    let projects = objects(tokens, list);
    let strings =
        |project: usize, key: &str| field(tokens, project, key).map(|at| values(tokens, at)).unwrap_or_default();
    let needed: Vec<String> = projects
        .iter()
        .flat_map(|&project| [strings(project, "dependencies"), strings(project, "teardown")])
        .flatten()
        .collect();
    let mut found = Vec::new();
    for &project in
        projects.iter().filter(|&&project| strings(project, "name").iter().any(|name| needed.contains(name)))
    {
        let folder = strings(project, "testDir").first().and_then(|folder| path::join(root, folder));
        let written = field(tokens, project, "testMatch").map(|at| at..tokens.expression_end(at).unwrap_or(at));
        let expressions: Vec<_> =
            written.clone().into_iter().flatten().filter_map(|at| expression(tokens, at)).collect();
        let globs = Globs::new(
            strings(project, "testMatch").iter().map(|glob| format!("**/{}", glob.trim_start_matches("./"))),
        );
        let runs = |file: &str| match (&folder, &written) {
            (Some(folder), _) if !path::is_inside(file, folder) => false,
            (_, None) => folder.is_some(),
            _ => globs.matches(file) || expressions.iter().any(|expression| expression.is_match(&format!("/{file}"))),
        };
        found.extend(scripts.iter().filter(|file| runs(file)).map(|file| (*file).to_owned()));
    }
    found
}
