//! Hostile files must end, and must not cost a file its imports. Quadratic work on any of them would take hours.

use probe_javascript::import_graph::ImportGraphProbe;
use probe_sdk::Status;
use probe_testkit::Repo;

use crate::import_graph::lines;

#[test]
fn deep_nesting_and_endless_repetition() {
    let pieces = [
        "(",
        "[{",
        "`${",
        "<a>",
        "<a b={",
        "x = <T>(",
        "/[",
        "'\\",
        "/*",
        "import(",
        "import {",
        "import a,",
        "require(a+",
        "f<",
        "(a)=>",
        "vi.mock<",
        "new URL(",
        "import.meta.glob(",
        "/**@a{",
        "export * ",
    ];
    let mut repo = Repo::new();
    for (number, piece) in pieces.iter().enumerate() {
        let count = if number < 5 { 100_000 } else { 3_000 };
        repo = repo
            .file(&format!("{number}.jsx"), format!("import 'first';\n{}\nrequire", piece.repeat(count)) + "('last');");
    }
    repo = repo.file("tags.vue", format!("<script>import 'first'</script>{}", "<template a=\"<<!-".repeat(20_000)));
    repo = repo.file("braces.vue", format!("<script>import 'first'</script>{}", "[{".repeat(100_000)));
    for file in repo.run::<ImportGraphProbe>().slice.files {
        assert_eq!(file.imports[0].specifier, "first", "{}", file.path);
    }
}

#[test]
fn a_minified_bundle_and_binary_data() {
    let bundle = "function a(b){return b/2+/\"/.test(b)?`${b}`:'\\''};".repeat(40_000) + "require(\"./video\")";
    let noise: Vec<u8> =
        (0..400_000u32).map(|number| (number.wrapping_mul(2_654_435_761) >> 23) as u8).chain(*b"import").collect();
    let run = Repo::new().file("bundle.js", bundle).file("video.ts", noise).run::<ImportGraphProbe>();
    assert_eq!(lines(&run.slice), ["bundle.js: ./video -> video.ts require"]);
}

#[test]
fn a_file_over_the_limit_is_reported_and_can_still_be_imported() {
    let repo = Repo::new()
        .file("probe.toml", "max_file_bytes = 100")
        .file("big.ts", " ".repeat(101))
        .file("m.ts", "import './big'");
    let run = repo.run::<ImportGraphProbe>();
    assert_eq!((run.status, run.diagnostics[0].code.as_str()), (Status::Partial, "import-graph.file-too-large"));
    assert_eq!(
        (run.diagnostics[0].path.as_deref(), lines(&run.slice)),
        (Some("big.ts"), vec!["m.ts: ./big -> big.ts".to_owned()])
    );
}
