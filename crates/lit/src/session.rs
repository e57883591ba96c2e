//! The `lit` tool: discover, select, run, report.
//!
//! The status is 0, or 1 if a test failed, or 2 if the run itself went wrong. An interrupted run
//! still writes its reports.

use std::fmt::Display;
use std::fs;
use std::time::{Duration, Instant};

use corolit_tool::{Cancellation, Invocation, Status};

use crate::batch::{self, Finished};
use crate::execute::Executor;
use crate::flags::Flags;
use crate::outcome::{Code, Outcome};
use crate::python::Python;
use crate::report::{self, Results};
use crate::schedule::{Scheduler, worker_count};
use crate::signals::Signals;
use crate::{Error, Suites, Test, check_written, listing, select, times, watch};

/// What a shell reports for a program that a closed pipe ended.
const CLOSED_PIPE: Status = 141;

/// `corolit lit`: as [`run_as_lit`], but by default it shows why a test failed, and on a terminal
/// a progress bar in place of the lines of tests that pass.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    run_with(invocation, |flags, is_terminal| {
        let output = &mut flags.output;
        output.verbose |= !output.quiet;
        output.succinct |= is_terminal && !output.no_progress_bar;
    })
}

/// The runner with lit's defaults.
pub fn run_as_lit(invocation: &mut Invocation<'_>) -> Status {
    run_with(invocation, |_, _| {})
}

fn run_with(invocation: &mut Invocation<'_>, adjust: fn(&mut Flags, bool)) -> Status {
    let mut flags = match Flags::read(invocation) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    adjust(&mut flags, invocation.terminals.stdout);
    let signals = Signals::catch(invocation);
    let mut session = Session { invocation, flags: &flags, tests: Vec::new() };
    loop {
        let status = match session.run(&signals.start_run()) {
            _ if signals.is_interrupted() => {
                session.invocation.fail(2, "interrupted: the remaining tests were skipped")
            }
            Ok(status) => status,
            Err(error) => session.invocation.fail(2, error),
        };
        if !flags.watch || !watch::wait_for_change(session.invocation, &session.tests, &signals) {
            return status;
        }
    }
}

struct Session<'run, 'io> {
    invocation: &'run mut Invocation<'io>,
    flags: &'run Flags,
    /// Every test that was discovered, in order of name.
    tests: Vec<Test>,
}

impl Session<'_, '_> {
    fn run(&mut self, stop: &Cancellation) -> Result<Status, Error> {
        let flags = self.flags;
        let mut suites = Suites::with_flags(self.invocation, flags.config.clone(), stop)?;
        match self.discover(&mut suites) {
            Err(cause) if suites.python.as_ref().is_some_and(Python::has_ended_run) => {
                self.warn(format_args!("a configuration ended the run: {cause}"));
                return Ok(0);
            }
            discovered => discovered?,
        }
        if let Some(text) = listing::render(&self.tests, &flags.output) {
            return self.print(&text).map(|()| 0);
        }
        let selected = self.select()?;
        let groups = suites.parallelism_groups(&mut self.tests)?;

        let start = Instant::now();
        let cancellation = &match flags.execution.max_time {
            Some(seconds) => stop.with_deadline(start + Duration::from_secs(seconds.into())),
            None => stop.clone(),
        };
        let python = suites.python.as_ref();
        let executor = Executor { flags: &flags.execution, python, cancellation };
        let workers = worker_count(flags.workers).min(selected.len());
        let scheduler = Scheduler { executor, tests: &self.tests, groups, workers };
        let Finished { outcomes, is_update_refused, written } =
            batch::run(self.invocation, flags, &scheduler, &selected)?;
        self.report(&outcomes, start.elapsed())?;

        let is_cut_short =
            outcomes.iter().any(|it| it.code == Code::SKIPPED && it.timing.is_none());
        if is_cut_short && written.is_err() {
            // Tests were left unrun, so this is no success.
            return check_written(written).map(|()| CLOSED_PIPE);
        }
        check_written(written)?;
        let has_limit =
            flags.execution.max_time.is_some() || flags.execution.max_failures.is_some();
        if is_cut_short && has_limit {
            self.warn("the run ended early, and skipped the remaining tests");
        }
        let is_lint_refused = flags.execution.lint && !is_cut_short && !self.lint(&selected);
        python.map_or(Ok(()), Python::check_errors)?;
        let has_failed =
            is_update_refused || is_lint_refused || outcomes.iter().any(|it| it.code.is_failure);
        Ok(Status::from(has_failed && !flags.execution.ignore_fail))
    }

    /// Writes the report files, the timing files and the summary. None waits on another's success.
    fn report(&mut self, outcomes: &[Outcome], elapsed: Duration) -> Result<(), Error> {
        let (flags, cases) = (&self.flags.output, report::cases(&self.tests, outcomes));
        let results = Results::new(&self.tests, outcomes, &cases, elapsed);
        let summary = report::summary(&results, flags, self.invocation);
        let saved = report::write_files(&results, self.flags, &self.invocation.cwd);
        let has_whole_times =
            self.flags.execution.run_line.is_none() && !self.flags.execution.no_execute;
        if has_whole_times
            && !flags.skip_test_time_recording
            && let Err(error) = times::record(&self.tests, outcomes)
        {
            self.warn(error);
        }
        self.print(&summary).and(saved)
    }

    /// Whether the selected tests are clean.
    fn lint(&mut self, selected: &[usize]) -> bool {
        let tests = selected.iter().map(|&index| &self.tests[index]);
        batch::call_tool(self.invocation, "lint", &[], tests).is_none_or(|status| status == 0)
    }

    fn discover(&mut self, suites: &mut Suites) -> Result<(), Error> {
        let mut tests = Vec::new();
        let within = self.flags.within.as_ref().map(std::slice::from_ref);
        for input in within.unwrap_or(&self.flags.inputs) {
            if let Some(why_none) = suites.discover_into(input, &mut tests)? {
                self.warn(why_none);
            }
        }
        suites.settle(&mut tests)?;
        if tests.is_empty() {
            return Err(Error("did not discover any tests for provided path(s)".into()));
        }
        self.tests = tests;
        Ok(())
    }

    fn select(&mut self) -> Result<Vec<usize>, Error> {
        let flags = &self.flags.selection;
        let names = self.flags.inputs.iter().filter(|_| self.flags.within.is_some());
        let names: Vec<String> = names.map(|name| name.display().to_string()).collect();
        let filtered = select::filter(&self.tests, flags, &names)?;
        if filtered.is_empty() && !flags.allow_empty_runs {
            let count = self.tests.len();
            return Err(Error(format!(
                "filter did not match any tests (of {count} discovered). \
                 Pass --allow-empty-runs if that is fine"
            )));
        }
        if flags.run_shard > flags.num_shards {
            return Err(Error("--run-shard must be between 1 and --num-shards".into()));
        }
        // This tells Bazel that the shard variables were obeyed.
        if let Some(file) =
            self.invocation.env.get("TEST_SHARD_STATUS_FILE").filter(|_| self.flags.bazel)
        {
            fs::write(self.invocation.resolve(file), "")
                .map_err(|error| Error::io("write", file.as_ref(), &error))?;
        }
        Ok(select::arrange(&self.tests, filtered, flags))
    }

    fn print(&mut self, text: &str) -> Result<(), Error> {
        check_written(self.invocation.stdout.write_all(text.as_bytes()))
    }

    fn warn(&mut self, message: impl Display) {
        if self.flags.config.diagnostic_level.as_deref() != Some("error") {
            let _ =
                writeln!(self.invocation.stderr, "{}: warning: {message}", self.invocation.name);
        }
    }
}
