use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};
use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE, TerminateProcess,
};

use crate::Interruption;

pub(crate) const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM, SIGBREAK];
const INTERRUPTION_CHECK: Duration = Duration::from_millis(50);

/// A job object. Its processes end when it is closed, and so also when this program is killed.
pub struct Group(Mutex<Option<Job>>);

impl Group {
    /// Ctrl-C then reaches only this program, which ends the child itself.
    pub fn prepare(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// The child joins the job while it is still loading, long before it could start another.
    pub fn of(child: u32) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())
            .map_err(io::Error::other)?;
        // A child that has ended already cannot join, and need not.
        if let Some(process) = open(child) {
            let _ = job.assign_process(process.as_raw_handle() as isize);
        }
        Ok(Self(Mutex::new(Some(job))))
    }

    /// Windows has no signals to pass on, so this ends the processes.
    pub fn signal(&self, _signal: i32) {
        self.kill();
    }

    pub fn kill(&self) {
        drop(self.0.lock().unwrap_or_else(PoisonError::into_inner).take());
    }
}

#[expect(unsafe_code, reason = "the standard library cannot open a process by its id")]
fn open(process: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes no pointer, and returns null or a handle that nothing else owns.
    unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, 0, process)) }
        .try_into()
        .ok()
}

pub fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

#[expect(unsafe_code, reason = "the standard library ends only its own children")]
pub fn kill(process: i32) {
    if let Some(process) = open(process as u32) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(process.as_raw_handle(), 1) };
    }
}

/// It gets a console of its own, which has no window.
#[expect(unsafe_code, reason = "the standard library lets a child inherit every inheritable handle")]
pub fn start_detached(command: &mut Command) -> io::Result<Child> {
    // Otherwise whoever reads this program's output through a pipe would wait until the child ends.
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call takes no pointer, and only fails for a stream that is not open.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP).spawn()
}

pub fn detach() {}

pub fn on_interrupt<T>(clean_up: impl FnOnce() -> T + Send + 'static) {
    let Ok(interruption) = Interruption::watch() else { return };
    std::thread::spawn(move || {
        while !interruption.has_come() {
            std::thread::sleep(INTERRUPTION_CHECK);
        }
        let _kept = clean_up();
        interruption.pass_on();
    });
}
