use probe_javascript::test_inventory::TestInventoryProbe;
use probe_testkit::Repo;

#[test]
fn each_package_gets_its_own_tests_configs_and_setup() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "devDependencies": { "vitest": "3" } }
        -- vitest.config.ts
        import base from "./shared-config";
        export default { test: { setupFiles: [path.join(__dirname, "boot", "all.ts")], include: ["**/*.check.ts"], coverage: { include: ["**"] } } };
        -- shared-config.ts
        export default { test: { globalSetup: "./boot/once" } };
        -- boot/all.ts
        -- boot/once.ts
        -- inherits/package.json
        -- inherits/a.test.tsx
        -- inherits/b.check.ts
        it.each([1])("adds", () => {});
        -- inherits/c.ts
        test("not picked by any pattern", () => {});
        -- jest/package.json
        { "name": "j", "jest": { "setupFilesAfterEnv": ["<rootDir>/after.js"] } }
        -- jest/.babelrc
        -- jest/after.js
        -- jest/__tests__/real.js
        describe(`real ${1}`, () => {});
        -- jest/__tests__/helper.js
        exports.ok = pattern.test("x");
        -- node/package.json
        { "scripts": { "test": "tsc && node --import=./hooks.mjs --test" } }
        -- node/hooks.mjs
        -- node/test/a.mjs
        import test from "node:test"; test("a", () => {});
        "#,
    )
    .file("inherits/package.json", "{}");
    let slice = repo.run::<TestInventoryProbe>().slice;
    let lists = |package: &probe_javascript::test_inventory::slice::PackageTests| {
        [&package.frameworks, &package.test_files, &package.config_files, &package.setup_files]
            .map(|list| list.join(" "))
    };
    assert_eq!(
        slice.packages.iter().map(lists).collect::<Vec<_>>(),
        [
            [
                "vitest",
                "inherits/a.test.tsx inherits/b.check.ts",
                "shared-config.ts vitest.config.ts",
                "boot/all.ts boot/once.ts"
            ],
            ["jest", "jest/__tests__/real.js", "jest/.babelrc jest/package.json", "jest/after.js"],
            ["node:test", "node/test/a.mjs", "", "node/hooks.mjs"],
        ]
    );
    repo.assert_conforms::<TestInventoryProbe>();
}

/// The tests that get the setup file of `vitest.config.e2e.ts`, which has to be named to be used.
fn tests_run_with(config: &str) -> String {
    let repo = Repo::parse("-- vitest.config.ts\n-- boot.ts\n-- a/a.test.ts\n-- b/b.test.ts\n");
    let code = format!("const setupFiles = './boot.ts';\n{config}");
    let suites = repo.file("vitest.config.e2e.ts", &code).run::<TestInventoryProbe>().slice.suites;
    let with_setup = suites.iter().filter(|suite| !suite.setup_files.is_empty());
    let mut tests: Vec<String> = with_setup.flat_map(|suite| &suite.tests).map(ToString::to_string).collect();
    tests.sort();
    tests.join(" ")
}

#[test]
fn a_config_leaves_a_test_out_only_if_it_surely_does() {
    for config in [
        "const include = ['a'].map((name) => `${name}/**`); export default { test: { setupFiles, include } }",
        "export default mergeConfig(base, { test: { setupFiles, exclude: [...usual, 'b/**'] } })",
    ] {
        assert_eq!(tests_run_with(config), "a/a.test.ts", "{config}");
    }
    for config in [
        "export default { test: { setupFiles, include: ['a/**', ...more] } }",
        "export default { test: { setupFiles, ...(ci ? { include: ['a/**'] } : {}) } }",
        "export default { test: { setupFiles, includeSource: ['a/**'] } }",
        "export default { test: { setupFiles, exclude: ci ? ['b/**'] : [] } }",
        "export default () => { if (ci) return { test: { exclude: ['b/**'] } }; return { test: { setupFiles } } }",
        "const all = { test: { setupFiles, include: ['a/**'] } }; all.test.include.push(more); export default all",
    ] {
        assert_eq!(tests_run_with(config), "a/a.test.ts b/b.test.ts", "{config}");
    }
}

#[test]
fn a_config_with_a_syntax_error_is_a_blind_spot() {
    let repo = Repo::new().file("jest.config.js", "module.exports = {\n  a: ,\n}").file("a.test.js", "");
    let run = repo.run::<TestInventoryProbe>();
    assert_eq!(run.status, probe_sdk::Status::Partial);
    assert_eq!((run.diagnostics[0].code.as_str(), run.diagnostics[0].line), ("test-inventory.malformed-file", Some(2)));
}
