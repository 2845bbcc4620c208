//! Globs for the lines of probe.toml that answers suggest.

/// The glob that matches only this file or folder.
pub(crate) fn exact_glob(file: &str) -> String {
    let escaped =
        file.chars().map(|letter| if "*?[]{}".contains(letter) { format!("[{letter}]") } else { letter.into() });
    let anchor = if file.contains('/') { "" } else { "/" };
    anchor.to_owned() + &escaped.collect::<String>()
}
