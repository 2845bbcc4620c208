use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use probe_os::{Group, signal_of};
use probe_sdk::Output;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::cleanup::{self, Groups};

const MOST_OUTPUT: usize = 16 << 20;
/// How long to keep reading once the group has ended. Only a process that left it holds a pipe longer.
const DRAIN_TIME: Duration = Duration::from_secs(1);

/// One run of a program.
pub struct Process {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// Its whole environment.
    pub variables: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
    pub timeout: Option<Duration>,
}

/// The processes of one owner, such as a probe, which can be ended together.
#[derive(Default)]
pub struct Processes {
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    groups: Groups,
    is_cancelled: bool,
}

impl Processes {
    /// Runs `process` to its end. Whatever it started and left running is ended with it.
    pub fn run(&self, process: &Process) -> io::Result<Output> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(self.supervise(process))
    }

    /// Ends every running process as timed out, and starts no more. Says whether any was running.
    pub fn cancel(&self) -> bool {
        let mut state = self.state();
        state.is_cancelled = true;
        state.groups.values().for_each(|group| group.kill());
        let any = !state.groups.is_empty();
        drop(self.ended.wait_timeout_while(state, 2 * DRAIN_TIME, |state| !state.groups.is_empty()));
        any
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().is_cancelled
    }

    async fn supervise(&self, process: &Process) -> io::Result<Output> {
        let mut command = tokio::process::Command::new(&process.program);
        command.args(&process.arguments).current_dir(&process.folder).kill_on_drop(true);
        command.env_clear().envs(process.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Group::prepare(command.as_std_mut());

        let (mut child, id, group) = {
            let mut live = cleanup::live();
            let mut state = self.state();
            if state.is_cancelled {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "the probe's time had run out"));
            }
            let child = command.spawn()?;
            let id = child.id().unwrap_or_default();
            let group = Arc::new(Group::of(id)?);
            live.groups.insert(id, group.clone());
            state.groups.insert(id, group.clone());
            (child, id, group)
        };

        let mut stdout = Tail::default();
        let mut stderr = Tail::default();
        let stdout_pipe = child.stdout.take();
        let stderr_pipe = child.stderr.take();
        let mut timed_out = false;
        let mut status = Err(io::Error::other("the process was not waited for"));
        let (stop_reading, stopped) = tokio::sync::oneshot::channel::<()>();
        let wait = async {
            timed_out = tokio::time::timeout(process.timeout.unwrap_or(Duration::MAX), child.wait()).await.is_err();
            group.kill();
            status = child.wait().await;
            drop(stop_reading);
        };
        let read = async {
            tokio::select! {
                _ = async { tokio::join!(stdout.read(stdout_pipe), stderr.read(stderr_pipe)) } => {}
                () = async { drop(stopped.await); tokio::time::sleep(DRAIN_TIME).await } => {}
            }
        };
        tokio::join!(wait, read);

        cleanup::live().groups.remove(&id);
        let mut state = self.state();
        state.groups.remove(&id);
        self.ended.notify_all();
        let status = status?;
        let mut output = Output::default();
        output.code = status.code();
        output.signal = signal_of(status);
        // On Windows, a process that was killed looks like one that exited, even with code 0.
        output.timed_out = timed_out || (state.is_cancelled && (cfg!(windows) || output.signal.is_some()));
        output.truncated = stdout.truncated || stderr.truncated;
        output.stdout = stdout.into_text();
        output.stderr = stderr.into_text();
        Ok(output)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The end of a stream.
#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    truncated: bool,
}

impl Tail {
    async fn read(&mut self, pipe: Option<impl AsyncRead + Unpin>) {
        let Some(mut pipe) = pipe else { return };
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
            let excess = (self.bytes.len() + length).saturating_sub(MOST_OUTPUT);
            self.truncated |= excess > 0;
            self.bytes.drain(..excess);
            self.bytes.extend(&buffer[..length]);
        }
    }

    fn into_text(mut self) -> String {
        String::from_utf8_lossy(self.bytes.make_contiguous()).into_owned()
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn shell(script: &str, timeout: Option<Duration>) -> Output {
        let process = Process {
            program: "/bin/sh".into(),
            arguments: vec!["-c".into(), script.into()],
            variables: crate::Environment::new(None).variables(|_| false),
            folder: "/".into(),
            timeout,
        };
        Processes::default().run(&process).unwrap()
    }

    /// Without /proc this is always true, which leaves the check to Linux.
    fn has_ended(pid: &str) -> bool {
        (0..200).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z"))
        })
    }

    #[test]
    fn a_timeout_ends_the_whole_group_and_keeps_the_last_words() {
        let output = shell("sleep 600 & echo $!; echo stuck >&2; wait", Some(Duration::from_secs(1)));
        assert!(output.timed_out && output.last_words().ends_with("stuck"), "{output:?}");
        assert!(has_ended(&output.stdout));
    }

    #[test]
    fn what_a_process_leaves_behind_ends_with_it() {
        let output = shell("sleep 600 & echo $!", None);
        assert!(output.success() && has_ended(&output.stdout));
    }

    #[test]
    fn output_is_bounded_and_keeps_its_end() {
        let output = shell("head -c 20000000 /dev/zero; echo end", None);
        assert!(output.truncated && output.stdout.ends_with("end\n"));
        assert_eq!(output.stdout.len(), MOST_OUTPUT);
    }

    #[test]
    fn the_environment_is_cleaned() {
        assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok());
        assert_eq!(shell("echo ${CARGO_MANIFEST_DIR-unset}", None).stdout, "unset\n");
    }
}
