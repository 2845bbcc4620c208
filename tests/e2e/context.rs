use crate::support::{Ran, Sandbox};

pub(crate) const SHOP: &str = r#"
    -- package.json
    { "name": "shop", "main": "src/index.ts", "scripts": { "test": "vitest run" }, "devDependencies": { "vitest": "4" } }
    -- README.md
    # Shop
    [![badge](a.svg)](b)

    A [small](https://example.invalid) shop that adds the tax.
    -- AGENTS.md
    -- .github/CODEOWNERS
    *          @shop/all
    /src/tax/  @shop/finance
    -- .github/workflows/ci.yml
    on: pull_request
    jobs: { check: { steps: [{ run: npm test, env: { A: "${{ secrets.NPM_TOKEN }}" } }] } }
    -- src/index.ts
    export { addTax } from "./tax/rate";
    export * from "./cart";
    -- src/tax/rate.ts
    /** Adds the tax. */
    export function addTax(net: number): number {
      return net * 2;
    }
    export const round = (net: number) => net;
    -- src/cart.ts
    import { addTax } from "./tax/rate";
    export class Cart {
      total() { return addTax(1); }
      clear() {}
    }
    -- src/schema.gen.ts
    -- src/cart.test.ts
    import { Cart } from "./cart";
    test("total", () => new Cart().total());
"#;

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[test]
fn the_repository_is_briefed_without_an_index_and_alike_everywhere() {
    let repo = Sandbox::new(SHOP).with_indexer();
    repo.commit();
    let brief = repo.probe("context").ok().stdout();
    assert_has(
        &brief,
        &[
            "# Repository `shop`",
            "`A small shop that adds the tax.`",
            "TypeScript: 5 files",
            "`shop` starts at `src/index.ts`",
            "`npm run test` to test; runs `vitest run`",
            "Instructions for agents: `AGENTS.md`",
            "`src/tax/rate.ts` used by 2 files\n  - `export function addTax(net: number): number`",
            "`@shop/finance` owns 1 file; by `/src/tax/`",
            "not to be edited\n- `src/schema.gen.ts`",
            "runs `npm test`; with the secrets `NPM_TOKEN`",
            "Confidence: high",
        ],
    );
    assert!(!repo.root.join(".probe/slices/scip-index.json").exists());
    assert_eq!(repo.fresh_clone().probe("context .").ok().stdout(), brief);
}

#[test]
fn a_brief_keeps_within_its_budget_and_says_what_it_left_out() {
    let repo = Sandbox::new(SHOP);
    for budget in [60, 100, 150, 220] {
        let brief = repo.probe(&format!("context --budget {budget}")).ok().stdout();
        assert!(brief.len() <= 4 * budget && brief.len() > 2 * budget && brief.contains("Left out: "), "{brief}");
        let json = repo.probe(&format!("context --budget {budget} --format json")).ok();
        assert!(json.stdout().len() <= 4 * budget && json.json()["truncated"] == true, "{}", json.stdout());
    }
    repo.probe("context --budget 5").exits(2).says(&["give at least"]);
    repo.probe("context src/crat.ts").exits(2).says(&["did you mean src/cart.ts"]);
}

#[test]
fn a_path_is_briefed_with_its_users_tests_owners_and_findings() {
    let repo = Sandbox::new(SHOP);
    repo.append("src/tax/rate.ts", "import './<b>`@all';\n");
    let brief = repo.probe("context src/tax").ok().stdout();
    assert_has(
        &brief,
        &[
            "`export function addTax(net: number): number` line 2; says `Adds the tax.`",
            "`addTax` is imported by `src/cart.ts`",
            "`src/index.ts:1` takes `addTax`",
            "Not resolved: `` ./<b>`@all ``",
            "- `src/cart.test.ts` vitest",
            "`@shop/finance`",
            "`src/tax/rate.ts:6` error, unresolved-import",
        ],
    );
    assert!(!brief.contains("net * 2") && !brief.contains("@shop/all"), "{brief}");
}

#[test]
fn a_branch_is_briefed_for_its_reviewer() {
    let repo = Sandbox::new(SHOP);
    repo.commit();
    assert_has(&repo.probe("context --base main").ok().stdout(), &["Nothing has changed"]);
    repo.git(&["checkout", "-q", "-b", "work"]);
    repo.write(
        "src/tax/rate.ts",
        "import './gone';\n\nexport function addTax(net: number, rate: number): number {\n  return 1;\n}\n",
    );
    repo.write(".github/CODEOWNERS", "* @me");
    repo.commit();
    repo.write(
        "src/cart.ts",
        String::from_utf8(repo.read("src/cart.ts")).unwrap().replace("addTax(1)", "addTax(1, 2)"),
    );

    let brief = repo.probe("context --base main").ok().stdout();
    let section = |title: &str| brief.split("\n## ").find(|section| section.starts_with(title)).unwrap_or_default();
    assert_has(section("New findings"), &["`src/tax/rate.ts:1` error"]);
    assert_has(
        section("Changes to the public API"),
        &["`addTax` has another signature", "is `export function addTax(net: number, rate"],
    );
    assert_has(section("Other changed"), &["`round` was removed", "`Cart.total` has another body at `src/cart.ts:3`"]);
    assert!(!brief.contains("`Cart` has") && !brief.contains("Cart.clear"), "{brief}");
    assert_has(section("Who is hit"), &["`src/index.ts:1`"]);
    assert_has(section("Tests to run"), &["`src/cart.test.ts`"]);
    assert_has(section("Owners to ask"), &["`@shop/all`", "`@shop/finance`"]);
    assert!(!repo.probe("context --base main src/tax").ok().stdout().contains("Cart.total"));

    repo.write("src/cart.ts", "export class Cart {{{");
    let brief = repo.probe("context --base main").ok().stdout();
    assert!(!brief.contains("was removed from `src/cart.ts`") && brief.contains("cannot be parsed"), "{brief}");
}

#[test]
fn a_move_hits_the_earlier_importers_and_is_no_change_to_the_api() {
    let repo = Sandbox::new(SHOP);
    let overloads =
        "export function pick(a: string): 'x';\nexport function pick(a: number): 'x';\nexport function pick() {}\n";
    repo.append("src/cart.ts", &format!("export function relocate() {{}}\n{overloads}"));
    repo.append("src/index.ts", "export * from './more';");
    repo.write("src/more.ts", "export {};");
    repo.write("src/report.ts", "import { round } from './tax/rate';");
    repo.commit();
    repo.git(&["mv", "src/tax/rate.ts", "src/tax/rates.ts"]);
    let brief = repo.probe("context --base HEAD src/tax/rate.ts").ok().stdout();
    assert_has(&brief, &["Imported directly by 3 other files", "`src/report.ts:1` takes `round`"]);

    repo.git(&["reset", "-q", "--hard"]);
    let cart = String::from_utf8(repo.read("src/cart.ts")).unwrap();
    repo.write(
        "src/cart.ts",
        cart.replace("export function relocate() {}", "").replace("a: number", "a: bigint").replace('\'', "\""),
    );
    repo.write("src/more.ts", "export function relocate() {}");
    let brief = repo.probe("context --base HEAD").ok().stdout();
    let (api, rest) = brief.split_once("## Other changed").unwrap();
    assert_has(api, &["was `export function pick(a: number): 'x'`; is `export function pick(a: bigint)"]);
    assert!(!api.contains("relocate") && rest.contains("`relocate` moved from `src/cart.ts`"), "{brief}");
}

#[test]
fn the_comment_on_a_pull_request_leads_with_what_matters() {
    let repo = Sandbox::new(SHOP);
    repo.commit();
    repo.append("src/cart.test.ts", "import 'node:fs';");
    repo.write("src/index.ts", "import 'node:path';\nimport './schema.gen';\nexport * from './cart';");
    let comment = repo.probe("diff HEAD --format markdown").ok().stdout();
    let order = [
        "**1 name removed from the public API.**",
        "- src/index.ts:1 addTax",
        "src/schema.gen.ts",
        "node:path",
        "of tests, configs and examples</summary>",
        "node:fs",
    ];
    assert!(
        order.map(|part| comment.find(part).unwrap_or_else(|| panic!("{part} in {comment}"))).is_sorted(),
        "{comment}"
    );
}

#[test]
fn init_for_agents_keeps_all_else_and_can_be_run_twice() {
    let repo = Sandbox::new("-- .vscode/mcp.json\n{\n  // mine\n  \"servers\": { \"other\": {} },\n}");
    repo.write("notes/rules.md", "\u{feff}# Rules\r\nBe kind.");
    repo.link("AGENTS.md", "notes/rules.md");
    repo.probe("init --agents").ok().says(&["is not on PATH"]);
    let files =
        || [".mcp.json", ".vscode/mcp.json", "notes/rules.md"].map(|file| String::from_utf8(repo.read(file)).unwrap());
    let first = files();
    let config: serde_json::Value = serde_json::from_str(&first[0]).unwrap();
    assert_eq!(config["mcpServers"]["probe"]["args"], serde_json::json!(["mcp"]));
    assert_has(&first[1], &["// mine", "\"other\": {}", "\"probe\""]);
    assert!(first[2].starts_with("\u{feff}# Rules\r\nBe kind.\r\n\r\n<!-- probe:start -->\r\n"), "{}", first[2]);
    assert!(repo.root.join("AGENTS.md").is_symlink() && !repo.root.join("probe.toml").exists());
    assert_has(&repo.probe("init --agents").ok().stdout(), &["AGENTS.md has it already"]);
    assert_eq!(files(), first);

    let repo = Sandbox::new("-- .mcp.json\n{ \"mcpServers\": [] }");
    repo.probe("init --agents").exits(2).says(&[".mcp.json does not have an object", "Nothing was changed"]);
    assert!(!repo.root.join("AGENTS.md").exists());
    repo.write(".mcp.json", r#"{ "a": 1 "b": 2 }"#);
    repo.probe("init --agents").exits(2).says(&["is not JSON"]);
    repo.remove(".mcp.json");
    std::fs::write(repo.top.join("outside.md"), "").unwrap();
    repo.link("AGENTS.md", repo.top.join("outside.md"));
    repo.probe("init --agents").exits(2).says(&["AGENTS.md is a link"]);
}

#[test]
fn init_for_agents_reaches_claude_code_wherever_it_starts() {
    let written = |repo: &Sandbox, folder: &str| {
        let ran = Ran::of(repo.command("init --agents --format json").current_dir(repo.root.join(folder)));
        let mut names: Vec<String> = serde_json::from_value(ran.ok().json()["written"].take()).unwrap();
        names.retain(|name| name != ".mcp.json");
        names.join(" ")
    };
    for (files, expected) in [
        ("", "AGENTS.md"),
        ("-- CLAUDE.md\n@AGENTS.md\n-- api/CLAUDE.md", "AGENTS.md CLAUDE.md"),
        ("-- .claude/CLAUDE.md", "AGENTS.md .claude/CLAUDE.md"),
        (
            "-- api/CLAUDE.md\n-- api/v1/CLAUDE.md\n-- web/.claude/CLAUDE.md",
            "AGENTS.md api/CLAUDE.md web/.claude/CLAUDE.md",
        ),
        ("-- vendor/a/CLAUDE.md\n-- tests/fixtures/b/CLAUDE.md", "AGENTS.md"),
        ("-- CLAUDE.local.md", "AGENTS.md CLAUDE.md"),
    ] {
        let repo = Sandbox::new(&format!("-- probe.toml\n-- api/a.ts\n{files}"));
        assert_eq!(written(&repo, "api"), expected);
        for name in expected.split(' ') {
            assert_has(&String::from_utf8(repo.read(name)).unwrap(), &["probe context"]);
        }
        assert_eq!(written(&repo, ""), "");
    }

    let below_another = Sandbox::new("-- AGENTS.md\nBe kind.");
    std::fs::write(below_another.top.join("CLAUDE.md"), "").unwrap();
    assert_eq!(written(&below_another, ""), "AGENTS.md CLAUDE.md");
    assert!(below_another.read("CLAUDE.md").starts_with(b"@AGENTS.md\n\n<!-- probe:start -->"));

    let linked = Sandbox::new("-- AGENTS.md\nBe kind.");
    linked.link("CLAUDE.md", "AGENTS.md");
    assert_eq!(written(&linked, ""), "AGENTS.md");
}
