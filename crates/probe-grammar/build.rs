//! Passes on the target triple, which cargo tells only a build script.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=PROBE_TARGET={}", std::env::var("TARGET").expect("cargo sets TARGET"));
}
