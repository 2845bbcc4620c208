use crate::support::Sandbox;

#[test]
fn verify_loads_each_grammar() {
    let verified = Sandbox::new("").probe("grammars verify --format json").ok().json();
    assert_eq!(
        verified["grammars"].as_array().unwrap().iter().map(|grammar| &grammar["language"]).collect::<Vec<_>>(),
        ["go", "javascript", "python", "tsx", "typescript"]
    );
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu", not(feature = "static-grammars")))]
fn one_flipped_byte_is_refused_warm_or_cold() {
    use std::fs;

    use probe_sdk::Digest;

    use crate::support::{copy, workspace};

    let repo = Sandbox::new("-- a.ts\nimport 'p'");
    copy(&workspace().join("tools/grammars"), &repo.top.join("grammars"));
    repo.run("--probe import-graph --grammar-dir ../grammars");
    let outputs = repo.outputs(".probe");
    let library = repo.top.join("grammars/x86_64-unknown-linux-gnu/libtree-sitter-tsx.so");
    let flip = |bytes: &mut [u8], at: usize| bytes[at] ^= 1;
    let mut bytes = fs::read(&library).unwrap();
    let good = Digest::of(&bytes).to_string();
    let program = fs::read(crate::support::PROBE).unwrap();
    let embedded_at =
        program.windows(bytes.len()).position(|window| window[..4] == bytes[..4] && window == bytes).unwrap();
    flip(&mut bytes, 5000);
    fs::write(&library, &bytes).unwrap();

    let words = ["tsx", &good, &Digest::of(&bytes).to_string()];
    for command in ["run --probe import-graph", "run --no-cache", "grammars verify", "status", "doctor"] {
        repo.probe(&format!("{command} --grammar-dir ../grammars")).exits(3).says(&words);
    }
    fs::remove_file(&library).unwrap();
    repo.probe("run --grammar-dir ../grammars").exits(3).says(&["tsx grammar is missing", "cargo xtask grammars"]);

    // The same for the copy inside the executable.
    let mut program = program;
    let altered = repo.top.join("altered");
    flip(&mut program, embedded_at + 5000);
    fs::write(repo.top.join("bytes"), program).unwrap();
    assert!(
        std::process::Command::new("install").arg(repo.top.join("bytes")).arg(&altered).status().unwrap().success()
    );
    crate::support::Ran::of(&mut repo.isolate(std::process::Command::new(altered), "run --probe import-graph"))
        .exits(3)
        .says(&words);
    assert_eq!(repo.outputs(".probe"), outputs);
}
