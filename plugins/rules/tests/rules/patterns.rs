use probe_javascript as _;
use probe_rules::PatternsProbe;
use probe_sdk::Confidence;
use probe_testkit::Repo;

fn repo(query: &str) -> Repo {
    let repo = Repo::parse(
        "
        -- a.ts
        // console.log(1)
        let é: any = console.log('console.log(2)'); other.log(3);
        -- b.jsx
        debugger; console.log(<a />);
        -- c.vue
        <template>console.log(4)</template>
        <script lang='ts'>console.log(5 as any)</script>
        -- skipped/d.js
        console.log(6);
        ",
    );
    repo.file(
        "probe.toml",
        format!("[[probes.patterns.rules]]\nname = 'n'\nmessage = 'm'\nexcept = ['skipped']\nquery = '''{query}'''"),
    )
}

#[test]
fn a_query_matches_code_in_every_dialect_that_has_its_nodes() {
    let call = r#"(call_expression function: (member_expression object: (identifier) @o property: (_) PLACE) (#eq? @o "console"))"#;
    for (query, expected) in [
        (call.replace("PLACE", ""), "a.ts:2:14 b.jsx:1:11 c.vue:2:19"),
        (call.replace("PLACE", "@match"), "a.ts:2:22 b.jsx:1:19 c.vue:2:27"),
        (r#"((predefined_type) @t (#eq? @t "any"))"#.to_owned(), "a.ts:2:8 c.vue:2:36"),
        ("(debugger_statement) ; why\n(jsx_self_closing_element)".to_owned(), "b.jsx:1:1 b.jsx:1:23"),
    ] {
        let findings = repo(&query).run::<PatternsProbe>().findings;
        let places =
            findings.iter().map(|found| format!("{}:{}:{}", found.path, found.line.unwrap(), found.column.unwrap()));
        assert_eq!(places.collect::<Vec<_>>().join(" "), expected, "{query}");
    }
    repo("(debugger_statement)").assert_conforms::<PatternsProbe>();
}

#[test]
fn code_that_cannot_be_parsed_lowers_the_confidence() {
    let run = repo("(debugger_statement)").file("e.ts", "\nlet = = 1;\ndebugger;").run::<PatternsProbe>();
    assert_eq!((run.confidence, run.diagnostics[0].line, run.findings.len()), (Confidence::Medium, Some(2), 2));
}

#[test]
fn a_subject_has_the_names_of_the_code_and_none_of_its_values() {
    let code = "f(a?.b, this, true, 1);\nf('c', `d${e}`, /g/, 1234 /* h */);";
    let findings =
        repo("((call_expression function: (identifier) @f) @match)").file("e.ts", code).run::<PatternsProbe>().findings;
    let subjects = findings.iter().map(|found| (found.subject.as_str(), found.withheld.is_some()));
    assert_eq!(Vec::from_iter(subjects), [("n: f(a?.b,this,true,1)", false), ("n: f('…',`…${e}`,/…/,…)", true)]);
}
