//! Everything in the cache is compressed with zstd.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

/// Level 3 would save a twentieth of the bytes, and take half as long again.
const LEVEL: i32 = 1;
/// Nothing in the cache is this large, so it bounds what a damaged file can cost.
const LARGEST: u64 = 4 << 30;

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    thread_local!(static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(LEVEL).expect("the level is valid")));
    COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)).expect("the buffer has room for any outcome")
}

pub(crate) fn decompress(bytes: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok()?.filter(|&size| size <= LARGEST)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(bytes, size as usize)).ok()
}
