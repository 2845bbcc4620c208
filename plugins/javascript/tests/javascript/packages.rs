use probe_javascript::packages::PackagesProbe;
use probe_sdk::Status;
use probe_testkit::Repo;

fn workspace() -> Repo {
    Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["app", "lib"], "devDependencies": { "@t/cli": "^1.0.0", "dup": "^1.0.0" } }
        -- app/package.json
        { "name": "app", "config": { "dependencies": { "dup": 1 } },
          "dependencies": { "alias": "npm:real@^3.0.0",
            "dup": "^2.0.0", "lib": "*" } }
        -- lib/package.json
        { "name": "lib", "bin": "dist/cli.js", "exports": { ".": { "import": "./dist/index.mjs" } } }
        -- lib/src/cli.ts
        -- lib/src/index.ts
        "#,
    )
}

const LOCKFILES: [(&str, &str, &str); 6] = [
    (
        "npm",
        "package-lock.json",
        r#"{ "lockfileVersion": 3, "packages": { "node_modules/@t/cli": { "version": "1.10.0", "bin": { "t": "t.js" } },
          "node_modules/dup": { "version": "1.5.0" }, "app/node_modules/dup": { "version": "2.1.0" },
          "node_modules/alias": { "name": "real", "version": "3.0.1" } } }"#,
    ),
    (
        "pnpm",
        "pnpm-lock.yaml",
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    devDependencies:\n      '@t/cli': {specifier: ^1.0.0, version: 1.10.0(dup@1.5.0)}\n      \
         dup: {version: 1.5.0}\n  app:\n    dependencies:\n      alias: {version: real@3.0.1}\n      dup: {version: 2.1.0}\n\
         packages:\n  '@t/cli@1.10.0': {hasBin: true}\n",
    ),
    (
        "pnpm",
        "pnpm-lock.yaml",
        "lockfileVersion: 5.4\nimporters:\n  .:\n    devDependencies:\n      '@t/cli': 1.10.0_dup@1.5.0\n      dup: 1.5.0\n  app:\n    \
         dependencies:\n      alias: /real/3.0.1\n      dup: 2.1.0\npackages:\n  /@t/cli/1.10.0_dup@1.5.0: {hasBin: true}\n",
    ),
    (
        "yarn",
        "yarn.lock",
        "# yarn lockfile v1\r\n\r\n\"@t/cli@^1.0.0\", \"@t/cli@^1.2.0\":\r\n  version \"1.10.0\"\r\n  dependencies:\r\n    version \"^9\"\r\n\r\n\
         \"alias@npm:real@^3.0.0\":\r\n  version \"3.0.1\"\r\ndup@^1.0.0:\r\n  version \"1.5.0\"\r\ndup@^2.0.0:\r\n  version \"2.1.0\"\r\n",
    ),
    (
        "yarn",
        "yarn.lock",
        "__metadata:\n  version: 8\n\"@t/cli@npm:^1.0.0, @t/cli@npm:^1.2.0\":\n  version: 1.10.0\n  bin:\n    t: t.js\n\
         \"alias@npm:real@^3.0.0\":\n  version: 3.0.1\n\"dup@npm:^1.0.0\":\n  version: 1.5.0\n\"dup@npm:^2.0.0\":\n  version: 2.1.0\n",
    ),
    (
        "bun",
        "bun.lock",
        r#"{ "lockfileVersion": 1, "packages": { "@t/cli": ["@t/cli@1.10.0", "", { "bin": { "t": "t.js" } }, "sha"], "dup": ["dup@1.5.0"],
          "app/dup": ["dup@2.1.0"], "alias": ["real@3.0.1"], }, }"#,
    ),
];

#[test]
fn every_lockfile_gives_the_same_versions() {
    for (manager, file, text) in LOCKFILES {
        let run = workspace().file(file, text).run::<PackagesProbe>();
        let dependencies: Vec<_> = run.slice.packages.iter().flat_map(|package| &package.dependencies).collect();
        let locked: Vec<_> = dependencies
            .iter()
            .map(|dependency| dependency.locked.as_deref().or(dependency.workspace.as_deref()))
            .collect();
        assert_eq!(locked, ["3.0.1", "2.1.0", "lib", "1.10.0", "1.5.0"].map(Some), "{text}");
        assert_eq!(dependencies[3].has_commands, !text.contains("lockfile v1"), "{text}");
        assert_eq!((run.status, run.slice.package_manager.unwrap().name.as_str()), (Status::Ok, manager));
    }
}

#[test]
fn a_malformed_lockfile_or_manifest_is_a_diagnostic_and_a_partial_slice() {
    let conflicted = LOCKFILES.map(|(_, file, text)| (file, text.replacen('\n', "\n<<<<<<< HEAD\n'\n", 1)));
    for (file, text) in conflicted.into_iter().chain([
        ("app/package.json", "{\n,".to_owned()),
        ("package-lock.json", "{}".to_owned()),
        ("pnpm-lock.yaml", "lockfileVersion: 9\nimporters: 5".to_owned()),
        ("app/package.json", r#"{ "dependencies": ["a"] }"#.to_owned()),
    ]) {
        let run = workspace().file(file, &text).run::<PackagesProbe>();
        let places: Vec<_> = run
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.code != "packages.unseen-package")
            .map(|diagnostic| (diagnostic.path.as_deref(), diagnostic.line.is_some()))
            .collect();
        assert_eq!(
            (run.status, places, run.slice.packages.len()),
            (Status::Partial, vec![(Some(file), true)], 3),
            "{text}"
        );
    }
}

