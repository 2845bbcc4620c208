//! Remembers what was learnt from a file or folder for as long as its stat data stays the same.
//!
//! It is a hint, local to one machine and safe to lose. It is keyed by the stamp alone, and kept as
//! one sorted table that is searched in place, so loading it costs a read and a checksum.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use probe_os::Stat;
use probe_sdk::Digest;

const MAGIC: &[u8; 8] = b"probeSM1";
const HEADER: usize = MAGIC.len() + 32 + 4;
const KEY: usize = 40;
/// A key, then the offset and length of its value.
const RECORD: usize = KEY + 8;
/// Something changed this recently could change again without its timestamps showing it.
const SETTLING_TIME: Duration = Duration::from_secs(2);

type Key = [u8; KEY];

/// The inode, device, size, mtime and ctime of a file or folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    key: Key,
    last_change: i64,
}

impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        let fields = [stat.inode as i64, stat.device as i64, stat.size as i64, stat.modified_ns, stat.changed_ns];
        let mut key = [0; KEY];
        key.copy_from_slice(fields.map(i64::to_be_bytes).as_flattened());
        Self { key, last_change: stat.modified_ns.max(stat.changed_ns) }
    }

    /// The stamp of what `path` leads to.
    pub fn at(path: &std::path::Path) -> Option<Self> {
        Stat::at(path).ok().map(|stat| Self::of(&stat))
    }

    /// The stamp of `path` itself, even if it is a link.
    pub fn without_following(path: &std::path::Path) -> Option<Self> {
        Stat::without_following(path).ok().map(|stat| Self::of(&stat))
    }

    /// Whether it is old enough to vouch for the content: a later write could not have the same timestamps.
    pub fn is_settled(&self) -> bool {
        self.last_change < settled_before()
    }
}

fn settled_before() -> i64 {
    (SystemTime::now() - SETTLING_TIME).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}

pub struct StatMemo {
    stored: Vec<u8>,
    used: Vec<AtomicBool>,
    learnt: Mutex<Vec<(Key, Vec<u8>)>>,
    /// How much of that has been stored.
    saved: AtomicUsize,
    settled_before: i64,
}

impl StatMemo {
    /// Opens what [`to_bytes`](Self::to_bytes) returned. Anything else gives an empty memo.
    pub fn from_bytes(stored: Vec<u8>) -> Self {
        let count = stored
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.split_first_chunk::<32>())
            .filter(|(checksum, body)| Digest::of(body).as_bytes() == *checksum)
            .and_then(|(_, body)| Some(u32::from_le_bytes(*body.first_chunk()?) as usize))
            .filter(|count| HEADER + count * RECORD <= stored.len());

