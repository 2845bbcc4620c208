//! What well-known tools load without an import, for `unused-dependency`.

/// Tools that load other packages by a short name or by convention, such as `eslint-plugin-react`.
pub(crate) const EXTENSIBLE_TOOLS: [&str; 24] = [
    "babel",
    "commitlint",
    "cypress",
    "docusaurus",
    "eslint",
    "gatsby",
    "graphql-codegen",
    "jest",
    "karma",
    "mikro-orm",
    "mocha",
    "nestjs",
    "nx",
    "parcel",
    "postcss",
    "prettier",
    "remark",
    "semantic-release",
    "storybook",
    "stylelint",
    "swc",
    "typescript-eslint",
    "vitest",
    "webpack",
];
/// The commands of well-known packages, for lockfiles that do not record them.
pub(crate) const COMMANDS: [(&str, &[&str]); 7] = [
    ("typescript", &["tsc"]),
    ("npm-run-all", &["run-s", "run-p"]),
    ("npm-run-all2", &["run-s", "run-p", "npm-run-all"]),
    ("@changesets/cli", &["changeset"]),
    ("@playwright/test", &["playwright"]),
    ("@typescript/native-preview", &["tsgo"]),
    ("@angular/cli", &["ng"]),
];
/// Packages that are needed by the mere presence of files with these extensions.
pub(crate) const COMPILERS: [(&str, &[&str]); 12] = [
    ("next", &["jsx", "tsx"]),
    ("astro", &["astro"]),
    ("typescript", &["ts", "tsx", "mts", "cts"]),
    ("react", &["jsx", "tsx"]),
    ("preact", &["jsx", "tsx"]),
    ("vue", &["vue"]),
    ("svelte", &["svelte"]),
    ("sass", &["scss", "sass"]),
    ("sass-embedded", &["scss", "sass"]),
    ("less", &["less"]),
    ("stylus", &["styl"]),
    ("postcss", &["css"]),
];

