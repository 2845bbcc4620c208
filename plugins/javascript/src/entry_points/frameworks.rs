//! The files that frameworks and hosts load for where they are.

use std::collections::BTreeSet;

use probe_sdk::facts::LoadReason;
use probe_sdk::path;
use probe_sdk::prelude::*;

use super::Entries;
use super::repository::Repository;
use crate::packages::slice::Package;
use crate::project::glob::Globs;

struct Framework {
    name: &'static str,
    /// An app is in each package or Nx project at or below one that declares one of these, and beside each of the configs.
    packages: &'static [&'static str],
    configs: &'static [&'static str],
    /// From the app's folder.
    globs: &'static [&'static str],
}

const fn framework(
    name: &'static str,
    packages: &'static [&'static str],
    configs: &'static [&'static str],
    globs: &'static [&'static str],
) -> Framework {
    Framework { name, packages, configs, globs }
}

#[rustfmt::skip]
const FRAMEWORKS: &[Framework] = &[
    framework("Next.js", &["next"], &["next.config.*"], &[
        "{,src/}pages/**",
        "{,src/}app/**/{page,layout,template,loading,error,not-found,forbidden,unauthorized,default,route}.*",
        "{,src/}app/**/{global-error,global-not-found,sitemap,robots,manifest,_meta}.*",
        "{,src/}app/**/{icon,apple-icon,opengraph-image,twitter-image}{,[0-9]}.*",
        "{,src/}{middleware,proxy,instrumentation,instrumentation-client,mdx-components,i18n,i18n/request}.*",
        "{,src/}content/**/_meta.*",
    ]),
    framework("Nuxt", &["nuxt"], &["nuxt.config.*"], &[
        "{,layers/*/}{,app/,src/}{app,App,error,router.options}.*",
        "{,layers/*/}{,app/,src/}{pages,layouts,middleware,plugins,store,i18n}/**",
        "{,layers/*/}{,app/,src/}components/{global,islands,content,OgImage}/**",
        "{,layers/*/}{,app/,src/}components/**/*.{global,island}.*",
        "{,layers/*/}{,src/}modules/{*.*,*/index.*,*/runtime/**}",
        "{,layers/*/}{,src/}server/{api,routes,middleware,plugins,tasks}/**",
    ]),
    framework("Nuxt", &["@nuxt/module-builder"], &[], &["src/module.*", "src/runtime/**"]),
    framework("Nuxt Content", &["@nuxt/content"], &[], &["{,app/}components/**"]),
    framework("Nitro", &["nitro", "nitropack"], &["nitro.config.*"], &["{,server/}{api,routes,middleware,plugins,tasks,utils}/**"]),
    framework("SvelteKit", &["@sveltejs/kit"], &["svelte.config.*"], &[
        "src/routes/**/+*",
        "src/{hooks,service-worker,instrumentation,env,params}{.*,/index.*}",
        "src/params/*",
        "src/**/*.remote.*",
    ]),
    framework("Astro", &["astro"], &["astro.config.*"], &["src/pages/**", "src/{middleware,actions,content/config}{.*,/index.*}"]),
    framework("React Router", &["@react-router/dev", "@remix-run/dev"], &["react-router.config.*", "remix.config.*"], &[
        "{app,src,src/app}/{root,routes,entry.client,entry.server}.*",
        "{app,src,src/app}/routes/{*.*,*/route.*,*/index.*}",
    ]),
    framework("React Router", &["remix-flat-routes", "react-router-auto-routes"], &[], &["app/routes/**"]),
    framework("Angular", &["@angular/core"], &["angular.json", "ng-package.json"], &[
        "src/{main,main.server,polyfills,test,public_api,public-api}.ts",
        "src/environments/*",
    ]),
    framework("Analog", &["@analogjs/platform"], &[], &["src/app/pages/**/*.{page,server}.*", "src/server/{routes,middleware}/**", "src/main.server.ts"]),
    framework("Nest", &["@nestjs/core"], &["nest-cli.json"], &["{,apps/*/}src/main.*"]),
    framework("Expo Router", &["expo-router"], &[], &["{,src/}app/**"]),
    framework("React Native", &["expo", "react-native"], &[], &["{App,index}.*"]),
    framework("Create React App", &["react-scripts"], &[], &["src/{index,setupProxy,service-worker}.*"]),
    framework("Gatsby", &["gatsby"], &["gatsby-config.*"], &["**/gatsby-*.*", "src/{pages,api}/**", "src/html.*", "src/gatsby-*/**"]),
    framework("Docusaurus", &["@docusaurus/core"], &["docusaurus.config.*"], &["src/{pages,theme}/**", "sidebars*.*"]),
    framework("VitePress", &["vitepress"], &[], &["**/*.{data,paths}.{js,ts,mjs,mts}"]),
    framework("TanStack Router", &["@tanstack/router-plugin", "@tanstack/router-cli", "@tanstack/react-start", "@tanstack/solid-start"], &["tsr.config.json"], &[
        "{src,app}/routes/**",
        "{src,app}/{router,client,server,start,ssr}.*",
    ]),
    framework("SolidStart", &["@solidjs/start"], &[], &["src/routes/**", "src/{app,entry-client,entry-server,middleware}.*"]),
    framework("Qwik", &["@builder.io/qwik-city", "@qwik.dev/router"], &[], &["src/routes/**", "src/{root,entry}.*"]),
    framework("a router plugin", &["vite-plugin-pages", "unplugin-vue-router", "@generouted/react-router"], &[], &["src/{pages,layouts}/**"]),
    framework("Vike", &["vike"], &[], &["**/+*"]),
    framework("HonoX", &["honox"], &[], &["app/{routes,islands}/**", "app/{client,server}.*"]),
    framework("WXT", &["wxt"], &[], &["{,src/}{entrypoints,components,composables,hooks,utils}/**"]),
    framework("electron-vite", &["electron-vite"], &[], &["src/{main,preload}/{index,main,preload}.*"]),
    framework("oclif", &["@oclif/core"], &[], &["src/{commands,hooks}/**"]),
    framework("Convex", &["convex"], &[], &["convex/**"]),
    framework("Trigger.dev", &["@trigger.dev/sdk"], &[], &["**/trigger/**"]),
    framework("React Email", &["react-email"], &[], &["emails/**"]),
    framework("Vercel", &["vercel", "@vercel/node"], &["vercel.json"], &["api/**", "middleware.*"]),
    framework("Netlify", &["@netlify/functions", "@netlify/edge-functions"], &["netlify.toml"], &["{,netlify/}{functions,edge-functions}/{*.*,*/*.*}"]),
    framework("Cloudflare Pages", &["wrangler"], &["wrangler.*"], &["functions/**"]),
    framework("Azure Functions", &["@azure/functions"], &["host.json"], &["src/functions/**", "*/index.*"]),
    framework("Firebase", &[], &["firebase.json"], &["functions/{,src/}index.*"]),
    framework("Supabase", &[], &["config.toml"], &["functions/*/index.*"]),
    // These assemble an app from all of its folders.
    framework("its framework", &[
        "@adonisjs/core", "@loopback/boot", "@medusajs/framework", "@medusajs/medusa", "@redwoodjs/core", "@strapi/strapi",
        "actionhero", "egg", "ember-cli", "ember-source", "meteor-node-stubs", "moleculer", "sails",
    ], &[], &["**"]),
];

