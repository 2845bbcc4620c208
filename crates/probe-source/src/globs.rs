use globset::{GlobBuilder, GlobSet};

use crate::SourceError;

/// Globs as users write them in probe.toml. As in .gitignore, one without a slash matches at any
/// depth, and one that matches a folder matches all that is in it.
#[derive(Debug, Clone, Default)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self, SourceError> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let invalid = |cause: String| SourceError(format!("`{pattern}` is not a valid glob: {cause}"));
            if pattern.starts_with('!') {
                return Err(invalid("negation is not supported; list what should match".to_owned()));
            }
            let trimmed = pattern.trim_end_matches('/');
            let anchored = match trimmed.strip_prefix("./").or(trimmed.strip_prefix('/')) {
                Some(rest) => rest.to_owned(),
                None if trimmed.contains('/') => trimmed.to_owned(),
                None => format!("**/{trimmed}"),
            };
            for glob in [format!("{anchored}/**"), anchored] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(glob.map_err(|error| invalid(error.kind().to_string()))?);
            }
        }
        set.build().map(Self).map_err(|error| SourceError(error.to_string()))
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slash_anchors_and_a_folder_matches_its_contents() {
        let globs = Globs::new(&["*.min.js", "vendor/", "/out", "src/*.{gen,pb}.ts"].map(String::from)).unwrap();
        for path in ["a/b.min.js", "a/vendor/b/c.ts", "out/a.ts", "src/a.gen.ts"] {
            assert!(globs.matches(path), "{path}");
        }
        for path in ["a/out/b.ts", "src/x/a.gen.ts", "vendors/a.ts"] {
            assert!(!globs.matches(path), "{path}");
        }
    }
}
