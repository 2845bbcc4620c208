//! Next.js.

use probe_sdk::{Context, Select, path};

use super::Framework;
use crate::configs::{self, Value};

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["next.config.*"],
        alias_configs: &["next.*"],
        entries: &[
            "{,src/}pages/**",
            "{,src/}app/**/{page,layout,template,loading,error,not-found,forbidden,unauthorized,default,route}.*",
            "{,src/}app/**/{global-error,global-not-found,sitemap,robots,manifest,_meta}.*",
            "{,src/}app/**/{icon,apple-icon,opengraph-image,twitter-image}{,[0-9]}.*",
            "{,src/}{middleware,proxy,instrumentation,instrumentation-client,mdx-components,i18n,i18n/request}.*",
            "{,src/}content/**/_meta.*",
        ],
        narrow_entries: Some(narrow_routes),
        loads: &["react-dom", "sharp"],
        supplies: &["client-only", "server-only"],
        compiles: &["jsx", "tsx"],
        ..Framework::new("Next.js", &["next"])
    },
    Framework { loads: &["@mdx-js/loader", "@mdx-js/react"], ..Framework::new("Next.js", &["@next/mdx"]) },
];

/// A folder of routes at the top hides the one in `src`, and a page has one of the `pageExtensions`.
fn narrow_routes(cx: &Context, app: &str, files: &mut Vec<&str>) {
    for folder in ["pages", "app"] {
        if !cx.files(&Select::all().under(path::child(app, folder))).is_empty() {
            files.retain(|file| !file.strip_prefix("src/").is_some_and(|rest| path::is_inside(rest, folder)));
        }
    }
    if let Some(extensions) = page_extensions(cx, app) {
        let is_among_pages = |file: &str| file.trim_start_matches("src/").starts_with("pages/");
        let is_a_page = |file: &str| extensions.iter().any(|extension| file.ends_with(&format!(".{extension}")));
        files.retain(|file| !is_among_pages(file) || is_a_page(file));
    }
}

/// `None` unless every value that the config may have sets them to known strings.
fn page_extensions(cx: &Context, app: &str) -> Option<Vec<String>> {
    let mut configs = cx.files(&Select::names(["next.config.*"]).under(app));
    configs.retain(|config| path::parent(config) == app);
    let [config] = configs[..] else { return None };
    let module = configs::read(cx, config).ok()?;
    let mut extensions = Vec::new();
    for settings in module.default_export().into_iter().flat_map(Value::alternatives) {
        let lists = Some(settings.at("pageExtensions")).filter(|lists| !lists.is_empty())?;
        for item in lists.into_iter().flat_map(Value::items) {
            extensions.push(item.text()?.to_owned());
        }
    }
    Some(extensions).filter(|extensions| !extensions.is_empty())
}
