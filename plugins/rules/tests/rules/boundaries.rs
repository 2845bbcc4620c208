use probe_javascript as _;
use probe_rules::BoundariesProbe;
use probe_testkit::Repo;

fn repo(rule: &str) -> Repo {
    let repo = Repo::parse(
        r#"
        -- package.json
        { "name": "root", "workspaces": ["db"] }
        -- db/package.json
        { "name": "@x/db", "main": "index.ts" }
        -- db/index.ts
        import "./pool"; import "pg";
        -- db/pool.ts
        import "fs/promises";
        -- api/users.ts
        import "@x/db";
        -- ui/cart/view.ts
        import "./style"; import "../../api/users"; import "react";
        -- ui/cart/style.ts
        import type { Row } from "@x/db";
        -- ui/home/view.ts
        import "../cart/view";
        "#,
    );
    repo.file("probe.toml", format!("[[probes.boundaries.rules]]\nname = 'rule'\n{}", rule.replace("; ", "\n")))
}

#[test]
fn rules_forbid_or_allow_by_glob_or_package() {
    let style = "ui/cart/style.ts imports db/index.ts";
    let view = "ui/cart/view.ts reaches db/index.ts through api/users.ts";
    for (rule, expected) in [
        ("from = ['ui']; forbid = ['db/**']", vec![style]),
        ("from = ['ui']; forbid = ['package:@x/*']; ignore_types = true", vec![]),
        ("from = ['ui']; forbid = ['package:@x/db']; transitive = true", vec![style, view]),
        ("from = ['ui']; forbid = ['db']; allow = ['api']; transitive = true", vec![style]),
        ("from = ['ui']; allow = ['api']", vec![style]),
        ("from = ['**']; except = ['api']; forbid = ['db', 'package:fs/other']", vec![style]),
        ("from = ['ui']; allow = ['api']; transitive = true", vec![style, view]),
        ("from = ['ui/*']; forbid = ['ui/*']", vec!["ui/home/view.ts imports ui/cart/view.ts"]),
        ("from = ['**']; forbid = ['db']; ignore_types = true", vec!["api/users.ts imports db/index.ts"]),
        (
            "from = ['package:@x/db']; forbid = ['package:*']; allow = ['package:pg']",
            vec!["db/pool.ts imports node:fs/promises"],
        ),
        (
            "from = ['api']; forbid = ['package:fs']; transitive = true",
            vec!["api/users.ts reaches node:fs/promises through db/index.ts -> db/pool.ts"],
        ),
    ] {
        let findings = repo(rule).run::<BoundariesProbe>().findings;
        let described = findings
            .iter()
            .map(|finding| finding.message.replace("rule: this", &finding.path).replace(", which is not allowed", ""));
        assert_eq!(described.collect::<Vec<_>>(), expected, "{rule}");
    }
    repo("from = ['ui']; allow = []; transitive = true").assert_conforms::<BoundariesProbe>();
}

#[test]
fn a_rule_that_binds_no_file_is_noted() {
    assert_eq!(repo("from = ['iu']; allow = []").run::<BoundariesProbe>().diagnostics[0].code, "boundaries.idle-rule");
}
