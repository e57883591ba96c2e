//! Running tests on worker threads, in order, within their parallelism groups.
//!
//! A test whose group is full waits without holding up a worker.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Instant, SystemTime};

use corolit_tool::{STACK_SIZE, describe_io_error};

use crate::execute::Executor;
use crate::outcome::{Code, Outcome, Timing};
use crate::{Error, Test};

/// Hands out the indices of tests.
struct Queue<'run> {
    tests: &'run [Test],
    pending: std::slice::Iter<'run, usize>,
    groups: HashMap<&'run str, Group>,
}

struct Group {
    free: usize,
    waiting: VecDeque<usize>,
}

impl Queue<'_> {
    fn group(&mut self, index: usize) -> Option<&mut Group> {
        self.groups.get_mut(self.tests[index].config.parallelism_group.as_deref()?)
    }

    /// The next test for a worker that has just `finished` one.
    fn next(&mut self, finished: Option<usize>) -> Option<usize> {
        if let Some(group) = finished.and_then(|index| self.group(index)) {
            match group.waiting.pop_front() {
                Some(waiting) => return Some(waiting),
                None => group.free += 1,
            }
        }
        loop {
            let index = *self.pending.next()?;
            match self.group(index) {
                Some(Group { free: 0, waiting }) => waiting.push_back(index),
                Some(Group { free, .. }) => {
                    *free -= 1;
                    return Some(index);
                }
                None => return Some(index),
            }
        }
    }
}

pub(crate) struct Scheduler<'run> {
    pub executor: Executor<'run>,
    pub tests: &'run [Test],
    pub groups: BTreeMap<String, usize>,
    pub workers: usize,
}

impl Scheduler<'_> {
    /// Runs the tests at `indices`. `finished` hears of each that was not cancelled, one at a time.
    pub fn run(
        &self,
        indices: &[usize],
        finished: impl FnMut(usize, Outcome) + Send,
    ) -> Result<(), Error> {
        let groups = self
            .groups
            .iter()
            .map(|(name, &size)| (&**name, Group { free: size.max(1), waiting: VecDeque::new() }));
        let queue = Mutex::new(Queue {
            tests: self.tests,
            pending: indices.iter(),
            groups: groups.collect(),
        });
        let finished = Mutex::new(finished);
        let work = |worker| {
            let mut current = None;
            while !self.executor.cancellation.is_cancelled() {
                current = lock(&queue).next(current);
                let Some(index) = current else { break };
                let outcome = self.run_one(&self.tests[index], worker);
                let mut finished = lock(&finished);
                if !self.executor.cancellation.is_cancelled() {
                    finished(index, outcome);
                }
            }
        };
        thread::scope(|scope| {
            for worker in 1..self.workers.min(indices.len()) {
                thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, move || work(worker))
                    .map_err(|error| {
                        self.executor.cancellation.cancel();
                        Error(format!(
                            "cannot start worker {}: {}",
                            worker + 1,
                            describe_io_error(&error)
                        ))
                    })?;
            }
            work(0);
            Ok(())
        })
    }

    fn run_one(&self, test: &Test, worker: usize) -> Outcome {
        let (start, clock) = (SystemTime::now(), Instant::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| self.executor.run(test)))
            .unwrap_or_else(|_| Outcome::new(Code::UNRESOLVED, "the runner panicked on this test"));
        Outcome { timing: Some(Timing { start, elapsed: clock.elapsed(), worker }), ..outcome }
    }
}

/// How many tests to run at once.
pub(crate) fn worker_count(asked: Option<NonZeroUsize>) -> usize {
    asked.or(thread::available_parallelism().ok()).map_or(1, usize::from)
}

/// Locks data that stays sound when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
