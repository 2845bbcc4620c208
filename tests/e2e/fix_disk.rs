//! `probe fix` on a disk that is full or read-only. Each test mounts a small one that only it can see.

use std::process::Command;

use crate::repairs::git_mv;
use crate::support::{PROBE, Ran, Sandbox, program};

/// Runs shell code in a copy of a repository on a disk of 2 MiB, where three files import one that has moved.
///
/// `leave N` fills all but N pages. `try COMMAND` prints the exit code, how many files are repaired, and the messages.
fn on_a_small_disk(script: &str) -> Vec<String> {
    let repo = Sandbox::new("-- lib.js\nexport const lib = 1;");
    for file in ["a.js", "b.js", "c.js"] {
        repo.write(file, format!("import {{ lib }} from './lib';\n// {}", file.repeat(2000)));
    }
    repo.commit();
    git_mv(&repo, "lib.js", "moved.js");
    let setup = r#"
        mkdir ../disk && mount -t tmpfs -o size=2m none ../disk && cp -a . ../disk/repo && cd ../disk/repo || exit 1
        leave() { rm -f ../fill; head -c $(($1 * 4096)) /dev/zero > ../room; cat /dev/zero > ../fill 2> /dev/null; rm ../room; }
        try() { said=$("$PROBE" "$@" 2>&1); printf "%s %s " $? $(grep -l moved a.js b.js c.js | wc -l); printf %s "$said" | tr "\n" " "; echo; }
    "#;
    let mut command = Command::new(program("unshare"));
    command.args(["-rm", "sh", "-c", &format!("{setup}{script}")]).current_dir(&repo.root);
    let ran = Ran::of(command.env("PROBE", PROBE).env("HOME", &repo.top)).ok();
    ran.stdout().lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs the right to mount, by `unshare -rm`"]
fn a_full_disk_leaves_all_files_repaired_or_none() {
    let script = r#"
        "$PROBE" check > /dev/null 2>&1
        for pages in 0 3 6 9 12 15 18 24 200; do leave $pages; try fix --apply --yes | tee ../../last; grep -q ^0 ../../last && break; done
        for pages in 0 4 200; do leave $pages; try fix --undo; done
    "#;
    let outcomes = on_a_small_disk(script);
    let (applied, undone) = outcomes.split_at(outcomes.len() - 3);
    let (last, failed) = applied.split_last().unwrap();
    assert!(last.starts_with("0 3"), "{last}");
    assert!(failed.iter().all(|outcome| outcome.starts_with("2 0")), "{failed:#?}");
    assert!(failed.iter().any(|outcome| outcome.contains("every file is as it was")), "{failed:#?}");
    assert!(undone[..2].iter().all(|own| own.starts_with("2 3") && own.contains("nothing was undone")), "{undone:#?}");
    assert!(undone[2].starts_with("0 0"), "{undone:#?}");
}

#[test]
#[ignore = "needs the right to mount, by `unshare -rm`"]
fn a_rollback_that_has_no_room_names_the_files_that_are_still_edited() {
    let script = r#"
        "$PROBE" fix --apply --yes > /dev/full 2> ../../said; echo $? $(cat ../../said)
        mv .git/probe/fix/last.json .git/probe/fix/pending.json
        for pages in 0 200; do leave $pages; try fix --undo; done
    "#;
    let outcomes = on_a_small_disk(script);
    assert!(outcomes[0].starts_with('2') && outcomes[0].contains("applied all the same"), "{outcomes:#?}");
    assert!(outcomes[1].starts_with("2 3") && outcomes[1].contains("edits: a.js, b.js, c.js"), "{outcomes:#?}");
    assert!(outcomes[2].starts_with("0 0"), "{outcomes:#?}");
}

#[test]
#[ignore = "needs the right to mount, by `unshare -rm`"]
fn a_preview_needs_no_writable_checkout() {
    let script = r#"
        mount -o remount,ro .. && try fix && try fix --format json && try fix --apply --yes
    "#;
    let outcomes = on_a_small_disk(script);
    assert!(outcomes[..2].iter().all(|own| own.starts_with("0 0") && own.contains("./moved")), "{outcomes:#?}");
    assert!(outcomes[2].starts_with("2 0") && outcomes[2].contains("cannot write"), "{outcomes:#?}");
}
