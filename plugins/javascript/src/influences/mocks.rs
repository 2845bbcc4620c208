//! Jest puts a manual mock in the place of a package without being asked, and with `automock` in that of any module.

use std::cell::LazyCell;

use probe_sdk::facts::Influence;
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::influences::repository::Repository;
use crate::project::roles::without_extension;
use crate::syntax::Lexed;

#[derive(Serialize)]
struct TurnsOnAutomock;

impl Extractor for TurnsOnAutomock {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        Lexed::of(source).iter().any(|(_, lexed)| {
            let tokens = lexed.tokens(source.text());
            (0..tokens.len()).any(|index| match tokens.name(index).as_deref() {
                Some("automock") => !tokens.are(index + 1, &[":", "false"]),
                name => matches!(name, Some("enableAutomock" | "autoMockOn")),
            })
        })
    }
}

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mocks_everything = LazyCell::new(|| {
        let configs = Vec::from_iter(repository.test_configs());
        repository.cx.extract(&TurnsOnAutomock, &configs).into_iter().any(|is_on| is_on.unwrap_or(true))
    });
    let by_package = LazyCell::new(|| {
        let mut importers: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for file in &repository.scripts {
            for edge in file.imports.iter().filter(|edge| edge.module().is_some()) {
                importers.entry(edge.specifier.trim_start_matches("node:")).or_default().push(&file.path);
            }
        }
        importers
    });
    let mut found = Vec::new();
    for &mock in &repository.files {
        let Some((folder, name)) = mock.rsplit_once("__mocks__/") else { continue };
        if !folder.is_empty() && !folder.ends_with('/') {
            continue;
        }
        let name = without_extension(name);
        let mut users = by_package.get(name.trim_end_matches("/index")).cloned().unwrap_or_default();
        if repository.importers(mock).is_empty() || *mocks_everything {
            let real = format!("{folder}{name}");
            for file in repository.files_starting(&real).iter().filter(|file| without_extension(file) == real) {
                users.extend(repository.importers(file).iter().map(|(importer, _)| *importer));
            }
        }
        found.push(Influence::new(users, "may be given the manual mock", [mock]));
    }
    found
}
