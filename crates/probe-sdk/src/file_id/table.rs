//! The binary form of an id. Within one value, a path is written out once, and from then on by its number.

use std::cell::RefCell;
use std::io;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;

use super::FileId;

/// In the place of a number, it says that the path follows.
const WRITTEN_OUT: u32 = u32::MAX;

#[derive(Default)]
struct Table {
    /// By the address of the interned path.
    written: FxHashMap<usize, u32>,
    read: Vec<FileId>,
}

// Borsh passes no state along.
thread_local!(static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) });

/// Gives a table of its own to `convert`, which writes or reads one value. Without a table, every path is written out.
pub(crate) fn with_table<T>(convert: impl FnOnce() -> T) -> T {
    let outer = TABLE.replace(Some(Table::default()));
    let converted = convert();
    TABLE.set(outer);
    converted
}

impl BorshSerialize for FileId {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        let number = TABLE.with_borrow_mut(|table| {
            let written = &mut table.as_mut()?.written;
            let next = written.len() as u32;
            Some(*written.entry(self.as_ptr().addr()).or_insert(next)).filter(|&number| number != next)
        });
        match number {
            Some(number) => number.serialize(writer),
            None => (WRITTEN_OUT, self.as_str()).serialize(writer),
        }
    }
}

impl BorshDeserialize for FileId {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let number = u32::deserialize_reader(reader)?;
        if number != WRITTEN_OUT {
            let known = TABLE.with_borrow(|table| table.as_ref()?.read.get(number as usize).copied());
            return known.ok_or_else(|| io::ErrorKind::InvalidData.into());
        }
        let file = Self::from(String::deserialize_reader(reader)?);
        TABLE.with_borrow_mut(|table| table.iter_mut().for_each(|table| table.read.push(file)));
        Ok(file)
    }
}
