use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::support::{Ran, Sandbox};

#[test]
fn a_commit_gives_the_sidecars_of_its_clean_checkout() {
    let repo = Sandbox::example().with_indexer();
    repo.write("settings.toml", "exclude = ['vendor', '*.min.js']");
    repo.link("probe.toml", "settings.toml");
    repo.write(".gitattributes", "*.cjs text eol=crlf\n*.mjs text=auto eol=crlf");
    repo.write("scripts/.gitignore", "generated\nforced.js");
    for file in ["vendor/a.js", "scripts/a.min.js", "scripts/forced.js", "scripts/lines.cjs", "scripts/lines.mjs"] {
        repo.write(file, "export const one = 1;\nexport const two = 2;\n");
    }
    repo.write(
        "scripts/all.js",
        ["../vendor/a", "./generated/x", "./link", "./folder/money", "../sub/x", "./gone"]
            .map(|to| format!("import '{to}';\n"))
            .concat(),
    );
    repo.link("scripts/link.js", "clean.js");
    repo.link("scripts/folder", "../packages/money/src");
    repo.link("scripts/out.js", "../../outside.js");
    // macOS has no such names.
    if cfg!(target_os = "linux") {
        std::fs::write(repo.root.join(OsStr::from_bytes(b"scripts/\xff.js")), "").unwrap();
    }
    repo.commit();
    repo.git(&["add", "-f", "scripts/forced.js"]);
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},sub", "1".repeat(40))]);
    repo.git(&["commit", "-qm", "More"]);
    repo.git(&["tag", "-am", "A tag", "v1"]);
    repo.git(&["gc", "-q"]);

    let clone = repo.fresh_clone().with_indexer();
    clone.run("");
    let expected = clone.outputs(".probe");
    repo.write("scripts/all.js", "");
    repo.write("probe.toml", "");
    let commit = repo.git(&["rev-parse", "HEAD"]);
    assert_eq!(repo.run("--rev v1").units("scip-index"), [12, 0]);
    assert_eq!(repo.outputs(&format!(".probe/revs/{}", commit.trim())), expected);
    assert_eq!((repo.outputs(".probe"), repo.git(&["status", "--short", "--", ".probe"])), (vec![], String::new()));

    repo.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    repo.git(&["worktree", "add", "-q", "--no-checkout", "../linked"]);
    for root in ["../bare.git", "../linked"] {
        let report = repo.run(&format!("{root} --rev main --cache-dir .probe/cache --out {root}-out"));
        assert_eq!((report.misses(), &repo.outputs(&format!("{root}-out"))), (vec![], &expected), "{root}");
    }
    repo.probe("run ../bare.git").exits(2).says(&["bare", "--rev"]);
    repo.probe("run --rev v2").exits(2).says(&["`v2` is not a commit", "git fetch"]);
}

#[test]
fn a_blob_seen_before_is_not_read_again() {
    let repo = Sandbox::new("-- a.ts\nimport './b';\n-- b.ts\n// only here");
    repo.commit();
    assert_eq!(repo.run("--probe import-graph --rev HEAD").units("import-graph"), [2, 0]);
    repo.append("a.ts", "// more");
    repo.commit();
    let blob = repo.git(&["rev-parse", "HEAD:b.ts"]);
    repo.remove(&format!(".git/objects/{}/{}", &blob[..2], blob[2..].trim()));
    let report = repo.run("--probe import-graph --rev HEAD --strict");
    assert_eq!(report.units("import-graph"), [1, 1]);
    repo.probe("run --probe import-graph --rev HEAD --no-cache").says(&["b.ts", "git lacks its content"]);
}

#[test]
fn a_diff_follows_renames_and_its_markdown_is_short_and_inert() {
    let repo = Sandbox::example();
    repo.write("scripts/old.js", "import './gone';\nexport const kept = 1;");
    repo.commit();
    assert_eq!(repo.probe("diff HEAD").ok().stdout(), "Nothing differs.\n");
    repo.git(&["mv", "scripts/old.js", "scripts/new.js"]);
    repo.write("packages/money/src/back.ts", "import '../../cart/src/index';\nexport type Back = 1;");
    repo.remove("scripts/clean.js");

    let diff = repo.probe("diff HEAD --format json").ok().json();
    let list = |pointer: &str, keys: [&str; 2]| {
        json!(
            diff.pointer(pointer)
                .unwrap()
                .as_array()
                .unwrap()
                .iter()
                .map(|item| keys.map(|key| &item[key]))
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(
        list("/files", ["kind", "from"]),
        json!([["added", null], ["deleted", null], ["renamed", "scripts/old.js"]])
    );
    assert_eq!(
        list("/edges/added", ["from", "to"]),
        json!([["packages/money/src/back.ts", "packages/cart/src/index.ts"]])
    );
    assert_eq!(list("/edges/removed", ["from", "to"]), json!([["scripts/clean.js", "node:fs"]]));
    assert_eq!(list("/package_edges/added", ["from", "to"]), json!([["@example/money", "@example/cart"]]));
    assert_eq!(
        (list("/exports/added", ["name", "kind"]), list("/exports/removed", ["name", "kind"])),
        (json!([["Back", "type"]]), json!([]))
    );
    assert_eq!(
        (list("/findings/added", ["rule", "severity"]), &diff["findings"]["removed"]),
        (json!([["package-cycle", "warning"]]), &json!([]))
    );

    (0..200).for_each(|number| repo.write(&format!("```\n@team {number}.js"), format!("import './{number}';")));
    repo.commit();
    let markdown = Ran::of(&mut repo.command("diff HEAD~1...HEAD --format markdown")).ok().stdout();
    let fences = markdown.lines().filter(|line| line.starts_with("```")).count();
    assert!(markdown.len() < 5000 && fences == 14 && markdown.contains("+ and 191 more"), "{markdown}");
}

#[test]
fn the_work_tree_differs_from_head_where_git_says_so() {
    let repo =
        Sandbox::new("-- .gitattributes\n* text=auto\n-- empty.ts\n-- folder/a.ts\nexport const a = 1;\n-- run.sh");
    repo.write("lines.ts", "one;\r\ntwo;\r\n");
    repo.commit();
    repo.write("lines.ts", "one;\r\ntwo;\r\n");
    crate::repairs::git_mv(&repo, "empty.ts", "lib/empty.ts");
    std::fs::rename(repo.root.join("folder"), repo.root.join("real")).unwrap();
    repo.link("folder", "real");
    std::fs::set_permissions(repo.root.join("run.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let expected = "Files\n  + folder\n  ~ empty.ts -> lib/empty.ts\n  ~ folder/a.ts -> real/a.ts\n  ~ run.sh\n";
    assert_eq!(repo.probe("diff HEAD").ok().stdout(), expected);
    repo.commit();
    assert_eq!(repo.probe("diff HEAD~1 HEAD").ok().stdout(), expected);
}