        Self {
            stored: if count.is_some() { stored } else { Vec::new() },
            used: (0..count.unwrap_or(0)).map(|_| AtomicBool::new(false)).collect(),
            learnt: Mutex::default(),
            saved: AtomicUsize::new(0),
            settled_before: settled_before(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.used.is_empty()
    }

    pub fn get(&self, stamp: &Stamp) -> Option<&[u8]> {
        let records = self.records();
        let index = records.binary_search_by(|record| inode(record).cmp(&inode(&stamp.key))).ok()?;
        let value = self.value(&records[index]).filter(|_| records[index][..KEY] == stamp.key)?;
        self.used[index].store(true, Ordering::Relaxed);
        Some(value)
    }

    /// Remembers `value`, unless the stamp is too recent to vouch for it. The stamp must have been
    /// taken before the value was read.
    pub fn put(&self, stamp: &Stamp, value: &[u8]) {
        if stamp.last_change < self.settled_before && self.get(stamp) != Some(value) {
            self.learnt.lock().unwrap_or_else(PoisonError::into_inner).push((stamp.key, value.to_owned()));
        }
    }

    /// The memo to store, if it has learnt anything since the last call.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let learnt = self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
        if self.saved.swap(learnt.len(), Ordering::Relaxed) == learnt.len() {
            return None;
        }
        // What this run did not use may belong to a probe that did not run, so it goes only when
        // there is a lot of it.
        let is_used = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        let used = self.used.iter().filter(|flag| is_used(flag)).count();
        let keep_unused = self.used.len() <= 2 * (used + learnt.len()) + 20_000;
        let kept = self.records().iter().zip(&self.used).filter(|(_, flag)| keep_unused || is_used(flag));
        let mut entries: Vec<(&[u8], &[u8])> = learnt.iter().map(|(key, value)| (&key[..], &value[..])).collect();
        entries.extend(kept.filter_map(|(record, _)| Some((&record[..KEY], self.value(record)?))));
        entries.sort_by_key(|(key, _)| inode(key));
        entries.dedup_by_key(|(key, _)| inode(key));

        let mut bytes = [&MAGIC[..], &[0; 32], &(entries.len() as u32).to_le_bytes()].concat();
        let mut offset = HEADER + entries.len() * RECORD;
        for (key, value) in &entries {
            bytes.extend_from_slice(key);
            bytes.extend_from_slice([offset as u32, value.len() as u32].map(u32::to_le_bytes).as_flattened());
            offset += value.len();
        }
        entries.iter().for_each(|(_, value)| bytes.extend_from_slice(value));
        let checksum = Digest::of(&bytes[HEADER - 4..]);
        bytes[MAGIC.len()..HEADER - 4].copy_from_slice(checksum.as_bytes());
        Some(bytes)
    }

    fn records(&self) -> &[[u8; RECORD]] {
        self.stored.get(HEADER..HEADER + self.used.len() * RECORD).unwrap_or_default().as_chunks().0
    }

    fn value(&self, record: &[u8; RECORD]) -> Option<&[u8]> {
        let number = |at: usize| Some(u32::from_le_bytes(*record[at..].first_chunk()?) as usize);
        self.stored.get(number(KEY)?..)?.get(..number(KEY + 4)?)
    }
}

/// The inode and device at the start of a key. The table holds one record for each.
fn inode(key: &[u8]) -> u128 {
    key.first_chunk().map_or(0, |start| u128::from_be_bytes(*start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamp(inode: u8, ctime: u8) -> Stamp {
        let mut key = [inode; KEY];
        key[KEY - 1] = ctime;
        Stamp { key, last_change: 0 }
    }

    #[test]
    fn a_newer_stamp_replaces_the_older_one() {
        let first = StatMemo::from_bytes(Vec::new());
        first.put(&stamp(2, 0), b"old");
        first.put(&stamp(1, 0), b"other");
        let second = StatMemo::from_bytes(first.to_bytes().unwrap());
        assert_eq!((second.get(&stamp(2, 0)), second.get(&stamp(2, 1))), (Some(&b"old"[..]), None));
        assert_eq!(second.to_bytes(), None);

        second.put(&stamp(2, 1), b"new");
        let third = StatMemo::from_bytes(second.to_bytes().unwrap());
        let found = [stamp(2, 0), stamp(2, 1), stamp(1, 0)].map(|stamp| third.get(&stamp));
        assert_eq!(found, [None, Some(&b"new"[..]), Some(b"other")]);
    }

    #[test]
    fn a_file_changed_just_now_is_not_remembered() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let memo = StatMemo::from_bytes(Vec::new());
        memo.put(&Stamp::at(file.path()).unwrap(), b"digest");
        assert_eq!(memo.to_bytes(), None);
    }

    #[test]
    fn any_damage_empties_it() {
        let memo = StatMemo::from_bytes(Vec::new());
        memo.put(&stamp(1, 0), b"value");
        let bytes = memo.to_bytes().unwrap();
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 1;
            assert_eq!(StatMemo::from_bytes(altered).get(&stamp(1, 0)), None);
            assert_eq!(StatMemo::from_bytes(bytes[..at].to_vec()).get(&stamp(1, 0)), None);
        }
    }
}
