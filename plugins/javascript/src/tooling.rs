//! The ecosystem's generators, linters and package managers, for the probes that serve every language.

use probe_sdk::{Generator, Runs, Tooling};

pub(crate) const TOOLING: Tooling = Tooling {
    generators: GENERATORS,
    runner_variables: &[],
    inert_files: &[
        "{.husky,.npmignore,.prettierignore,.lintstagedrc*,lint-staged.config.*}",
        "{.prettierrc*,prettier.config.*,.oxfmtrc*,biome.json,biome.jsonc}",
        "{.eslintrc*,eslint.config.*,.oxlintrc*,.stylelintrc*,stylelint.config.*}",
        "{knip.json,knip.jsonc,knip.ts,knip.config.*}",
    ],
    harmless_commands: HARMLESS,
    wrappers: &["cross-env", "npx --yes", "npx -y", "npx", "bunx"],
    script_runners: &MANAGERS,
    read_command,
};

const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

#[rustfmt::skip]
const GENERATORS: &[Generator] = &[
    Generator { files: &["package-lock.json", "npm-shrinkwrap.json"], has_other_uses: true, ..Generator::new("npm") },
    Generator { files: &["pnpm-lock.yaml"], has_other_uses: true, ..Generator::new("pnpm") },
    Generator { files: &["yarn.lock"], has_other_uses: true, ..Generator::new("yarn") },
    Generator { files: &["bun.lock*"], has_other_uses: true, ..Generator::new("bun") },
    Generator { files: &["deno.lock"], has_other_uses: true, ..Generator::new("deno") },
    Generator { files: &["next-env.d.ts"], has_other_uses: true, ..Generator::new("next") },
    Generator { files: &["*.tsbuildinfo"], has_other_uses: true, ..Generator::new("tsc") },
    Generator { files: &["*_pb.js", "*_pb.ts", "*_pb.d.ts", "*.pb.ts", "*.pb.js"], inputs: &["proto"], ..Generator::new("protoc") },
    Generator { files: &["*.min.js", "*.bundle.js", "*.js.map", "*.ts.map"], ..Generator::UNKNOWN },
    Generator { signatures: &["graphql-codegen", "graphql code generator"], ..Generator::new("graphql-codegen") },
    Generator { signatures: &["openapi-typescript-codegen"], ..Generator::new("openapi") },
    Generator { signatures: &["openapi-typescript"], ..Generator::new("openapi-typescript") },
    Generator { signatures: &["swagger-typescript-api"], ..Generator::new("swagger-typescript-api") },
    Generator { signatures: &["json-schema-to-typescript"], ..Generator::new("json2ts") },
    Generator { signatures: &["tanstack router"], files: &["routeTree.gen.*"], ..Generator::new("tanstack-router") },
    Generator {
        signatures: &["prisma"],
        subcommand: Some("generate"),
        inputs: &["prisma"],
        package: Some("@prisma/client"),
        ..Generator::new("prisma")
    },
    Generator { signatures: &["lezer-generator"], inputs: &["grammar"], ..Generator::new("lezer-generator") },
    Generator { signatures: &["peggy", "peg.js"], inputs: &["peggy", "pegjs"], ..Generator::new("peggy") },
    Generator { signatures: &["orval"], ..Generator::new("orval") },
    Generator { signatures: &["relay"], files: &["*.graphql.ts"], ..Generator::new("relay-compiler") },
    Generator { signatures: &["wrangler"], ..Generator::new("wrangler") },
];

#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // Linters, formatters and type checkers
    "attw", "biome", "eslint", "knip", "oxfmt", "oxlint", "prettier", "publint", "stylelint", "svelte-check", "tsc", "vue-tsc",
    // Bundlers, installers and publishers
    "changelogithub", "changeset status", "changeset version", "corepack enable", "corepack install", "corepack prepare", "esbuild",
    "husky", "node --version", "node -v", "patch-package", "rimraf", "rollup", "simple-git-hooks", "tsdown", "tsup", "typedoc",
    "unbuild", "vite build", "vitepress",
];

/// The scripts of package.json that a package manager runs by itself.
const ON_INSTALL: &[&str] = &["install", "prepublish", "prepare"];
const ON_PACK: &[&str] = &["pack", "prepare"];
const ON_PUBLISH: &[&str] = &["prepublishOnly", "pack", "prepare", "publish"];

/// The options that only choose packages or output.
const OPTIONS_WITH_VALUE: [&str; 7] = ["--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--workspace"];
const FLAGS: [&str; 9] = [
    "-r",
    "--recursive",
    "--parallel",
    "-s",
    "--silent",
    "--if-present",
    "--frozen-lockfile",
    "--immutable",
    "--version",
];

fn read_command(words: &[&str], has_script: &dyn Fn(&str) -> bool) -> Option<Runs> {
    let (&program, arguments) = words.split_first()?;
    if words.starts_with(&["changeset", "publish"]) {
        return Some(scripts(ON_PUBLISH));
    }
    if !MANAGERS.contains(&program) {
        return None;
    }
    let installed_program = |command: &[&str]| Runs::CommandAfter(words.len() - command.len());
    Some(match without_options(arguments) {
        [] if program == "yarn" => scripts(ON_INSTALL),
        ["install" | "i" | "ci" | "add" | "dedupe" | "update", ..] => scripts(ON_INSTALL),
        ["pack", ..] => scripts(ON_PACK),
        ["publish", ..] => scripts(ON_PUBLISH),
        ["version", ..] => scripts(&["version"]),
        [] | ["audit" | "cache" | "config" | "dist-tag" | "ls" | "store" | "view" | "whoami", ..] => scripts(&[]),
        // This may be the package manager's own test runner, whatever a script of that name does.
        ["test" | "t", ..] => return None,
        ["exec" | "dlx", command @ ..] => installed_program(command),
        ["run" | "run-script", rest @ ..] => {
            scripts(&[without_options(rest).first().filter(|name| has_script(name))?])
        }
        _ if program == "npm" => return None,
        [name, ..] if has_script(name) => scripts(&[name]),
        command => installed_program(command),
    })
}

/// Each with its `pre` and `post` script.
fn scripts(names: &[&str]) -> Runs {
    Runs::Scripts(names.iter().flat_map(|name| ["pre", "", "post"].map(|hook| format!("{hook}{name}"))).collect())
}

/// An unknown option stays, and so makes the command unknown.
fn without_options<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    loop {
        words = match words {
            [option, _, rest @ ..] if OPTIONS_WITH_VALUE.contains(option) => rest,
            [option, rest @ ..] if FLAGS.contains(option) || (option.starts_with("--") && option.contains('=')) => rest,
            _ => return words,
        };
    }
}
