use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use probe_os::is_executable;
use probe_sdk::{Command, Digest, Output, ProbeError, Tool, ToolVersion};
use probe_source::StatMemo;

use crate::memo::{Identity, VersionMemo};
use crate::{Environment, ExecError, Process, Processes, database, install, npm_package, programs};

/// The external tools of one run: where each is, its version, and running it.
pub struct Tools {
    environment: Environment,
    located: Mutex<HashMap<String, Option<(PathBuf, Origin)>>>,
    memo: VersionMemo,
    file_digests: Arc<StatMemo>,
}

/// How a tool was found, in order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Flag,
    SearchPath,
    Installed,
}

impl Tools {
    /// `chosen` holds the programs named with `--tool`.
    pub fn new(environment: Environment, chosen: &[(String, PathBuf)], memo: Arc<StatMemo>) -> Result<Self, ExecError> {
        let mut located = HashMap::new();
        for (name, path) in chosen {
            let program = std::path::absolute(path).ok().filter(|program| is_executable(program)).ok_or_else(|| {
                ExecError(format!(
                    "--tool {name}: {} is not an executable file; give the program's path",
                    path.display()
                ))
            })?;
            located.insert(name.clone(), Some((program, Origin::Flag)));
        }
        Ok(Self { environment, located: Mutex::new(located), memo: VersionMemo::new(memo.clone()), file_digests: memo })
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Where the tool is. The answer holds for the run, also when it is nowhere.
    pub fn locate(&self, tool: &Tool) -> Option<(PathBuf, Origin)> {
        let search = || {
            let installed = || Some((install::packaged(tool).or_else(|| install::program(tool))?, Origin::Installed));
            let on_path = || Some((self.environment.find(tool.name)?, Origin::SearchPath));
            let Some(pinned) = tool.pinned_wheel else { return on_path().or_else(installed) };
            // Users may have another version for their own work.
            let has_the_pin = |(program, _): &(PathBuf, Origin)| {
                let (found, _) = self.memo.identity(program, tool, &self.environment);
                matches!(found, ToolVersion::Found { version, .. } if version == pinned.version())
            };
            installed().or_else(|| on_path().filter(has_the_pin))
        };
        let mut located = self.located.lock().unwrap_or_else(PoisonError::into_inner);
        let (program, origin) = located.entry(tool.name.to_owned()).or_insert_with(search).clone()?;
        Some((tool.interpreter.and_then(|_| npm_package::behind_shim(&program)).unwrap_or(program), origin))
    }

    /// Whether the tool's path was given with `--tool`.
    pub fn is_named(&self, name: &str) -> bool {
        let located = self.located.lock().unwrap_or_else(PoisonError::into_inner);
        matches!(located.get(name), Some(Some((_, Origin::Flag))))
    }

    /// Whether [`install`](Self::install) has anything to do.
    pub fn needs_install(&self, tool: &Tool) -> bool {
        (tool.npm_install.is_some() || tool.pinned_wheel.is_some()) && self.locate(tool).is_none()
    }

    pub fn install(&self, tool: &Tool) -> Result<(), ExecError> {
        install::install(tool, &self.environment)?;
        self.located.lock().unwrap_or_else(PoisonError::into_inner).remove(tool.name);
        Ok(())
    }

    pub fn version(&self, tool: &Tool) -> ToolVersion {
        self.identity(tool).0
    }

    pub fn identity(&self, tool: &Tool) -> Identity {
        let Some((program, _)) = self.locate(tool) else { return (ToolVersion::Missing, None) };
        self.memo.identity(&program, tool, &self.environment)
    }

    /// The digest of each part of the tool's database, as it is now.
    pub fn database(&self, tool: &Tool) -> BTreeMap<String, Digest> {
        database::Located::of(tool, self).map(|database| database.digests(&self.file_digests)).unwrap_or_default()
    }

    /// Runs `command` as one of `processes`.
    pub fn run(&self, command: &Command, processes: &Processes) -> Result<Output, ProbeError> {
        let Tool { name, remedy, interpreter, .. } = command.tool;
        let missing = |message: String| ProbeError::unavailable("tool-missing", message);
        let (program, origin) =
            self.locate(&command.tool).ok_or_else(|| missing(format!("{name} is not installed; {remedy}")))?;
        let find = |interpreter: &str| {
            let lacking = || missing(format!("{name} needs {interpreter}, which is not on PATH; install it"));
            self.environment.find(interpreter).ok_or_else(lacking)
        };
        let not_started = |error| ProbeError::failed("tool-failed", format!("{name} could not be started: {error}"));
        let (mut variables, _home) = self.environment.variables_of(&command.tool, &program).map_err(not_started)?;
        let mut arguments = command.arguments.clone();
        let program = match (interpreter, &command.script) {
            _ if let Some(own) = &command.program => programs::built(self, &command.tool, &program, own, processes)?,
            (Some(interpreter), Some(script)) => {
                arguments.splice(..0, [script.into(), program.into()]);
                find(interpreter)?
            }
            (None, Some(_)) => return Err(ProbeError::failed("undeclared", format!("{name} has no interpreter"))),
            (Some(interpreter), None) if !is_executable(&program) => {
                arguments.insert(0, program.into());
                find(interpreter)?
            }
            // A program that the user names may bring its own interpreter.
            (Some(interpreter), None) if origin != Origin::Flag => find(interpreter).map(|_| program)?,
            (_, None) => program,
        };
        if let Some(database) = database::Located::of(&command.tool, self) {
            variables.extend(database.variables());
        }
        variables.extend(command.environment.iter().map(|(name, value)| (name.into(), value.into())));
        let folder = command.folder.as_deref().unwrap_or(Path::new("/")).to_owned();
        let process = Process { program, arguments, variables, folder, timeout: command.timeout };
        processes.run(&process).map_err(not_started)
    }
}
