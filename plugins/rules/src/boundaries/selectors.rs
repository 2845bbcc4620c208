//! The globs and `package:NAME` entries that a boundary is drawn with.

use probe_sdk::facts::Packages;
use probe_sdk::{Globs, path};

/// Something that can be imported.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place<'a> {
    File {
        path: &'a str,
        package: Option<Owner<'a>>,
    },
    /// The file of a package, where it only runs because a module below it is imported. A chain can lead through it, but
    /// no selector matches it.
    Parent {
        path: &'a str,
    },
    /// A package or a built-in module, with any subpath.
    Outside {
        name: String,
        module_length: usize,
    },
}

/// The package of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Owner<'a> {
    name: &'a str,
    folder: &'a str,
}

impl<'a> Place<'a> {
    pub(crate) fn file(path: &'a str, packages: &'a Packages) -> Self {
        let owner = packages.owner(path).map(|index| &packages.packages[index]);
        Self::File { path, package: owner.map(|package| Owner { name: package.label(), folder: package.folder() }) }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::File { path, .. } | Self::Parent { path } => path,
            Self::Outside { name, .. } => name,
        }
    }
}

/// The whole of what a selector matched, of which a place is a part.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Home<'a> {
    Path(&'a str),
    /// By its folder. Packages inside that folder are not part of it.
    Package(&'a str),
    Outside,
}

impl Home<'_> {
    pub(crate) fn holds(&self, place: &Place<'_>) -> bool {
        match (self, place) {
            (Self::Path(folder), Place::File { path, .. }) => path::is_inside(path, folder),
            (Self::Package(folder), Place::File { package, .. }) => package.is_some_and(|own| own.folder == *folder),
            _ => false,
        }
    }

    pub(crate) fn narrower<'a>(&'a self, other: &'a Self) -> Option<&'a Self> {
        match (self, other) {
            (Self::Path(own) | Self::Package(own), Self::Path(theirs) | Self::Package(theirs)) => {
                Some(if own.len() > theirs.len() { self } else { other })
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Selectors {
    globs: Globs,
    packages: Vec<String>,
}

impl Selectors {
    pub(crate) fn new(entries: &[String]) -> Result<Self, String> {
        let mut packages = Vec::new();
        let mut globs = Vec::new();
        for entry in entries {
            match entry.strip_prefix("package:") {
                Some(name) => packages.push(name.trim().to_owned()),
                None => globs.push(as_folder(entry)),
            }
        }
        Ok(Self { globs: Globs::new(globs)?, packages })
    }

    pub(crate) fn validate(entries: &[String], _: &()) -> garde::Result {
        Self::new(entries).map(drop).map_err(garde::Error::new)
    }

    pub(crate) fn home<'a>(&self, place: &Place<'a>) -> Option<Home<'a>> {
        match place {
            Place::File { path, package } => match self.globs.outermost(path) {
                Some(matched) => Some(Home::Path(matched)),
                None => package.filter(|own| self.has_package(own.name)).map(|own| Home::Package(own.folder)),
            },
            Place::Parent { .. } => None,
            Place::Outside { name, module_length } => {
                // A dot starts a subpath only after the whole name of the module: `lodash.merge` is no part of `lodash`.
                let is_dotted = name[*module_length..].starts_with('.');
                let dots = name.match_indices('.').filter(|(at, _)| is_dotted && at >= module_length);
                let mut names = dots.map(|(at, _)| &name[..at]).chain([name.as_str()]);
                names.any(|name| self.has_package(name)).then_some(Home::Outside)
            }
        }
    }

    fn has_package(&self, name: &str) -> bool {
        self.packages.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => path::is_inside(name, pattern) || path::is_inside(name.trim_start_matches("node:"), pattern),
        })
    }
}

/// `a/**` is the folder `a`, and not each thing in it.
fn as_folder(glob: &str) -> String {
    match glob.strip_suffix("/**").or(glob.strip_suffix("/**/*")) {
        None | Some(".") => glob.to_owned(),
        Some(folder) if folder.contains('/') => folder.to_owned(),
        Some(folder) => format!("/{folder}"),
    }
}
