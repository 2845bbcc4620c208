//! The hosts that run functions for where they are.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["vercel.json"],
        entries: &["api/**", "middleware.*"],
        ..Framework::new("Vercel", &["vercel", "@vercel/node"])
    },
    Framework {
        configs: &["netlify.toml"],
        entries: &["{,netlify/}{functions,edge-functions}/{*.*,*/*.*}"],
        ..Framework::new("Netlify", &["@netlify/functions", "@netlify/edge-functions"])
    },
    Framework {
        configs: &["wrangler.*"],
        entries: &["functions/**"],
        ..Framework::new("Cloudflare Pages", &["wrangler"])
    },
    Framework {
        configs: &["host.json"],
        entries: &["src/functions/**", "*/index.*"],
        ..Framework::new("Azure Functions", &["@azure/functions"])
    },
    Framework {
        configs: &["firebase.json"],
        entries: &["functions/{,src/}index.*"],
        ..Framework::new("Firebase", &[])
    },
    Framework { configs: &["config.toml"], entries: &["functions/*/index.*"], ..Framework::new("Supabase", &[]) },
    Framework { tool_files: &["serverless."], ..Framework::new("Serverless", &["serverless"]) },
];
