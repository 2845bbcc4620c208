//! React Router as a framework, which was Remix.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["react-router.config.*", "remix.config.*"],
        entries: &[
            "{app,src,src/app}/{root,routes,entry.client,entry.server}.*",
            "{app,src,src/app}/routes/{*.*,*/route.*,*/index.*}",
        ],
        ..Framework::new("React Router", &["@react-router/dev", "@remix-run/dev"])
    },
    Framework {
        entries: &["app/routes/**"],
        ..Framework::new("React Router", &["remix-flat-routes", "react-router-auto-routes"])
    },
];
