use probe_go as _;
use probe_javascript as _;
use probe_python as _;
use probe_repository as _;
use probe_rules::UnusedCodeProbe;
use probe_sdk::facts::UsedBy;
use probe_testkit::Repo;

/// The files, and then the exports as `FILE#NAME`.
fn unused(repo: &Repo) -> String {
    let mark = |used_by: UsedBy| match used_by {
        UsedBy::Tests => "(tests)",
        UsedBy::OwnFile => "(own)",
        _ => "",
    };
    let usage = repo.run::<UnusedCodeProbe>().slice;
    let files = usage.unused_files.iter().map(|file| format!("{}{}", file.path, mark(file.used_by)));
    let exports =
        usage.unused_exports.iter().map(|export| format!("{}#{}{}", export.path, export.name, mark(export.used_by)));
    files.chain(exports).collect::<Vec<_>>().join(" ")
}

fn library() -> Repo {
    Repo::parse(
        r#"
        -- package.json
        { "name": "lib", "exports": { ".": "./dist/index.js", "./icons/*": "./dist/icons/*.js" } }
        -- src/index.ts
        export { api } from "./barrel";
        import * as tools from "./tools";
        tools.taken();
        -- src/barrel.ts
        export * from "./core";
        -- src/core.ts
        export const inner = 1, api = inner;
        export const tested = 2;
        export const forgotten = 3;
        -- src/tools.ts
        export function taken() {}
        export function left() {}
        -- src/icons/star.ts
        export default 1;
        -- src/ping.ts
        import "./pong"; import { forgotten } from "./core";
        -- src/pong.ts
        import "./ping";
        -- src/sample.ts
        export const sample = 1;
        -- src/core.test.ts
        import { tested } from "./core"; import { sample } from "./sample";
        "#,
    )
}

#[test]
fn use_spreads_from_the_entry_points_and_through_barrels() {
    assert_eq!(
        unused(&library()),
        "src/ping.ts src/pong.ts src/sample.ts(tests) \
         src/core.ts#inner(own) src/core.ts#tested(tests) src/core.ts#forgotten src/tools.ts#left"
    );
}

#[test]
fn it_conforms() {
    let repo =
        library().file("src/tools.ts", "import(name); new Worker('./pong.ts');").file("run.sh", "node src/ping.ts");
    repo.assert_conforms::<UnusedCodeProbe>();
}

#[test]
fn only_a_published_packages_api_is_in_use_unasked() {
    for (private, expected) in [(true, "ui/index.ts#spare"), (false, "")] {
        let repo = Repo::parse(
            r#"
            -- package.json
            { "workspaces": ["ui"], "main": "main.ts" }
            -- main.ts
            import { button } from "ui";
            -- ui/index.ts
            export const button = 1, spare = 2;
            "#,
        );
        let manifest = format!(r#"{{ "name": "ui", "main": "index.ts", "private": {private} }}"#);
        assert_eq!(unused(&repo.file("ui/package.json", manifest)), expected);
    }
}

#[test]
fn the_wildcard_of_a_private_library_keeps_only_what_is_imported() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "workspaces": ["ui"], "main": "main.ts" }
        -- main.ts
        import "ui/button";
        -- ui/package.json
        { "name": "ui", "private": true, "exports": { "./*": "./src/*.ts" } }
        -- ui/src/button.ts
        export const first = 1, second = 2;
        -- ui/src/card.ts
        "#,
    );
    assert_eq!(unused(&repo), "ui/src/card.ts ui/src/button.ts#first ui/src/button.ts#second");
}

#[test]
fn wildcard_exports_that_lead_to_no_source_may_offer_every_source() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "name": "store", "exports": { ".": "./index.js", "./*": "./*.js" } }
        -- src/index.ts
        -- src/middleware/immer.ts
        export const immer = 1;
        -- eslint.config.js
        -- notes/draft.ts
        "#,
    );
    assert_eq!(unused(&repo), "notes/draft.ts");

    let only_icons = r#"{ "name": "store", "exports": { ".": "./index.js", "./icons/*": "./icons/*.js" } }"#;
    let repo = repo.file("package.json", only_icons).file("src/icons/star.ts", "export default 1;");
    assert_eq!(unused(&repo), "notes/draft.ts src/middleware/immer.ts");
}

