//! Which of the repository's files a written path may stand for.
//!
//! Nothing says where a path counts from, or what a variable before it holds. So its end decides, and then how near the file is.

use probe_sdk::facts::Fit;
use probe_sdk::mentions::{Content, hash};
use probe_sdk::prelude::*;
use probe_sdk::{Language, Role, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::endings::{Ending, Entry};
use super::written::{End, Paths, Start, Written};

/// A name that more files of a package have says nothing about them, unless a folder before it fits too.
const MOST_NAMESAKES: usize = 4;
/// Nor does any path that fits more files than this.
const MOST_TARGETS: usize = 64;
/// A folder at the top of a package is named for all kinds of reasons. With more files than this, only a test's word counts.
const LARGEST_TOP_FOLDER: usize = 20;
/// Likewise for any other folder.
const LARGEST_FOLDER: usize = 150;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Named<'a> {
    pub(super) fit: Fit,
    pub(super) targets: Vec<&'a str>,
    pub(super) is_module: bool,
}

/// What a path may end in. Each word is a hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    File {
        stem: u32,
        extension: u32,
    },
    /// A source file without its extension, or a file that has none.
    Module(u32),
    /// A file that has no extension.
    Plain(u32),
    Folder(u32),
}

pub(super) struct Listing<'a> {
    files: &'a [&'a str],
    /// By the hashes of their extensions.
    languages: FxHashMap<u32, &'static Language>,
    /// The hashes of those that any file has.
    extensions: FxHashSet<u32>,
    endings: FxHashMap<Key, Ending<'a>>,
    package_folders: FxHashSet<&'a str>,
}

