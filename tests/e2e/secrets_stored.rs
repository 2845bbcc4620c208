//! Without a scanner: values in many shapes, and the search for them in all that probe writes.

use crate::secrets::with_gitleaks;
use crate::support::{Sandbox, files_under, stored_text};

/// Each planted value starts with this.
const MARK: &str = "planted";

/// The first planted value in each file under `folder`, with the text before it.
fn planted_under(repo: &Sandbox, folder: &str) -> Vec<String> {
    let mut found = Vec::new();
    for file in files_under(&repo.root.join(folder)) {
        let bytes = stored_text(&file).into_bytes();
        if let Some(at) = bytes.windows(MARK.len()).position(|window| window == MARK.as_bytes()) {
            let around = &bytes[at.saturating_sub(40)..bytes.len().min(at + 30)];
            found.push(format!("{}: {}", file.display(), String::from_utf8_lossy(around)));
        }
    }
    found
}

#[test]
fn no_value_reaches_a_sidecar_the_cache_or_the_report() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "name": "a", "packageManager": "pnpm@https://u:planted@host/p.tgz", "devDependencies": { "vitest": "3" },
          "scripts": { "test": "PGPASSWORD=planted vitest --password planted-word" },
          "dependencies": { "b": "git+https://plantedtoken@host/b.git" } }
        -- tsconfig.json
        { "extends": "https://u:planted@host/t.json", "compilerOptions": { "plugins": [{ "header": "planted" }] } }
        -- a.ts
        import { exec } from 'node:child_process';
        export const A = 'planted', B = 'planted.value';
        export function f(a = 'planted', { b = `planted${A}` } = {}, c = /planted/) { return import(A + a); }
        export class C extends mixin('planted') { constructor(@Inject('planted') d = 'planted') {} }
        exec('tool b.js planted', 'planted/value');
        eval('planted');
        -- b.ts
        import 'https://u:planted@host/a.js';
        const url = 'postgres://u:planted@host/db', secret = 'planted/value';
        -- a.test.ts
        test('logs in', () => login('planted', 'data.json'));
        -- playwright.config.ts
        export default { webServer: { command: 'A=planted node a.js' } };
        -- app.py
        import subprocess
        KEY = "planted.value"
        @configure("planted", key="planted")
        def f(a="planted", b: Annotated[str, Field("planted")] = f"planted{KEY}"): subprocess.run("tool planted")
        -- pyproject.toml
        [project]
        name = "p"
        dependencies = ["a @ git+https://u:planted@host/a.git"]
        -- uv.lock
        [[package]]
        name = "a"
        version = "1"
        source = { git = "https://u:planted@host/a.git" }
        -- go.mod
        module m
        -- a.go
        package m
        var A = "planted.value"
        var B struct { C string `default:"planted"` }
        -- .github/workflows/ci.yml
        on: push
        jobs: { t: { steps: [{ uses: "docker://u:planted@host/i" }, { run: "mysql -pplanted" }] } }
        -- probe.toml
        [[probes.patterns.rules]]
        name = 'no-eval'
        message = 'no'
        query = '((call_expression function: (identifier) @name) @match (#eq? @name "eval"))'
        "#,
    );
    repo.commit();
    for command in ["run", "query unused", "affected a.ts", "report", "check --update-baseline"] {
        repo.probe(command).ok();
    }
    assert!(repo.probe("query outline a.ts").ok().stdout().contains(r#"f(a = "…", { b = "…" } = {}, c = "…")"#));
    assert_eq!(planted_under(&repo, ".probe"), [""; 0]);
    assert!(!crate::repairs::text(&repo, "probe-baseline.json").contains(MARK));
}

#[test]
fn the_journal_withholds_a_file_with_a_credential_however_it_is_written() {
    let repo = crate::watch::watched("watch start");
    for (file, text) in [
        ("a.ts", "export const API_TOKEN =\n  \"plantedwords\";"),
        ("a.py", "DB_PASSWORD: str = 'planted horse staple'"),
        ("a.go", "package a\nvar secret string = `planted`"),
        ("a.yml", "url: postgres://u:planted@host/db"),
        ("b.yml", "db:\n  password: planted"),
        ("a.sh", "curl -u me:planted host"),
        ("ordinary.ts", "export const password = read('kept');"),
    ] {
        repo.write(file, text);
    }
    repo.probe("watch wait").ok();
    repo.probe("watch stop").ok();
    assert!(repo.probe("watch export").ok().stdout().contains("read('kept')"));
    assert_eq!(planted_under(&repo, ".git/probe"), [""; 0]);
}

#[test]
fn what_a_scanner_finds_later_is_purged_from_the_journal() {
    let repo = with_gitleaks("-- a.txt\nleak-planted");
    repo.commit();
    repo.probe("watch start").ok();
    repo.write("a.txt", "leak-planted\nmore");
    repo.write("b.txt", "kept");
    repo.probe("watch wait").ok();
    repo.probe("notes add Look --file a.txt --lines 1-1").ok();
    repo.probe("watch stop").ok();
    assert_ne!(planted_under(&repo, ".git/probe"), [""; 0]);

    repo.run("--probe secrets");
    assert!(repo.probe("watch export").ok().says(&["a.txt"]).stdout().contains("+kept"));
    assert_eq!(planted_under(&repo, ".git/probe"), [""; 0]);
}

#[test]
fn a_repair_writes_no_masked_range_and_its_record_no_secret() {
    let repo = Sandbox::new(
        r#"
        -- package.json
        { "workspaces": ["a", "b"] }
        -- a/package.json
        { "name": "a", "dependencies": { "c": "git+https://u:planted@host/c.git" } }
        -- a/index.js
        import 'c';
        -- b/package.json
        { "name": "b" }
        -- b/index.js
        import 'c'; import './Other'; const password = 'planted';
        -- b/other.js
        "#,
    );
    repo.commit();
    let patch = repo.probe("fix").ok().stdout();
    assert!(patch.contains("+import 'c'; import './other';") && !patch.contains("***"), "{patch}");
    assert_eq!(planted_under(&repo, ".git/probe"), [""; 0]);
}
