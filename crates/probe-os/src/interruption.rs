use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::system::processes::ENDING_SIGNALS;

/// Notes a signal that would have ended the program, so that it can clean up first.
pub struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    pub fn watch() -> io::Result<Self> {
        let signal = Arc::new(AtomicUsize::new(0));
        for &number in ENDING_SIGNALS {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self(signal))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// The number of the signal that came last.
    pub fn signal(&self) -> Option<i32> {
        Some(self.0.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
    }

    /// If a signal has come, ends the program as that would have.
    pub fn pass_on(&self) {
        if let signal @ 1.. = self.0.load(Ordering::Relaxed) {
            end_by(signal as i32);
        }
    }
}

pub(crate) fn end_by(signal: i32) -> ! {
    if cfg!(unix) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(128 + signal)
}
