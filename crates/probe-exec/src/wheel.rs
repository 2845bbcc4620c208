//! Reads a program's version from the wheel that installed it, which costs no process.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) struct Wheel {
    pub(crate) version: String,
    /// The folder above the program's.
    prefix: PathBuf,
}

impl Wheel {
    /// The one installed wheel called `name` whose record has `program`, at the size that it has now.
    pub(crate) fn of(program: &Path, name: &str) -> Option<Self> {
        let program = probe_os::canonical(program).ok()?;
        let prefix = program.parent()?.parent()?;
        let size = program.metadata().ok()?.len().to_string();
        let by_version = entries(&prefix.join("lib")).into_iter().filter(|folder| !folder.is_symlink());
        let sites = by_version.chain([prefix.join("Lib")]).map(|folder| folder.join("site-packages"));
        let mut versions = sites.flat_map(|site| entries(&site)).filter_map(|folder| {
            let version =
                folder.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?.strip_suffix(".dist-info")?;
            let is_the_program = |line: &str| {
                let (file, rest) = line.split_once(',').unwrap_or_default();
                rest.rsplit(',').next() == Some(&size)
                    && probe_os::canonical(&folder.with_file_name(file)).is_ok_and(|file| file == program)
            };
            fs::read_to_string(folder.join("RECORD")).ok()?.lines().any(is_the_program).then(|| version.to_owned())
        });
        let version = versions.next()?;
        versions.next().is_none().then(|| Self { version, prefix: prefix.to_owned() })
    }

    /// Lets a program that was installed for one user find its code without that user's home folder.
    pub(crate) fn into_variable(self) -> (OsString, OsString) {
        ("PYTHONUSERBASE".into(), self.prefix.into())
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_counts_only_while_the_record_fits_the_program() {
        let prefix = tempfile::tempdir().unwrap();
        let program = prefix.path().join("bin/tool");
        let about = prefix.path().join("lib/v3/site-packages/tool-1.2.dist-info");
        for folder in [program.parent().unwrap(), &about] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(about.join("RECORD"), "tool/main,sha256=a,4\n../../../bin/tool,sha256=b,4\n").unwrap();
        fs::write(&program, "code").unwrap();
        assert_eq!(Wheel::of(&program, "tool").unwrap().version, "1.2");
        assert!(Wheel::of(&program, "other").is_none());
        fs::write(&program, "a wrapper").unwrap();
        assert!(Wheel::of(&program, "tool").is_none());
    }
}
