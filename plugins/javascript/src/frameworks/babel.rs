//! Babel.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        alias_configs: &["babel.*", ".babelrc*"],
        loads: &["regenerator-runtime"],
        plugin_word: Some("babel"),
        ..Framework::new("Babel", &["@babel/core"])
    },
    Framework { loads: &["@babel/runtime"], ..Framework::new("Babel", &["@babel/plugin-transform-runtime"]) },
    Framework {
        loads: &["core-js"],
        config_words: &["useBuiltIns", "corejs"],
        ..Framework::new("Babel", &["@vue/cli-plugin-babel"])
    },
];