/// Packages or words of a config, and then the packages that they load or make a compiler import. A name may end in `*`.
#[rustfmt::skip]
const LOADED: &[(&[&str], &[&str])] = &[
    (&["importHelpers", "ng-packagr", "@angular/core", "@rollup/plugin-typescript", "rollup-plugin-typescript2"], &["tslib"]),
    (&["externalHelpers", "@swc/core"], &["@swc/helpers"]),
    (&["tsdown", "rolldown"], &["@oxc-project/runtime"]),
    (&["@babel/plugin-transform-runtime", "babel-preset-expo", "@react-native/babel-preset"], &["@babel/runtime"]),
    (&["useBuiltIns", "corejs", "@vue/cli-plugin-babel"], &["core-js"]),
    (&["@babel/core"], &["regenerator-runtime"]),
    (&["emitDecoratorMetadata"], &["reflect-metadata"]),
    (&["react", "next"], &["react-dom"]),
    (&["styled-components", "recharts"], &["react-is"]),
    (&["next", "astro"], &["sharp"]),
    (&["jest", "typeorm", "webpack", "nx"], &["ts-node"]),
    (&["@nestjs/cli", "nx"], &["tsconfig-paths"]),
    (&["@nestjs/cli"], &["ts-loader"]),
    (&["@nestjs/common", "@nestjs/core"], &["class-transformer", "class-validator", "reflect-metadata", "rxjs"]),
    (&["vitest"], &["jsdom"]),
    (&["postcss", "tailwindcss"], &["autoprefixer"]),
    (&["patch-package"], &["postinstall-postinstall"]),
    (&["@vitejs/plugin-react", "@pmmmwh/react-refresh-webpack-plugin"], &["react-refresh"]),
    (&["@vitejs/plugin-legacy"], &["terser"]),
    (&["vitepress"], &["oxc-minify", "markdown-it-mathjax3"]),
    (&["ws", "socket.io"], &["bufferutil", "utf-8-validate"]),
    (&["prisma"], &["@prisma/client"]),
    (&["@mui/material", "@chakra-ui/react"], &["@emotion/react", "@emotion/styled"]),
    (&["vue-loader", "@vue/cli-service"], &["@vue/compiler-sfc", "vue-template-compiler"]),
    (&["@capacitor/core"], &["@capacitor/android", "@capacitor/ios"]),
    (&["@docusaurus/core"], &["@mdx-js/react", "@algolia/client-search", "prism-react-renderer"]),
    (&["@next/mdx"], &["@mdx-js/loader", "@mdx-js/react"]),
    (&["@vueuse/nuxt"], &["@vueuse/*"]),
    (&["vue-i18n", "@nuxtjs/i18n"], &["@intlify/*"]),
    (&["nuxt"], FROM_NUXT),
    (
        &["sequelize", "typeorm", "knex", "@mikro-orm/core", "drizzle-orm"],
        &["better-sqlite3", "mysql2", "pg", "pg-hstore", "sqlite3"],
    ),
    (
        &["unocss", "@unocss/nuxt", "@unocss/preset-icons", "unplugin-icons", "@nuxt/icon", "@nuxt/ui", "astro-icon",
          "@iconify/tailwind", "@iconify/tailwind4", "@egoist/tailwindcss-icons", "@slidev/cli"],
        &["@iconify/json", "@iconify-json/*"],
    ),
    (
        &["@angular/core"],
        &["@angular/build", "@angular/common", "@angular/compiler*", "@angular/language-service", "@angular-devkit/build-angular",
          "ng-packagr", "rxjs", "zone.js"],
    ),
    (
        &["expo"],
        &["@expo/metro-runtime", "babel-preset-expo", "expo-asset", "expo-dev-client", "expo-font", "expo-insights",
          "expo-modules-core", "expo-splash-screen", "expo-system-ui", "expo-updates", "react-native", "react-native-web"],
    ),
    (&["expo-router"], &["expo-constants", "expo-linking", "expo-status-bar"]),
    (
        &["expo-router", "@react-navigation/native"],
        &["react-native-gesture-handler", "react-native-reanimated", "react-native-safe-area-context", "react-native-screens"],
    ),
    (&["react-native-reanimated"], &["react-native-worklets"]),
];

/// Nuxt uses these itself, and resolves them for an app that does not declare them.
pub(crate) const FROM_NUXT: &[&str] =
    &["@nuxt/schema", "@unhead/vue", "consola", "defu", "h3", "nitropack", "ofetch", "unimport", "vue", "vue-router"];

/// The packages, and the words of configs, that show `name` to be loaded.
pub(crate) fn loaders_of(name: &str) -> impl Iterator<Item = &str> {
    let is_it = move |loaded: &&str| loaded.strip_suffix('*').map_or(*loaded == name, |start| name.starts_with(start));
    LOADED.iter().filter(move |(_, loaded)| loaded.iter().any(is_it)).flat_map(|(loaders, _)| loaders.iter().copied())
}

/// Whether `file_name` is a config of the package `name`, as `tailwind.config.js` and `.swcrc` are.
pub(crate) fn is_config_of(file_name: &str, name: &str) -> bool {
    let mut parts = file_name.trim_start_matches('.').split('.');
    let stem = parts.next().unwrap_or_default();
    let next = parts.next().unwrap_or_default();
    let tool = match stem.strip_suffix("rc") {
        Some(tool) if file_name.starts_with('.') => tool,
        _ if matches!(next, "config" | "conf" | "json" | "jsonc" | "toml" | "yml" | "yaml") => stem,
        _ => return false,
    };
    let own_name = match name.trim_start_matches('@').split_once('/') {
        Some((scope, "cli" | "core" | "test")) => scope,
        Some((scope, rest)) if scope.starts_with(rest) => rest,
        Some(_) => return false,
        None => name,
    };
    own_name.strip_prefix(tool).is_some_and(|rest| matches!(rest, "" | "css" | "-cli" | "-kit"))
}
