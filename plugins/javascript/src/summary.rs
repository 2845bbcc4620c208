//! What one parse of a source file tells: the only reading of scripts besides the import graph and patterns.
//!
//! A summary has one [`Part`] for each kind of question, and is cached as a whole. The parts are kept as bytes, so a
//! probe decodes only the one that it asks for. A part is absent if nothing was likely to need it, or if it quotes a
//! secret and so was not stored. Whoever asks for it then has the file parsed again, and gets the same answer.

mod commonjs;
mod erasure;
mod exports;
mod file;
pub(crate) mod imports;
pub(crate) mod linkage;
mod members;
pub(crate) mod module;
pub(crate) mod reflection;
pub(crate) mod top_level;

use std::marker::PhantomData;

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::prelude::*;
use rayon::prelude::*;
use serde_bytes::ByteBuf;

pub(crate) use self::file::{ParsedFile, Place};
use self::linkage::Linkage;
use self::module::Module;
use self::reflection::Sites;
use self::top_level::TopLevel;
use crate::syntax::is_declaration_file;

/// One part of a summary.
pub(crate) trait Part: BorshSerialize + BorshDeserialize + Send {
    const SLOT: Slot;

    fn read(file: &ParsedFile<'_, '_>) -> Self;

    /// A part that quotes or hashes strings may be stored only if its file has no secret.
    fn may_be_stored(&self, _source: &Source<'_>) -> bool {
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Module,
    Linkage,
    TopLevel,
    Reflection,
}

const SLOTS: usize = Slot::Reflection as usize + 1;

/// The part `P` of each of `paths`, which are source files.
pub(crate) fn read<P: Part>(cx: &Context, paths: &[&str]) -> Vec<Result<P, ReadError>> {
    let read_all = |paths: Vec<&str>, only_declares: bool| {
        if paths.is_empty() {
            return Vec::new().into_iter();
        }
        let summaries = cx.extract_shared(&Summarise { only_declares }, &paths);
        let parts: Vec<_> = summaries.into_par_iter().map(|summary| Ok(summary?.part::<P>())).collect();
        let is_absent = |(_, part): &(&&str, &Result<Option<P>, ReadError>)| matches!(part, Ok(None));
        let absent: Vec<&str> = paths.iter().zip(&parts).filter(is_absent).map(|(path, _)| *path).collect();
        let again = ReadAgain::<P> { only_declares, part: PhantomData };
        let mut again = if absent.is_empty() { Vec::new() } else { cx.extract(&again, &absent) }.into_iter();
        let complete = |part: Result<Option<P>, ReadError>| match part? {
            Some(part) => Ok(part),
            None => Ok(unpack(&again.next().expect("each absent part was read again")?)),
        };
        parts.into_iter().map(complete).collect::<Vec<_>>().into_iter()
    };
    let (declaring, ordinary) = paths.iter().partition(|path| is_declaration_file(path));
    let mut declaring = read_all(declaring, true);
    let mut ordinary = read_all(ordinary, false);
    paths.iter().filter_map(|path| if is_declaration_file(path) { declaring.next() } else { ordinary.next() }).collect()
}

/// Like [`read`], for one file. `None` if it cannot be read, which the import graph reports.
pub(crate) fn read_one<P: Part>(cx: &Context, path: &str) -> Option<P> {
    read(cx, &[path]).pop()?.ok()
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    stored: [Option<ByteBuf>; SLOTS],
    #[serde(skip)]
    for_this_run: Vec<(Slot, ByteBuf)>,
}

impl Summary {
    fn add<P: Part>(&mut self, file: &ParsedFile<'_, '_>, source: &Source<'_>) {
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

fn pack(part: &impl Part) -> ByteBuf {
    ByteBuf::from(borsh::to_vec(part).expect("a part has only strings and integers"))
}

fn unpack<P: Part>(bytes: &ByteBuf) -> P {
    borsh::from_slice(bytes).expect("the cache holds only what this build has packed")
}

#[derive(Serialize)]
struct Summarise {
    /// An extractor sees no path, and the extension does not tell a declaration file.
    only_declares: bool,
}

impl Extractor for Summarise {
    type Facts = Summary;

    fn extract(&self, source: &Source<'_>) -> Summary {
        ParsedFile::with(source.text(), source.extension(), self.only_declares, |file| {
            let mut summary = Summary::default();
            summary.add::<Module>(file, source);
            summary.add::<Linkage>(file, source);
            summary.add::<TopLevel>(file, source);
            summary.add::<Sites>(file, source);
            summary
        })
    }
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
