//! The version memo: one answer per program and arguments, however many probes ask.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use probe_sdk::{Digest, Hasher, Tool, ToolVersion};
use probe_source::{Stamp, StatMemo};

use crate::wheel::Wheel;
use crate::{Environment, Process, Processes, npm_package};

/// A program, the arguments that ask for its version, and its companions.
type Question = (PathBuf, &'static [&'static str], &'static [&'static str]);

/// A tool's version and, if it was asked for that, a digest of what it printed. The version that is shown is
/// only a guess at which number matters, so cache keys hold both.
pub(crate) type Identity = (ToolVersion, Option<Digest>);

pub(crate) struct VersionMemo {
    answers: Mutex<HashMap<Question, Arc<OnceLock<Identity>>>>,
    /// Remembers real executables' answers between runs.
    identities: Arc<StatMemo>,
    patience: Duration,
}

impl VersionMemo {
    pub(crate) fn new(identities: Arc<StatMemo>) -> Self {
        Self { answers: Mutex::default(), identities, patience: Duration::from_secs(10) }
    }

    pub(crate) fn identity(&self, program: &Path, tool: &Tool, environment: &Environment) -> Identity {
        let question = (program.to_owned(), tool.version_arguments, tool.npm_companions);
        let answer = self.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(question).or_default().clone();
        answer.get_or_init(|| self.find_out(program, tool, environment)).clone()
    }

    fn find_out(&self, program: &Path, tool: &Tool, environment: &Environment) -> Identity {
        let Ok(real) = probe_os::canonical(program) else { return (ToolVersion::Missing, None) };
        if let Some(version) = npm_package::version(&real, tool.npm_companions) {
            return (version, None);
        }
        if let Some(Wheel { version, .. }) = tool.wheel.and_then(|name| Wheel::of(&real, name)) {
            return (ToolVersion::Found { version, companions: Vec::new() }, None);
        }
        let stamp = Stamp::at(&real).filter(|_| !may_hide_an_upgrade(program, &real));
        let question = Hasher::new().add("whole output").add(tool.version_arguments.join("\0")).finish();
        let remembered = stamp.and_then(|stamp| self.identities.get(&stamp)?.strip_prefix(question.as_bytes()));
        let printed = match remembered {
            Some(printed) => String::from_utf8_lossy(printed).into_owned(),
            None => match self.ask(program, tool, environment) {
                Ok(printed) => printed,
                Err(cause) => return (ToolVersion::Broken { cause }, None),
            },
        };
        if let Some(stamp) = stamp {
            self.identities.put(&stamp, &[question.as_bytes(), printed.as_bytes()].concat());
        }
        (ToolVersion::Found { version: version_in(&printed), companions: Vec::new() }, Some(Digest::of(printed)))
    }

    /// What the program prints. Beside a standard output, its warnings may differ from run to run, so only their versions count.
    fn ask(&self, program: &Path, tool: &Tool, environment: &Environment) -> Result<String, String> {
        let not_started = |error| format!("could not be started: {error}");
        let (variables, _home) = environment.variables_of(tool, program).map_err(not_started)?;
        let process = Process {
            program: program.to_owned(),
            arguments: tool.version_arguments.iter().map(Into::into).collect(),
            variables,
            folder: "/".into(),
            timeout: Some(self.patience),
        };
        let output = Processes::default().run(&process).map_err(not_started)?;
        let printed = match output.stdout.trim() {
            "" => output.stderr.trim().to_owned(),
            stdout => [stdout].into_iter().chain(version_words(&output.stderr)).collect::<Vec<_>>().join("\n"),
        };
        if printed.is_empty() || !output.success() {
            return Err(format!(
                "gave no version for `{}`: it {}",
                tool.version_arguments.join(" "),
                output.last_words()
            ));
        }
        Ok(printed)
    }
}

/// The first version in the text, or else its first line.
fn version_in(text: &str) -> String {
    version_words(text).next().or(text.lines().next()).unwrap_or_default().trim().chars().take(200).collect()
}

