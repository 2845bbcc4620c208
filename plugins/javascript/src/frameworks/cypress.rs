//! Cypress.

use super::{Framework, Runner};

pub(super) const TABLES: &[Framework] = &[Framework {
    support_folders: &["cypress"],
    plugin_word: Some("cypress"),
    runner: Some(Runner {
        has_globals: true,
        drives_a_browser: true,
        claims: Some(|test| test.contains(".cy.") || test.split('/').any(|name| name == "cypress")),
        configs: &["cypress*"],
        is_config: |name| name.contains(".config.") || name == "cypress.json",
        setup_settings: &["supportFile"],
        pattern_settings: &["specPattern"],
        usual_setup: &["cypress/support/{e2e,component,index}.*", "src/support/{e2e,component}.*"],
        ..Runner::new("cypress", &["cypress"], &["cypress"])
    }),
    ..Framework::new("Cypress", &["cypress"])
}];
