//! The wheel, which has the executable and pyrefly as scripts, and no Python code.

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::archive::{self, Member};
use super::build::OLDEST_MACOS;
use super::platform::Platform;
use super::{DESCRIPTION, LICENCE, NAME, Release, SUMMARY, VERSION, read};
use crate::{Result, run, workspace};

/// The pin that `--install-tools` installs.
const PYREFLY_PIN: &str = "plugins/python/pyrefly.txt";
/// The minor version of the oldest glibc for which pip knows a tag on both processors.
const OLDEST_TAG: u32 = 17;

pub(super) fn of(release: &Release) -> Result<(String, Vec<u8>)> {
    let stem = format!("{}-{VERSION}", NAME.replace('-', "_"));
    let tag = format!("py3-none-{}", platform_tag(release));
    let [pyrefly, its_licence] = pyrefly(release.platform)?;
    let licences = [&release.licences[..], &[its_licence]].concat();
    let licence_files: String = licences.iter().map(|file| format!("License-File: {}\n", file.path)).collect();
    let metadata = format!(
        "Metadata-Version: 2.4\nName: {NAME}\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense-Expression: {LICENCE}\n\
         {licence_files}Description-Content-Type: text/markdown\n\n{DESCRIPTION}"
    );
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut info = vec![Member::file("METADATA", metadata), Member::file("WHEEL", wheel)];
    info.extend(archive::inside("licenses", licences));

    let mut members = archive::inside(&format!("{stem}.data/scripts"), vec![release.executable_in(""), pyrefly]);
    members.extend(archive::inside(&format!("{stem}.dist-info"), info));
    let line = |Member { path, bytes, .. }: &Member| {
        format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record = format!("{stem}.dist-info/RECORD");
    let lines = members.iter().map(line).collect::<String>();
    members.push(Member::file(&record, format!("{lines}{record},,\n")));
    Ok((format!("{stem}-{tag}.whl"), archive::zip(&members)?))
}

/// The program and its licence. It has a name of its own, and is no dependency, so that the user's pyrefly can be any version.
fn pyrefly(platform: &Platform) -> Result<[Member; 2]> {
    let folder = tempfile::tempdir()?;
    let tag = match platform.os {
        "linux" => format!("manylinux2014_{}", platform.machine),
        "darwin" => format!("macosx_{}_{}", OLDEST_MACOS.replace('.', "_"), platform.machine),
        _ => format!("win_{}", platform.machine),
    };
    let mut pip = Command::new(if cfg!(windows) { "python" } else { "python3" });
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "--no-deps"]);
    pip.args(["--require-hashes", "--only-binary=:all:", "--platform", &tag, "--target"]).arg(folder.path());
    run(pip.arg("--requirement").arg(workspace().join(PYREFLY_PIN)))?;

    let content = |name: &str| {
        let mut entries = WalkDir::new(&folder).into_iter().flatten();
        let found = entries.find(|entry| entry.file_type().is_file() && entry.file_name() == name);
        read(found.ok_or_else(|| format!("pyrefly's wheel for {tag} has no {name}"))?.path())
    };
    let program = if platform.is_windows() { "pyrefly.exe" } else { "pyrefly" };
    Ok([
        Member::executable(format!("probe-{program}"), content(program)?),
        Member::file("LICENSE-pyrefly", content("LICENSE")?),
    ])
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
