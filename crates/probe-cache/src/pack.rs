//! Many values in one file, each found by its key.
//!
//! A pack is the length of its table, that table as a sealed entry, and compressed blocks of values. The table has each
//! block's digest, so one value can be read and checked without the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use probe_sdk::Digest;
use rayon::prelude::*;

use crate::compression::{compress, decompress};
use crate::{Entry, Seal};

/// A block ends once it has this many bytes. Larger ones compress better, and cost more for a single value.
const BLOCK_BYTES: usize = 256 << 10;
/// A key, and then the value's block, offset and length.
const ROW: usize = 32 + 3 * 4;
/// A digest and a length.
const BLOCK_ROW: usize = 32 + 4;

pub(crate) struct Pack {
    /// The rows, sorted by key.
    rows: Vec<u8>,
    blocks: Vec<Block>,
    place: Place,
}

enum Place {
    /// It is opened for each block, since a run has more packs than some systems allow open files.
    File(PathBuf),
    Memory(Vec<u8>),
}

struct Block {
    digest: Digest,
    start: u64,
    length: usize,
    /// `None` if it is damaged or gone.
    content: OnceLock<Option<Vec<u8>>>,
}

/// A pack that is ready to be stored.
pub(crate) struct Written {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// Packs `values`, whose keys differ, under a name in `group`. Neighbours share a block, so put similar values together.
pub(crate) fn write(group: &str, values: &[(Digest, &[u8])], seal: Seal) -> Written {
    let mut rows = Vec::with_capacity(values.len());
    let mut runs = Vec::new();
    let mut first = 0;
    let mut offset = 0;
    for (position, (key, value)) in values.iter().enumerate() {
        rows.push((key, [runs.len(), offset, value.len()].map(|number| (number as u32).to_le_bytes())));
        offset += value.len();
        if offset >= BLOCK_BYTES || position + 1 == values.len() {
            runs.push(&values[first..=position]);
            first = position + 1;
            offset = 0;
        }
    }
    let pack_run = |run: &[(Digest, &[u8])]| compress(&Vec::from_iter(run.iter().map(|(_, value)| *value)).concat());
    let blocks: Vec<Vec<u8>> = runs.into_par_iter().map(pack_run).collect();

    rows.sort_unstable();
    let mut table = Vec::with_capacity(rows.len() * ROW + blocks.len() * BLOCK_ROW + 4);
    for (key, numbers) in rows {
        table.extend_from_slice(key.as_bytes());
        table.extend_from_slice(numbers.as_flattened());
    }
    for block in &blocks {
        table.extend_from_slice(Digest::of(block).as_bytes());
        table.extend_from_slice(&(block.len() as u32).to_le_bytes());
    }
    table.extend_from_slice(&(blocks.len() as u32).to_le_bytes());
    let name = format!("{group}/{}", Digest::of(&table));
    let sealed = seal.close(&name, &Entry::plain(table));
    let mut bytes = [&(sealed.len() as u32).to_le_bytes()[..], &sealed].concat();
    blocks.iter().for_each(|block| bytes.extend_from_slice(block));
    Written { name, bytes }
}

impl Pack {
    /// Reads only the table.
    pub(crate) fn open(file: &Path, name: &str, seal: Seal) -> Option<Self> {
        let sealed = read_table(File::open(file).ok()?)?;
        Self::new(sealed, name, seal, Place::File(file.to_owned()))
    }

    pub(crate) fn from_bytes(bytes: Vec<u8>, name: &str, seal: Seal) -> Option<Self> {
        Self::new(read_table(&bytes[..])?, name, seal, Place::Memory(bytes))
    }

    fn new(sealed: Vec<u8>, name: &str, seal: Seal, place: Place) -> Option<Self> {
        let mut start = 4 + sealed.len() as u64;
        let mut rows = seal.open(name, &sealed)?.into_payload();
        let (before, count) = rows.split_last_chunk()?;
        let end_of_rows = before.len().checked_sub(u32::from_le_bytes(*count) as usize * BLOCK_ROW)?;
        let mut blocks = Vec::new();
        for row in before[end_of_rows..].as_chunks::<BLOCK_ROW>().0 {
            let length = number(row, 0);
            blocks.push(Block { digest: key_of(row), start, length, content: OnceLock::new() });
            start += length as u64;
        }
        rows.truncate(end_of_rows);
        Some(Self { rows, blocks, place })
    }

