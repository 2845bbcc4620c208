//! Builds the executable so that it also runs on older systems than this one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::MetadataCommand;

use super::platform::Platform;
use crate::{Result, cargo_command, run, workspace};

/// That of CentOS 7, and the oldest that Rust supports.
const OLDEST_GLIBC: &str = "2.17";
pub(super) const OLDEST_MACOS: &str = "11.0";

pub(super) fn executable(platform: &Platform) -> Result<PathBuf> {
    let metadata = MetadataCommand::new().current_dir(workspace()).no_deps().exec()?;
    let folder = metadata.target_directory.into_std_path_buf();
    let target = platform.target;
    let mut command = cargo_command(&["rustc", "--release", "--locked", "--package", "probe", "--bin", "probe"]);
    command.args(["--target", target]);
    let setting = |name: &str| format!("CARGO_TARGET_{}_{name}", target.to_uppercase().replace('-', "_"));
    match platform.os {
        "linux" => {
            if let Some(compiler) = compiler_for_old_glibc(platform, &folder.join("old-glibc"))? {
                command.env(setting("LINKER"), &compiler).env(format!("CC_{}", target.replace('-', "_")), &compiler);
            }
        }
        "darwin" => _ = command.env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS),
        // It then needs no Visual C++ runtime.
        _ => _ = command.env(setting("RUSTFLAGS"), "-C target-feature=+crt-static"),
    }
    if (platform.os, platform.cpu) == ("linux", "x64") {
        // Many crates hold copies of the same generic functions. Rust links with LLD here, which can merge them.
        command.args(["--", "-C", "link-arg=-Wl,--icf=all"]);
    }
    run(&mut command)?;
    Ok(folder.join(target).join("release").join(platform.executable_name()))
}

/// A program needs at least the glibc that it was linked with, so conda-forge's GCC with an old one is installed into `folder`.
fn compiler_for_old_glibc(platform: &Platform, folder: &Path) -> Result<Option<PathBuf>> {
    // Under the name `gcc`, Rust would not link with LLD.
    let compiler = folder.join(format!("bin/{}-conda-linux-gnu-cc", platform.machine));
    if !compiler.exists() && !install_compiler(platform, folder)? {
        return Ok(None);
    }
    // conda-forge adds this file, which makes every program look for libraries in `folder` first, on any machine.
    let specs = Command::new(&compiler).arg("-print-file-name=specs").output()?.stdout;
    let specs = Path::new(str::from_utf8(&specs)?.trim_end());
    if specs.is_absolute() {
        fs::remove_file(specs)?;
    }
    Ok(Some(compiler))
}

/// Returns false if micromamba is missing.
fn install_compiler(platform: &Platform, folder: &Path) -> Result<bool> {
    if Command::new("micromamba").arg("--version").output().is_err() {
        eprintln!(
            "warning: the executable will need this machine's glibc; install micromamba to build for glibc {OLDEST_GLIBC}"
        );
        return Ok(false);
    }
    let subdir = if platform.cpu == "x64" { "linux-64" } else { "linux-aarch64" };
    let packages = [format!("gcc_impl_{subdir}"), format!("sysroot_{subdir}={OLDEST_GLIBC}")];
    let options = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
    run(Command::new("micromamba").args(options).arg(folder).args(packages))?;
    Ok(true)
}
