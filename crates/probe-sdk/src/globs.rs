use globset::{GlobBuilder, GlobSet};

/// Globs as users write them in probe.toml. As in .gitignore, one without a slash matches at any
/// depth, and one that matches a folder matches all that is in it.
#[derive(Debug, Clone, Default)]
pub struct Globs(GlobSet);

impl Globs {
    /// The error names the glob at fault, and the cause.
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let invalid = |cause: String| format!("`{pattern}` is not a valid glob: {cause}");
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
        set.build().map(Self).map_err(|error| error.to_string())
    }

    /// Checks a list of globs in a probe's config: `#[garde(custom(Globs::validate))]`.
    pub fn validate(patterns: &[String], _: &()) -> garde::Result {
        Self::new(patterns).map(drop).map_err(garde::Error::new)
    }

    /// Whether `path`, or a folder above it, matches.
    pub fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && self.0.is_match(path)
    }

    /// The shortest start of `path` that matches: a folder above it, or the whole of it.
    pub fn outermost<'a>(&self, path: &'a str) -> Option<&'a str> {
        let folders = || path.match_indices('/').map(|(slash, _)| &path[..slash]);
        self.matches(path).then(|| folders().find(|folder| self.matches(folder)).unwrap_or(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slash_anchors_and_a_folder_matches_its_contents() {
        let globs = Globs::new(["*.min.js", "vendor/", "/out", "src/*.{gen,pb}.ts"]).unwrap();
        for path in ["a/b.min.js", "a/vendor/b/c.ts", "out/a.ts", "src/a.gen.ts"] {
            assert!(globs.matches(path), "{path}");
        }
        for path in ["a/out/b.ts", "src/x/a.gen.ts", "vendors/a.ts"] {
            assert!(!globs.matches(path), "{path}");
        }
    }
}
