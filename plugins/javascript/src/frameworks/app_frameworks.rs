//! The frameworks for apps that need little more than a list of entry points.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        alias_configs: &["craco.*"],
        entries: &["src/{index,setupProxy,service-worker}.*"],
        ..Framework::new("Create React App", &["react-scripts"])
    },
    Framework { tool_files: &["config-overrides."], ..Framework::new("react-app-rewired", &["react-app-rewired"]) },
    Framework {
        configs: &["gatsby-config.*"],
        entries: &["**/gatsby-*.*", "src/{pages,api}/**", "src/html.*", "src/gatsby-*/**"],
        plugin_word: Some("gatsby"),
        ..Framework::new("Gatsby", &["gatsby"])
    },
    Framework {
        entries: &["**/*.{data,paths}.{js,ts,mjs,mts}"],
        loads: &["oxc-minify", "markdown-it-mathjax3"],
        ..Framework::new("VitePress", &["vitepress"])
    },
    Framework {
        configs: &["tsr.config.json"],
        entries: &["{src,app}/routes/**", "{src,app}/{router,client,server,start,ssr}.*"],
        ..Framework::new(
            "TanStack Router",
            &["@tanstack/router-plugin", "@tanstack/router-cli", "@tanstack/react-start", "@tanstack/solid-start"],
        )
    },
    Framework {
        entries: &["src/routes/**", "src/{app,entry-client,entry-server,middleware}.*"],
        ..Framework::new("SolidStart", &["@solidjs/start"])
    },
    Framework {
        entries: &["src/routes/**", "src/{root,entry}.*"],
        ..Framework::new("Qwik", &["@builder.io/qwik-city", "@qwik.dev/router"])
    },
    Framework {
        virtual_modules: &["~pages"],
        entries: &["src/{pages,layouts}/**"],
        ..Framework::new("a router plugin", &["vite-plugin-pages", "unplugin-vue-router", "@generouted/react-router"])
    },
    Framework { entries: &["**/+*"], ..Framework::new("Vike", &["vike"]) },
    Framework { entries: &["app/{routes,islands}/**", "app/{client,server}.*"], ..Framework::new("HonoX", &["honox"]) },
    Framework {
        entries: &["{,src/}{entrypoints,components,composables,hooks,utils}/**"],
        ..Framework::new("WXT", &["wxt"])
    },
    Framework {
        alias_configs: &["electron.vite.*"],
        entries: &["src/{main,preload}/{index,main,preload}.*"],
        ..Framework::new("electron-vite", &["electron-vite"])
    },
    Framework { entries: &["src/{commands,hooks}/**"], ..Framework::new("oclif", &["@oclif/core"]) },
    Framework { entries: &["convex/**"], ..Framework::new("Convex", &["convex"]) },
    Framework { entries: &["**/trigger/**"], ..Framework::new("Trigger.dev", &["@trigger.dev/sdk"]) },
    Framework { entries: &["emails/**"], ..Framework::new("React Email", &["react-email"]) },
    Framework { tool_files: &["eleventy."], ..Framework::new("Eleventy", &["@11ty/eleventy"]) },
    Framework { loads: &["@capacitor/android", "@capacitor/ios"], ..Framework::new("Capacitor", &["@capacitor/core"]) },
];
