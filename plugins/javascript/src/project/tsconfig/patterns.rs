//! The wildcards of `include` and `exclude`, which follow the compiler's rules rather than a glob's.

use probe_sdk::path;

#[derive(Debug)]
pub(super) struct Pattern {
    /// The folders before the first wildcard.
    folder: String,
    rest: Vec<String>,
    is_include: bool,
}

impl Pattern {
    /// A last name with no dot or wildcard is a folder.
    pub(super) fn include(pattern: &str) -> Self {
        let is_folder = !path::file_name(pattern).contains(['.', '*', '?']);
        Self::new(&if is_folder { path::child(pattern, "**/*") } else { pattern.to_owned() }, true)
    }

    /// It also matches everything below a match.
    pub(super) fn exclude(pattern: &str) -> Self {
        Self::new(pattern, false)
    }

    fn new(pattern: &str, is_include: bool) -> Self {
        let folder = path::parent(&pattern[..pattern.find(['*', '?']).unwrap_or(pattern.len())]);
        let mut rest: Vec<String> =
            pattern[folder.len()..].split('/').filter(|name| !name.is_empty()).map(Into::into).collect();
        rest.dedup_by(|later, earlier| later == "**" && earlier == "**");
        Self { folder: folder.to_owned(), rest, is_include }
    }

    pub(super) fn fixed_folder(&self) -> &str {
        &self.folder
    }

    /// The one path that it matches, if it has no wildcard but a trailing one.
    pub(super) fn literal(&self) -> Option<String> {
        match &self.rest.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [name] if !name.contains(['*', '?']) => Some(path::child(&self.folder, name)),
            ["*"] | ["**"] | ["**", "*"] => Some(self.folder.clone()),
            _ => None,
        }
    }

    pub(super) fn matches(&self, file: &str) -> bool {
        if !path::is_inside(file, &self.folder) || self.rest.len() >= u128::BITS as usize {
            return false;
        }
        // Bit N is set while the first N parts of the pattern can have matched the names so far.
        let skip_globstars = |states: u128| {
            let globstars = self.rest.iter().enumerate().filter(|(_, part)| *part == "**");
            globstars.fold(states, |states, (at, _)| states | (states >> at & 1) << (at + 1))
        };
        let mut states = skip_globstars(1);
        let done = 1 << self.rest.len();
        for name in file[self.folder.len()..].split('/').filter(|name| !name.is_empty()) {
            if states == 0 || (!self.is_include && states & done != 0) {
                break;
            }
            let live = self
                .rest
                .iter()
                .enumerate()
                .filter(|(at, part)| states >> at & 1 != 0 && self.name_matches(part, name));
            states = skip_globstars(live.fold(0, |next, (at, part)| next | 1 << (at + usize::from(part != "**"))));
        }
        states & done != 0
    }

    fn name_matches(&self, part: &str, name: &str) -> bool {
        let is_hidden = || {
            (name.starts_with('.') && !part.starts_with('.'))
                || matches!(name, "bower_components" | "jspm_packages")
                || (name.ends_with(".min.js") && !part.ends_with(".min.js"))
        };
        part == name || (wildcard(part.as_bytes(), name.as_bytes()) && !(self.is_include && is_hidden()))
    }
}

fn wildcard(pattern: &[u8], name: &[u8]) -> bool {
    let mut in_pattern = 0;
    let mut in_name = 0;
    let mut retry = None;
    while in_name < name.len() {
        match (pattern.get(in_pattern), retry) {
            (Some(b'*'), _) if in_pattern + 1 == pattern.len() => return true,
            (Some(b'*'), _) => (in_pattern, retry) = (in_pattern + 1, Some((in_pattern + 1, in_name))),
            (Some(&byte), _) if byte == b'?' || byte == name[in_name] => {
                in_pattern += 1;
                in_name += 1;
            }
            (_, Some((after_star, from))) => {
                in_pattern = after_star;
                in_name = from + 1;
                retry = Some((after_star, from + 1));
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&byte| byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compilers_rules() {
        for (pattern, file, included, excluded) in [
            ("src", "src/a/b.ts", true, true),
            ("src", "srcs/a.ts", false, false),
            ("", "a.ts", true, true),
            ("src/*", "src/a/b.ts", false, true),
            ("**/*.test.ts", "a/b/c.test.ts", true, true),
            ("**/*.test.ts", "c.test.tsx", false, false),
            ("**/__tests__", "a/__tests__/b.ts", true, true),
            ("src/**/*", "src/.hidden/a.ts", false, true),
            (".storybook/*", ".storybook/a.ts", true, true),
            ("*", "a.min.js", false, true),
            ("a/*/src/?.ts", "a/b/src/c.ts", true, true),
            ("vite.config.ts", "vite.config.ts", true, true),
        ] {
            let found = (Pattern::include(pattern).matches(file), Pattern::exclude(pattern).matches(file));
            assert_eq!(found, (included, excluded), "{pattern} on {file}");
        }
    }
}