#[test]
fn workspaces_entry_points_and_lines() {
    let slice = workspace().run::<PackagesProbe>().slice;
    assert_eq!(slice.workspaces[0].members, ["app", "lib"]);
    assert_eq!(slice.packages[0].dependencies.iter().map(|dependency| dependency.line).collect::<Vec<_>>(), [2, 3, 3]);
    let entries: Vec<_> =
        slice.packages[1].entry_points.iter().map(|entry| (entry.key.as_deref(), entry.source.as_deref())).collect();
    assert_eq!(entries, [(Some("lib"), Some("lib/src/cli.ts")), (Some("."), Some("lib/src/index.ts"))]);
    workspace().file(LOCKFILES[0].1, LOCKFILES[0].2).assert_conforms::<PackagesProbe>();
}

#[test]
fn the_locked_tree_changes_with_an_indirect_version_and_with_nothing_else() {
    let lockfiles = [
        (
            "package-lock.json",
            r#"{ "lockfileVersion": 3, "packages": { "node_modules/a": { "version": "1.0.0", "dependencies": { "mid": "1" } },
              "node_modules/b": { "version": "1.0.0", "dependencies": { "leaf": "1" } }, "node_modules/leaf": { "version": "1.0.0" },
              "node_modules/a/node_modules/leaf": { "version": "MOVES", "dependencies": { "a": "1" } },
              "node_modules/a/node_modules/mid": { "version": "1.0.0", "dependencies": { "leaf": "2" } } } }"#,
        ),
        (
            "package-lock.json",
            r#"{ "lockfileVersion": 1, "dependencies": { "leaf": { "version": "1.0.0" }, "b": { "version": "1.0.0", "requires": { "leaf": "1" } },
              "a": { "version": "1.0.0", "requires": { "leaf": "2" }, "dependencies": { "leaf": { "version": "MOVES" } } } } }"#,
        ),
        (
            "pnpm-lock.yaml",
            "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies: {a: {version: 1.0.0}, b: {version: 1.0.0}}\nsnapshots:\n  \
             a@1.0.0: {dependencies: {mid: '@s/real@1.0.0'}}\n  '@s/real@1.0.0': {optionalDependencies: {leaf: MOVES}}\n  \
             b@1.0.0: {dependencies: {leaf: 1.0.0}}\n  leaf@1.0.0: {}\n  leaf@MOVES: {}\n",
        ),
        (
            "pnpm-lock.yaml",
            "lockfileVersion: '6.0'\ndependencies: {a: {version: 1.0.0}, b: {version: 1.0.0}}\npackages:\n  \
             /a@1.0.0: {dependencies: {leaf: MOVES}}\n  /b@1.0.0: {}\n  /leaf@MOVES: {}\n",
        ),
        (
            "yarn.lock",
            "a@^1:\n  version \"1.0.0\"\n  dependencies:\n    leaf \"^2\"\nb@^1:\n  version \"1.0.0\"\n  dependencies:\n    leaf \"^1\"\n\
             leaf@^1:\n  version \"1.0.0\"\nleaf@^2:\n  version \"MOVES\"\n",
        ),
        (
            "yarn.lock",
            "\"a@npm:^1\":\n  version: 1.0.0\n  dependencies:\n    \"@s/leaf\": \"npm:^2\"\n\"b@npm:^1\":\n  version: 1.0.0\n\
             \"@s/leaf@npm:^2\":\n  version: MOVES\n",
        ),
        (
            "bun.lock",
            r#"{ "lockfileVersion": 1, "packages": { "a": ["a@1.0.0", "", { "dependencies": { "@s/mid": "1" } }], "leaf": ["leaf@1.0.0"],
              "a/@s/mid": ["@s/mid@1.0.0", "", { "dependencies": { "leaf": "2" } }], "a/leaf": ["leaf@MOVES"],
              "b": ["b@1.0.0", "", { "dependencies": { "leaf": "1" } }] } }"#,
        ),
    ];
    for (file, text) in lockfiles {
        let trees = |version: &str| {
            let repo = Repo::new().file("package.json", r#"{ "dependencies": { "a": "^1", "b": "^1" } }"#);
            let slice = repo.file(file, text.replace("MOVES", version)).run::<PackagesProbe>().slice;
            [0, 1].map(|index| slice.packages[0].dependencies[index].locked_tree.clone().expect(text))
        };
        let before = trees("2.0.0");
        let after = trees("2.0.1");
        assert_eq!([before[0] == after[0], before[1] == after[1]], [false, true], "{text}");
    }
}
