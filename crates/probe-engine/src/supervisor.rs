//! Runs a probe's code on threads of its own, and turns a panic, a timeout or a cancellation into an error.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use probe_sdk::{Context, Diagnostic, ProbeError};

use crate::config::TIMEOUT_KEY;
use crate::host::ProbeHost;
use crate::registry::Probe;
use crate::run::Run;

/// Recursive extractors meet deeply nested code. The space is only reserved, not used.
pub(crate) const STACK_SIZE: usize = 16 << 20;
/// After its processes are ended, how long a probe has to return with their last words.
const LAST_WORDS_TIME: Duration = Duration::from_secs(2);
const CANCELLATION_CHECK: Duration = Duration::from_millis(100);

/// Each probe gets a pool of its own. A thread cannot be stopped, so one that hangs must not take
/// workers from the others; it is left behind when its time is up.
pub(crate) fn supervise<T: Send + 'static>(
    run: &Run,
    probe: Probe,
    host: &Arc<ProbeHost>,
    work: impl FnOnce(&Context) -> Result<T, ProbeError> + Send + 'static,
    last_words_in: fn(T) -> Option<Diagnostic>,
) -> Result<T, ProbeError> {
    let id = probe.info.id;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(run.threads.map_or(0, usize::from));
    let pool = pool.stack_size(STACK_SIZE).thread_name(|_| id.to_owned()).build();
    let pool =
        pool.map_err(|error| ProbeError::failed("no-threads", format!("no thread could be started: {error}")))?;
    let owner = run.inputs.registry.owner(probe);
    let timeout = run.inputs.config.of(owner).timeout;
    let (sender, receiver) = mpsc::channel();
    let cx = probe_sdk::host::context(host.clone());
    pool.spawn(move || {
        let result = catch_unwind(AssertUnwindSafe(|| work(&cx))).unwrap_or_else(|panic| Err(panicked(&*panic)));
        // Nobody listens after a timeout.
        let _ = sender.send(result);
    });

    let started = Instant::now();
    loop {
        let time_left = timeout.saturating_sub(started.elapsed());
        match receiver.recv_timeout(time_left.min(CANCELLATION_CHECK)) {
            Ok(result) => return result,
            // One that starts no program is soon done, and its result is then cached.
            Err(_) if run.observer.is_cancelled() && !probe.info.tools.is_empty() => {
                host.processes.cancel();
                // It stores the units that are done.
                let _ = receiver.recv_timeout(LAST_WORDS_TIME);
                return Err(ProbeError::failed("cancelled", "the run was cancelled"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) if time_left > CANCELLATION_CHECK => {}
            Err(_) => break,
        }
    }
    let late = host.processes.cancel().then(|| receiver.recv_timeout(LAST_WORDS_TIME).ok()).flatten();
    let last_words = late.and_then(|result| match result {
        Ok(late) => last_words_in(late),
        Err(error) => Some(error.diagnostic().clone()),
    });
    let last_words = last_words.map(|diagnostic| format!("\n{}", diagnostic.message)).unwrap_or_default();
    let seconds = timeout.as_secs_f64();
    let message = format!(
        "timed out after {seconds} s; raise {TIMEOUT_KEY} under [probes.{}] in probe.toml{last_words}",
        owner.info.id
    );
    Err(ProbeError::failed("timeout", message))
}

pub(crate) fn panicked(panic: &(dyn Any + Send)) -> ProbeError {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    ProbeError::failed("panic", format!("the probe panicked: {}", message.unwrap_or("no message")))
}
