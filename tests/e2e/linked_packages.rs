//! Siblings that are installed from their build output, and modules that a test runner replaces.

use crate::support::Sandbox;

#[test]
fn a_sibling_that_is_installed_from_its_output_is_imported_as_source() {
    for (range, published) in [
        ("link:../core/dist", ""),
        ("workspace:./core/dist", ""),
        ("file:../dist/libs/core", ""),
        ("workspace:*", r#", "publishConfig": { "directory": "build" }"#),
    ] {
        let repo = Sandbox::new(
            "
            -- pnpm-workspace.yaml
            packages: [core, checks]
            -- core/src/index.ts
            -- core/src/sql/index.ts
            export const table = 1;
            -- core/src/driver.ts
            export const connect = 1;
            -- checks/sql.test.ts
            import { table } from 'corelib/sql'; import 'corelib';
            ",
        );
        repo.write("core/package.json", format!(r#"{{ "name": "corelib", "main": "./index.cjs"{published} }}"#));
        repo.write("checks/package.json", format!(r#"{{ "devDependencies": {{ "corelib": "{range}" }} }}"#));
        for file in ["core/src/sql/index.ts", "core/src/index.ts"] {
            assert_eq!(repo.words(&format!("affected --tests {file}")), "checks/sql.test.ts", "{range}");
        }
        assert_eq!(repo.words("query unused --files"), "", "{range}");
    }
}

#[test]
fn what_only_the_build_can_tell_widens_the_selection() {
    let repo = Sandbox::new(
        r#"
        -- core/package.json
        { "name": "core" }
        -- core/parts/one.ts
        -- app/package.json
        { "dependencies": { "core": "file:../dist/core" } }
        -- app/a.test.ts
        import "core";
        "#,
    );
    repo.probe("check --rule unresolved-import").ok();
    assert_eq!(repo.words("affected --tests core/parts/one.ts"), "app/a.test.ts");
}

#[test]
fn an_alias_for_tests_replaces_a_module_only_while_they_run() {
    for (config, text) in [
        (
            "jest.config.js",
            "module.exports = { moduleNameMapper: { '^pdf$': '<rootDir>/src/blank.ts', '^@/(.*)': '<rootDir>/src/$1' } }",
        ),
        ("vitest.config.ts", "export default { resolve: { alias: { pdf: './src/blank.ts', '@': './src' } } }"),
        (
            "vite.config.ts",
            "export default { resolve: { alias: { '@': './src' } }, test: { alias: { pdf: './src/blank.ts' } } }",
        ),
    ] {
        let repo = Sandbox::new(
            r#"
            -- package.json
            { "main": "src/viewer.ts", "dependencies": { "pdf": "1" } }
            -- src/blank.ts
            -- src/Shimmer.ts
            -- src/viewer.ts
            import "pdf"; import "@/Shimmer";
            -- src/viewer.test.ts
            import "./viewer";
            -- src/direct.test.ts
            import "pdf";
            "#,
        );
        repo.write(config, text);
        assert_eq!(repo.words("query consumers pdf"), "src/viewer.ts", "{config}");
        assert_eq!(repo.words("query importers src/blank.ts"), "src/direct.test.ts", "{config}");
        assert_eq!(repo.words("query importers src/Shimmer.ts"), "src/viewer.ts", "{config}");
        assert_eq!(repo.words("affected --tests src/blank.ts"), "src/direct.test.ts src/viewer.test.ts", "{config}");
    }
}
