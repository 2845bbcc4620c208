//! Nest.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        configs: &["nest-cli.json"],
        entries: &["{,apps/*/}src/main.*"],
        plugin_word: Some("nestjs"),
        ..Framework::new("Nest", &["@nestjs/core"])
    },
    Framework {
        loads: &["class-transformer", "class-validator", "reflect-metadata", "rxjs"],
        ..Framework::new("Nest", &["@nestjs/common", "@nestjs/core"])
    },
    Framework { loads: &["ts-loader", "tsconfig-paths"], ..Framework::new("Nest", &["@nestjs/cli"]) },
];
