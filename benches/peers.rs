//! The other tools and the default corpus, installed from npm at the versions in benches/peers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::measure::check;

const MANIFEST: &str = include_str!("peers/package.json");

pub(crate) struct Peers {
    modules: PathBuf,
    /// Node 22 or later, if there is one.
    node: Option<PathBuf>,
}

impl Peers {
    pub(crate) fn install(folder: &Path) -> Result<Self> {
        let done = folder.join("installed.json");
        if !fs::read_to_string(&done).is_ok_and(|installed| installed == MANIFEST) {
            eprintln!("installing the peers into {}", folder.display());
            fs::create_dir_all(folder)?;
            fs::write(folder.join("package.json"), MANIFEST)?;

            check(Command::new("npm").args(["install", "--ignore-scripts", "--legacy-peer-deps"]).current_dir(folder))?;
            fs::write(done, MANIFEST)?;
        }
        Ok(Self { modules: folder.join("node_modules"), node: recent_node(&folder.join("node22")) })
    }

    /// Each package, with the one folder of it that holds its sources.
    pub(crate) fn corpus(&self) -> Vec<(PathBuf, Option<&'static str>)> {
        let packages = [("effect", Some("src")), ("monaco-editor", Some("esm")), ("@mui/icons-material", None)];
        packages.map(|(name, only)| (self.modules.join(name), only)).into()
    }

    pub(crate) fn rev_dep(&self) -> Result<PathBuf> {
        self.native("@rev-dep", "bin/rev-dep")
    }

    pub(crate) fn fallow(&self) -> Result<PathBuf> {
        self.native("@fallow-cli", "fallow")
    }

    pub(crate) fn scip_typescript(&self) -> PathBuf {
        self.modules.join(".bin/scip-typescript")
    }

    pub(crate) fn tsc(&self) -> PathBuf {
        self.modules.join(".bin/tsc")
    }

    pub(crate) fn dependency_cruiser(&self) -> Option<Command> {
        let mut command = Command::new(self.node.as_ref()?);
        command.arg(self.modules.join(".bin/depcruise"));
        Some(command)
    }

    pub(crate) fn node(&self) -> Result<&Path> {
        Ok(self.node.as_ref().ok_or("this needs Node 22 or micromamba")?)
    }

    /// The executable itself. Its npm launcher would add Node's start-up to the peer's time.
    fn native(&self, scope: &str, file: &str) -> Result<PathBuf> {
        let mut programs: Vec<PathBuf> =
            fs::read_dir(self.modules.join(scope))?.flatten().map(|package| package.path().join(file)).collect();
        programs.sort();
        programs
            .into_iter()
            .find(|program| program.is_file())
            .ok_or_else(|| format!("{scope} has no build for this machine").into())
    }
}

/// The Node on PATH if it is recent enough, or else conda-forge's.
fn recent_node(prefix: &Path) -> Option<PathBuf> {
    let is_recent = |node: &PathBuf| {
        check(Command::new(node).args(["-e", "process.exit(+(parseInt(process.versions.node) < 22))"])).is_ok()
    };
    let installed = prefix.join("bin/node");
    [PathBuf::from("node"), installed.clone()].into_iter().find(is_recent).or_else(|| {
        let install = check(
            Command::new("micromamba").args(["create", "-y", "-q", "-c", "conda-forge", "nodejs=22", "-p"]).arg(prefix),
        );
        install.ok().map(|_| installed)
    })
}