impl<'a> Listing<'a> {
    /// `files` are sorted.
    pub(super) fn new(cx: &Context, files: &'a [&'a str]) -> Self {
        let languages = cx.languages();
        let manifests: Vec<&str> = languages.iter().flat_map(|language| language.manifests).copied().collect();
        let extensions = languages.iter().flat_map(|&own| own.extensions.iter().map(move |name| (hash(name), own)));
        let mut listing = Self {
            files,
            languages: extensions.collect(),
            extensions: FxHashSet::default(),
            endings: FxHashMap::default(),
            package_folders: FxHashSet::from_iter([""]),
        };
        let mut folders = FxHashSet::from_iter([""]);
        for &file in files {
            listing.add_file(file);
            if manifests.contains(&path::file_name(file)) {
                listing.package_folders.insert(path::parent(file));
            }
            for folder in path::ancestors(path::parent(file)).take_while(|&folder| folders.insert(folder)) {
                listing.add(Key::Folder(hash(path::file_name(folder))), folder, path::parent(folder));
            }
        }
        listing.endings.values_mut().for_each(Ending::sort);
        listing
    }

    fn add_file(&mut self, file: &'a str) {
        let folder = path::parent(file);
        // A written path ends at a space.
        let name = path::file_name(file).rsplit(' ').next().unwrap_or_default();
        let Some((stem, extension)) = name.rsplit_once('.') else {
            self.add(Key::Plain(hash(name)), file, folder);
            return self.add(Key::Module(hash(name)), file, folder);
        };
        self.extensions.insert(hash(extension));
        self.add(self.key_of_file(hash(stem), hash(extension)), file, folder);
        if let Some(language) = self.language_of(file) {
            self.add(Key::Module(hash(stem)), file, folder);
            if language.folder_modules.contains(&stem) && !folder.is_empty() {
                self.add(Key::Module(hash(path::file_name(folder))), file, path::parent(folder));
            }
        }
    }

    fn add(&mut self, key: Key, path: &'a str, folder: &'a str) {
        self.endings.entry(key).or_default().add(Entry { path, folder });
    }

    /// Code names a source by the extension that it has once it is compiled, so the dialects of a language share a key.
    fn key_of_file(&self, stem: u32, extension: u32) -> Key {
        let dialect = self.languages.get(&extension).and_then(|language| language.dialects.first());
        Key::File { stem, extension: dialect.map_or(extension, |dialect| hash(dialect.name())) }
    }

    pub(super) fn language_of(&self, file: &str) -> Option<&'static Language> {
        self.languages.get(&hash(path::extension(file))).copied()
    }

    pub(super) fn role_of(&self, file: &str) -> Role {
        self.language_of(file).map_or(Role::Ordinary, |language| (language.role)(file))
    }

    /// What the `paths` of `file` may stand for, other than that file.
    pub(super) fn named_by(&self, file: &'a str, paths: &Paths) -> Vec<Named<'a>> {
        let mut all = Vec::new();
        for written in &paths.unpack() {
            match written.end {
                End::File { stem, extension, .. } if stem == hash("*") => all.extend(self.all_beside(file, extension)),
                End::File { stem, extension, whole } => {
                    let has_a_slash = written.start != Start::Plain || !written.folders.is_empty();
                    let as_module = || self.file_named(file, written, Key::Module(whole)).filter(|_| has_a_slash);
                    // In `src/api.handler`, the name of a function follows that of its module.
                    let as_member = || {
                        let named = self.file_named(file, written, Key::Module(stem))?;
                        let is_a_member = has_a_slash && !self.extensions.contains(&extension);
                        (is_a_member && named.fit == Fit::Path).then_some(named)
                    };
                    let as_file = self.file_named(file, written, self.key_of_file(stem, extension));
                    all.extend(as_file.or_else(as_module).or_else(as_member));
                }
                End::Name(name) if written.start == Start::Dotted => all.extend(self.module_named(file, written, name)),
                End::Name(name) => {
                    let is_bare = written.start == Start::Plain && written.folders.is_empty();
                    let as_file = || self.file_named(file, written, Key::Plain(name)).filter(|_| is_bare);
                    all.extend(self.file_named(file, written, Key::Module(name)).or_else(as_file));
                    all.extend(self.folder_named(file, written, name));
                }
                End::Folder(name) => all.extend(self.folder_named(file, written, name)),
            }
        }
        for named in &mut all {
            named.targets.retain(|target| *target != file);
        }
        all.retain(|named| !named.targets.is_empty());
        all
    }

    fn file_named(&self, file: &str, written: &Written, key: Key) -> Option<Named<'a>> {
        let ending = self.endings.get(&key)?.longest(&written.folders);
        let is_module = matches!(key, Key::Module(_));
        let is_whole = ending.length == written.folders.len();
        // A name alone may be joined to any folder, so it leads somewhere for sure only beside its file.
        let is_bare = written.folders.is_empty() && !matches!(written.start, Start::Relative(_));
        let mut bases = bases(file, written, is_module).take(if is_bare { 1 } else { usize::MAX }).filter(|_| is_whole);
        if let Some(found) = bases.find_map(|base| Named::new(ending.from(base), Fit::Path, is_module)) {
            return Some(found);
        }
        // Without an extension, it is more often a route, a media type or an id.
        let is_an_alias = is_whole && written.start == Start::Alias;
        let is_like_a_module = || {
            (ending.length > 0 || is_an_alias) && written.start != Start::Slash && Content::of(file) != Content::Data
        };
        if is_module && !is_like_a_module() {
            return None;
        }

        let home = self.home_of(file);
        if ending.length == 0 && ending.under(home).len() > MOST_NAMESAKES {
            let is_for_tests = matches!(self.role_of(file), Role::Test | Role::TestSupport);
            return Named::new(ending.under(path::parent(file)), Fit::Name, is_module).filter(|_| is_for_tests);
        }
        let folder = path::ancestors(path::parent(file)).find(|folder| !ending.under(folder).is_empty())?;
        match ending.under(folder) {
            nearest @ [only] if is_whole && self.home_of(only.path) == home => {
                Named::new(nearest, Fit::Path, is_module)
            }
            nearest if nearest.len() <= MOST_NAMESAKES || path::is_inside(folder, home) => {
                Named::new(nearest, Fit::Name, is_module)
            }
            _ => None,
        }
    }

    /// What `*.c` stands for in a script. In settings, it is a filter.
    fn all_beside(&self, file: &'a str, extension: u32) -> Option<Named<'a>> {
        if Content::of(file) != Content::Code || path::file_name(file).starts_with('.') {
            return None;
        }
        let folder = path::parent(file);
        let prefix = path::child(folder, "");
        let rest = &self.files[self.files.partition_point(|file| *file < prefix.as_str())..];
        let under = &rest[..rest.partition_point(|file| file.starts_with(&prefix))];
        let beside = under.iter().filter(|own| path::parent(own) == folder && hash(path::extension(own)) == extension);
        Named::new(&Vec::from_iter(beside.map(|&path| Entry { path, folder })), Fit::Name, false)
    }

    /// The folder of the package that the file is in, or else the root.
    fn home_of<'f>(&self, file: &'f str) -> &'f str {
        path::ancestors(path::parent(file)).find(|folder| self.package_folders.contains(folder)).unwrap_or_default()
    }

    /// `a.b.c` is a module, or something in the module `a.b`.
    fn module_named(&self, file: &str, written: &Written, name: u32) -> Option<Named<'a>> {
        let (&module, packages) = written.folders.split_last()?;
        [(name, &written.folders[..]), (module, packages)].into_iter().find_map(|(name, packages)| {
            let ending = self.endings.get(&Key::Module(name)).filter(|_| !packages.is_empty())?.longest(packages);
            let mut around = path::ancestors(path::parent(file)).map(|folder| ending.under(folder));
            let nearest = around.find(|found| !found.is_empty()).filter(|_| ending.length == packages.len())?;
            let mut named = Named::new(nearest, Fit::Path, true)?;
            named.targets.retain(|target| self.language_of(target).is_some_and(|own| own.has_dotted_modules));
            Some(named)
        })
    }

    fn folder_named(&self, file: &str, written: &Written, name: u32) -> Option<Named<'a>> {
        let ending = self.endings.get(&Key::Folder(name))?.longest(&written.folders);
        // One word counts from the usual places only, since it is as often the start of a route.
        let is_one_word = written.folders.is_empty() && written.start == Start::Plain;
        let is_usual = |base: &str| base == path::parent(file) || self.package_folders.contains(base);
        let mut bases = bases(file, written, true).filter(|base| !is_one_word || is_usual(base));
        let found =
            bases.find_map(|base| ending.from(base).first()).filter(|_| ending.length == written.folders.len())?;
        let counts = self.role_of(file) == Role::Test || !self.is_broad(found.path);
        let is_module = matches!(written.end, End::Name(_));
        Named::new(&[*found], Fit::Folder, is_module).filter(|_| counts && !path::is_inside(file, found.path))
    }

    fn is_broad(&self, folder: &str) -> bool {
        let prefix = path::child(folder, "");
        let first = self.files.partition_point(|file| *file < prefix.as_str());
        let is_at_the_top = self.package_folders.contains(path::parent(folder));
        let largest = if is_at_the_top { LARGEST_TOP_FOLDER } else { LARGEST_FOLDER };
        self.package_folders.contains(folder)
            || self.files.get(first + largest).is_some_and(|file| file.starts_with(&prefix))
    }
}

impl<'a> Named<'a> {
    fn new(entries: &[Entry<'a>], fit: Fit, is_module: bool) -> Option<Self> {
        if !(1..=MOST_TARGETS).contains(&entries.len()) {
            return None;
        }
        let mut targets: Vec<&str> = entries.iter().map(|entry| entry.path).collect();
        targets.sort_unstable();
        targets.dedup();
        Some(Self { fit, targets, is_module })
    }
}

/// The folders that a path in `file` may count from, the nearest first.
fn bases<'f>(file: &'f str, written: &Written, may_be_a_route: bool) -> impl Iterator<Item = &'f str> + use<'f> {
    let ups = if let Start::Relative(ups) = written.start { ups.into() } else { 0 };
    let most = if written.start == Start::Slash && may_be_a_route { 1 } else { usize::MAX };
    path::ancestors(path::parent(file)).skip(ups).take(most)
}
