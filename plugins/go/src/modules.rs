//! The repository's modules and workspaces.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::builds::{Build, Located};
use crate::module_file::ModuleFile;

#[derive(Default)]
pub(crate) struct Modules<'a> {
    /// Each go.mod, by its folder.
    pub(crate) modules: BTreeMap<&'a str, ModuleFile>,
    /// By the folder of each module, and of each workspace that is no module itself.
    builds: BTreeMap<&'a str, Arc<Build>>,
    /// The folders that have a vendor/modules.txt.
    vendoring: BTreeSet<&'a str>,
    /// One for each file that is broken. They have no scope yet.
    pub(crate) mistakes: Vec<Diagnostic>,
}

impl<'a> Modules<'a> {
    pub(crate) fn read(cx: &'a Context) -> Self {
        let mut all = Self::default();
        let mut workspaces = BTreeMap::new();
        let vendors = cx.files(&Select::names(["modules.txt"])).into_iter().map(path::parent);
        all.vendoring = vendors.filter(|folder| path::file_name(folder) == "vendor").map(path::parent).collect();
        for file in cx.files(&Select::names(["go.mod", "go.work"])) {
            let folder = path::parent(file);
            if all.vendorer_of(folder).is_none() {
                let of_its_kind = if file.ends_with("go.mod") { &mut all.modules } else { &mut workspaces };
                of_its_kind.insert(folder, parse(cx, file, &mut all.mistakes));
            }
        }
        all.builds = all.find_builds(&workspaces);
        all
    }

    fn find_builds(&self, workspaces: &BTreeMap<&'a str, ModuleFile>) -> BTreeMap<&'a str, Arc<Build>> {
        let vendor = |folder: &str| self.vendoring.contains(folder).then(|| path::child(folder, "vendor"));
        let mut builds = BTreeMap::new();
        for (&home, workspace) in workspaces {
            let used = workspace.uses.iter().filter_map(|used| path::join(home, used));
            let used = used.filter_map(|folder| self.modules.get_key_value(folder.as_str()));
            let members: Vec<(&'a str, &ModuleFile)> = used.map(|(folder, file)| (*folder, file)).collect();
            let build = Arc::new(Build::new(Some((home, workspace)), &members, vendor(home)));
            // The go command takes the nearest go.work above a module.
            let is_nearest =
                |folder: &&str| path::ancestors(folder).find(|above| workspaces.contains_key(above)) == Some(home);
            let folders = members.iter().map(|(folder, _)| *folder).filter(is_nearest);
            let own = Some(home).filter(|home| !self.modules.contains_key(home));
            builds.extend(folders.chain(own).map(|folder| (folder, build.clone())));
        }
        for (&folder, file) in &self.modules {
            let alone: [Located<'_>; 1] = [(folder, file)];
            builds.entry(folder).or_insert_with(|| Arc::new(Build::new(None, &alone, vendor(folder))));
        }
        builds
    }

    /// The build that compiles the files in `folder`.
    pub(crate) fn build_of(&self, folder: &str) -> Option<&Build> {
        Some(self.builds.get(self.vendorer_of(folder).or(self.around(folder))?)?)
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
