//! Linters, formatters, task runners, and the tools for commits and releases.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        plugin_word: Some("eslint"),
        inert_packages: &["eslint", "@eslint/"],
        ..Framework::new("ESLint", &["eslint"])
    },
    Framework {
        plugin_word: Some("typescript-eslint"),
        inert_packages: &["typescript-eslint", "@typescript-eslint/"],
        ..Framework::new("typescript-eslint", &["typescript-eslint"])
    },
    Framework {
        plugin_word: Some("prettier"),
        inert_packages: &["prettier"],
        ..Framework::new("Prettier", &["prettier"])
    },
    Framework {
        plugin_word: Some("stylelint"),
        inert_packages: &["stylelint"],
        ..Framework::new("Stylelint", &["stylelint"])
    },
    Framework {
        plugin_word: Some("commitlint"),
        inert_packages: &["@commitlint/"],
        ..Framework::new("commitlint", &["@commitlint/cli"])
    },
    Framework {
        plugin_word: Some("semantic-release"),
        inert_packages: &["semantic-release"],
        ..Framework::new("semantic-release", &["semantic-release"])
    },
    Framework {
        commands: &["changeset"],
        inert_packages: &["@changesets/"],
        ..Framework::new("Changesets", &["@changesets/cli"])
    },
    Framework { own_folder: Some(".husky"), inert_packages: &["husky"], ..Framework::new("Husky", &["husky"]) },
    Framework { tool_files: &["knip."], inert_packages: &["knip"], ..Framework::new("Knip", &["knip"]) },
    Framework {
        inert_packages: &["@arethetypeswrong/", "@biomejs/", "cspell", "markdownlint", "oxfmt", "oxlint", "publint"],
        ..Framework::new("a linter or a formatter", &[])
    },
    Framework {
        inert_packages: &[
            "bumpp",
            "lefthook",
            "lerna",
            "lint-staged",
            "nano-staged",
            "pkg-pr-new",
            "release-it",
            "simple-git-hooks",
        ],
        ..Framework::new("a tool for commits or releases", &[])
    },
    Framework {
        tool_files: &["dangerfile.", "gruntfile.", "gulpfile.", "jakefile.", "plopfile."],
        ..Framework::new("a task runner", &[])
    },
    Framework {
        commands: &["npm-run-all", "run-p", "run-s"],
        ..Framework::new("npm-run-all", &["npm-run-all", "npm-run-all2"])
    },
    Framework { loads: &["postinstall-postinstall"], ..Framework::new("patch-package", &["patch-package"]) },
];
