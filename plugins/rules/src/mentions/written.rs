//! The paths in one file, as they are cached: with a hash in the place of each word, since any string may be a secret.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::mentions::{self, Quoting, WrittenPath, hash};
use probe_sdk::path;
use probe_sdk::prelude::*;
use probe_sdk::secrets::{self, TextKind};

#[derive(Serialize, Deserialize)]
pub(super) enum ReadPaths {
    InSource,
    Anywhere,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Paths {
    /// A list of [`Written`], sorted.
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
    /// One of them is part of what looks like a secret.
    #[serde(skip)]
    has_secret: bool,
}

impl Paths {
    pub(super) fn unpack(&self) -> Vec<Written> {
        borsh::from_slice(&self.packed).unwrap_or_default()
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Written {
    pub(super) start: Start,
    pub(super) folders: Vec<u32>,
    pub(super) end: End,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) enum Start {
    /// With a name.
    Plain,
    /// With `./`, or with so many `../`.
    Relative(u8),
    /// With a slash. What came before may be a variable or a host, or it is a route.
    Slash,
    /// With a sign that stands for some folder, as in `@/` and `~/`.
    Alias,
    /// It has dots in the place of slashes, as `shop.cart` has.
    Dotted,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) enum End {
    /// The whole name may also be that of a module, as `cart.service` is.
    File {
        stem: u32,
        extension: u32,
        whole: u32,
    },
    /// It has no extension, so it may be a module, a program or a folder.
    Name(u32),
    Folder(u32),
}

register_extractor!(ReadPaths);

impl Extractor for ReadPaths {
    type Facts = Paths;

    fn extract(&self, source: &Source<'_>) -> Paths {
        let text = source.text();
        let quoting = if matches!(self, Self::InSource) { Quoting::Source } else { Quoting::Free };
        let mut found = if mentions::is_binary(text) { Vec::new() } else { mentions::paths(text, quoting) };
        found.retain(|found| !found.parts.contains(&path::INSTALLED_FOLDER));
        if found.is_empty() {
            return Paths::default();
        }

        let secrets = secrets_around(text, &found);
        let mut all = Vec::new();
        let mut has_secret = false;
        for found in &found {
            let next_secret = secrets.get(secrets.partition_point(|secret| secret.end <= found.range.start));
            let is_secret = next_secret.is_some_and(|secret| secret.start < found.range.end);
            let written = Written::new(found);
            // A key in base64 has slashes, but no extension.
            if is_secret && !matches!(written.end, End::File { .. }) {
                continue;
            }
            has_secret |= is_secret;
            all.push(written);
            if quoting == Quoting::Free {
                all.extend(Written::dotted(found));
            }
        }
        all.sort_unstable();
        all.dedup();
        Paths { packed: borsh::to_vec(&all).expect("a vector takes any bytes"), has_secret }
    }

    fn may_cache(&self, _: &Source<'_>, paths: &Paths) -> bool {
        !paths.has_secret
    }
}

/// What looks like a secret near one of the `paths`. Searching all of the text would take longer than the rest of this work.
fn secrets_around(text: &str, paths: &[WrittenPath<'_>]) -> Vec<Range<usize>> {
    // A value may stand on the line after its name.
    const BEFORE: usize = 100;
    const AFTER: usize = 40;
    let mut near = String::new();
    // Where each piece starts, in `near` and in `text`.
    let mut pieces: Vec<(usize, usize)> = Vec::new();
    let mut copied = 0;
    for WrittenPath { range, .. } in paths {
        let start = text.floor_char_boundary(range.start.saturating_sub(BEFORE)).max(copied);
        if start > copied || pieces.is_empty() {
            near.push('\n');
            pieces.push((near.len(), start));
        }
        copied = text.ceil_char_boundary(range.end + AFTER).max(start);
        near.push_str(&text[start..copied]);
    }
    let in_text = |span: Range<usize>| {
        let (in_near, start) = pieces[pieces.partition_point(|(in_near, _)| *in_near <= span.start).saturating_sub(1)];
        let start = start + span.start.saturating_sub(in_near);
        start..start + span.len()
    };
    secrets::find(&near, TextKind::Settings).into_iter().map(in_text).collect()
}

impl Written {
    fn new(found: &WrittenPath<'_>) -> Self {
        let (&name, folders) = found.parts.split_last().expect("a path has a part");
        let mut start = if folders.first() == Some(&"") { Start::Slash } else { Start::Plain };
        let mut ups = 0_u8;
        let mut hashes = Vec::new();
        for &folder in folders {
            match folder {
                "" => {}
                "." | ".." if hashes.is_empty() => {
                    ups = ups.saturating_add(u8::from(folder == ".."));
                    start = Start::Relative(ups);
                }
                "." => {}
                ".." => _ = hashes.pop(),
                "@" | "~" | "~~" => start = Start::Alias,
                _ => hashes.push(folder_hash(folder)),
            }
        }
        let end = match name.rsplit_once('.') {
            _ if found.is_folder => End::Folder(hash(name)),
            Some((stem, extension)) => End::File { stem: hash(stem), extension: hash(extension), whole: hash(name) },
            None => End::Name(hash(name)),
        };
        Self { start, folders: hashes, end }
    }

    /// The same word read as the name of a module.
    fn dotted(found: &WrittenPath<'_>) -> Option<Self> {
        let [word] = found.parts[..] else { return None };
        let (folders, name) = word.rsplit_once('.').filter(|_| !found.is_folder && !word.starts_with(['.', '*']))?;
        Some(Self { start: Start::Dotted, folders: folders.split('.').map(hash).collect(), end: End::Name(hash(name)) })
    }
}

/// An alias of a folder is often its name after a sign, as `$lib` is.
pub(super) fn folder_hash(name: &str) -> u32 {
    hash(name.trim_start_matches(['@', '$', '~']))
}
