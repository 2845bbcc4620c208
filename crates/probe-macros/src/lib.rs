//! Computes a crate's code digest while it compiles. Use it through `probe_sdk::register!`.
//!
//! A macro rather than a build script, for two reasons: a probe crate needs no extra file, and
//! rustc expands it again exactly when the crate or one of its dependencies is rebuilt.

mod code_digest;

use std::path::PathBuf;

use proc_macro::{Literal, TokenStream, TokenTree};

/// Expands to a string: the digest of the calling crate's sources and of all its dependencies.
#[proc_macro]
pub fn code_digest(_input: TokenStream) -> TokenStream {
    let digest = std::env::var_os("CARGO_MANIFEST_DIR")
        .ok_or_else(|| "CARGO_MANIFEST_DIR is not set; build with cargo".to_owned())
        .and_then(|package| code_digest::of_package(&PathBuf::from(package), output_folder().as_deref()));
    match digest {
        Ok(digest) => TokenTree::Literal(Literal::string(&digest)).into(),
        Err(cause) => {
            let message = format!("cannot compute this crate's code digest: {cause}");
            format!("compile_error!({message:?})").parse().expect("a string literal is valid Rust")
        }
    }
}

/// Where rustc writes. It lies inside the workspace being built, whose lockfile is the one in
/// force even when the calling crate is only a dependency of that workspace.
fn output_folder() -> Option<PathBuf> {
    std::env::args_os().skip_while(|argument| argument != "--out-dir").nth(1).map(PathBuf::from)
}
