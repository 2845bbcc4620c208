//! How summaries are kept, and how a probe gets at one part of them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use probe_sdk::prelude::*;
use rayon::prelude::*;
use serde::{Deserializer, Serializer};
use serde_bytes::ByteBuf;

use crate::summary::{Forecast, ParsedFile, Part, SLOTS, Slot, Summarise};
use crate::syntax::is_declaration_file;

/// The part `P` of each of `paths`, which are source files.
pub(crate) fn read<P: Part>(cx: &Context, paths: &[&str]) -> Vec<Result<P, ReadError>> {
    let mut parts: Vec<Option<Result<P, ReadError>>> = paths.iter().map(|_| None).collect();
    for (only_declares, positions) in grouped(paths, is_declaration_file) {
        let extractor = ReadPart::<P> { only_declares, part: PhantomData };
        let read = cx.extract(&extractor, &Vec::from_iter(positions.iter().map(|&position| paths[position])));
        for (position, part) in positions.into_iter().zip(read) {
            parts[position] = Some(part.map(|Packed(part)| part));
        }
    }
    parts.into_iter().flatten().collect()
}

/// The positions among `paths`, by their keys.
fn grouped<K: Ord>(paths: &[&str], key: impl Fn(&str) -> K) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for (position, path) in paths.iter().enumerate() {
        groups.entry(key(path)).or_default().push(position);
    }
    groups
}

/// Like [`read`], for one file. `None` if it cannot be read, which the import graph reports.
pub(crate) fn read_one<P: Part>(cx: &Context, path: &str) -> Option<P> {
    read(cx, &[path]).pop()?.ok()
}

/// Like [`read`], for a file that is ignored or excluded. It is parsed each time.
pub(crate) fn read_unlisted<P: Part>(cx: &Context, path: &str) -> Result<P, ReadError> {
    let extractor = ReadPart::<P> { only_declares: is_declaration_file(path), part: PhantomData };
    Ok(cx.unlisted().extract(&extractor, path)?.0)
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    stored: [Option<ByteBuf>; SLOTS],
    #[serde(skip)]
    for_this_run: Vec<(Slot, ByteBuf)>,
}

impl Summary {
    pub(super) fn add<P: Part>(&mut self, file: &ParsedFile<'_, '_>, source: &Source<'_>) {
        let part = P::read(file);
        if part.may_be_stored(source) {
            self.stored[P::SLOT as usize] = Some(pack(&part));
        } else {
            self.for_this_run.push((P::SLOT, pack(&part)));
        }
    }

    fn part<P: Part>(&self) -> Option<P> {
        let unstored = || self.for_this_run.iter().find(|(slot, _)| *slot == P::SLOT).map(|(_, bytes)| bytes);
        self.stored[P::SLOT as usize].as_ref().or_else(unstored).map(unpack)
    }
}

/// Borsh puts zeros before each string, so the engine's search for repeated credentials sees where one starts.
fn pack(part: &impl Part) -> ByteBuf {
    let mut bytes = Vec::with_capacity(64);
    part.serialize(&mut bytes).expect("a part has only strings and integers");
    ByteBuf::from(bytes)
}

fn unpack<P: Part>(bytes: &ByteBuf) -> P {
    borsh::from_slice(bytes).expect("the cache holds only what this build has packed")
}

/// Takes one part from each file's summary, so that a probe depends on no other. A part that is lacking costs a parse.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct ReadPart<P> {
    only_declares: bool,
    #[serde(skip)]
    part: PhantomData<fn() -> P>,
}

impl<P: Part> Extractor for ReadPart<P> {
    type Facts = Packed<P>;

    fn borrow(&self, cx: &Context, paths: &[&str]) -> Vec<Result<Option<Packed<P>>, ReadError>> {
        let of_run = Forecast::of_run(cx);
        let mut parts: Vec<_> = paths.iter().map(|_| Ok(None)).collect();
        for (summarise, positions) in grouped(paths, |path| Summarise::of(path, of_run)) {
            let summaries =
                cx.extract_shared(&summarise, &Vec::from_iter(positions.iter().map(|&position| paths[position])));
            let read: Vec<_> = summaries.into_par_iter().map(|summary| Ok(summary?.part().map(Packed))).collect();
            for (position, part) in positions.into_iter().zip(read) {
                parts[position] = part;
            }
        }
        parts
    }

    fn extract(&self, source: &Source<'_>) -> Packed<P> {
        ParsedFile::with(source.text(), source.extension(), self.only_declares, |file| Packed(P::read(file)))
    }

    fn may_cache(&self, source: &Source<'_>, Packed(part): &Packed<P>) -> bool {
        part.may_be_stored(source)
    }

    fn positions(Packed(part): &mut Packed<P>, visitor: &mut PositionVisitor) {
        part.positions(visitor);
    }
}

/// A part that serde takes for its packed bytes.
pub(super) struct Packed<P>(P);

impl<P: Part> Serialize for Packed<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&pack(&self.0))
    }
}

impl<'de, P: Part> Deserialize<'de> for Packed<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(unpack(&ByteBuf::deserialize(deserializer)?)))
    }
}
