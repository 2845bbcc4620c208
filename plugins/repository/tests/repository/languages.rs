use probe_repository::LanguagesProbe;
use probe_testkit::Repo;

#[test]
fn counts_files_lines_and_bytes_as_saved() {
    let repo = Repo::new()
        .file("a.ts", "one\r\ntwo\r\n")
        .file("b.tsx", b"\xFF\xFEa\0\n\0b\0")
        .file("Dockerfile.dev", "FROM x")
        .file("empty.md", "")
        .file("logo.png", [0]);
    let slice = repo.run::<LanguagesProbe>().slice;
    let found: Vec<_> = slice
        .languages
        .iter()
        .map(|language| (language.name.as_str(), language.files, language.lines, language.bytes))
        .collect();
    assert_eq!(found, [("TypeScript", 2, 4, 18), ("Dockerfile", 1, 1, 6), ("Markdown", 1, 0, 0)]);
    assert_eq!(slice.other_files, 1);
    repo.assert_conforms::<LanguagesProbe>();
}
