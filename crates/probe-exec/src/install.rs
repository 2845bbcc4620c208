//! A tool's pinned npm package or wheel: the copy that comes with probe's own package, or one that is installed into the
//! user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use probe_sdk::{Hasher, Tool};

use crate::wheel::Wheel;
use crate::{Environment, ExecError, Process, Processes, TemporaryFolder, npm_package, user_cache_folder};

/// How the user reaches a registry. `npm run` also exports the repository's own npm settings, and
/// those could name code to run, so other `npm_config_` variables are dropped.
const NETWORK_SETTINGS: [&str; 18] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CACHE",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_OFFLINE",
    "NPM_CONFIG_REGISTRY",
    "NPM_TOKEN",
    "PIP_CERT",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "PIP_NO_INDEX",
    "REQUESTS_CA_BUNDLE",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_NATIVE_TLS",
];
/// The programs that can install a wheel, each with its first arguments. The first that is on `PATH` is used.
const WHEEL_INSTALLERS: [(&str, &[&str]); 3] = [
    ("uv", &["pip", "install", "--no-config", "--no-python-downloads"]),
    ("python3", &["-m", "pip", "install", "--disable-pip-version-check"]),
    ("python", &["-m", "pip", "install", "--disable-pip-version-check"]),
];
const OWN_WHEEL: &str = "repo_probe";

/// Where `tool` is once installed.
pub(crate) fn program(tool: &Tool) -> Option<PathBuf> {
    program_in(&folder(tool)?, tool)
}

/// Where `tool` is if it came with this program. Only probe's own package is looked into: beside a copy of the
/// program anywhere else, the repository could have put such a folder.
pub(crate) fn packaged(tool: &Tool) -> Option<PathBuf> {
    if tool.pinned_wheel.is_some() {
        return in_own_wheel(tool);
    }
    let folder = own_package()?.join("tools").join(tool.name);
    let (project, _) = tool.npm_install?;
    let has_the_pin = fs::read_to_string(folder.join("package.json")).is_ok_and(|own| own == project);
    has_the_pin.then(|| program_in(&folder, tool))?
}

/// There it has a name of its own, so that it takes the place of nothing that the user installs.
fn in_own_wheel(tool: &Tool) -> Option<PathBuf> {
    let executable = probe_os::canonical(&std::env::current_exe().ok()?).ok()?;
    let program = executable.with_file_name(format!("probe-{}{}", tool.name, std::env::consts::EXE_SUFFIX));
    let is_ours = program.is_file() && [&program, &executable].iter().all(|own| Wheel::of(own, OWN_WHEEL).is_some());
    is_ours.then_some(program)
}

/// The npm package that holds this program, if one does.
fn own_package() -> Option<PathBuf> {
    let executable = probe_os::canonical(&std::env::current_exe().ok()?).ok()?;
    let package = executable.parent()?.parent()?;
    let is_ours =
        package.file_name()?.to_str()?.starts_with("repo-probe-") && package.parent()?.ends_with("node_modules");
    is_ours.then(|| package.to_owned())
}

/// The command that starts this program in `root` or any folder below it, if it was installed as a dependency of the project
/// there. It is the same on every system, and never downloads anything.
pub fn command_as_dependency(root: &Path) -> Option<[&'static str; 4]> {
    let is_installed = own_package().is_some() && root.join("node_modules/repo-probe/bin/probe.cjs").is_file();
    // The last word stands where the launcher expects its own path.
    is_installed.then_some(["node", "-e", "require('repo-probe/bin/probe.cjs')", "probe"])
}

fn program_in(folder: &Path, tool: &Tool) -> Option<PathBuf> {
    if tool.pinned_wheel.is_some() {
        let name = format!("{}{}", tool.name, std::env::consts::EXE_SUFFIX);
        return ["bin", "Scripts"]
            .map(|scripts| folder.join(scripts).join(&name))
            .into_iter()
            .find(|own| own.is_file());
    }
    npm_package::script_in(folder, tool.npm_install?.0, tool.npm_binary.unwrap_or(tool.name))
}

/// Named after the lock, so that another pin gets another folder.
fn folder(tool: &Tool) -> Option<PathBuf> {
    let (package, lock) = tool.npm_install.or(tool.pinned_wheel.map(|wheel| (wheel.requirement, "")))?;
    let pin = Hasher::new().add(package).add(lock).finish().to_string();
    Some(user_cache_folder()?.join("tools").join(format!("{}-{}", tool.name, &pin[..12])))
}

/// A command that installs a tool into the folder in which it starts, checks its hash and runs none of its code.
struct Installer {
    name: &'static str,
    program: PathBuf,
    arguments: Vec<&'static str>,
    /// The name and the text of each file that it needs there.
    files: Vec<(&'static str, &'static str)>,
}

impl Installer {
    fn of(tool: &Tool, environment: &Environment) -> Result<Self, String> {
        if let Some((package, lock)) = tool.npm_install {
            return Ok(Self {
                name: "npm",
                program: environment.find("npm").ok_or("npm is not on PATH; install Node.js")?,
                arguments: vec!["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-workspaces"],
                files: vec![("package.json", package), ("package-lock.json", lock)],
            });
        }
        let wheel = tool.pinned_wheel.ok_or("it has no pinned package")?;
        let found = WHEEL_INSTALLERS.iter().find_map(|&(name, start)| Some((name, environment.find(name)?, start)));
        let (name, program, start) = found.ok_or("neither uv nor a Python with pip is on PATH; install one")?;
        let rest =
            ["--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:", "--target", ".", "-r", "pin.txt"];
        Ok(Self { name, program, arguments: [start, &rest].concat(), files: vec![("pin.txt", wheel.requirement)] })
    }
}

pub(crate) fn install(tool: &Tool, environment: &Environment) -> Result<(), ExecError> {
    let fail = |cause: String| ExecError(format!("cannot install {}: {cause}", tool.name));
    let no_folder = || fail("there is no cache folder for this user; set XDG_CACHE_HOME".to_owned());
    let destination = folder(tool).ok_or_else(no_folder)?;
    let Installer { name, program: installer, arguments, files } = Installer::of(tool, environment).map_err(fail)?;
    let parent = destination.parent().unwrap_or(&destination);
    let unwritable = |error: std::io::Error| fail(format!("{}: {error}; set XDG_CACHE_HOME", parent.display()));
    fs::create_dir_all(parent).map_err(unwritable)?;

    // Built aside and renamed, so that a half-finished install is never taken for the tool.
    let staging = TemporaryFolder::new_in(parent).map_err(unwritable)?;
    let project = staging.path().join("project");
    fs::create_dir(&project).map_err(unwritable)?;
    files.iter().try_for_each(|(name, text)| fs::write(project.join(name), text)).map_err(unwritable)?;
    let process = Process {
        program: installer,
        arguments: arguments.into_iter().map(Into::into).collect(),
        variables: environment.variables(|name| NETWORK_SETTINGS.contains(&name)),
        folder: project.clone(),
        timeout: Some(Duration::from_secs(600)),
    };
    let output = Processes::default().run(&process).map_err(|error| fail(format!("{name} did not start: {error}")))?;
    if !output.success() {
        return Err(fail(format!("{name} {}", output.last_words())));
    }
    // Another run may have finished the same install first. Anything else there is a damaged one.
    if program(tool).is_none() {
        let _ = fs::remove_dir_all(&destination);
    }
    match fs::rename(&project, &destination) {
        Err(error) if !destination.exists() => Err(unwritable(error)),
        _ => Ok(()),
    }
}
