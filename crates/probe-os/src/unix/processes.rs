//! Process groups, signals and detaching.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

pub(crate) const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM, SIGHUP, SIGQUIT];

/// A child with all that it starts.
pub struct Group(Option<Pid>);

impl Group {
    /// Call it before the child is started, on the thread that will wait for it.
    pub fn prepare(command: &mut Command) {
        command.process_group(0);
        die_with_parent(command);
    }

    /// The group of a child that has just been started.
    pub fn of(child: u32) -> io::Result<Self> {
        Ok(Self(Pid::from_raw(child as i32)))
    }

    /// Passes on a signal, so that the processes can end in their own way.
    pub fn signal(&self, signal: i32) {
        if let Some((group, signal)) = self.0.zip(Signal::from_named_raw(signal)) {
            let _ = rustix::process::kill_process_group(group, signal);
        }
    }

    pub fn kill(&self) {
        if let Some(group) = self.0 {
            // It fails only if the group has already ended.
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
    }
}

/// After a `kill -9` no handler can clean up, so the kernel is asked to end the child. The request
/// is tied to the spawning thread.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the request can only be made between fork and exec")]
fn die_with_parent(command: &mut Command) {
    let request = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(request) };
}

#[cfg(not(target_os = "linux"))]
fn die_with_parent(_command: &mut Command) {}

/// The signal that ended a process, if one did.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Ends a process at once.
pub fn kill(process: i32) {
    if let Some(process) = Pid::from_raw(process) {
        let _ = rustix::process::kill_process(process, Signal::KILL);
    }
}

/// Starts a process that is to outlive this one and its terminal. That process calls [`detach`].
pub fn start_detached(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

pub fn detach() {
    let _ = rustix::process::setsid();
}

/// When a signal is about to end the program, calls `clean_up` on another thread. What that returns is kept to the end.
pub fn on_interrupt<T>(clean_up: impl FnOnce() -> T + Send + 'static) {
    let Ok(mut signals) = signal_hook::iterator::Signals::new(ENDING_SIGNALS) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _kept = clean_up();
            crate::interruption::end_by(signal);
        }
    });
}
