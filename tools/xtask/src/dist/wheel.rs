//! The wheel, which has the executable as a script and no Python code.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::archive::{self, Member};
use super::build::OLDEST_MACOS;
use super::{DESCRIPTION, LICENCE, NAME, Release, SUMMARY, VERSION};
use crate::Result;

/// The minor version of the oldest glibc for which pip knows a tag on both processors.
const OLDEST_TAG: u32 = 17;

pub(super) fn of(release: &Release) -> Result<(String, Vec<u8>)> {
    let stem = format!("{}-{VERSION}", NAME.replace('-', "_"));
    let tag = format!("py3-none-{}", platform_tag(release));
    let licence_files: String = release.licences.iter().map(|file| format!("License-File: {}\n", file.path)).collect();
    let metadata = format!(
        "Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense-Expression: {LICENCE}\n\
         {licence_files}Description-Content-Type: text/markdown\n\n{DESCRIPTION}"
    );
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut info = vec![Member::file("METADATA", metadata), Member::file("WHEEL", wheel)];
    info.extend(archive::inside("licenses", release.licences.clone()));

    let mut members = vec![release.executable_in(&format!("{stem}.data/scripts/"))];
    members.extend(archive::inside(&format!("{stem}.dist-info"), info));
    let line = |Member { path, bytes, .. }: &Member| {
        format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record = format!("{stem}.dist-info/RECORD");
    let lines = members.iter().map(line).collect::<String>();
    members.push(Member::file(&record, format!("{lines}{record},,\n")));
    Ok((format!("{stem}-{tag}.whl"), archive::zip(&members)?))
}

fn platform_tag(Release { platform, executable, .. }: &Release) -> String {
    match platform.os {
        "linux" => format!("manylinux_2_{}_{}", glibc_needed_by(executable), platform.machine),
        "darwin" => format!("macosx_{}_{}", OLDEST_MACOS.replace('.', "_"), platform.machine),
        _ => format!("win_{}", platform.machine),
    }
}

/// The minor version. It searches all the bytes, so that the embedded grammar libraries count too.
fn glibc_needed_by(executable: &[u8]) -> u32 {
    const START: &str = "\0GLIBC_2.";
    let minor = |at: usize| {
        let digits = executable[at + START.len()..].split(|byte| !byte.is_ascii_digit()).next()?;
        str::from_utf8(digits).ok()?.parse().ok()
    };
    memchr::memmem::find_iter(executable, START).filter_map(minor).fold(OLDEST_TAG, u32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_follows_the_newest_symbol() {
        assert_eq!(glibc_needed_by(b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.4\0"), 34);
        assert_eq!(glibc_needed_by(b"\0GLIBC_2.3\0"), 17);
    }
}
