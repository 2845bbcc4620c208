//! Which of the repository's files a written path may stand for.
//!
//! Nothing says where a path counts from, or what a variable before it holds. So its end decides, and then how near the file is.

use probe_sdk::facts::Fit;
use probe_sdk::mentions::{Content, hash};
use probe_sdk::prelude::*;
use probe_sdk::{Language, Role, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::written::{End, Paths, Start, Written, folder_hash};

/// A name that more files have says nothing about those that are outside the folder of the file that has it.
const MOST_NAMESAKES: usize = 4;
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

/// A file or a folder, under a name that a path may end in.
struct Entry<'a> {
    path: &'a str,
    /// The folder in which it has that name. For a module that goes by its folder's name, it is the one above.
    folder: &'a str,
    extension: u32,
    language: Option<&'static Language>,
    is_folder: bool,
}

pub(super) struct Listing<'a> {
    files: &'a [&'a str],
    languages: Vec<&'static Language>,
    by_extension: FxHashMap<u32, &'static Language>,
    /// By the hash of the name without its extension. Each list is sorted by folder.
    by_stem: FxHashMap<u32, Vec<Entry<'a>>>,
    package_folders: FxHashSet<&'a str>,
}

impl<'a> Listing<'a> {
    /// `files` are sorted.
    pub(super) fn new(cx: &Context, files: &'a [&'a str]) -> Self {
        let languages = cx.languages();
        let extensions = languages.iter().flat_map(|&own| own.extensions.iter().map(move |name| (hash(name), own)));
        let by_extension: FxHashMap<u32, &Language> = extensions.collect();
        let manifests: Vec<&str> = languages.iter().flat_map(|language| language.manifests).copied().collect();
        let mut by_stem: FxHashMap<u32, Vec<Entry<'a>>> = FxHashMap::default();
        let mut package_folders = FxHashSet::from_iter([""]);
        let mut folders = FxHashSet::from_iter([""]);
        for &file in files {
            let folder = path::parent(file);
            // A written path ends at a space.
            let name = path::file_name(file).rsplit(' ').next().unwrap_or_default();
            let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
            let extension = hash(extension);
            let language = by_extension.get(&extension).copied();
            let entry = Entry { path: file, folder, extension, language, is_folder: false };
            if language.is_some_and(|language| language.folder_modules.contains(&stem)) && !folder.is_empty() {
                let as_its_folder = Entry { folder: path::parent(folder), extension: hash(""), ..entry };
                by_stem.entry(hash(path::file_name(folder))).or_default().push(as_its_folder);
            }
            by_stem.entry(hash(stem)).or_default().push(entry);
            if manifests.contains(&name) {
                package_folders.insert(folder);
            }
            for path in path::ancestors(folder).take_while(|&folder| folders.insert(folder)) {
                let entry = Entry { path, folder: path::parent(path), extension: 0, language: None, is_folder: true };
                by_stem.entry(hash(path::file_name(path))).or_default().push(entry);
            }
        }
        for entries in by_stem.values_mut() {
            entries.sort_by(|left, right| by_parts(left.folder, right.folder));
        }
        Self { files, languages, by_extension, by_stem, package_folders }
    }

    pub(super) fn language_of(&self, file: &str) -> Option<&'static Language> {
        self.by_extension.get(&hash(path::extension(file))).copied()
    }

    pub(super) fn role_of(&self, file: &str) -> Role {
        self.language_of(file).map_or(Role::Ordinary, |language| (language.role)(file))
    }

    /// What the `paths` of `file` may stand for, other than that file.
    pub(super) fn named_by(&self, file: &str, paths: &Paths) -> Vec<Named<'a>> {
        let mut all = Vec::new();
        for written in paths.unpack() {
            match written.end {
                End::File { stem, extension, whole } => {
                    let language = self.by_extension.get(&extension);
                    // Code names a compiled file by the extension that it will have.
                    let is_compiled_to_it = |entry: &Entry<'_>| {
                        let dialects = |language: &Language| language.dialects.first().map(|own| own.name());
                        let own = entry.language.and_then(dialects).filter(|_| entry.extension != hash(""));
                        own.is_some() && own == language.and_then(|language| dialects(language))
                    };
                    let fits = |entry: &Entry<'_>| entry.extension == extension || is_compiled_to_it(entry);
                    let as_module = || {
                        let has_a_slash = written.start != Start::Plain || !written.folders.is_empty();
                        self.file_named(file, &written, whole, true, |entry| has_a_slash && entry.language.is_some())
                    };
                    all.extend(self.file_named(file, &written, stem, false, fits).or_else(as_module));
                }
                End::Name(name) if written.start == Start::Dotted => {
                    all.extend(self.module_named(file, &written, name))
                }
                End::Name(name) => {
                    let fits = |entry: &Entry<'_>| entry.language.is_some() || entry.extension == hash("");
                    all.extend(self.file_named(file, &written, name, true, fits));
                    all.extend(self.folder_named(file, &written, name));
                }
                End::Folder(name) => all.extend(self.folder_named(file, &written, name)),
            }
        }
        for named in &mut all {
            named.targets.retain(|target| *target != file);
        }
        all.retain(|named| !named.targets.is_empty());
        all
    }

    fn file_named(
        &self,
        file: &str,
        written: &Written,
        stem: u32,
        is_module: bool,
        fits: impl Fn(&Entry<'_>) -> bool,
    ) -> Option<Named<'a>> {
        let entries = self.by_stem.get(&stem)?;
        let fits = |entry: &&Entry<'a>| !entry.is_folder && fits(entry);
        let named = |entries: Vec<&Entry<'a>>, fit| {
            let mut targets: Vec<&str> = entries.into_iter().map(|entry| entry.path).collect();
            targets.sort_unstable();
            Some(Named { targets, fit, is_module })
        };
        let is_whole = |entry: &&Entry<'a>| shared_folders(entry.folder, &written.folders) == written.folders.len();
        // A name alone may be joined to any folder, so it leads somewhere for sure only beside its file.
        let is_bare = written.folders.is_empty() && !matches!(written.start, Start::Relative(_));
        for base in bases(file, written, is_module).take(if is_bare { 1 } else { usize::MAX }) {
            let is_there = |entry: &&Entry<'a>| depth(entry.folder) == depth(base) + written.folders.len();
            let found: Vec<_> = under(entries, base).iter().filter(fits).filter(is_there).filter(is_whole).collect();
            if !found.is_empty() {
                return named(found, Fit::Path);
            }
        }
        // Without an extension, it is more often a route, a media type or an id.
        if is_module && (written.start == Start::Slash || Content::of(file) == Content::Data) {
            return None;
        }

        let shared = |entry: &Entry<'a>| shared_folders(entry.folder, &written.folders);
        let most_shared = entries.iter().filter(fits).map(shared).max()?;
        let is_whole = most_shared == written.folders.len();
        if is_module && most_shared == 0 && !(is_whole && written.start == Start::Alias) {
            return None;
        }
        let fitting = |folder| under(entries, folder).iter().filter(fits).filter(|entry| shared(entry) == most_shared);
        let home = self.home_of(file);
        let own_folder = path::parent(file);
        if most_shared == 0 && fitting(home).nth(MOST_NAMESAKES).is_some() {
            let is_for_tests = matches!(self.role_of(file), Role::Test | Role::TestSupport);
            return named(fitting(own_folder).filter(|_| is_for_tests).collect(), Fit::Name);
        }
        let folder = path::ancestors(own_folder).find(|folder| fitting(folder).next().is_some())?;
        let nearest: Vec<_> = fitting(folder).collect();
        match nearest[..] {
            [only] if is_whole && self.home_of(only.path) == home => named(nearest, Fit::Path),
            _ if nearest.len() <= MOST_NAMESAKES || (most_shared > 0 && path::is_inside(folder, home)) => {
                named(nearest, Fit::Name)
            }
            _ => None,
        }
    }

    /// The folder of the package that the file is in, or else the root.
    fn home_of<'f>(&self, file: &'f str) -> &'f str {
        path::ancestors(path::parent(file)).find(|folder| self.package_folders.contains(folder)).unwrap_or_default()
    }

    /// `a.b.c` is a module, or something in the module `a.b`.
    fn module_named(&self, file: &str, written: &Written, name: u32) -> Option<Named<'a>> {
        if !self.languages.iter().any(|language| language.has_dotted_modules) {
            return None;
        }
        let (&module, packages) = written.folders.split_last()?;
        let mut readings = [(name, &written.folders[..]), (module, packages)].into_iter();
        readings.find_map(|(name, packages)| {
            let fits = |entry: &&Entry<'a>| {
                entry.language.is_some_and(|language| language.has_dotted_modules)
                    && shared_folders(entry.folder, packages) == packages.len()
            };
            let entries = self.by_stem.get(&name).filter(|_| !packages.is_empty())?;
            let nearest = |folder| Vec::from_iter(under(entries, folder).iter().filter(fits).map(|entry| entry.path));
            let mut targets = path::ancestors(path::parent(file)).map(nearest).find(|found| !found.is_empty())?;
            targets.sort_unstable();
            Some(Named { targets, fit: Fit::Path, is_module: true })
        })
    }

    fn folder_named(&self, file: &str, written: &Written, name: u32) -> Option<Named<'a>> {
        let entries = self.by_stem.get(&name)?;
        let in_base = |base| {
            under(entries, base).iter().find(|entry| {
                entry.is_folder
                    && depth(entry.folder) == depth(base) + written.folders.len()
                    && shared_folders(entry.folder, &written.folders) == written.folders.len()
            })
        };
        // One word counts from the usual places only, since it is as often the start of a route.
        let is_one_word = written.folders.is_empty() && written.start == Start::Plain;
        let is_usual = |base: &&str| *base == path::parent(file) || self.package_folders.contains(base);
        let folder = bases(file, written, true).filter(|base| !is_one_word || is_usual(base)).find_map(in_base)?.path;
        let counts = self.role_of(file) == Role::Test || !self.is_broad(folder);
        let is_module = matches!(written.end, End::Name(_));
        (counts && !path::is_inside(file, folder)).then(|| Named { targets: vec![folder], fit: Fit::Folder, is_module })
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