pub(super) fn add(repository: &Repository<'_>, entries: &mut Entries<'_>) {
    let configs =
        repository.cx.files(&Select::names(FRAMEWORKS.iter().flat_map(|framework| framework.configs).copied()));
    let packages = &repository.facts.packages.packages;
    let of_nx = repository.cx.files(&Select::names(["project.json"])).into_iter().map(path::parent);
    let projects: BTreeSet<&str> = packages.iter().map(Package::folder).chain(of_nx).collect();
    for framework in FRAMEWORKS {
        let declares = |package: &&Package| {
            package.dependencies.iter().any(|dependency| framework.packages.contains(&dependency.name.as_str()))
        };
        let declaring: BTreeSet<&str> = packages.iter().filter(declares).map(Package::folder).collect();
        let installed =
            projects.iter().copied().filter(|folder| path::ancestors(folder).any(|above| declaring.contains(above)));
        let own_configs = Select::names(framework.configs.iter().copied());
        let configured = configs.iter().filter(|config| own_configs.matches(config)).map(|config| path::parent(config));
        let apps: BTreeSet<&str> = installed.chain(configured).collect();
        let globs = if apps.is_empty() { continue } else { Globs::new(framework.globs) };
        for app in apps {
            for file in repository.under(app).filter(|&file| !repository.is_run_as_test(file)) {
                let path = repository.path(file);
                if repository.home_of(path).len() <= app.len()
                    && globs.matches(path[app.len()..].trim_start_matches('/'))
                {
                    entries.add_for_product(file, LoadReason::Framework(framework.name.to_owned()));
                }
            }
        }
    }
}
