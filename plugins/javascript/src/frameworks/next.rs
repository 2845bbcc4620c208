//! Next.js.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["next.config.*"],
        alias_configs: &["next.*"],
        entries: &[
            "{,src/}pages/**",
            "{,src/}app/**/{page,layout,template,loading,error,not-found,forbidden,unauthorized,default,route}.*",
            "{,src/}app/**/{global-error,global-not-found,sitemap,robots,manifest,_meta}.*",
            "{,src/}app/**/{icon,apple-icon,opengraph-image,twitter-image}{,[0-9]}.*",
            "{,src/}{middleware,proxy,instrumentation,instrumentation-client,mdx-components,i18n,i18n/request}.*",
            "{,src/}content/**/_meta.*",
        ],
        loads: &["react-dom", "sharp"],
        supplies: &["client-only", "server-only"],
        compiles: &["jsx", "tsx"],
        ..Framework::new("Next.js", &["next"])
    },
    Framework { loads: &["@mdx-js/loader", "@mdx-js/react"], ..Framework::new("Next.js", &["@next/mdx"]) },
];
