//! python-imports against ruff and grimp, and go-imports against `go list`: in speed, and in what they find.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::agreement::{self, Agreement};
use crate::corpus::Subject;
use crate::measure::{check, header, row, side_by_side};
use crate::suites::{cold, command, probe, slice};

const PYTHON_PEERS: [&str; 2] = ["ruff==0.17.8", "grimp==3.21"];
const GO: &str = "go-nocgo=1.26";
const DIFFERENCES_SHOWN: usize = 3;

/// A fresh virtual environment with `requirements`. Returns the folder of its programs.
pub(crate) fn environment(folder: &Path, requirements: &[&str], working_folder: &Path) -> Result<PathBuf> {
    check(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
    let install = ["install", "--quiet", "--disable-pip-version-check"];
    check(command(folder.join("bin/pip"), &install, working_folder).args(requirements))?;
    Ok(folder.join("bin"))
}

pub(crate) fn python(subject: &Subject, tools: &Path, runs: u32) -> Result {
    let root = &subject.root;
    let arguments = ["run", "--probe", "python-imports"];
    let programs = environment(&tools.join("python"), &PYTHON_PEERS, tools)?;
    let [ruff, cold, warm] = side_by_side(
        runs,
        [&|| Ok(agreement::ruff(&programs, root)), &|| cold(&arguments, root), &|| Ok(probe(&arguments, root))],
    )?;
    header();
    row("ruff analyze graph", ruff, &[]);
    row("python-imports, cold", cold, &[("ruff", ruff, 1.5)]);
    row("python-imports, nothing changed", warm, &[("ruff", ruff, 0.3)]);

    let graph = slice(root, "python-imports")?;
    report("ruff's edges", &agreement::with_python_peer(&graph, agreement::ruff(&programs, root))?);
    // The package that is called as the repository's folder is.
    let mut packages = [subject.name.clone(), format!("src/{}", subject.name)].into_iter();
    if let Some(package) = packages.find(|folder| root.join(folder).join("__init__.py").exists()) {
        report("grimp's edges", &agreement::with_python_peer(&graph, agreement::grimp(&programs, root, &package))?);
    }
    Ok(())
}

/// The folder with the go command.
pub(crate) fn go_programs(tools: &Path) -> Result<PathBuf> {
    let programs = tools.join("go/bin");
    if !programs.join("go").exists() {
        check(&mut command("micromamba", &["create", "-y", "-q", "-c", "conda-forge", "-p", "./go", GO], tools))?;
    }
    Ok(programs)
}

pub(crate) fn go(subject: &Subject, tools: &Path, runs: u32) -> Result {
    let root = &subject.root.canonicalize()?;
    let arguments = ["run", "--probe", "go-imports"];
    let programs = go_programs(tools)?;
    let [go_list, cold] =
        side_by_side(runs, [&|| Ok(agreement::go_list(&programs, root, &[])), &|| cold(&arguments, root)])?;
    header();
    row("go list -e ./...", go_list, &[]);
    row("go-imports, cold", cold, &[("go list", go_list, 0.25)]);

    let graph = slice(root, "go-imports")?;
    let mut all = Agreement::default();
    for manifest in check(&mut command("git", &["ls-files", "go.mod", "*/go.mod"], root))?.lines() {
        let own = agreement::with_go(&graph, &programs, root, probe_sdk::path::parent(manifest))?;
        all.compared += own.compared;
        all.differences.extend(own.differences);
    }
    report("members, imports and embedded files in `go list`", &all);
    Ok(())
}

fn report(what: &str, agreement: &Agreement) {
    println!("\nOf {} {what}, {} differ.", agreement.compared, agreement.differences.len());
    for difference in agreement.differences.iter().take(DIFFERENCES_SHOWN) {
        println!("- {difference}");
    }
}
