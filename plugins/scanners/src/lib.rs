//! Layer g: `sast`, `secrets`, `sbom` and `vulnerabilities`. Each runs an outside scanner, offline and on request.

mod ecosystems;
mod handover;
mod pins;
mod requirements;
mod sast;
mod sbom;
mod secrets;
mod syft;
mod unscanned;
mod vulnerabilities;

use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;

pub use crate::sast::Sast;
pub use crate::sbom::Sbom;
pub use crate::secrets::SecretsProbe;
pub use crate::vulnerabilities::VulnerabilitiesProbe;

/// Images, media, fonts and archives. No scanner of text reads them, so they are not copied for one.
#[rustfmt::skip]
const BINARY: [&str; 30] = [
    "7z", "avif", "bmp", "bz2", "eot", "gif", "gz", "ico", "jar", "jpeg", "jpg", "mov", "mp3", "mp4", "ogg", "otf", "pdf", "png", "tar",
    "tgz", "tiff", "ttf", "wasm", "wav", "webm", "webp", "woff", "woff2", "xz", "zip",
];

fn text_files(cx: &Context) -> Vec<&str> {
    let mut files = cx.files(&Select::all());
    files.retain(|file| !BINARY.contains(&path::extension(file).to_lowercase().as_str()));
    files
}

/// The listed file that a scanner's config names by its path from `folder`. Any other would be read unseen.
fn listed_file(cx: &Context, folder: &str, named: &str) -> Option<String> {
    let is_relative = !named.starts_with(['/', '~']) && !named.contains([':', '\\']);
    path::join(folder, named).filter(|file| is_relative && cx.resolve(file) == Some(file))
}

/// The error for a scanner's config that cannot be used.
fn refused(file: &str, message: String) -> ProbeError {
    ProbeError::failed("invalid-settings", format!("{file}: {message}"))
}

fn some_of(names: &[impl AsRef<str>]) -> String {
    const MOST_SHOWN: usize = 3;
    let shown: Vec<&str> = names.iter().take(MOST_SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
