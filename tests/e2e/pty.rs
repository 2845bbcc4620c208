//! Runs probe in a real pseudo-terminal, and reads the screen as a terminal would show it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::support::{PROBE, Sandbox};

const ROWS: u16 = 50;
const COLUMNS: u16 = 140;

pub(crate) struct Terminal {
    keyboard: File,
    screen: Arc<Mutex<vt100::Parser>>,
    child: Child,
}

impl Terminal {
    pub(crate) fn start(repo: &Sandbox, arguments: &str) -> Self {
        let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        fcntl_setfd(&keyboard, FdFlags::CLOEXEC).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let device =
            || File::options().read(true).write(true).open(ptsname(&keyboard, []).unwrap().to_str().unwrap()).unwrap();
        // macOS takes a size only while the device is open.
        let input = device();
        tcsetwinsize(&input, Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        // setsid makes it the program's controlling terminal.
        let mut command = Command::new(crate::support::program("setsid"));
        command.args(["--ctty", PROBE]);
        let child = repo
            .isolate(command, arguments)
            .env("TERM", "xterm")
            .stdin(input)
            .stdout(device())
            .stderr(device())
            .spawn()
            .unwrap();

        let screen = Arc::new(Mutex::new(vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0)));
        let mut output = keyboard.try_clone().unwrap();
        let shown = screen.clone();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                shown.lock().unwrap().process(&buffer[..length]);
            }
        });
        Self { keyboard, screen, child }
    }

    pub(crate) fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub(crate) fn text(&self) -> String {
        self.screen.lock().unwrap().screen().contents()
    }

    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) -> &mut Self {
        let appeared = (0..1500).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            self.text().contains(text)
        });
        assert!(appeared, "expected {text:?} on this screen:\n{}", self.text());
        self
    }

    pub(crate) fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.screen.lock().unwrap().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        tcsetwinsize(&self.keyboard, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        self
    }

    /// Whether it is as a shell would want it: on the main screen, with echo.
    pub(crate) fn is_restored(&self) -> bool {
        !self.screen.lock().unwrap().screen().alternate_screen()
            && tcgetattr(&self.keyboard).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    pub(crate) fn id(&self) -> i64 {
        self.child.id().into()
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