    fn rows(&self) -> &[[u8; ROW]] {
        self.rows.as_chunks().0
    }

    pub(crate) fn len(&self) -> usize {
        self.rows().len()
    }

    /// The number of the row that has `key`.
    pub(crate) fn find(&self, key: Digest) -> Option<usize> {
        let rows = self.rows();
        let wanted = start_of(key.as_bytes());
        let first = rows.partition_point(|row| start_of(row) < wanted);
        let alike = rows[first..].iter().take_while(|row| start_of(*row) == wanted);
        alike.into_iter().position(|row| key_of(row) == key).map(|offset| first + offset)
    }

    pub(crate) fn key(&self, row: usize) -> Digest {
        key_of(&self.rows()[row])
    }

    /// `None` if its block is damaged.
    pub(crate) fn value(&self, row: usize) -> Option<&[u8]> {
        let row = &self.rows()[row];
        self.content(self.blocks.get(number(row, 0))?)?.get(number(row, 1)..)?.get(..number(row, 2))
    }

    /// The numbers of the rows, in the order in which their values were written.
    pub(crate) fn written_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.len());
        order.sort_by_key(|&row| [0, 1].map(|field| number(&self.rows()[row], field)));
        order
    }

    /// It reads every block.
    pub(crate) fn is_intact(&self) -> bool {
        self.blocks.par_iter().all(|block| self.content(block).is_some())
    }

    fn content<'a>(&self, block: &'a Block) -> Option<&'a [u8]> {
        let read = || {
            let mut bytes = Vec::with_capacity(block.length);
            match &self.place {
                Place::Memory(whole) => bytes.extend(whole.get(block.start as usize..)?.get(..block.length)?),
                Place::File(path) => {
                    let mut file = File::open(path).ok()?;
                    file.seek(SeekFrom::Start(block.start)).ok()?;
                    file.take(block.length as u64).read_to_end(&mut bytes).ok()?;
                }
            }
            (Digest::of(&bytes) == block.digest).then(|| decompress(&bytes))?
        };
        block.content.get_or_init(read).as_deref()
    }
}

fn read_table(mut pack: impl Read) -> Option<Vec<u8>> {
    let mut length = [0; 4];
    pack.read_exact(&mut length).ok()?;
    let length = u32::from_le_bytes(length);
    // A damaged length must not reserve gigabytes.
    let mut sealed = Vec::with_capacity(length.min(8 << 20) as usize);
    pack.take(length.into()).read_to_end(&mut sealed).ok()?;
    Some(sealed)
}

fn key_of(row: &[u8]) -> Digest {
    Digest::from_bytes(*row.first_chunk().expect("a row starts with a digest"))
}

/// The first bytes of a key, as a number that sorts as keys do.
pub(crate) fn start_of(key: &[u8]) -> u64 {
    u64::from_be_bytes(*key.first_chunk().expect("a key has 32 bytes"))
}

/// One of the numbers after a row's digest.
fn number(row: &[u8], field: usize) -> usize {
    u32::from_le_bytes(*row[32 + 4 * field..].first_chunk().expect("the row has that field")) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_back_or_missed_whichever_byte_is_damaged() {
        let large = vec![7; BLOCK_BYTES];
        let values = [(Digest::of("a"), &large[..]), (Digest::of("b"), b"second"), (Digest::of("c"), b"")];
        let seal = Seal::signing(b"secret");
        let Written { name, bytes } = write("facts/x", &values, seal);
        let read = |bytes: Vec<u8>, seal| {
            let pack = Pack::from_bytes(bytes, &name, seal);
            values.map(|(key, _)| pack.as_ref().and_then(|pack| Some(pack.value(pack.find(key)?)?.to_owned())))
        };
        assert_eq!(read(bytes.clone(), seal), values.map(|(_, value)| Some(value.to_owned())));
        assert_eq!(read(bytes.clone(), Seal::default()), [None, None, None]);
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 1;
            let found = read(altered, seal);
            assert!(found.contains(&None));
            assert!(
                found.iter().zip(values).all(|(found, (_, value))| found.as_ref().is_none_or(|found| found == value))
            );
        }
    }
}
