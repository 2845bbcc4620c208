//! The repository's modules and workspaces, and where each module finds the others.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::module_file::ModuleFile;

pub(crate) struct Modules<'a> {
    /// Each go.mod, by its folder.
    pub(crate) modules: BTreeMap<&'a str, ModuleFile>,
    /// Each go.work, by its folder.
    workspaces: BTreeMap<&'a str, ModuleFile>,
    /// The folders that have a vendor/modules.txt.
    vendoring: BTreeSet<&'a str>,
    /// One for each file that is broken. They have no scope yet.
    pub(crate) mistakes: Vec<Diagnostic>,
}

/// Where a module's code is.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Folder(String),
    /// A folder outside the root.
    OutsideRoot,
    /// It is downloaded, in this version or as this other module.
    Version(String),
}

impl<'a> Modules<'a> {
    pub(crate) fn read(cx: &'a Context) -> Self {
        let (modules, workspaces, vendoring, mistakes) = Default::default();
        let mut all = Self { modules, workspaces, vendoring, mistakes };
        for file in cx.files(&Select::names(["go.mod", "go.work", "modules.txt"])) {
            let folder = path::parent(file);
            match path::file_name(file) {
                "modules.txt" => {
                    all.vendoring.extend((path::file_name(folder) == "vendor").then(|| path::parent(folder)))
                }
                "go.mod" => _ = all.modules.insert(folder, parse(cx, file, &mut all.mistakes)),
                _ => _ = all.workspaces.insert(folder, parse(cx, file, &mut all.mistakes)),
            }
        }
        let vendored: Vec<&str> =
            all.modules.keys().copied().filter(|folder| all.vendorer_of(folder).is_some()).collect();
        for folder in vendored {
            all.modules.remove(folder);
        }
        all
    }

    /// The folder of the module that `folder` is part of.
    pub(crate) fn around(&self, folder: &str) -> Option<&'a str> {
        path::ancestors(folder).find_map(|above| self.modules.get_key_value(above)).map(|(folder, _)| *folder)
    }

    /// The folder whose `vendor` holds `folder`.
    pub(crate) fn vendorer_of(&self, folder: &str) -> Option<&'a str> {
        let mut vendors = path::ancestors(folder).filter(|above| path::file_name(above) == "vendor");
        vendors.find_map(|vendor| self.vendoring.get(path::parent(vendor))).copied()
    }

    /// The `vendor` that the module in `folder` is built from. In a workspace, only the workspace's counts.
    pub(crate) fn vendor_for(&self, folder: &str) -> Option<String> {
        let home = self.workspace_of(folder).map_or(folder, |(workspace, _)| workspace);
        self.vendoring.contains(home).then(|| path::child(home, "vendor"))
    }

    /// The nearest go.work, if it uses the module in `folder` or vendors from there.
    fn workspace_of(&self, folder: &str) -> Option<(&'a str, &ModuleFile)> {
        let (home, workspace) = path::ancestors(folder).find_map(|above| self.workspaces.get_key_value(above))?;
        let is_used = workspace.uses.iter().any(|used| path::join(home, used).as_deref() == Some(folder));
        (is_used || !self.modules.contains_key(folder)).then_some((home, workspace))
    }

    /// The folders of the modules that are built together with the one in `folder`, which is among them.
    pub(crate) fn built_with(&self, folder: &str) -> Vec<&'a str> {
        let folders = match self.workspace_of(folder) {
            Some((home, workspace)) => workspace.uses.iter().filter_map(|used| path::join(home, used)).collect(),
            None => vec![folder.to_owned()],
        };
        folders.iter().filter_map(|folder| Some(*self.modules.get_key_value(folder.as_str())?.0)).collect()
    }

    /// Each module that the code in the module in `folder` can import, by its path.
    pub(crate) fn visible_from(&self, folder: &str) -> BTreeMap<&str, Place> {
        let mut members = self.built_with(folder);
        members.sort_by_key(|member| *member != folder);
        let members: Vec<(&str, &ModuleFile)> =
            members.into_iter().map(|member| (member, &self.modules[member])).collect();
        // A workspace's replacements come before those of its modules.
        let replacers: Vec<(&str, &ModuleFile)> =
            self.workspace_of(folder).into_iter().chain(members.iter().copied()).collect();

        let mut visible = BTreeMap::new();
        for (member, file) in &members {
            visible.extend(file.module.as_deref().map(|module| (module, Place::Folder((*member).to_owned()))));
        }
        let required =
            members.iter().flat_map(|(_, file)| &file.requires).map(|(module, version)| (module, Some(version)));
        let replaced = replacers.iter().flat_map(|(_, file)| &file.replaces).map(|own| (&own.module, None));
        for (module, version) in required.chain(replaced) {
            let replacement =
                replacers.iter().find_map(|(home, file)| Some((*home, file.replacement(module, version)?)));
            let place = match replacement {
                Some((home, own)) if let Some(relative) = own.folder() => {
                    path::join(home, relative).map_or(Place::OutsideRoot, Place::Folder)
                }
                Some((_, own)) => Place::Version(own.by.clone()),
                None => Place::Version(version.cloned().unwrap_or_default()),
            };
            visible.entry(module).or_insert(place);
        }
        visible
    }
}

fn parse(cx: &Context, file: &str, mistakes: &mut Vec<Diagnostic>) -> ModuleFile {
    let parsed = match cx.read_text(file) {
        Ok(text) => ModuleFile::parse(&text),
        Err(error) => {
            mistakes.push(error.into());
            return ModuleFile::default();
        }
    };
    // An empty go.mod is the usual way to keep a folder out of the module around it.
    let lacks_a_name = file.ends_with("go.mod") && parsed.module.is_none() && !parsed.requires.is_empty();
    let mistake = match parsed.mistake {
        Some(line) => Some((line, "this line is no valid directive, or its block is not closed")),
        None => lacks_a_name.then_some((1, "it has no `module` line")),
    };
    if let Some((line, cause)) = mistake {
        let spot =
            Diagnostic::new("malformed-manifest", format!("{cause}, so some imports may not be resolved; mend it"));
        mistakes.push(spot.path(file).line(line).blind(BlindSpotKind::Malformed));
    }
    parsed
}
