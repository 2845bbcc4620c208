//! The platforms that have packages, with the names that Rust, npm and PyPI give them.

use crate::Result;

pub(super) struct Platform {
    pub(super) target: &'static str,
    /// As Node's `process.platform`.
    pub(super) os: &'static str,
    /// As Node's `process.arch`.
    pub(super) cpu: &'static str,
    /// The last part of a wheel's tag.
    pub(super) machine: &'static str,
}

const fn platform(target: &'static str, os: &'static str, cpu: &'static str, machine: &'static str) -> Platform {
    Platform { target, os, cpu, machine }
}

pub(super) static PLATFORMS: [Platform; 5] = [
    platform("x86_64-unknown-linux-gnu", "linux", "x64", "x86_64"),
    platform("aarch64-unknown-linux-gnu", "linux", "arm64", "aarch64"),
    platform("x86_64-apple-darwin", "darwin", "x64", "x86_64"),
    platform("aarch64-apple-darwin", "darwin", "arm64", "arm64"),
    platform("x86_64-pc-windows-msvc", "win32", "x64", "amd64"),
];

impl Platform {
    pub(super) fn of(target: &str) -> Result<&'static Self> {
        let targets = PLATFORMS.each_ref().map(|platform| platform.target).join(", ");
        let found = PLATFORMS.iter().find(|platform| platform.target == target);
        Ok(found.ok_or_else(|| format!("there are no packages for {target}; pass one of {targets} as --target"))?)
    }

    pub(super) fn is_windows(&self) -> bool {
        self.os == "win32"
    }

    pub(super) fn executable_name(&self) -> &'static str {
        if self.is_windows() { "probe.exe" } else { "probe" }
    }

    pub(super) fn npm_name(&self) -> String {
        format!("{}-{}-{}", super::NAME, self.os, self.cpu)
    }
}
