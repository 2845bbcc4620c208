use probe_repository::OwnersProbe;
use probe_testkit::Repo;

#[track_caller]
fn assert_owners(repo: &Repo, expected: &[(&str, &str)]) {
    let slice = repo.run::<OwnersProbe>().slice;
    let matcher = slice.matcher().unwrap();
    let found: Vec<(&str, String)> =
        expected.iter().map(|(path, _)| (*path, matcher.owners_of(path).join(" "))).collect();
    assert_eq!(Vec::from_iter(found.iter().map(|(path, owners)| (*path, owners.as_str()))), expected);
}

fn skipped_lines(repo: &Repo) -> Vec<u32> {
    let mut lines: Vec<u32> = repo.run::<OwnersProbe>().diagnostics.iter().filter_map(|note| note.line).collect();
    lines.sort_unstable();
    lines
}

#[test]
fn on_github_the_last_match_wins() {
    let repo = Repo::parse(
        r"
        -- .github/CODEOWNERS
        *            @shop/all
        *.go         gopher@example.com  # not @nobody
        /src/tax/    @shop/finance @lead
        guides/*     @writers
        cache/       @ops
        **/fixtures  @qa
        /src/tax/old
        lib/util     @tools
        my\ files/   @spaces
        {a,b}.ts     @braces
        app/\[id\]/  @routes
        -- CODEOWNERS
        * @ignored
        ",
    );
    assert_owners(
        &repo,
        &[
            (".hidden", "@shop/all"),
            ("a/b/main.go", "gopher@example.com"),
            ("a/Main.GO", "@shop/all"),
            ("src/tax/deep/rate.go", "@shop/finance @lead"),
            ("lib/src/tax/rate.ts", "@shop/all"),
            ("guides/start.md", "@writers"),
            ("guides/deep/start.md", "@shop/all"),
            ("a/guides/start.md", "@shop/all"),
            ("a/cache/b/c.ts", "@ops"),
            ("a/cache", "@shop/all"),
            ("a/fixtures/b/c.ts", "@qa"),
            ("src/tax/old/rate.ts", ""),
            ("lib/util/a.ts", "@tools"),
            ("a/lib/util/a.ts", "@shop/all"),
            ("my files/a.ts", "@spaces"),
            ("a.ts", "@shop/all"),
            ("{a,b}.ts", "@braces"),
            ("app/[id]/page.ts", "@routes"),
        ],
    );
    repo.assert_conforms::<OwnersProbe>();
}

#[test]
fn github_skips_a_line_with_a_mistake() {
    let repo = Repo::new()
        .file(".github/CODEOWNERS", "\u{feff}* @all\r\n!a.ts @a\r\n*.[ch] @c\r\na.ts @ok nobody\r\n\\#a @d\r\n");
    assert_owners(&repo, &[("a.ts", "@all"), ("a.c", "@all"), ("#a", "@all")]);
    assert_eq!(skipped_lines(&repo), [2, 3, 4, 5]);
}

#[test]
fn on_gitlab_each_section_has_its_say() {
    let repo = Repo::parse(
        r"
        -- .gitlab/CODEOWNERS
        * @admin
        !*.lock
        yarn.lock @never
        [Docs][2] @writers @group/sub/team
        docs/
        internal/README.md @insiders # and @commented
        ^[Build]
        /tools @file-only
        /ci/** @@maintainers typo
        \#notes @hash
        /orphan.ts
        [DOCS]
        /docs/api/*.md @api
        ",
    );
    assert_owners(
        &repo,
        &[
            ("a/docs/b/c.md", "@admin @writers @group/sub/team"),
            ("a/internal/README.md", "@admin @insiders @commented"),
            ("docs/api/a.md", "@admin @api"),
            ("yarn.lock", ""),
            ("docs/a.lock", "@writers @group/sub/team"),
            ("tools", "@admin @file-only"),
            ("tools/a.ts", "@admin"),
            ("ci/a.yml", "@admin @@maintainers"),
            ("ci/deep/a.yml", "@admin"),
            ("#notes", "@admin @hash"),
        ],
    );
    assert_eq!(skipped_lines(&repo), [11]);
    let rules = repo.run::<OwnersProbe>().slice.rules;
    assert!(rules.iter().all(|rule| rule.optional == (rule.section.as_deref() == Some("Build"))));
}

#[test]
fn the_host_of_a_shared_place_is_inferred_or_set() {
    let repo = Repo::new().file("CODEOWNERS", "src/tax/ @finance\n");
    let nested = "lib/src/tax/a.ts";
    assert_owners(&repo, &[(nested, "")]);
    assert_owners(&repo.clone().file(".gitlab-ci.yml", ""), &[(nested, "@finance")]);
    assert_owners(&repo.clone().file(".gitlab-ci.yml", "").file(".github/workflows/a.yml", ""), &[(nested, "")]);
    assert_owners(&repo.file("probe.toml", "[probes.owners]\nhost = 'gitlab'"), &[(nested, "@finance")]);
}
