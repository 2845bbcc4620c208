//! Writes tar and zip archives. They hold no times or owners, so the same files give the same bytes.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::Result;

/// The start of 2000. Some tools take the time 0 for a mistake.
const TIME: u64 = 946_684_800;

#[derive(Clone)]
pub(super) struct Member {
    pub(super) path: String,
    pub(super) bytes: Vec<u8>,
    mode: u32,
}

impl Member {
    pub(super) fn file(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), mode: 0o644 }
    }

    pub(super) fn executable(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { mode: 0o755, ..Self::file(path, bytes) }
    }
}

pub(super) fn inside(folder: &str, members: Vec<Member>) -> Vec<Member> {
    members.into_iter().map(|member| Member { path: format!("{folder}/{}", member.path), ..member }).collect()
}

pub(super) fn tar_gz(members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for member in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(member.bytes.len() as u64);
        header.set_mode(member.mode);
        header.set_mtime(TIME);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, &member.path, member.bytes.as_slice())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

pub(super) fn zip(members: &[Member]) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for member in members {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        archive.start_file(&member.path, options.unix_permissions(member.mode))?;
        archive.write_all(&member.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
