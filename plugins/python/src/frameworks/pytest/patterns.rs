//! The two kinds of pattern that pytest takes from Python. Neither has braces.

use globset::{GlobBuilder, GlobSet};

/// Patterns of `fnmatch`, where `*` also matches a slash. They are for whole paths from the root.
pub(super) fn fnmatch(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let with_single_stars = |pattern: &str| {
        let mut letters: Vec<char> = pattern.chars().collect();
        letters.dedup_by(|left, right| *left == '*' && *right == '*');
        String::from_iter(letters)
    };
    compile(patterns.into_iter().map(|pattern| with_single_stars(pattern.as_ref())), false)
}

/// Patterns of `glob`, where only `**` goes into folders.
pub(super) fn glob(patterns: Vec<String>) -> GlobSet {
    compile(patterns.into_iter(), true)
}

fn compile(patterns: impl Iterator<Item = String>, stops_at_slashes: bool) -> GlobSet {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let without_braces = pattern.replace('{', "[{]").replace('}', "[}]");
        let glob =
            GlobBuilder::new(&without_braces).literal_separator(stops_at_slashes).backslash_escape(false).build();
        if let Ok(glob) = glob {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

/// Patterns as in `python_files`: one without a slash is for a name, and one with a slash for the end of a path.
pub(super) struct Endings {
    of_names: GlobSet,
    of_paths: GlobSet,
}

impl Endings {
    pub(super) fn new(patterns: &[&str]) -> Self {
        let (of_paths, of_names): (Vec<&str>, Vec<&str>) = patterns.iter().partition(|pattern| pattern.contains('/'));
        Self { of_names: fnmatch(of_names), of_paths: fnmatch(of_paths.iter().map(|pattern| format!("*/{pattern}"))) }
    }

    pub(super) fn matches(&self, place: &str) -> bool {
        self.of_names.is_match(probe_sdk::path::file_name(place))
            || (!self.of_paths.is_empty() && self.of_paths.is_match(format!("/{place}")))
    }
}
