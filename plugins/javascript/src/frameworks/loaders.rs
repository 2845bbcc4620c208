//! The frameworks and libraries that load files by rules that are not modelled.

use super::{Framework, Loading};

pub(super) const TABLES: &[Framework] = &[
    Framework {
        entries: &["**"],
        loading: Some(Loading::WholeApp),
        ..Framework::new(
            "its framework",
            &[
                "@adonisjs/core",
                "@loopback/boot",
                "@medusajs/medusa",
                "@redwoodjs/core",
                "@strapi/strapi",
                "actionhero",
                "egg",
                "ember-cli",
                "ember-source",
                "meteor-node-stubs",
                "sails",
            ],
        )
    },
    Framework { entries: &["**"], ..Framework::new("its framework", &["@medusajs/framework"]) },
    Framework { entries: &["**"], loading: Some(Loading::Patterns), ..Framework::new("its framework", &["moleculer"]) },
    Framework { loading: Some(Loading::WholeApp), ..Framework::new("Moleculer", &["moleculer-runner"]) },
    Framework {
        loading: Some(Loading::Folders),
        ..Framework::new(
            "a loader of folders",
            &[
                "@fastify/autoload",
                "auto-load",
                "consign",
                "express-file-routing",
                "fastify-autoload",
                "import-modules",
                "include-all",
                "require-all",
                "require-dir",
                "require-directory",
                "umzug",
            ],
        )
    },
    Framework {
        loading: Some(Loading::Patterns),
        ..Framework::new(
            "a loader of patterns",
            &[
                "@nestjs/typeorm",
                "awilix",
                "awilix-express",
                "node-pg-migrate",
                "routing-controllers",
                "sequelize-typescript",
                "type-graphql",
            ],
        )
    },
    Framework {
        loading: Some(Loading::Specifiers),
        ..Framework::new(
            "a loader of modules",
            &["esmock", "import-fresh", "jiti", "mock-require", "proxyquire", "rewire", "rewiremock", "testdouble"],
        )
    },
    Framework { tool_files: &["knexfile."], loading: Some(Loading::Patterns), ..Framework::new("Knex", &["knex"]) },
    Framework {
        loading: Some(Loading::Patterns),
        plugin_word: Some("mikro-orm"),
        ..Framework::new("MikroORM", &["@mikro-orm/core"])
    },
    Framework {
        tool_files: &["ormconfig."],
        loading: Some(Loading::Patterns),
        loads: &["ts-node"],
        ..Framework::new("TypeORM", &["typeorm"])
    },
    Framework {
        loads: &["better-sqlite3", "mysql2", "pg", "pg-hstore", "sqlite3"],
        ..Framework::new("a database library", &["sequelize", "typeorm", "knex", "@mikro-orm/core", "drizzle-orm"])
    },
];
