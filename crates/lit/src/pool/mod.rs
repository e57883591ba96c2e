//! Working on tests in a pool of processes, so that a test costs only itself.
//!
//! Our own tools run inside a worker. Nothing can stop one thread, and an abort or a stack overflow
//! ends all threads, so workers are processes: forks of the runner, which have its tests and
//! configurations. One that dies or overruns its limit costs its test, and is replaced.
//!
//! Tests can take less time than waking a process does, so neither side waits for the other. The
//! runner keeps a few indices in one pipe, from which each worker takes the next, and it collects
//! results in rounds.

mod queue;
mod worker;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use corolit_tool::describe_io_error;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::queue::Queue;
use self::worker::{GRACE, News, Worker};
use crate::execute::Executor;
use crate::host::Host;
use crate::lifeline::{Lifeline, Note};
use crate::outcome::{Timing, timeout_message};
use crate::signals::Signals;
use crate::{Error, Test};

/// The longest that the runner goes without looking at the clock and at signals.
const HEARTBEAT: Duration = Duration::from_millis(25);
/// The length of a round while tests are quick.
const ROUND: Duration = Duration::from_millis(1);
/// The most indices that wait in the pipe. They fit in the smallest that Linux makes.
const MAX_BACKLOG: usize = 512;

/// Why a test has no result.
#[derive(Clone, Debug)]
pub enum Loss {
    /// Its worker ended in this way.
    Died(String),
    /// Its worker did not stop at this time limit, and was killed.
    Hung(Duration),
    /// The session ended first.
    Cancelled,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Died(how) => write!(f, "the process that ran this test ended with {how}"),
            Self::Hung(limit) => f.write_str(&timeout_message(*limit)),
            Self::Cancelled => f.write_str("interrupted"),
        }
    }
}

/// What came of one test.
pub(crate) struct Done<Answer> {
    pub index: usize,
    pub answer: Result<Answer, Loss>,
    pub timing: Timing,
    /// The RUN line at which the worker was lost.
    pub line: Option<usize>,
}

pub(crate) struct Pool<'run> {
    pub executor: Executor<'run>,
    pub host: &'run Host,
    pub signals: &'run Signals,
    pub tests: &'run [Test],
    pub groups: &'run BTreeMap<String, usize>,
    pub size: usize,
}

type Work<'a, Answer> = &'a dyn Fn(&Executor<'_>, usize) -> Answer;

impl Pool<'_> {
    /// Has `work` done for each of `indices`. `finished` hears of those that were not cancelled.
    pub fn run<Answer: Serialize + DeserializeOwned>(
        &self,
        indices: &[usize],
        work: Work<'_, Answer>,
        finished: &mut dyn FnMut(Vec<Done<Answer>>),
    ) -> Result<(), Error> {
        if !self.signals.owns_process() {
            // Other threads may hold locks, which a fork would never see released.
            for &index in indices {
                if let Some((answer, timing)) = self.work_on(index, 0, work) {
                    finished(vec![Done { index, answer: Ok(answer), timing, line: None }]);
                }
            }
            return Ok(());
        }
        let (jobs, feed) = io::pipe().map_err(cannot_start)?;
        let mut crew = Crew {
            pool: self,
            work,
            needs_python: indices.iter().any(|&index| self.needs_python(&self.tests[index])),
            jobs,
            feed: Cell::new(Some(feed)),
            workers: Vec::new(),
            chunk: vec![0; 64 << 10],
        };
        let result = crew.work_through(indices, finished);
        crew.dismiss(result.is_err() || self.executor.cancellation.is_cancelled());
        result
    }

    fn needs_python(&self, test: &Test) -> bool {
        test.config
            .python
            .is_some_and(|python| python.runs_tests || self.executor.flags.update_tests)
    }

    /// The answer for one test, unless the session ends first.
    fn work_on<Answer>(
        &self,
        index: usize,
        worker: usize,
        work: Work<'_, Answer>,
    ) -> Option<(Answer, Timing)> {
        let is_cancelled = || self.executor.cancellation.is_cancelled();
        if is_cancelled() {
            return None;
        }
        let (start, clock) = (SystemTime::now(), Instant::now());
        let answer = work(&self.executor, index);
        (!is_cancelled()).then(|| (answer, Timing { start, elapsed: clock.elapsed(), worker }))
    }

    /// The life of a worker process.
    fn serve<Answer: Serialize>(
        &self,
        number: usize,
        mut jobs: &PipeReader,
        notes: PipeWriter,
        work: Work<'_, Answer>,
    ) {
        let cancellation = self.executor.cancellation.clone();
        let lifeline =
            self.host.lifeline.get_or_init(|| Arc::new(Lifeline { pipe: notes, cancellation }));
        let mut index = [0; size_of::<usize>()];
        while jobs.read_exact(&mut index).is_ok() {
            let index = usize::from_ne_bytes(index);
            self.host.note(Note::Started(index));
            match self.work_on(index, number, work) {
                Some((answer, timing)) => lifeline.send(&Note::Finished(answer, timing)),
                None => break,
            }
        }
        if self.signals.is_interrupted() {
            self.host.note(Note::Interrupted);
        }
        if let Some(prefork) = &self.host.prefork {
            prefork.release();
        }
    }
}

/// The workers of one call of [`Pool::run`].
struct Crew<'run, Answer> {
    pool: &'run Pool<'run>,
    work: Work<'run, Answer>,
    needs_python: bool,
    jobs: PipeReader,
    /// The other end of `jobs`. Workers end when it closes, so each drops its own copy.
    feed: Cell<Option<PipeWriter>>,
    workers: Vec<Worker>,
    chunk: Vec<u8>,
}

