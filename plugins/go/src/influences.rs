//! What Go files depend on without an import: the rest of their package, its C and assembly files, and the files that they read.

use std::collections::BTreeMap;

use probe_sdk::facts::Influence;
use probe_sdk::prelude::*;
use probe_sdk::{HashedPath, NamedFiles, Vocabulary, path};

use crate::folders::{Folder, Folders};
use crate::mentions::ReadMentions;
use crate::{GO, is_test, testdata_folder};

/// The other files that the go command builds into a package.
const NATIVE_EXTENSIONS: [&str; 16] =
    ["c", "cc", "cpp", "cxx", "f", "f90", "h", "hh", "hpp", "hxx", "m", "s", "S", "swig", "swigcxx", "syso"];
/// The starts of the import paths that servers are written with.
const SERVER_PACKAGES: [&str; 8] = [
    "connectrpc.com/connect",
    "github.com/gin-gonic/gin",
    "github.com/go-chi/chi",
    "github.com/gofiber/fiber",
    "github.com/labstack/echo",
    "github.com/valyala/fasthttp",
    "google.golang.org/grpc",
    "net/http",
];

pub(crate) fn find(cx: &Context, folders: &Folders<'_>) -> Vec<Influence> {
    let (mut native, mut testdata) = (BTreeMap::<&str, Vec<&str>>::new(), BTreeMap::<&str, Vec<&str>>::new());
    let mut others = Vec::new();
    for file in cx.files(&Select::all()) {
        if let Some(folder) = testdata_folder(file) {
            testdata.entry(path::parent(folder)).or_default().push(file);
        } else if NATIVE_EXTENSIONS.contains(&path::extension(file)) {
            native.entry(path::parent(file)).or_default().push(file);
        } else if !GO.has_file(file) {
            others.push(file);
        }
    }

    let mut found = Vec::new();
    for (&name, folder) in folders {
        let members = || folder.members().map(|file| file.path);
        let built = members().chain(native.get(name).into_iter().flatten().copied());
        found.push(Influence::new(members().chain(folder.tests()), "is in one package with", built));
        found.push(Influence::new(folder.tests(), "is in one test program with", folder.tests()));
        found.extend(folder.files.iter().map(|file| Influence::new([file.path], "is a link to", file.links_to)));
    }
    found.extend(read_at_run_time(cx, folders, &testdata, &NamedFiles::new(others)));
    let is_idle = |influence: &Influence| influence.files.len() == 1 && influence.dependents == influence.files;
    found.retain(|influence| !influence.dependents.is_empty() && !influence.files.is_empty() && !is_idle(influence));
    found
}

/// `testdata` has the files of each such folder, by the folder that holds it.
fn read_at_run_time(
    cx: &Context,
    folders: &Folders<'_>,
    testdata: &BTreeMap<&str, Vec<&str>>,
    others: &NamedFiles<'_>,
) -> Vec<Influence> {
    let files = folders
        .values()
        .flat_map(|folder| &folder.files)
        .filter(|file| !file.path.split('/').any(|name| name == "vendor"));
    let (paths, contents): (Vec<&str>, Vec<&str>) =
        files.map(|file| (file.path, file.links_to.unwrap_or(file.path))).unzip();
    let (mut found, mut readers) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    let vocabulary = Vocabulary::of(cx.files(&Select::all()));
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
        let named = mentions.files.iter().flat_map(|string| others.named_by(file, &vocabulary.restore(string)));
        let mut influence = Influence::new([file], "has a string that may name", named).guess();
        influence.only_if_changed = true;
        found.push(influence);
    }
    for (owner, files) in testdata {
        found.push(Influence::new(readers.remove(owner).unwrap_or_default(), "may read", files.iter().copied()));
    }
    found
}

/// The files of the folder's package that may be part of a server.
pub(crate) fn servers<'a>(folder: &Folder<'a>) -> Vec<&'a str> {
    let serves = |import: &str| SERVER_PACKAGES.iter().any(|package| path::is_inside(import, package));
    let serving = folder.members().filter(|file| file.header.imports.iter().any(|import| serves(&import.text)));
    serving.map(|file| file.path).collect()
}