#[test]
fn a_file_that_is_named_anywhere_is_in_use() {
    let app = |file: &str, text: &str| {
        Repo::parse(
            "-- package.json\n{ \"main\": \"main.js\" }\n-- main.js\n-- src/jobs/mail.ts\nexport const send = 1;",
        )
        .file(file, text)
    };
    for (file, text) in [
        ("package.json", r#"{ "main": "main.js", "scripts": { "mail": "node dist/jobs/mail.js" } }"#),
        ("package.json", r#"{ "main": "main.js", "scripts": { "mail": "tsx watch src/jobs/mail" } }"#),
        ("package.json", r#"{ "main": "main.js", "bin": { "mail": "dist/jobs/mail.js" } }"#),
        (".github/workflows/mail.yml", "steps:\n  - run: npx tsx src/jobs/mail.ts"),
        ("Dockerfile", r#"CMD ["node", "build/jobs/mail.js"]"#),
        ("serverless.yml", "functions:\n  mail:\n    handler: src/jobs/mail.send"),
        ("template.yaml", "Properties:\n  Handler: mail.send\n  CodeUri: src/jobs/"),
        ("docs/page.md", "---\nlayout: ../src/jobs/mail.ts\n---"),
        ("index.html", r#"<script type="module" src="/src/jobs/mail.ts"></script>"#),
        ("tsup.config.ts", "export default { entry: ['src/jobs/*.ts'] };"),
        ("main.js", "new Worker(path.join(__dirname, 'src', 'jobs', 'mail.js'));"),
        ("main.js", "import(`./src/jobs/${name}.ts`);"),
        ("main.js", "for (const name of readdirSync(join(__dirname, 'src/jobs'))) require(folder + name);"),
        ("probe.toml", "[probes.unused-code]\nentry = ['src/jobs']"),
    ] {
        assert_eq!(unused(&app(file, text)), "", "{text}");
    }
    for (file, text) in [
        ("package.json", r#"{ "main": "main.js", "scripts": { "lint": "eslint src/jobs/*.ts" } }"#),
        ("package.json", r#"{ "main": "main.js", "scripts": { "i18n": "extract '{src,app}/**/*.{ts,tsx}'" } }"#),
        ("tailwind.config.js", "export default { content: ['./src/**/*.ts'] };"),
        ("tsconfig.json", r#"{ "include": ["src/jobs/*.ts"] }"#),
        ("README.md", "It once had src/jobs/mail.ts."),
    ] {
        assert_eq!(unused(&app(file, text)), "src/jobs/mail.ts", "{text}");
    }
}

#[test]
fn a_shared_loader_loads_from_the_folders_of_its_callers() {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "main": "jobs/index.js" }
        -- load.js
        join(__dirname, "lib");
        export const loadAll = (folder) => list(folder).map((file) => require(file));
        -- lib/a.js
        -- jobs/index.js
        import { loadAll } from "../load.js";
        loadAll(__dirname);
        -- jobs/mail.js
        -- other/old.js
        "#,
    );
    assert_eq!(unused(&repo), "other/old.js");
}

#[test]
fn frameworks_load_files_for_where_they_are() {
    for (package, entries, stray) in [
        ("next", &["app/(shop)/[id]/page.tsx", "src/pages/api/a.ts", "middleware.ts"][..], "app/(shop)/Old.tsx"),
        ("nuxt", &["app/pages/index.vue", "server/api/a.get.ts", "app/plugins/a.ts"], "app/components/Old.vue"),
        ("@sveltejs/kit", &["src/routes/a/+page.svelte", "src/hooks.server.ts"], "src/routes/a/Old.svelte"),
        ("astro", &["src/pages/index.astro", "src/middleware.ts"], "src/components/Old.astro"),
        ("@react-router/dev", &["app/root.tsx", "app/routes/home.tsx"], "app/old.ts"),
        ("@angular/core", &["src/main.ts", "src/environments/environment.prod.ts"], "src/app/old.ts"),
        ("@nestjs/core", &["apps/api/src/main.ts"], "apps/api/src/old.ts"),
        ("expo-router", &["app/_layout.tsx"], "components/Old.tsx"),
        ("storybook", &["src/index.ts", "src/Button.stories.tsx", ".storybook/preview.ts"], "src/Old.tsx"),
    ] {
        let repo = Repo::new()
            .file("package.json", format!(r#"{{ "dependencies": {{ "{package}": "1" }} }}"#))
            .file(stray, "");
        assert_eq!(unused(&entries.iter().fold(repo, |repo, entry| repo.file(entry, "export const a = 1;"))), stray);
    }
}

#[test]
fn what_a_blind_spot_may_load_is_not_reported() {
    let app =
        Repo::parse("-- package.json\n{ \"main\": \"main.js\" }\n-- main.js\n-- lib/plugin.js\nexport const a = 1;");
    for (repo, code) in [
        (app.clone().file("main.js", "import(process.argv[2]);"), "computed-import"),
        (app.clone().file("other.coffee", ""), "unseen-importer"),
        (app.clone().file("main.js", " ".repeat(99)).file("probe.toml", "max_file_bytes = 50"), "unseen-importer"),
        (Repo::parse("-- package.json\n{}\n-- lib/plugin.js\n"), "no-entry-point"),
    ] {
        let run = repo.run::<UnusedCodeProbe>();
        assert_eq!(unused(&repo), "", "{code}");
        assert!(run.diagnostics.iter().any(|note| note.code.ends_with(code)), "{:?}", run.diagnostics);
    }
    let bounded =
        app.file("main.js", "import(name);").file("probe.toml", "[probes.unused-code]\nignore_computed = ['main.js']");
    assert_eq!(unused(&bounded), "lib/plugin.js");
}

#[test]
fn a_language_that_supplies_no_entry_points_is_not_judged() {
    let repo = library().file("lonely.py", "def idle(): ...").file("lonely.go", "package lonely");
    assert_eq!(unused(&repo), unused(&library()));
}
