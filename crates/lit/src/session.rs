//! The tests that discovery found, and the means to work on them. Running, blessing and linting all
//! go through a session, so they see the same configuration, environment, limits and signals.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use corolit_tool::{Cancellation, Invocation};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::flags::{ExecutionFlags, SessionFlags};
use crate::outcome::{Code, Outcome};
use crate::pool::{Done, Loss, Pool};
use crate::signals::Signals;
use crate::{Error, Executor, Suites, Test};

/// Tests with their suites. They are known by their indices in [`Self::tests`].
pub struct Session {
    pub(crate) tests: Vec<Test>,
    pub(crate) suites: Suites,
    pub(crate) flags: ExecutionFlags,
    pub(crate) workers: usize,
    pub(crate) cancellation: Cancellation,
    pub(crate) is_generated: fn(&Test) -> bool,
    signals: Signals,
    groups: BTreeMap<String, usize>,
    /// The files that were named, and not found in a folder.
    named: HashSet<PathBuf>,
}

impl Session {
    /// The tests at `paths`, in the sources or in a build. A file is a test whatever its suffix.
    /// None comes twice, as two would share `%t`. From now on Ctrl-C cancels the session.
    pub fn open(
        invocation: &Invocation<'_>,
        flags: &SessionFlags,
        paths: &[PathBuf],
    ) -> Result<Self, Error> {
        let signals = Signals::catch(invocation);
        let cancellation = signals.start_run();
        let mut config = flags.config.clone();
        config.execution.timeout = flags.timeout;
        let execution = config.execution.clone();
        let mut suites = Suites::with_flags(invocation, config, &cancellation)?;
        let (mut tests, mut named) = (Vec::new(), HashSet::new());
        for path in paths {
            if !suites.is_folder(path)? {
                let test = suites.test(path)?;
                named.insert(test.source_path());
                tests.push(test);
            } else if let Some(why_none) = suites.discover_into(path, &mut tests)? {
                return Err(Error(why_none));
            }
        }
        suites.settle(&mut tests)?;
        let mut seen = HashSet::new();
        tests.retain(|test| seen.insert(test.source_path()));
        let session = Self::new(suites, tests, execution, flags.workers, signals, cancellation)?;
        Ok(Self { named, ..session })
    }

    pub(crate) fn new(
        mut suites: Suites,
        mut tests: Vec<Test>,
        flags: ExecutionFlags,
        workers: Option<NonZeroUsize>,
        signals: Signals,
        cancellation: Cancellation,
    ) -> Result<Self, Error> {
        Ok(Self {
            groups: suites.parallelism_groups(&mut tests)?,
            workers: workers
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, usize::from),
            tests,
            suites,
            flags,
            cancellation,
            is_generated: |_| false,
            signals,
            named: HashSet::new(),
        })
    }

    /// The tests, in order of name.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// Whether the user named this test's file to [`Self::open`], and not just a folder above it.
    pub fn is_named(&self, test: &Test) -> bool {
        self.named.contains(&test.source_path())
    }

    /// Whether a signal or a limit has ended the session.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// A folder that goes with the session.
    pub fn scratch(&self) -> &Path {
        self.suites.host.scratch()
    }

    /// Calls `ask`, which waits for a person. Meanwhile Ctrl-C ends the process at once.
    pub fn prompt<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.signals.uncaught(ask)
    }

    /// What `work` makes of each of `indices`, in their order. It runs in worker processes, within
    /// the tests' parallelism groups, so what it changes in memory is lost.
    pub fn map<Answer: Serialize + DeserializeOwned>(
        &self,
        indices: &[usize],
        work: impl Fn(&Executor<'_>, usize) -> Answer,
    ) -> Result<Vec<Result<Answer, Loss>>, Error> {
        let mut answers = HashMap::new();
        self.pool().run(indices, &work, &mut |done| {
            answers.extend(done.into_iter().map(|done| (done.index, done.answer)));
        })?;
        Ok(indices
            .iter()
            .map(|index| answers.remove(index).unwrap_or(Err(Loss::Cancelled)))
            .collect())
    }

    pub(crate) fn pool(&self) -> Pool<'_> {
        let executor = Executor {
            flags: &self.flags,
            python: self.suites.python.as_ref(),
            cancellation: &self.cancellation,
            is_generated: self.is_generated,
        };
        Pool {
            executor,
            host: &self.suites.host,
            signals: &self.signals,
            tests: &self.tests,
            groups: &self.groups,
            size: self.workers,
        }
    }

    /// Runs the tests at `indices`, and gives their outcomes to `finished` as they come. Only the
    /// output that `is_wanted` is kept.
    pub(crate) fn run(
        &self,
        indices: &[usize],
        is_wanted: impl Fn(&Outcome) -> bool,
        mut finished: impl FnMut(Vec<(usize, Outcome)>),
    ) -> Result<(), Error> {
        let work = |executor: &Executor<'_>, index: usize| {
            let mut outcome = executor.run(&self.tests[index]);
            if !is_wanted(&outcome) {
                outcome.output = String::new();
            }
            // Sending a whole outcome would be a good part of the time of a small test.
            (!outcome.is_plain_pass()).then_some(outcome)
        };
        let outcome_of = |Done { index, answer, timing, line }| {
            let outcome = match answer {
                Ok(Some(outcome)) => outcome,
                Ok(None) => Outcome::new(Code::PASS, ""),
                Err(loss) => Outcome { line, ..outcome_of_loss(&loss, line) },
            };
            (index, Outcome { timing: Some(timing), ..outcome })
        };
        self.pool()
            .run(indices, &work, &mut |done| finished(done.into_iter().map(outcome_of).collect()))
    }
}

fn outcome_of_loss(loss: &Loss, line: Option<usize>) -> Outcome {
    let code = if matches!(loss, Loss::Hung(_)) { Code::TIMEOUT } else { Code::FAIL };
    let place = line.map(|line| format!("RUN: at line {line}\n")).unwrap_or_default();
    let help = "The output of its commands is lost. With --isolate each tool has its own process.";
    Outcome::new(code, format!("{place}{loss}\n{help}\n"))
}
