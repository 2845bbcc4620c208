//! Docusaurus.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[Framework {
    configs: &["docusaurus.config.*"],
    alias_configs: &["docusaurus.config.*"],
    aliases: &[("@site", "")],
    provides_module: Some(provides_module),
    entries: &["src/{pages,theme}/**", "sidebars*.*"],
    loads: &["@mdx-js/react", "@algolia/client-search", "prism-react-renderer"],
    plugin_word: Some("docusaurus"),
    ..Framework::new("Docusaurus", &["@docusaurus/core"])
}];

/// Its components and hooks share their scope with real packages, such as `@docusaurus/preset-classic`.
fn provides_module(specifier: &str) -> bool {
    match specifier.split_once('/') {
        Some(("@theme" | "@theme-original" | "@generated", _)) => true,
        Some(("@docusaurus", name)) => {
            name.starts_with(char::is_uppercase) || name.starts_with("use") || name == "router"
        }
        _ => false,
    }
}