/// The words like `1.2.3` or `v1.2`.
fn version_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|word| word.trim_start_matches('v').trim_end_matches(','));
    words.filter(|word| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.'))
}

/// Whether the program may stay the same while what it runs changes: a script, or a version
/// manager's shim, which is one executable under many names.
fn may_hide_an_upgrade(program: &Path, real: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut start = [0; 2];
    let Ok(stat) =
        std::fs::File::open(real).and_then(|mut file| file.read_exact(&mut start).and(probe_os::Stat::of(&file)))
    else {
        return true;
    };
    &start == b"#!"
        // There, the launchers of package managers are executables too.
        || cfg!(windows)
        || stat.names > 1
        || !name(real).starts_with(&name(program))
        || program.parent().is_some_and(|folder| name(folder) == "shims")
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    const TOOL: Tool = Tool::new("tool", "");

    fn script(folder: &Path, body: &str) -> PathBuf {
        let path = folder.join("tool");
        // Written by another process: a fork elsewhere in this one could hold the file open for writing.
        let write =
            std::process::Command::new("sh").args(["-c", "printf %s \"$1\" > \"$0\""]).arg(&path).arg(body).status();
        assert!(write.unwrap().success());
        probe_os::set_mode(&path, 0o755).unwrap();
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
                    scope.spawn(|| {
                        assert_eq!(memo.identity(&program, &TOOL, &Environment::new(None)).0, found("1.2.3"))
                    });
                }
            });
            assert_eq!(std::fs::read_to_string(folder.path().join("tool.log")).unwrap().lines().count(), run);
        }
    }

    #[test]
    fn an_upgrade_behind_a_banner_changes_the_identity() {
        let folder = tempfile::tempdir().unwrap();
        let identity = |body: &str| {
            memo().identity(&script(folder.path(), &format!("#!/bin/sh\n{body}")), &TOOL, &Environment::new(None))
        };
        assert_eq!(identity("echo 'The Tool'; echo 'version: 1.2'").0, found("1.2"));
        for body in ["echo 'Tool, licence 2.0'; echo 1.N", "echo 'The Tool'; echo 1.N >&2", "echo Tool; echo build N"] {
            assert_ne!(identity(&body.replace('N', "1")), identity(&body.replace('N', "2")), "{body}");
        }
        let with_warning = "echo 1.2; echo \"process $$ warns\" >&2";
        assert_eq!(identity(with_warning), identity(with_warning));
    }

    #[test]
    fn a_hung_tool_is_cut_off() {
        let folder = tempfile::tempdir().unwrap();
        let program = script(folder.path(), "#!/bin/sh\nsleep 600");
        let memo = VersionMemo { patience: Duration::from_millis(100), ..memo() };
        let version = memo.identity(&program, &TOOL, &Environment::new(None)).0;
        assert!(matches!(&version, ToolVersion::Broken { cause } if cause.contains("timed out")), "{version:?}");
    }

    #[test]
    fn an_npm_package_is_not_asked() {
        let folder = tempfile::tempdir().unwrap();
        let program = script(folder.path(), "#!/bin/sh\nexit 1");
        std::fs::write(folder.path().join("package.json"), r#"{"version": "4.5.6", "bin": {"t": "./tool"}}"#).unwrap();
        assert_eq!(memo().identity(&program, &TOOL, &Environment::new(None)).0, found("4.5.6"));
    }

    #[test]
    fn a_real_executable_is_remembered_by_its_identity() {
        let environment = Environment::new(None);
        let program = environment.find("echo").unwrap();
        let tool = TOOL.version_arguments(&["7.8"]);
        let first = memo();
        assert_eq!(first.identity(&program, &tool, &environment).0, found("7.8"));
        let identities = Arc::new(StatMemo::from_bytes(first.identities.to_bytes().unwrap()));
        let impatient = VersionMemo { patience: Duration::ZERO, ..VersionMemo::new(identities) };
        assert_eq!(impatient.identity(&program, &tool, &environment).0, found("7.8"));
        assert_eq!(impatient.identities.to_bytes(), None);
    }
}
