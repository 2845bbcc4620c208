// Windows has no grammar libraries: its grammars are linked.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use probe_grammar::{Lock, TARGET};
use probe_sdk::Digest;

#[test]
fn rebuilding_pins_the_library_and_changes_nothing_the_second_time() {
    // Inside the workspace, whose lockfile pins the crate.
    let folder = tempfile::Builder::new().prefix(".test-").tempdir_in(env!("CARGO_MANIFEST_DIR")).unwrap();
    let lock_file = folder.path().join("grammars.lock");
    let stale = "[[grammar.library]]\ntarget = 'other'\nfile = 'old.so'\nblake3 = ";
    let entry =
        "[[grammar]]\nlanguage = 'json'\nsource = 'tree-sitter-json'\nversion = '0.1.0'\nabi = 1\nsample = '{}'";
    fs::write(&lock_file, format!("version = 1\n{entry}\n{stale}'{}'", Digest::of(""))).unwrap();
    let rebuild = || {
        let output =
            Command::new(env!("CARGO_BIN_EXE_xtask")).args(["grammars", "--dir"]).arg(folder.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (String::from_utf8(output.stdout).unwrap(), fs::read_to_string(&lock_file).unwrap())
    };

    let (first, lock) = rebuild();
    let (second, lock_again) = rebuild();
    assert!(
        first.contains("dropped the library for other")
            && first.ends_with("rebuilt\n")
            && second.ends_with("unchanged\n"),
        "{first}{second}"
    );
    assert_eq!(lock, lock_again);
    let grammar = Lock::parse(&lock).unwrap().grammars.remove(0);
    let library =
        fs::read(folder.path().join(Path::new("grammars").join(TARGET).join(&grammar.libraries[0].file))).unwrap();
    assert_eq!((grammar.abi, grammar.libraries.len(), grammar.libraries[0].blake3), (14, 1, Digest::of(library)));
}
