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