/// The folders that a path in `file` may count from, the nearest first.
fn bases<'f>(file: &'f str, written: &Written, may_be_a_route: bool) -> impl Iterator<Item = &'f str> {
    let ups = if let Start::Relative(ups) = written.start { ups.into() } else { 0 };
    let most = if written.start == Start::Slash && may_be_a_route { 1 } else { usize::MAX };
    path::ancestors(path::parent(file)).skip(ups).take(most)
}

/// The order in which all that is below a folder follows that folder.
fn by_parts(left: &str, right: &str) -> std::cmp::Ordering {
    let key = |byte: u8| if byte == b'/' { 0 } else { byte };
    left.bytes().map(key).cmp(right.bytes().map(key))
}

/// Those of the sorted `entries` that are in `folder` or below it.
fn under<'e, 'a>(entries: &'e [Entry<'a>], folder: &str) -> &'e [Entry<'a>] {
    let rest = &entries[entries.partition_point(|entry| by_parts(entry.folder, folder).is_lt())..];
    &rest[..rest.partition_point(|entry| path::is_inside(entry.folder, folder))]
}

fn depth(folder: &str) -> usize {
    if folder.is_empty() { 0 } else { 1 + folder.bytes().filter(|&byte| byte == b'/').count() }
}

/// How many of the last parts of `folder` are the last of the `written` folders.
fn shared_folders(folder: &str, written: &[u32]) -> usize {
    folder.rsplit('/').zip(written.iter().rev()).take_while(|(own, written)| folder_hash(own) == **written).count()
}
