//! Where the code of a module, or of a workspace's modules, finds each module that it can import.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;

use crate::module_file::ModuleFile;

/// A workspace, or a module that is in none.
#[derive(Default)]
pub(crate) struct Build {
    /// The folders of its own modules. They are built from there even where others are vendored.
    pub(crate) main_modules: BTreeSet<String>,
    /// By their paths.
    pub(crate) visible: BTreeMap<String, Place>,
    /// The folder with the copies of the other modules, if there is one.
    pub(crate) vendor: Option<String>,
}

/// Where a module's code is.
#[derive(PartialEq)]
pub(crate) enum Place {
    Folder(String),
    /// A folder outside the root.
    OutsideRoot,
    Downloaded,
    /// This other module and version is downloaded instead.
    Replaced(String),
}

/// A go.mod or a go.work, with its folder.
pub(crate) type Located<'a> = (&'a str, &'a ModuleFile);

impl Build {
    pub(crate) fn new(workspace: Option<Located<'_>>, members: &[Located<'_>], vendor: Option<String>) -> Self {
        let mut build = Self { vendor, ..Self::default() };
        for (folder, file) in members {
            build.main_modules.insert((*folder).to_owned());
            build.visible.extend(file.module.clone().map(|module| (module, Place::Folder((*folder).to_owned()))));
        }
        // The files that replace each module. A workspace's replacements come before those of its modules.
        let mut replacers: BTreeMap<&String, Vec<Located<'_>>> = BTreeMap::new();
        for (folder, file) in workspace.iter().chain(members) {
            for replacement in &file.replaces {
                replacers.entry(&replacement.module).or_default().push((folder, file));
            }
        }
        let required = members.iter().flat_map(|(_, file)| &file.requires);
        let required = required.map(|(module, version)| (module, Some(version)));
        for (module, version) in required.chain(replacers.keys().map(|module| (*module, None))) {
            let place = || {
                let mut files = replacers.get(module).into_iter().flatten();
                let found = files.find_map(|(folder, file)| Some((*folder, file.replacement(module, version)?)));
                let Some((folder, replacement)) = found else { return Place::Downloaded };
                match replacement.folder() {
                    Some(absolute) if !absolute.starts_with('.') => Place::OutsideRoot,
                    Some(relative) => path::join(folder, relative).map_or(Place::OutsideRoot, Place::Folder),
                    None => Place::Replaced(replacement.by.clone()),
                }
            };
            build.visible.entry(module.clone()).or_insert_with(place);
        }
        build
    }
}
