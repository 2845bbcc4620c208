//! The major version of TypeScript that the repository installs for a folder, on which some defaults depend.

use probe_sdk::{Context, path};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::project::Manifests;

/// The version's first number in a catalog's entry.
const IN_A_CATALOG: &str = r#"(?m)^\s*["']?typescript["']?:\s*["']?[\^~]?(\d+)\."#;
const CATALOGS: [&str; 3] = ["pnpm-workspace.yaml", ".yarnrc.yml", "package.json"];
/// Each lockfile, with the text that starts the compiler's entry. The version's first number follows in the expression.
const LOCKFILES: [(&str, &str, &str); 4] = [
    ("pnpm-lock.yaml", "typescript@", r"^[ /]typescript@(\d+)\."),
    ("package-lock.json", "\"node_modules/typescript\"", r#"^[^{]*\{[^{}]*?"version": "(\d+)\."#),
    ("yarn.lock", "typescript@", r#"^[\n"]typescript@.*\r?\n\s+version:? "?(\d+)\."#),
    ("bun.lock", "typescript@", r#"^"typescript@(\d+)\."#),
];

pub(super) struct Compilers<'a> {
    cx: &'a Context,
    manifests: &'a Manifests,
    /// By folder, and whether its catalog is asked for.
    found: FxHashMap<(String, bool), Option<u32>>,
}

impl<'a> Compilers<'a> {
    pub(super) fn new(cx: &'a Context, manifests: &'a Manifests) -> Self {
        Self { cx, manifests, found: FxHashMap::default() }
    }

    /// A range such as `^6.0.0` fixes the major version, so the lockfile is read only for other ranges.
    pub(super) fn major(&mut self, folder: &str) -> Option<u32> {
        let range =
            self.manifests.above(folder).find_map(|manifest| manifest.dependency("typescript")).unwrap_or_default();
        let version = range.rsplit('@').next().unwrap_or_default().trim_start_matches(['^', '~', '=']);
        let fixed =
            version.split('.').next().filter(|_| !range.contains([' ', '|'])).and_then(|major| major.parse().ok());
        let in_catalog = || range.starts_with("catalog:").then(|| self.above(folder, true))?;
        fixed.or_else(in_catalog).or_else(|| self.above(folder, false))
    }

    fn above(&mut self, folder: &str, in_catalog: bool) -> Option<u32> {
        let cx = self.cx;
        path::ancestors(folder).find_map(|above| {
            let text = |name: &str| cx.read_text(cx.resolve(&path::child(above, name))?).ok();
            let read = || match in_catalog {
                true => CATALOGS.iter().find_map(|name| number(&Regex::new(IN_A_CATALOG).ok()?, &text(name)?)),
                false => LOCKFILES.iter().find_map(|(name, start, expression)| {
                    let text = text(name)?;
                    let entries = text.match_indices(start).filter_map(|(at, _)| text.get(at.checked_sub(1)?..));
                    let expression = Regex::new(expression).ok()?;
                    entries.filter_map(|entry| number(&expression, entry)).max()
                }),
            };
            *self.found.entry((above.to_owned(), in_catalog)).or_insert_with(read)
        })
    }
}

fn number(expression: &Regex, text: &str) -> Option<u32> {
    expression.captures(text)?.get(1)?.as_str().parse().ok()
}
