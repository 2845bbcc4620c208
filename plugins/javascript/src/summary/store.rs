//! How summaries are kept, and how a probe gets at one part of them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use probe_sdk::prelude::*;
use rayon::prelude::*;
use serde_bytes::ByteBuf;

use crate::summary::{Forecast, ParsedFile, Part, SLOTS, Slot, Summarise};
use crate::syntax::is_declaration_file;

/// The part `P` of each of `paths`, which are source files.
pub(crate) fn read<P: Part>(cx: &Context, paths: &[&str]) -> Vec<Result<P, ReadError>> {
    let of_run = Forecast::of_run(cx);
    let mut parts: Vec<Result<Option<P>, ReadError>> = paths.iter().map(|_| Ok(None)).collect();
    for (summarise, positions) in grouped(0..paths.len(), |position| Summarise::of(paths[position], of_run)) {
        let summaries =
            cx.extract_shared(&summarise, &Vec::from_iter(positions.iter().map(|&position| paths[position])));
        let read: Vec<_> = summaries.into_par_iter().map(|summary| Ok(summary?.part())).collect();
        for (position, part) in positions.into_iter().zip(read) {
            parts[position] = part;
        }
    }
    let absent = (0..paths.len()).filter(|&position| matches!(parts[position], Ok(None)));
    for (only_declares, positions) in grouped(absent, |position| is_declaration_file(paths[position])) {
        let again = ReadAgain::<P> { only_declares, part: PhantomData };
        let read = cx.extract(&again, &Vec::from_iter(positions.iter().map(|&position| paths[position])));
        for (position, bytes) in positions.into_iter().zip(read) {
            parts[position] = bytes.map(|bytes| Some(unpack(&bytes)));
        }
    }
    parts.into_iter().map(|part| Ok(part?.expect("each absent part was read again"))).collect()
}

fn grouped<K: Ord>(positions: impl Iterator<Item = usize>, key: impl Fn(usize) -> K) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for position in positions {
        groups.entry(key(position)).or_default().push(position);
    }
    groups
}

/// Like [`read`], for one file. `None` if it cannot be read, which the import graph reports.
pub(crate) fn read_one<P: Part>(cx: &Context, path: &str) -> Option<P> {
    read(cx, &[path]).pop()?.ok()
}

/// Like [`read`], for a file that is ignored or excluded. It is parsed each time.
pub(crate) fn read_unlisted<P: Part>(cx: &Context, path: &str) -> Result<P, ReadError> {
    let again = ReadAgain::<P> { only_declares: is_declaration_file(path), part: PhantomData };
    Ok(unpack(&cx.unlisted().extract(&again, path)?))
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    stored: [Option<ByteBuf>; SLOTS],
    #[serde(skip)]
    for_this_run: Vec<(Slot, ByteBuf)>,
}

impl Summary {
    pub(super) fn add<P: Part>(&mut self, file: &ParsedFile<'_, '_>, source: &Source<'_>) -> P {
        let part = P::read(file);
        if part.may_be_stored(source) {
            self.stored[P::SLOT as usize] = Some(pack(&part));
        } else {
            self.for_this_run.push((P::SLOT, pack(&part)));
        }
        part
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

/// Reads a part that a summary lacks.
#[derive(Serialize)]
#[serde(bound = "")]
struct ReadAgain<P> {
    only_declares: bool,
    #[serde(skip)]
    part: PhantomData<fn() -> P>,
}

impl<P: Part> Extractor for ReadAgain<P> {
    type Facts = ByteBuf;

    fn extract(&self, source: &Source<'_>) -> ByteBuf {
        ParsedFile::with(source.text(), source.extension(), self.only_declares, |file| pack(&P::read(file)))
    }

    fn may_cache(&self, source: &Source<'_>, bytes: &ByteBuf) -> bool {
        unpack::<P>(bytes).may_be_stored(source)
    }
}
