//! Astro.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[Framework {
    configs: &["astro.config.*"],
    alias_configs: &["astro.*"],
    entries: &["src/pages/**", "src/{middleware,actions,content/config}{.*,/index.*}"],
    loads: &["sharp"],
    compiles: &["astro"],
    imported_into: &["astro"],
    ..Framework::new("Astro", &["astro"])
}];
