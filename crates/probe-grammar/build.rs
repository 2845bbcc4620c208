//! Embeds the libraries of the target being built, if the lock covers it.

use std::path::PathBuf;
use std::{env, fs};

const BUILT_IN: [&str; 3] = ["libtree-sitter-javascript", "libtree-sitter-tsx", "libtree-sitter-typescript"];

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let target = variable("TARGET");
    let tools = PathBuf::from(variable("CARGO_MANIFEST_DIR")).join("../../tools");
    println!("cargo::rerun-if-changed=../../tools/grammars.lock");
    println!("cargo::rerun-if-changed=../../tools/grammars");
    println!("cargo::rustc-check-cfg=cfg(embedded_grammars)");
    println!("cargo::rustc-env=PROBE_TARGET={target}");

    // Nothing is checked here. A missing or altered library is refused when the program runs, by
    // the one piece of code that also checks `--grammar-dir`.
    let lock = fs::read_to_string(tools.join("grammars.lock")).expect("tools/grammars.lock is readable");
    let embeds = lock.contains(&format!("\"{target}\"")) && env::var_os("CARGO_FEATURE_STATIC_GRAMMARS").is_none();
    let mut entries = String::new();
    if embeds {
        println!("cargo::rustc-cfg=embedded_grammars");
        for file in fs::read_dir(tools.join("grammars").join(&target)).into_iter().flatten().flatten() {
            // A probe that brings a grammar embeds that library itself.
            if !file.path().file_stem().is_some_and(|stem| BUILT_IN.iter().any(|name| stem == *name)) {
                continue;
            }
            entries += &format!("({:?}, include_bytes!({:?})),\n", file.file_name(), file.path());
        }
    }
    fs::write(PathBuf::from(variable("OUT_DIR")).join("libraries.rs"), format!("&[{entries}]"))
        .expect("OUT_DIR is writable");
}
