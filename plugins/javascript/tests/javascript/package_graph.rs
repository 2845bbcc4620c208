use probe_javascript::package_graph::PackageGraphProbe;
use probe_sdk::Status;
use probe_testkit::Repo;

fn findings(repo: &Repo) -> Vec<String> {
    let findings = repo.run::<PackageGraphProbe>().findings;
    findings
        .iter()
        .map(|finding| format!("{} {}:{} {}", finding.rule, finding.path, finding.line.unwrap(), finding.subject))
        .collect()
}

#[test]
fn a_cycle_counts_only_at_run_time() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["*"] }
        -- a/package.json
        { "name": "a",
          "dependencies": { "b": "*" } }
        -- a/index.ts
        import "b";
        -- b/package.json
        { "name": "b", "devDependencies": { "a": "*" } }
        -- b/index.ts
        import type { A } from "a";
        -- b/index.test.ts
        import "a";
        "#,
    );
    let edges = repo.run::<PackageGraphProbe>().slice.edges;
    let counts: Vec<_> = edges
        .iter()
        .map(|edge| (edge.from.as_str(), edge.declared.len(), edge.imports, edge.runtime_imports))
        .collect();
    assert_eq!((counts, findings(&repo)), (vec![("a", 1, 1, 1), ("b", 1, 2, 0)], vec![]));

    let repo = repo.file("b/index.ts", "import '../a';");
    assert_eq!(findings(&repo), ["package-cycle a/package.json:2 a b"]);
    assert!(repo.run::<PackageGraphProbe>().findings[0].message.ends_with("a -> b -> a"));
    repo.assert_conforms::<PackageGraphProbe>();
}

#[test]
fn undeclared_means_that_nothing_above_declares_it() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["*"], "devDependencies": { "hoisted": "1" } }
        -- a/package.json
        { "name": "a", "peerDependencies": { "peer": "1" }, "devDependencies": { "@types/estree": "1" } }
        -- a/index.ts
        import "hoisted"; import "peer/sub"; import { Node } from "estree"; import "node:fs"; import "~/alias"; import "a";
        import "phantom/deep"; import "b";
        -- a/more.ts
        import "phantom"; import "from-the-host";
        -- a/host.d.ts
        declare module "phantom"; declare module "from-the-host" { export const a: 1 }
        -- a/fixtures/app.ts
        import "anything";
        -- b/package.json
        { "name": "b" }
        -- b/index.ts
        "#,
    );
    assert_eq!(findings(&repo), ["undeclared-dependency a/index.ts:2 phantom", "undeclared-dependency a/index.ts:2 b"]);
    assert_eq!(
        findings(&repo.clone().file("probe.toml", "probes.package-graph.ignore_dependencies = ['ph*', 'b']")),
        [""; 0]
    );

    let broken = repo.file("a/package.json", "{ \"name\": ");
    assert_eq!((findings(&broken), broken.run::<PackageGraphProbe>().status), (vec![], Status::Partial));
}

#[test]
fn unused_means_that_there_is_no_sign_of_use() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "description": "idle", "scripts": { "build": "tsc && run-p a b", "lint": "eslint . && CI=1 depcruise" }, "lint-staged": {},
          "dependencies": { "imported": "1", "its-peer": "1", "by-name": "1", "normalize.css": "1", "tslib": "1",
            "idle": "1" },
          "devDependencies": { "typescript": "1", "npm-run-all": "1", "eslint": "1", "eslint-plugin-x": "1", "@types/y": "1", "lint-staged": "1",
            "autoprefixer": "1", "in-ci": "1", "dependency-cruiser": "1", "for-consumers": "1",
            "idle-tool": "1" },
          "peerDependencies": { "for-consumers": "1" } }
        -- package-lock.json
        { "packages": { "node_modules/imported": { "version": "1.0.0", "peerDependencies": { "its-peer": "*" } }, "node_modules/idle": {} } }
        -- tsconfig.json
        { "compilerOptions": { "importHelpers": true } }
        -- postcss.config.js
        module.exports = { plugins: { autoprefixer: {} } }; // idle
        -- .github/workflows/ci.yml
        run: npx in-ci
        -- src/a.ts
        import "imported"; log({ target: "by-name" }); const idle = "not idle"; // import "idle-tool"
        -- src/a.css
        @import "normalize.css";
        -- src/words/en.json
        { "state": "idle" }
        -- README.md
        idle
        "#,
    );
    assert_eq!(
        findings(&repo),
        ["unused-dependency package.json:3 idle", "unused-dependency package.json:6 idle-tool"]
    );
    repo.assert_conforms::<PackageGraphProbe>();
}

#[test]
fn probes_own_packages_are_in_use() {
    let manifest = r#"{ "devDependencies": { "repo-probe": "1", "repo-probe-linux-x64": "1", "idle": "1" } }"#;
    let repo = Repo::parse("-- a.js").file("package.json", manifest);
    assert_eq!(findings(&repo), ["unused-dependency package.json:1 idle"]);
}

#[test]
fn a_dependency_that_another_package_gets_by_hoisting_is_in_use() {
    let workspace = Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["*"] }
        -- pnpm-workspace.yaml
        packages: ["*"]
        -- scripts/build.js
        import "bundler";
        -- a/package.json
        { "name": "a", "dependencies": { "bundler": "1", "left-pad": "1" } }
        -- b/package.json
        { "name": "b", "dependencies": { "left-pad": "1" } }
        -- b/index.js
        import "left-pad";
        "#,
    );
    for (lockfile, text, expected) in [
        ("yarn.lock", "# yarn lockfile v1\n", &["left-pad"][..]),
        ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n", &["bundler", "left-pad"]),
    ] {
        let mut found = findings(&workspace.clone().file(lockfile, text));
        found.sort();
        assert_eq!(found.remove(0), "undeclared-dependency scripts/build.js:1 bundler");
        let unused: Vec<String> =
            expected.iter().map(|name| format!("unused-dependency a/package.json:1 {name}")).collect();
        assert_eq!(found, unused, "{lockfile}");
    }
}
