//! What Go files depend on without an import: the rest of their package, its C and assembly files, and testdata.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, HashedPath, path};

use crate::builds::{Build, Place};
use crate::folders::{Folder, Folders};
use crate::mentions::ReadMentions;
use crate::modules::Modules;
use crate::resolver::Resolver;
use crate::{frameworks, is_test, programs, standard, testdata_folder};

/// The other files that the go command builds into a package.
#[rustfmt::skip]
const NATIVE_EXTENSIONS: [&str; 19] = [
    "c", "cc", "cpp", "cxx", "f", "F", "f90", "for", "h", "hh", "hpp", "hxx", "m", "s", "S", "swig", "swigcxx", "sx", "syso",
];

pub(crate) fn find(cx: &Context, folders: &Folders<'_>, modules: &Modules<'_>) -> Vec<Influence> {
    let mut native = BTreeMap::<&str, Vec<&str>>::new();
    let mut testdata = BTreeMap::<&str, Vec<&str>>::new();
    for file in cx.files(&Select::all()) {
        if let Some(folder) = testdata_folder(file) {
            testdata.entry(path::parent(folder)).or_default().push(file);
        } else if NATIVE_EXTENSIONS.contains(&path::extension(file)) {
            native.entry(path::parent(file)).or_default().push(file);
        }
    }

    let mut found = Vec::new();
    for (&name, folder) in folders {
        let members = || folder.members().map(|file| file.path);
        let built = members().chain(native.get(name).into_iter().flatten().copied());
        found.push(Influence::new(members().chain(folder.tests()), "is in one package with", built));
        found.push(Influence::new(folder.tests(), "is in one test program with", folder.tests()));
        found.extend(folder.files.iter().map(|file| Influence::new([file.path], "is a link to", file.links_to)));
        found.extend(tested_apart(folder));
    }
    found.push(included_by_native_code(folders, &native));
    found.extend(programs::started_by_tests(cx, folders, modules));
    found.extend(imported_in_other_builds(cx, folders, modules));
    found.extend(read_at_run_time(cx, folders, &testdata));
    let is_idle = |influence: &Influence| influence.files.len() == 1 && influence.dependents == influence.files;
    found.retain(|influence| !influence.dependents.is_empty() && !influence.files.is_empty() && !is_idle(influence));
    found
}

/// A program that a tag keeps apart from its folder's package may have tests of its own.
fn tested_apart(folder: &Folder<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    let built = || folder.files.iter().filter(|file| file.is_built());
    for source in built().filter(|file| !is_test(file.path) && !folder.has_member(file)) {
        let tests = built().filter(|file| is_test(file.path) && file.header.package == source.header.package);
        found.push(Influence::new(tests.map(|test| test.path), "is in one package with", [source.path]));
    }
    found
}

/// `#include` reaches into any folder, so C and assembly code may use each header, and each such file outside a package.
fn included_by_native_code(folders: &Folders<'_>, native: &BTreeMap<&str, Vec<&str>>) -> Influence {
    let mut includers = Vec::new();
    let mut included = Vec::new();
    for folder in folders.values() {
        includers.extend(folder.members().filter(|file| file.header.has_import("C")).map(|file| file.path));
    }
    for (name, files) in native {
        match folders.get(name) {
            Some(folder) => {
                includers.extend(folder.members().next().map(|file| file.path));
                included.extend(files.iter().copied().filter(|file| path::extension(file).starts_with('h')));
            }
            None => included.extend(files),
        }
    }
    Influence::new(includers, "is built with native code that may include", included).guess()
}

/// A module that another one replaces with its folder is built with that other one's replacements, and not with its own.
fn imported_in_other_builds(cx: &Context, folders: &Folders<'_>, modules: &Modules<'_>) -> Vec<Influence> {
    let mut users = BTreeMap::<&str, Vec<&Build>>::new();
    for build in modules.modules.keys().filter_map(|home| modules.build_of(home)) {
        for place in build.visible.values() {
            let Place::Folder(home) = place else { continue };
            let builds = users.entry(home).or_default();
            if !build.main_modules.contains(home) && !builds.iter().any(|known| std::ptr::eq(*known, build)) {
                builds.push(build);
            }
        }
    }
    let unseen = BlindScope::default();
    let mut found = Vec::new();
    for (name, folder) in folders {
        let Some(builds) = modules.around(name).and_then(|home| users.get(home)) else { continue };
        let Some(own_build) = modules.build_of(name).filter(|_| !builds.is_empty()) else { continue };
        for file in folder.members() {
            let mut targets = BTreeSet::new();
            for import in file.header.imports.iter().filter(|import| !standard::has(&import.text)) {
                let target_in =
                    |build| Resolver { cx, folders, modules, unseen: &unseen, build }.edge(file.path, import).target;
                let own = target_in(own_build);
                targets.extend(
                    builds.iter().filter_map(|build| target_in(build)).filter(|other| Some(other) != own.as_ref()),
                );
            }
            let packages = targets.iter().filter_map(|target| folders.get(path::unshown(target)));
            let members = packages.flat_map(Folder::members).map(|member| member.path);
            found.push(Influence::new([file.path], "imports, when another module builds it,", members));
        }
    }
    found
}

/// `testdata` has the files of each such folder, by the folder that holds it.
fn read_at_run_time(cx: &Context, folders: &Folders<'_>, testdata: &BTreeMap<&str, Vec<&str>>) -> Vec<Influence> {
    let files = folders
        .values()
        .flat_map(|folder| &folder.files)
        .filter(|file| !path::parent(path::parent(file.path)).split('/').any(|name| name == "vendor"));
    let (paths, contents): (Vec<&str>, Vec<&str>) =
        files.map(|file| (file.path, file.links_to.unwrap_or(file.path))).unzip();
    let mut found = Vec::new();
    let mut readers = BTreeMap::<&str, Vec<&str>>::new();
    for (file, mentions) in paths.into_iter().zip(cx.extract(&ReadMentions, &contents)) {
        let mentions = mentions.unwrap_or_default();
        if mentions.names_testdata || is_test(file) {
            readers.entry(path::parent(file)).or_default().push(file);
        }
        if !mentions.folders.is_empty() {
            let is_meant = |owner: &&&str| {
                path::is_inside(file, owner) || mentions.folders.contains(&HashedPath::new(path::file_name(owner)))
            };
            for owner in testdata.keys().filter(is_meant) {
                readers.entry(owner).or_default().push(file);
            }
        }
    }
    for (owner, files) in testdata {
        found.push(Influence::new(readers.remove(owner).unwrap_or_default(), "may read", files.iter().copied()));
    }
    found
}

/// The files of the folder's package that may be part of a server.
pub(crate) fn servers<'a>(folder: &Folder<'a>) -> Vec<&'a str> {
    let serving =
        folder.members().filter(|file| file.header.imports.iter().any(|import| frameworks::serves(&import.text)));
    serving.map(|file| file.path).collect()
}
