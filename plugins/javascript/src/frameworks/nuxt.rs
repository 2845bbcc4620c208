//! Nuxt, its modules, and Nitro, its server.

mod auto_imports;

use probe_sdk::facts::Influence;
use probe_sdk::path;

use super::Framework;
use crate::influences::{App, Repository};

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: CONFIGS,
        alias_configs: &["nuxt.*"],
        aliases: &[("~~", ""), ("@@", ""), ("~", "app"), ("@", "app"), ("~", ""), ("@", ""), ("#shared", "shared")],
        provides_module: Some(|specifier| specifier.starts_with('#')),
        entries: &[
            "{,layers/*/}{,app/,src/}{app,App,error,router.options}.*",
            "{,layers/*/}{,app/,src/}{pages,layouts,middleware,plugins,store,i18n}/**",
            "{,layers/*/}{,app/,src/}components/{global,islands,content,OgImage}/**",
            "{,layers/*/}{,app/,src/}components/**/*.{global,island}.*",
            "{,layers/*/}{,src/}modules/{*.*,*/index.*,*/runtime/**}",
            "{,layers/*/}{,src/}server/{api,routes,middleware,plugins,tasks}/**",
        ],
        auto_imports: Some(auto_imports::sources),
        influences: Some(started_by_tests),
        loads: OWN_DEPENDENCIES,
        supplies: OWN_DEPENDENCIES,
        ..Framework::new("Nuxt", &["nuxt"])
    },
    Framework { entries: &["src/module.*", "src/runtime/**"], ..Framework::new("Nuxt", &["@nuxt/module-builder"]) },
    Framework { entries: &["{,app/}components/**"], ..Framework::new("Nuxt Content", &["@nuxt/content"]) },
    Framework {
        configs: &["nitro.config.*"],
        entries: &["{,server/}{api,routes,middleware,plugins,tasks,utils}/**"],
        ..Framework::new("Nitro", &["nitro", "nitropack"])
    },
    Framework { loads: &["@vueuse/*"], ..Framework::new("VueUse", &["@vueuse/nuxt"]) },
];

const CONFIGS: &[&str] = &["nuxt.config.*"];
/// Nuxt uses these itself, and resolves them for an app that does not declare them.
const OWN_DEPENDENCIES: &[&str] =
    &["@nuxt/schema", "@unhead/vue", "consola", "defu", "h3", "nitropack", "ofetch", "unimport", "vue", "vue-router"];
const TEST_UTILS: &str = "@nuxt/test-utils";
/// What Nuxt loads as it starts, in the root and in `app`.
const STARTED_FOLDERS: [&str; 6] = ["layers", "layouts", "middleware", "modules", "pages", "plugins"];
const STARTED_FILES: [&str; 5] = ["app", "app.config", "error", "nuxt.config", "router.options"];

/// Nuxt's test environment starts the app around each test, and its end-to-end helpers build and serve all of it.
fn started_by_tests(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for suite in &repository.inventory.suites {
        let Some(first) = suite.tests.first() else { continue };
        let has_a_config = |folder: &&str| !repository.modules(&path::child(folder, "nuxt.config")).is_empty();
        let root = path::ancestors(path::parent(first)).find(has_a_config).unwrap_or_else(|| repository.home_of(first));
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