impl<Answer: Serialize + DeserializeOwned> Crew<'_, Answer> {
    fn work_through(
        &mut self,
        indices: &[usize],
        finished: &mut dyn FnMut(Vec<Done<Answer>>),
    ) -> Result<(), Error> {
        let pool = self.pool;
        let size = pool.size.min(indices.len());
        let mut queue = Queue::new(pool.tests, indices, pool.groups);
        let (mut left, mut handed_out, mut backlog) = (indices.len(), 0, 0);
        while left > 0 && !pool.executor.cancellation.is_cancelled() {
            let wanted = (size + backlog).saturating_sub(handed_out);
            let next: Vec<usize> = std::iter::from_fn(|| queue.take()).take(wanted).collect();
            handed_out += next.len();
            while self.workers.len() < size.min(left) {
                self.hire()?;
            }
            self.hand_out(&next)?;
            if backlog > size && handed_out > size + backlog / 2 {
                std::thread::sleep(ROUND);
            }
            let done = self.collect(HEARTBEAT)?;
            if done.is_empty() || pool.executor.cancellation.is_cancelled() {
                continue;
            }
            done.iter().for_each(|done| queue.release(done.index));
            (left, handed_out) = (left - done.len(), handed_out - done.len());
            // Under `--max-failures`, a test must not start before those ahead of it are counted.
            if pool.executor.flags.max_failures.is_none() {
                backlog = backlog_for(&done, size);
            }
            finished(done);
        }
        Ok(())
    }

    fn hire(&mut self) -> Result<(), Error> {
        let pool = self.pool;
        let is_free = |number: &usize| self.workers.iter().all(|worker| worker.number != *number);
        let number = (0..).find(is_free).unwrap_or_default();
        let python = pool.executor.python.filter(|_| self.needs_python);
        let own_python = python.map(|python| python.fork_for_worker()).transpose()?;
        let worker = Worker::start(number, pool.host.scratch(), |notes| {
            self.feed.take();
            if let Some((python, own)) = python.zip(own_python) {
                python.switch_to(own);
            }
            pool.serve(number, &self.jobs, notes, self.work);
        });
        self.workers.push(worker.map_err(cannot_start)?);
        Ok(())
    }

    fn hand_out(&mut self, indices: &[usize]) -> Result<(), Error> {
        let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_ne_bytes()).collect();
        let feed =
            self.feed.get_mut().as_mut().expect("the feed is open until the crew is dismissed");
        feed.write_all(&bytes).map_err(cannot_start)
    }

    /// Waits for news for at most `patience`, and deals with the workers that are lost.
    fn collect(&mut self, patience: Duration) -> Result<Vec<Done<Answer>>, Error> {
        let mut polled: Vec<_> =
            self.workers.iter().map(|it| PollFd::new(&it.notes, PollFlags::IN)).collect();
        // After an error, such as an interruption, nothing is ready and the caller comes back.
        let _ = poll(&mut polled, Timespec::try_from(patience).ok().as_ref());
        let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();

        let mut done = Vec::new();
        for at in (0..self.workers.len()).rev() {
            let worker = &mut self.workers[at];
            let mut is_gone = !ready[at] && worker.is_hung();
            if is_gone {
                worker.kill();
            }
            for news in if ready[at] { worker.listen(&mut self.chunk) } else { Vec::new() } {
                match news {
                    News::Finished(index, answer, timing) => {
                        done.push(Done { index, answer: Ok(answer), timing, line: None });
                    }
                    News::Interrupted if self.pool.executor.cancellation.is_cancelled() => {}
                    News::Interrupted => self.pool.signals.interrupt(),
                    News::Gone => is_gone = true,
                }
            }
            if is_gone {
                done.extend(bury(self.workers.remove(at))?);
            }
        }
        Ok(done)
    }

    /// Ends the workers. Those that are `busy` are asked to stop, and soon after killed.
    fn dismiss(&mut self, busy: bool) {
        self.feed.take();
        if busy {
            self.pool.executor.cancellation.cancel();
            self.workers.iter().for_each(Worker::ask_to_stop);
        }
        let deadline = Instant::now() + GRACE;
        while !self.workers.is_empty() {
            if Instant::now() > deadline {
                self.workers.iter().for_each(Worker::kill);
            }
            let _ = self.collect(HEARTBEAT);
        }
    }
}

/// Enough tests to keep every worker busy for a few rounds, if they are like those that are `done`.
fn backlog_for<Answer>(done: &[Done<Answer>], workers: usize) -> usize {
    let mean = done.iter().map(|done| done.timing.elapsed).sum::<Duration>() / done.len() as u32;
    let each = (4 * ROUND).as_micros() / mean.as_micros().max(1);
    (workers * (each as usize).max(1)).min(MAX_BACKLOG)
}

/// The test, if any, that a worker has taken with it.
fn bury<Answer>(mut worker: Worker) -> Result<Option<Done<Answer>>, Error> {
    let was_hung = worker.is_hung();
    let Some(how) = worker.reap() else { return Ok(None) };
    let Some(job) = worker.job else {
        return Err(Error(format!("a worker ended between two tests with {how}")));
    };
    let loss = match job.limit {
        Some((limit, _)) if was_hung => Loss::Hung(limit),
        _ => Loss::Died(how),
    };
    let timing = job.timing(worker.number);
    Ok(Some(Done { index: job.index, answer: Err(loss), timing, line: job.line }))
}

fn cannot_start(error: io::Error) -> Error {
    Error(format!("cannot start a worker: {}", describe_io_error(&error)))
}
