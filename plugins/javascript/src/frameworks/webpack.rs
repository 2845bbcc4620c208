//! webpack, and the bundlers that take its settings.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        alias_configs: &["webpack.*"],
        aliases_serve_the_package: true,
        loads: &["ts-node"],
        plugin_word: Some("webpack"),
        ..Framework::new("webpack", &["webpack"])
    },
    Framework { loads: &["react-refresh"], ..Framework::new("webpack", &["@pmmmwh/react-refresh-webpack-plugin"]) },
    Framework {
        alias_configs: &["rspack.*", "rsbuild.*"],
        ..Framework::new("Rspack", &["@rspack/core", "@rsbuild/core"])
    },
    Framework {
        alias_configs: &["vue.*"],
        loads: &["@vue/compiler-sfc", "vue-template-compiler"],
        ..Framework::new("Vue CLI", &["vue-loader", "@vue/cli-service"])
    },
];
