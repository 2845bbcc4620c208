//! The licences of probe, and of all that is linked into it.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::{MetadataCommand, Package};
use walkdir::WalkDir;

use super::archive::Member;
use super::platform::Platform;
use super::read;
use crate::{Result, cargo_command, workspace};

const FILE_STARTS: [&str; 5] = ["copying", "licence", "license", "notice", "unlicense"];
const INTRODUCTION: &str = "\
The probe executable contains Rust's standard library (MIT OR Apache-2.0, by the Rust Project Developers) and the crates below.
The notices that come with the crates follow the list. For a crate that brings none, the standard text of its licence applies.
";

pub(super) fn own() -> Result<Vec<Member>> {
    ["LICENSE-APACHE", "LICENSE-MIT"]
        .map(|name| Ok(Member::file(name, read(&workspace().join(name))?)))
        .into_iter()
        .collect()
}

pub(super) fn of(platform: &Platform) -> Result<Vec<Member>> {
    let mut text = format!("{INTRODUCTION}\n");
    let mut notices = BTreeMap::<String, BTreeSet<String>>::new();
    for package in linked_crates(platform)? {
        let name = format!("{} {}", package.name, package.version);
        let licence = package.license.as_deref().ok_or_else(|| format!("{name} does not name its licence"))?;
        let credits = package.authors.iter().chain(&package.repository).map(|credit| format!(", {credit}"));
        text += &format!("{name}: {licence}{}\n", credits.collect::<String>());
        for notice in notices_of(&package)? {
            notices.entry(notice).or_default().insert(name.clone());
        }
    }
    let grammars = std::fs::read_to_string(workspace().join("tools/grammars/NOTICE.md"))?;
    notices.insert(grammars, BTreeSet::from(["the grammar libraries".to_owned()]));
    for (notice, names) in notices {
        text += &format!("\n{}\nFor {}:\n\n{notice}\n", "=".repeat(80), Vec::from_iter(names).join(", "));
    }
    Ok([own()?, vec![Member::file("THIRD-PARTY-LICENSES.txt", text)]].concat())
}

/// `cargo metadata` alone would add what only the tests and the build need.
fn linked_crates(platform: &Platform) -> Result<Vec<Package>> {
    let mut tree = cargo_command(&["tree", "--locked", "--package", "probe", "--target", platform.target]);
    let tree = tree.args(["--edges", "normal,no-proc-macro", "--prefix", "none", "--color", "never"]).output()?;
    if !tree.status.success() {
        return Err(format!("`cargo tree` failed: {}", String::from_utf8_lossy(&tree.stderr)).into());
    }
    let tree = String::from_utf8(tree.stdout)?;
    let linked: BTreeSet<Vec<&str>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();

    let options = ["--locked", "--filter-platform", platform.target].map(str::to_owned);
    let mut packages = MetadataCommand::new().current_dir(workspace()).other_options(options).exec()?.packages;
    packages.retain(|package| {
        package.source.is_some() && linked.contains(&vec![package.name.as_str(), &format!("v{}", package.version)])
    });
    Ok(packages)
}

/// At any depth, since a crate may bring a C library with its own.
fn notices_of(package: &Package) -> Result<Vec<String>> {
    let mut notices = Vec::new();
    for entry in WalkDir::new(package.manifest_path.with_file_name("")) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.file_type().is_file()
            && FILE_STARTS.iter().any(|start| name.starts_with(start))
            && !name.ends_with(".rs")
        {
            notices.push(String::from_utf8_lossy(&read(entry.path())?).trim().replace("\r\n", "\n"));
        }
    }
    Ok(notices)
}
