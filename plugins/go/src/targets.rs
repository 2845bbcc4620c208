//! What a build is made for: a platform, with or without cgo, and the tags given with `-tags`.

use std::collections::BTreeSet;

use probe_sdk::path;

use crate::constraint::Constraint;

/// Each system with its architectures, as `go tool dist list` has them.
#[rustfmt::skip]
const PORTS: [(&str, &[&str]); 15] = [
    ("aix", &["ppc64"]),
    ("android", &["386", "amd64", "arm", "arm64"]),
    ("darwin", &["amd64", "arm64"]),
    ("dragonfly", &["amd64"]),
    ("freebsd", &["386", "amd64", "arm", "arm64"]),
    ("illumos", &["amd64"]),
    ("ios", &["amd64", "arm64"]),
    ("js", &["wasm"]),
    ("linux", &["386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc64", "ppc64le", "riscv64", "s390x"]),
    ("netbsd", &["386", "amd64", "arm", "arm64"]),
    ("openbsd", &["386", "amd64", "arm", "arm64", "ppc64", "riscv64"]),
    ("plan9", &["386", "amd64", "arm"]),
    ("solaris", &["amd64"]),
    ("wasip1", &["wasm"]),
    ("windows", &["386", "amd64", "arm64"]),
];
/// The go command knows these in file names too, but builds for none of them.
const OTHER_SYSTEMS: [&str; 3] = ["hurd", "nacl", "zos"];
const OTHER_ARCHITECTURES: [&str; 10] =
    ["amd64p32", "arm64be", "armbe", "mips64p32", "mips64p32le", "ppc", "riscv", "s390", "sparc", "sparc64"];
const NOT_UNIX: [&str; 4] = ["js", "plan9", "wasip1", "windows"];

/// By convention, these keep a file out of every build.
const NEVER_GIVEN: [&str; 3] = ["generate", "ignore", "tools"];
/// Of a constraint with more tags of its own, only the first are combined freely.
const MOST_COMBINED_TAGS: usize = 6;

pub(crate) type Tags<'a> = BTreeSet<&'a str>;

pub(crate) struct Target<'a> {
    system: &'static str,
    architecture: &'static str,
    has_cgo: bool,
    tags: &'a Tags<'a>,
}

impl<'a> Target<'a> {
    pub(crate) fn all_with(tags: &'a Tags<'a>) -> Vec<Self> {
        let mut targets = Vec::new();
        for (system, architectures) in PORTS {
            for architecture in architectures {
                targets.extend([true, false].map(|has_cgo| Self { system, architecture, has_cgo, tags }));
            }
        }
        targets
    }

    /// The one whose files come first where several platforms declare a name.
    pub(crate) fn usual(tags: &'a Tags<'a>) -> Self {
        Self { system: "linux", architecture: "amd64", has_cgo: true, tags }
    }

    pub(crate) fn satisfies(&self, constraint: &Constraint) -> bool {
        constraint.holds(&|tag| self.has(tag))
    }

    /// The toolchain counts as the newest.
    fn has(&self, tag: &str) -> bool {
        match (tag, self.system) {
            ("cgo", _) => self.has_cgo,
            ("gc", _) | ("linux", "android") | ("darwin", "ios") | ("solaris", "illumos") => true,
            ("unix", system) => !NOT_UNIX.contains(&system),
            _ => tag == self.system || tag == self.architecture || is_release(tag) || self.tags.contains(tag),
        }
    }
}

fn is_release(tag: &str) -> bool {
    tag.starts_with("go1.")
}

fn is_system(name: &str) -> bool {
    PORTS.iter().any(|(system, _)| *system == name) || OTHER_SYSTEMS.contains(&name)
}

fn is_architecture(name: &str) -> bool {
    PORTS.iter().any(|(_, own)| own.contains(&name)) || OTHER_ARCHITECTURES.contains(&name)
}

/// The platform that the end of a file's name asks for, as in `poll_linux_arm64_test.go`.
pub(crate) fn asked_by_name(file: &str) -> Vec<Constraint> {
    let stem = path::file_name(file).split('.').next().unwrap_or_default();
    let words: Vec<&str> = stem.strip_suffix("_test").unwrap_or(stem).split('_').skip(1).collect();
    let asked = match words[..] {
        [.., system, architecture] if is_system(system) && is_architecture(architecture) => vec![system, architecture],
        [.., last] if is_system(last) || is_architecture(last) => vec![last],
        _ => Vec::new(),
    };
    asked.into_iter().map(|tag| Constraint::Tag(tag.to_owned())).collect()
}

/// The sets of tags that somebody may give with `-tags` to meet `constraint`.
pub(crate) fn tags_to_try(constraint: &Constraint) -> Vec<Tags<'_>> {
    let is_automatic = |tag: &str| {
        ["cgo", "gc", "gccgo", "unix"].contains(&tag) || is_system(tag) || is_architecture(tag) || is_release(tag)
    };
    let mut own = constraint.tags();
    own.retain(|tag| !is_automatic(tag) && !NEVER_GIVEN.contains(tag));
    let mut sets = vec![Tags::new()];
    for (index, tag) in own.iter().enumerate() {
        let combined = if index < MOST_COMBINED_TAGS { sets.len() } else { 1 };
        for earlier in 0..combined {
            let mut set = sets[earlier].clone();
            set.insert(tag);
            sets.push(set);
        }
    }
    sets.push(own);
    sets
}
