//! The globs and `package:NAME` entries that a boundary is drawn with.

use probe_sdk::facts::Packages;
use probe_sdk::{Globs, path};

/// Something that can be imported.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place<'a> {
    /// With the name and the folder of its package.
    File { path: &'a str, package: Option<(&'a str, &'a str)> },
    /// The file of a package, where it only runs because a module below it is imported. A chain can lead through it, but
    /// no selector matches it.
    Parent { path: &'a str },
    /// A package or a built-in module, with any subpath.
    Outside { name: String, module_length: usize },
}

impl<'a> Place<'a> {
    pub(crate) fn file(path: &'a str, packages: &'a Packages) -> Self {
        let owner = packages.owner(path).map(|index| &packages.packages[index]);
        Self::File { path, package: owner.map(|package| (package.label(), package.folder())) }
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
            (Self::Package(folder), Place::File { package, .. }) => package.is_some_and(|(_, own)| own == *folder),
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
        let packages =
            entries.iter().filter_map(|entry| Some(entry.strip_prefix("package:")?.trim().to_owned())).collect();
        // `a/**` is the folder `a`, and not each thing in it.
        let as_folder = |glob: &String| match glob.strip_suffix("/**").or(glob.strip_suffix("/**/*")) {
            Some(folder) if !folder.contains('/') && folder != "." => format!("/{folder}"),
            folder => folder.filter(|folder| *folder != ".").unwrap_or(glob).to_owned(),
        };
        Ok(Self {
            globs: Globs::new(entries.iter().filter(|entry| !entry.starts_with("package:")).map(as_folder))?,
            packages,
        })
    }

    pub(crate) fn validate(entries: &[String], _: &()) -> garde::Result {
        Self::new(entries).map(drop).map_err(garde::Error::new)
    }

    pub(crate) fn home<'a>(&self, place: &Place<'a>) -> Option<Home<'a>> {
        let is_named = |name: &str| {
            let fits = |pattern: &String| match pattern.split_once('*') {
                Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
                None => [name, name.trim_start_matches("node:")].iter().any(|name| path::is_inside(name, pattern)),
            };
            self.packages.iter().any(fits)
        };
        match place {
            Place::Outside { name, module_length } => {
                // A dot starts a subpath only after the whole name of the module: `lodash.merge` is no part of `lodash`.
                let is_dotted = name[*module_length..].starts_with('.');
                let dots = name.match_indices('.').filter(|(at, _)| is_dotted && at >= module_length);
                dots.map(|(at, _)| &name[..at]).chain([name.as_str()]).any(is_named).then_some(Home::Outside)
            }
            Place::Parent { .. } => None,
            Place::File { path, package } => (self.globs.outermost(path).map(Home::Path))
                .or_else(|| package.filter(|(name, _)| is_named(name)).map(|(_, folder)| Home::Package(folder))),
        }
    }
}
