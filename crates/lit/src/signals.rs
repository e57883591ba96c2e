//! Ctrl-C and its like, which stop a run without losing its reports.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use corolit_tool::{Cancellation, Invocation};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

#[derive(Clone, Default)]
pub(crate) struct Signals {
    owns_process: bool,
    /// While this is set, a signal ends the process at once.
    is_fatal: Arc<AtomicBool>,
    /// Set by a signal, and never cleared.
    interrupted: Arc<AtomicBool>,
    /// Set by a signal, or by anything else that ends the current run.
    stop: Arc<AtomicBool>,
}

impl Signals {
    pub fn catch(invocation: &Invocation<'_>) -> Self {
        let signals = Self { owns_process: invocation.owns_process, ..Self::default() };
        let is_wanted =
            |&signal: &i32| invocation.owns_process && (signal != SIGHUP || !is_under_nohup());
        for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_wanted) {
            // Without a handler the signal ends the process, which is still what was asked.
            let _ = signal_hook::flag::register_conditional_default(
                signal,
                Arc::clone(&signals.is_fatal),
            );
            let _ = signal_hook::flag::register(signal, Arc::clone(&signals.interrupted));
            let _ = signal_hook::flag::register(signal, Arc::clone(&signals.stop));
        }
        signals
    }

    pub fn owns_process(&self) -> bool {
        self.owns_process
    }

    /// Acts as if a signal had come.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        self.stop.store(true, Ordering::SeqCst);
    }

    /// Calls `wait`, during which signals have their usual effect.
    pub fn uncaught<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.is_fatal.store(true, Ordering::SeqCst);
        let result = wait();
        self.is_fatal.store(false, Ordering::SeqCst);
        result
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }

    /// The cancellation of a new run.
    pub fn start_run(&self) -> Cancellation {
        self.stop.store(false, Ordering::SeqCst);
        self.stop.fetch_or(self.is_interrupted(), Ordering::SeqCst);
        Cancellation::from_flag(Arc::clone(&self.stop))
    }
}

/// Whether the process was started with `SIGHUP` ignored, as far as the system tells.
fn is_under_nohup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}
