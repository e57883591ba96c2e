//! Locking without poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks data that stays sound when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
