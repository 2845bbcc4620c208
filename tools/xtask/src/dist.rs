//! `cargo xtask dist`: the release archive, the npm packages and the wheel for one platform.

mod archive;
mod build;
mod licences;
mod npm;
mod platform;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::archive::Member;
use self::platform::Platform;
use crate::{Result, workspace};

/// The name on npm and PyPI, where `probe` is taken.
const NAME: &str = "repo-probe";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCE: &str = env!("CARGO_PKG_LICENSE");
const SUMMARY: &str = "Answers what imports this, which tests a change reaches, and whether the index can be trusted";
/// The page that the registries show.
const DESCRIPTION: &str = include_str!("../../package/README.md");

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The target triple
    #[arg(long, default_value = probe_grammar::TARGET)]
    target: String,
    /// Package this executable instead of building one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The folder for the packages [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What every package for the platform holds.
struct Release {
    platform: &'static Platform,
    executable: Vec<u8>,
    licences: Vec<Member>,
}

pub(crate) fn run(options: Options) -> Result {
    let platform = Platform::of(&options.target)?;
    let binary = options.binary.map_or_else(|| build::executable(platform), Ok)?;
    let release = Release { platform, executable: read(&binary)?, licences: licences::of(platform)? };

    let (archive_name, archive) = release.archive()?;
    let digest: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    let checksum = (format!("{archive_name}.sha256"), format!("{digest}  {archive_name}\n").into_bytes());
    let files =
        [(archive_name, archive), checksum, npm::launcher()?, npm::platform_package(&release)?, wheel::of(&release)?];

    let folder = options.out.unwrap_or_else(|| workspace().join("target/dist"));
    fs::create_dir_all(&folder)?;
    for (name, bytes) in files {
        fs::write(folder.join(&name), bytes)?;
        println!("{}", folder.join(name).display());
    }
    Ok(())
}

impl Release {
    fn archive(&self) -> Result<(String, Vec<u8>)> {
        let folder = format!("probe-{VERSION}-{}", self.platform.target);
        let mut members = vec![self.executable_in(""), Member::file("README.md", DESCRIPTION)];
        members.extend(self.licences.clone());
        let members = archive::inside(&folder, members);
        Ok(if self.platform.is_windows() {
            (format!("{folder}.zip"), archive::zip(&members)?)
        } else {
            (format!("{folder}.tar.gz"), archive::tar_gz(&members)?)
        })
    }

    /// `folder` is empty or ends in a slash.
    fn executable_in(&self, folder: &str) -> Member {
        Member::executable(format!("{folder}{}", self.platform.executable_name()), self.executable.clone())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}
