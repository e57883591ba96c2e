//! Asking a tool that runs in process to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// A request to stop, which long-running work polls. Clones share the request.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Cancellation {
    /// Follows a flag that something else sets, such as a signal handler.
    pub fn from_flag(requested: Arc<AtomicBool>) -> Self {
        Self { requested, deadline: None }
    }

    /// A clone that also counts as cancelled from `deadline` on.
    #[must_use]
    pub fn with_deadline(&self, deadline: Instant) -> Self {
        let deadline = self.deadline.map_or(deadline, |earlier| earlier.min(deadline));
        Self { requested: Arc::clone(&self.requested), deadline: Some(deadline) }
    }

    /// Asks every holder of a clone to stop.
    pub fn cancel(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    /// Whether to stop. With a deadline this reads the clock, so keep it out of inner loops.
    pub fn is_cancelled(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
