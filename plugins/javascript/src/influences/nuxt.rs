//! Nuxt's test environment starts the app around each test, and its end-to-end helpers build and serve all of it.

use probe_sdk::facts::Influence;
use probe_sdk::path;

use crate::influences::app::App;
use crate::influences::repository::Repository;

const TEST_UTILS: &str = "@nuxt/test-utils";
/// What Nuxt loads as it starts, in the root and in `app`.
const STARTED_FOLDERS: [&str; 6] = ["layers", "layouts", "middleware", "modules", "pages", "plugins"];
const STARTED_FILES: [&str; 5] = ["app", "app.config", "error", "nuxt.config", "router.options"];

pub(crate) fn find<'a>(repository: &Repository<'a>) -> Vec<Influence> {
    let mut found = Vec::new();
    for suite in &repository.inventory.suites {
        let Some(root) = suite
            .tests
            .first()
            .and_then(|test| {
                path::ancestors(path::parent(test))
                    .find(|folder| !repository.modules(&path::child(folder, "nuxt.config")).is_empty())
            })
            .or_else(|| suite.tests.first().map(|test| repository.home_of(test)))
        else {
            continue;
        };
        let imports = |test: &str, specifiers: &[&str]| {
            repository
                .graph
                .file(test)
                .is_some_and(|file| file.imports.iter().any(|edge| specifiers.contains(&edge.specifier.as_str())))
        };
        let is_configured = suite.config_files.iter().any(|config| repository.loads_any(config, &[TEST_UTILS]));
        let (served, mut started): (Vec<&str>, Vec<&str>) = suite
            .tests
            .iter()
            .map(String::as_str)
            .partition(|test| imports(test, &[TEST_UTILS, "@nuxt/test-utils/e2e"]));
        started.retain(|test| is_configured || repository.loads_any(test, &[TEST_UTILS]));

        let places = || [root.to_owned(), path::child(root, "app")].into_iter();
        let mut folders: Vec<String> =
            places().flat_map(|place| STARTED_FOLDERS.map(|name| path::child(&place, name))).collect();
        folders.retain(|folder| !started.is_empty() && !repository.files_under(folder).is_empty());
        let mut influence = Influence::of_folders(started, "runs in a Nuxt app that starts with", folders).guess();
        let files = places()
            .flat_map(|place| STARTED_FILES.map(|name| repository.modules(&path::child(&place, name))))
            .flatten();
        influence.files = files.map(str::to_owned).collect();
        found.push(influence);

        if !served.is_empty() {
            let mut app = App::default();
            app.add(repository, root);
            found.extend(app.influences(&served, "serves an app that is made with", None));
        }
    }
    found
}
