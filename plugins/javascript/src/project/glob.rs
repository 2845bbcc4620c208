//! Globs as JavaScript tools read them.

use globset::{GlobBuilder, GlobSet};

/// Globs over paths from the root. One that is not valid matches nothing.
#[derive(Debug, Default, Clone)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub(crate) fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let pattern = expand_groups(pattern.as_ref());
            if let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build() {
                set.add(glob);
            }
        }
        Self(set.build().unwrap_or_default())
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && self.0.is_match(path)
    }
}

/// Makes a path match only itself.
pub(crate) fn escape(path: &str) -> String {
    globset::escape(path).replace('(', "[(]").replace(')', "[)]")
}

/// Rewrites the extended groups `?(a|b)`, `@(a|b)`, `+(a|b)` and `(a|b)` as braces.
fn expand_groups(pattern: &str) -> String {
    let mut expanded = String::new();
    let mut rest = pattern;
    while let Some((before, (group, after))) =
        rest.split_once('(').and_then(|(before, open)| Some((before, open.split_once(')')?)))
    {
        let start = before.strip_suffix(['?', '@', '+']);
        if before.ends_with('[') || (start.is_none() && !group.contains('|')) {
            expanded += &format!("{before}({group})");
        } else {
            let optional = if before.ends_with('?') { "," } else { "" };
            expanded += &format!("{}{{{}{optional}}}", start.unwrap_or(before), group.replace('|', ","));
        }
        rest = after;
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extended_groups_and_escaped_folders() {
        let globs = Globs::new([format!("{}/**/*.{{test,spec}}.?(c|m)[jt]s?(x)", escape("app/(shop)/[id]"))]);
        assert!(globs.matches("app/(shop)/[id]/a.test.ts") && globs.matches("app/(shop)/[id]/x/a.spec.mjs"));
        assert!(!globs.matches("app/(shop)/i/a.test.ts") && !globs.matches("app/(shop)/[id]/a.ts"));
    }
}
