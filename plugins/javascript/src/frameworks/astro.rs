//! Astro.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[Framework {
    configs: &["astro.config.*"],
    alias_configs: &["astro.*"],
    entries: &["src/pages/**", "src/{middleware,actions,content/config}{.*,/index.*}"],
    narrow_entries: Some(|_, _, files| files.retain(|file| !(file.starts_with("src/pages/") && file.contains("/_")))),
    loads: &["sharp"],
    compiles: &["astro"],
    imported_into: &["astro"],
    ..Framework::new("Astro", &["astro"])
}];
