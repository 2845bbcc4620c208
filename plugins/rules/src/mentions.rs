//! The passes that read every text file for the paths and the names in it. Answers check each "no" against those.
//!
//! They are two, since nearly every edit changes a file's names and few change its paths.

mod endings;
mod listing;
pub(crate) mod names;
mod written;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Fit, NameMentions, PathMention, PathMentions};
use probe_sdk::mentions::Content;
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{Role, text};

use self::listing::{Listing, Named};
use self::written::ReadPaths;

pub struct PathMentionsProbe;

register!(PathMentionsProbe);

impl Probe for PathMentionsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("path-mentions", "b", "Which files have the path of another in their text")
        .pass()
        .provides(&[PathMentions::KIND])
        .weight(3)
        .rejoins();
    type Config = NoConfig;
    type Slice = PathMentions;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<PathMentions>, ProbeError> {
        let files = cx.files(&Select::all());
        let listing = Listing::new(cx, &files);
        let mut found = Found::default();
        let (sources, others): (Vec<&str>, Vec<&str>) = files
            .iter()
            .filter(|file| Content::of(file).is_searched())
            .partition(|file| listing.language_of(file).is_some());
        found.add(cx, &listing, &ReadPaths::InSource, &sources);
        found.add(cx, &listing, &ReadPaths::Anywhere, &others);
        let prose = found.prose_read_by_tests(&listing);
        found.add(cx, &listing, &ReadPaths::Anywhere, &prose);

        let mention = |(Named { targets, fit, is_module }, by): (Named<'_>, BTreeSet<&str>)| PathMention {
            by: by.into_iter().map(FileId::new).collect(),
            targets: targets.into_iter().map(FileId::new).collect(),
            fit,
            is_module,
        };
        let mentions: Vec<PathMention> = found.by_target.into_iter().map(mention).collect();
        let summary = text::count(mentions.len(), "path");
        Ok(Outcome::new(PathMentions { mentions }).summary(summary).notes(found.unread))
    }
}

#[derive(Default)]
struct Found<'a> {
    /// The files that have each path.
    by_target: BTreeMap<Named<'a>, BTreeSet<&'a str>>,
    unread: Vec<Diagnostic>,
}

impl<'a> Found<'a> {
    fn add(&mut self, cx: &Context, listing: &Listing<'a>, extractor: &ReadPaths, files: &[&'a str]) {
        let read = files.par_iter().zip(cx.extract(extractor, files));
        let named: Vec<_> = read.map(|(file, paths)| Ok(listing.named_by(file, &paths?))).collect();
        for (&file, named) in files.iter().zip(named) {
            match named {
                Ok(named) => {
                    for target in named {
                        self.by_target.entry(target).or_default().insert(file);
                    }
                }
                Err(error) => self.unread.extend(blind_spot(error)),
            }
        }
    }

    /// A test that reads a document may run the commands or the code in it.
    fn prose_read_by_tests(&self, listing: &Listing<'a>) -> Vec<&'a str> {
        let mut prose = BTreeSet::new();
        for (named, by) in self.by_target.iter().filter(|(named, _)| named.fit == Fit::Path) {
            let documents = named.targets.iter().filter(|file| Content::of(file) == Content::Prose);
            prose.extend(documents.filter(|_| by.iter().any(|file| listing.role_of(file) == Role::Test)));
        }
        prose.into_iter().collect()
    }
}

pub struct NameMentionsProbe;

register!(NameMentionsProbe);

impl Probe for NameMentionsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("name-mentions", "b", "Which names each text file has")
        .pass()
        .on_request()
        .provides(&[NameMentions::KIND])
        .weight(3)
        .rejoins();
    type Config = NoConfig;
    type Slice = NameMentions;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<NameMentions>, ProbeError> {
        let mut files = cx.files(&Select::all());
        files.retain(|file| Content::of(file).is_searched());
        let mut mentions = NameMentions::default();
        let mut unread = Vec::new();
        for (file, names) in names::read(cx, &files) {
            match names {
                Ok(names) => mentions.files.push((FileId::new(file), names)),
                Err(error) => unread.extend(blind_spot(error)),
            }
        }
        let summary = text::count(mentions.files.len(), "file");
        Ok(Outcome::new(mentions).summary(summary).notes(unread))
    }
}

/// A file over `max_file_bytes` is data, or else a source file that the provider of its imports reports.
fn blind_spot(error: ReadError) -> Option<Diagnostic> {
    (!error.is_too_large()).then(|| error.into())
}
