//! SvelteKit and Svelte.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["svelte.config.*"],
        alias_configs: &["svelte.*"],
        aliases: &[("$lib", "src/lib")],
        virtual_modules: &["$app/", "$env/", "$service-worker"],
        generated_modules: &["$types", "$types.js"],
        entries: &[
            "src/routes/**/+*",
            "src/{hooks,service-worker,instrumentation,env,params}{.*,/index.*}",
            "src/params/*",
            "src/**/*.remote.*",
        ],
        ..Framework::new("SvelteKit", &["@sveltejs/kit"])
    },
    Framework { compiles: &["svelte"], imported_into: &["svelte"], ..Framework::new("Svelte", &["svelte"]) },
];
