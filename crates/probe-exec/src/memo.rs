//! The version memo: one answer per program and arguments, however many probes ask.

use std::collections::HashMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use probe_sdk::{Digest, Tool, ToolVersion};
use probe_source::{Stamp, StatMemo};

use crate::{Environment, Process, Processes, npm_package};

type Question = (PathBuf, &'static [&'static str]);

pub(crate) struct VersionMemo {
    answers: Mutex<HashMap<Question, Arc<OnceLock<ToolVersion>>>>,
    /// Remembers real executables' answers between runs.
    identities: Arc<StatMemo>,
    patience: Duration,
}

impl VersionMemo {
    pub(crate) fn new(identities: Arc<StatMemo>) -> Self {
        Self { answers: Mutex::default(), identities, patience: Duration::from_secs(10) }
    }

    pub(crate) fn version(&self, program: &Path, tool: &Tool, environment: &Environment) -> ToolVersion {
        let question = (program.to_owned(), tool.version_arguments);
        let answer = self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(question).or_default().clone();
        answer.get_or_init(|| self.find_out(program, tool, environment)).clone()
    }

    fn find_out(&self, program: &Path, tool: &Tool, environment: &Environment) -> ToolVersion {
        let Ok(real) = program.canonicalize() else { return ToolVersion::Missing };
        if let Some(version) = npm_package::version(&real, tool.npm_companions) {
            return version;
        }
        let identity = Stamp::at(&real).filter(|_| !may_hide_an_upgrade(program, &real));
        let question = Digest::of(tool.version_arguments.join("\0"));
        let remembered = identity.and_then(|stamp| self.identities.get(&stamp)?.strip_prefix(question.as_bytes()));
        let version = match remembered {
            Some(version) => String::from_utf8_lossy(version).into_owned(),
            None => match self.ask(program, tool, environment) {
                Ok(version) => version,
                Err(cause) => return ToolVersion::Broken { cause },
            },
        };
        if let Some(stamp) = identity {
            self.identities.put(&stamp, &[question.as_bytes(), version.as_bytes()].concat());
        }
        ToolVersion::Found { version, companions: Vec::new() }
    }

    fn ask(&self, program: &Path, tool: &Tool, environment: &Environment) -> Result<String, String> {
        let process = Process {
            program: program.to_owned(),
            arguments: tool.version_arguments.iter().map(Into::into).collect(),
            variables: environment.variables(|_| false),
            folder: "/".into(),
            timeout: Some(self.patience),
        };
        let output = Processes::default().run(&process).map_err(|error| format!("could not be started: {error}"))?;
        let line = output.stdout.lines().chain(output.stderr.lines()).map(str::trim).find(|line| !line.is_empty());
        let version = line.filter(|_| output.success()).map(version_in);
        version.ok_or_else(|| {
            format!("gave no version for `{}`: it {}", tool.version_arguments.join(" "), output.last_words())
        })
    }
}

/// The first word like `1.2.3` or `v1.2`, or else the whole line.
fn version_in(line: &str) -> String {
    let words = line.split_whitespace().map(|word| word.trim_start_matches('v').trim_end_matches(','));
    let mut versions =
        words.filter(|word| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.'));
    versions.next().unwrap_or(line).chars().take(200).collect()
}

/// Whether the program may stay the same while what it runs changes: a script, or a version
/// manager's shim, which is one executable under many names.
fn may_hide_an_upgrade(program: &Path, real: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut start = [0; 2];
    let Ok(metadata) = std::fs::File::open(real).and_then(|mut file| file.read_exact(&mut start).and(file.metadata()))
    else {
        return true;
    };
    &start == b"#!"
        || metadata.nlink() > 1
        || !name(real).starts_with(&name(program))
        || program.parent().is_some_and(|folder| name(folder) == "shims")
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const TOOL: Tool = Tool::new("tool", "");

    fn script(folder: &Path, body: &str) -> PathBuf {
        let path = folder.join("tool");
        // Written by another process: a fork elsewhere in this one could hold the file open for writing.
        let write =
            std::process::Command::new("sh").args(["-c", "printf %s \"$1\" > \"$0\""]).arg(&path).arg(body).status();
        assert!(write.unwrap().success());
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    fn memo() -> VersionMemo {
        VersionMemo::new(Arc::new(StatMemo::from_bytes(Vec::new())))
    }

    fn found(version: &str) -> ToolVersion {
        ToolVersion::Found { version: version.into(), companions: Vec::new() }
    }

    #[test]
    fn concurrent_callers_share_one_process_and_a_script_is_asked_once_per_run() {
        let folder = tempfile::tempdir().unwrap();
        let program =
            script(folder.path(), "#!/bin/sh\necho asked >> \"$0.log\"; sleep 0.1; echo 'tool v1.2.3, built today'");
        for run in 1..=2 {
            let memo = memo();
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| assert_eq!(memo.version(&program, &TOOL, &Environment::new(None)), found("1.2.3")));
                }
            });
            assert_eq!(std::fs::read_to_string(folder.path().join("tool.log")).unwrap().lines().count(), run);
        }
    }

    #[test]
    fn a_hung_tool_is_cut_off() {
        let folder = tempfile::tempdir().unwrap();
        let program = script(folder.path(), "#!/bin/sh\nsleep 600");
        let memo = VersionMemo { patience: Duration::from_millis(100), ..memo() };
        let version = memo.version(&program, &TOOL, &Environment::new(None));
        assert!(matches!(&version, ToolVersion::Broken { cause } if cause.contains("timed out")), "{version:?}");
    }

    #[test]
    fn an_npm_package_is_not_asked() {
        let folder = tempfile::tempdir().unwrap();
        let program = script(folder.path(), "#!/bin/sh\nexit 1");
        std::fs::write(folder.path().join("package.json"), r#"{"version": "4.5.6", "bin": {"t": "./tool"}}"#).unwrap();
        assert_eq!(memo().version(&program, &TOOL, &Environment::new(None)), found("4.5.6"));
    }

    #[test]
    fn a_real_executable_is_remembered_by_its_identity() {
        let environment = Environment::new(None);
        let (program, tool) = (environment.find("echo").unwrap(), TOOL.version_arguments(&["7.8"]));
        let first = memo();
        assert_eq!(first.version(&program, &tool, &environment), found("7.8"));
        let identities = Arc::new(StatMemo::from_bytes(first.identities.to_bytes().unwrap()));
        let impatient = VersionMemo { patience: Duration::ZERO, ..VersionMemo::new(identities) };
        assert_eq!(impatient.version(&program, &tool, &environment), found("7.8"));
        assert_eq!(impatient.identities.to_bytes(), None);
    }
}
