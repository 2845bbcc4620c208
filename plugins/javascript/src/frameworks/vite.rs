//! Vite, its plugins, and the bundlers under it.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        alias_configs: &["vite.*"],
        virtual_modules: &["@vite/client", "@vite/env", "vite/modulepreload-polyfill", "/@"],
        ..Framework::new("Vite", &["vite"])
    },
    Framework { loads: &["react-refresh"], ..Framework::new("Vite", &["@vitejs/plugin-react"]) },
    Framework { loads: &["terser"], ..Framework::new("Vite", &["@vitejs/plugin-legacy"]) },
    Framework { alias_configs: &["rollup.*"], ..Framework::new("Rollup", &["rollup"]) },
    Framework {
        loads: &["tslib"],
        ..Framework::new("Rollup", &["@rollup/plugin-typescript", "rollup-plugin-typescript2"])
    },
    Framework {
        alias_configs: &["rolldown.*"],
        loads: &["@oxc-project/runtime"],
        ..Framework::new("Rolldown", &["rolldown", "tsdown"])
    },
];
