//! The `lit` tool: discover, select, run, report.
//!
//! The status is 0, or 1 if a test failed, or 2 if the run itself went wrong. An interrupted run
//! still writes its reports.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use corolit_tool::{Cancellation, Invocation, Status, describe_io_error};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::execute::Executor;
use crate::flags::{self, Flags};
use crate::outcome::{Code, Outcome};
use crate::report::{self, Results, Terminal};
use crate::schedule::Scheduler;
use crate::{Error, Suites, Test, listing, select, times, watch};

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
    let args = mem::take(&mut invocation.args);
    let args = read_response_files(invocation, args);
    match args.and_then(|args| flags::with_environment(args, &invocation.env).map_err(Error)) {
        Ok(args) => invocation.args = args,
        Err(error) => return invocation.fail(2, error),
    }
    let mut flags = match invocation.parse_flags::<Flags>(2) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    adjust(&mut flags, invocation.terminals.stdout);
    if flags.output.quiet {
        flags.config.diagnostic_level.get_or_insert("error".into());
    }
    flags.config.seen_by_python = serde_json::json!({
        "noExecute": flags.execution.no_execute,
        "maxIndividualTestTime": flags.execution.timeout.unwrap_or(0),
        "maxRetriesPerTest": flags.execution.max_retries_per_test,
        "update_tests": flags.execution.update_tests,
    });
    let mut session =
        Session { invocation, flags: &flags, interrupted: Arc::default(), tests: Vec::new() };
    loop {
        let status = session.run().unwrap_or_else(|error| session.invocation.fail(2, error));
        if !flags.watch
            || !watch::wait_for_change(session.invocation, &session.tests, &session.interrupted)
        {
            return status;
        }
    }
}

fn read_response_files(
    invocation: &Invocation<'_>,
    args: Vec<OsString>,
) -> Result<Vec<OsString>, Error> {
    let mut all = Vec::new();
    for arg in args {
        match arg.to_str().and_then(|arg| arg.strip_prefix('@')).map(Path::new) {
            Some(file) => {
                let text = fs::read_to_string(invocation.resolve(file))
                    .map_err(|error| Error::io("read", file, &error))?;
                all.extend(text.lines().filter(|line| !line.is_empty()).map(OsString::from));
            }
            None => all.push(arg),
        }
    }
    Ok(all)
}

/// A request to stop that signals make too. They also set `interrupted`.
pub(crate) fn stop_on_signals(
    invocation: &Invocation<'_>,
    interrupted: &Arc<AtomicBool>,
) -> Cancellation {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|_| invocation.owns_process) {
        // Without a handler the signal ends the process, which is still what was asked.
        let _ = signal_hook::flag::register(signal, Arc::clone(interrupted));
        let _ = signal_hook::flag::register(signal, Arc::clone(&stop));
    }
    Cancellation::from_flag(stop)
}

pub(crate) fn worker_count(asked: Option<std::num::NonZeroUsize>) -> usize {
    asked.or(thread::available_parallelism().ok()).map_or(1, usize::from)
}

struct Session<'run, 'io> {
    invocation: &'run mut Invocation<'io>,
    flags: &'run Flags,
    interrupted: Arc<AtomicBool>,
    /// Every test that was discovered, in order of name.
    tests: Vec<Test>,
}

impl Session<'_, '_> {
    fn run(&mut self) -> Result<Status, Error> {
        let flags = self.flags;
        let mut suites = Suites::with_flags(self.invocation, flags.config.clone())?;
        self.discover(&mut suites)?;
        if let Some(text) = listing::render(&self.tests, &flags.output) {
            return self.print(&text).map(|()| 0);
        }
        let selected = self.select()?;
        let groups = suites.parallelism_groups(&mut self.tests)?;
        let stop = stop_on_signals(self.invocation, &self.interrupted);
        let start = Instant::now();
        let deadline =
            flags.execution.max_time.map(|seconds| start + Duration::from_secs(seconds.into()));
        let cancellation = deadline.map_or(stop.clone(), |deadline| stop.with_deadline(deadline));
        let executor = Executor {
            flags: &flags.execution,
            python: suites.python.as_ref(),
            cancellation: &cancellation,
        };
        let workers = worker_count(flags.workers).min(selected.len());
        let scheduler = Scheduler { executor, tests: &self.tests, groups, workers };
        let (outcomes, mut has_failed) = execute(self.invocation, flags, &scheduler, &selected)?;
        let results = Results { tests: &self.tests, outcomes: &outcomes, elapsed: start.elapsed() };

        let is_cut_short = outcomes
            .iter()
            .any(|outcome| outcome.code == Code::SKIPPED && outcome.timing.is_none());
        let is_interrupted = self.interrupted.load(Ordering::Relaxed);
        let summary = report::summary(&results, &flags.output, self.invocation);
        let written = report::write_files(&results, &flags.output, &self.invocation.cwd);
        if !flags.output.skip_test_time_recording
            && flags.execution.run_line.is_none()
            && let Err(error) = times::record(&self.tests, &outcomes)
        {
            self.diagnose("warning", error);
        }
        self.print(&summary)?;
        written?;
        let has_limit = deadline.is_some() || flags.execution.max_failures.is_some();
        if is_cut_short && has_limit && !is_interrupted {
            self.diagnose("warning", "the run reached a limit, and skipped the remaining tests");
        }
        if flags.execution.lint && !is_cut_short {
            let tests = selected.iter().map(|&index| &self.tests[index]);
            has_failed |=
                call_tool(self.invocation, "lint", &[], tests).is_some_and(|status| status != 0);
        }
        has_failed |= outcomes.iter().any(|outcome| outcome.code.is_failure);
        match suites.python.as_ref().map_or(0, |python| python.errors()) {
            0 if is_interrupted => {
                Err(Error("interrupted: the remaining tests were skipped".into()))
            }
            0 => Ok(Status::from(has_failed && !flags.execution.ignore_fail)),
            errors => Err(Error(format!("the configuration reported {errors} error(s)"))),
        }
    }

    fn discover(&mut self, suites: &mut Suites) -> Result<(), Error> {
        let mut tests = Vec::new();
        let within = self.flags.within.as_ref().map(std::slice::from_ref);
        for input in within.unwrap_or(&self.flags.inputs) {
            if let Some(why_none) = suites.discover_into(input, &mut tests)? {
                self.diagnose("warning", why_none);
            }
        }
        if let Some(errors @ 1..) = suites.python.as_ref().map(|python| python.errors()) {
            return Err(Error(format!("the configuration reported {errors} error(s)")));
        }
        if tests.is_empty() {
            return Err(Error("did not discover any tests for provided path(s)".into()));
        }
        Test::sort(&mut tests);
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
                "filter did not match any tests (of {count} discovered). Pass --allow-empty-runs if that is fine"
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

    fn diagnose(&mut self, severity: &str, message: impl Display) {
        if self.flags.config.diagnostic_level.as_deref() != Some("error") {
            let _ =
                writeln!(self.invocation.stderr, "{}: {severity}: {message}", self.invocation.name);
        }
    }
}

/// A closed pipe is no error.
pub(crate) fn check_written(written: std::io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error(format!("cannot write the output: {}", describe_io_error(&error))))
        }
        _ => Ok(()),
    }
}

/// Runs the selected tests. Returns every test's outcome, and whether an update was refused.
fn execute(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    scheduler: &Scheduler<'_>,
    selected: &[usize],
) -> Result<(Vec<Outcome>, bool), Error> {
    let tests = scheduler.tests;
    let mut outcomes = vec![Outcome::new(Code::EXCLUDED, ""); tests.len()];
    for &index in selected {
        outcomes[index].code = Code::SKIPPED;
    }
    let mut terminal = Terminal::new(invocation, flags, selected.len());
    check_written(
        invocation.stdout.write_all(terminal.header(tests.len(), scheduler.workers).as_bytes()),
    )?;

    let keeps_all_output =
        flags.output.json_output.is_some() || flags.output.resultdb_output.is_some();
    let keeps_reasons = flags.output.xunit_xml_output.is_some();
    let mut failures_left = flags.execution.max_failures.map_or(usize::MAX, usize::from);
    // Returns the tests that were held back for an update.
    let mut run = |invocation: &mut Invocation<'_>, indices: &[usize], holds_failures: bool| {
        let (mut held, mut written, stdout) = (Vec::new(), Ok(()), &mut invocation.stdout);
        scheduler.run(indices, |index, mut outcome| {
            if holds_failures && outcome.code == Code::FAIL {
                return held.push(index);
            }
            written = stdout.write_all(terminal.finished(&tests[index], &outcome).as_bytes());
            if terminal.has_bar() {
                let _ = stdout.flush();
            }
            failures_left -= usize::from(outcome.code.is_failure);
            if failures_left == 0 || written.is_err() {
                scheduler.executor.cancellation.cancel();
            }
            if !(keeps_all_output
                || keeps_reasons && (outcome.code.is_failure || outcome.code.is_skip()))
            {
                outcome.output = String::new();
            }
            outcomes[index] = outcome;
        })?;
        check_written(written.and_then(|()| stdout.write_all(terminal.erase_bar().as_bytes())))
            .map(|()| held)
    };
    let failed = run(invocation, selected, flags.execution.update_tests)?;
    let mut is_refused = false;
    if !failed.is_empty() && !scheduler.executor.cancellation.is_cancelled() {
        let status = call_tool(
            invocation,
            "update",
            &["--only-generated"],
            failed.iter().map(|&index| &tests[index]),
        );
        is_refused = status != Some(0);
        run(invocation, &failed, false)?;
    }
    Ok((outcomes, is_refused))
}

/// Runs another of the program's tools on the files of `tests`, if it has that tool.
fn call_tool<'a>(
    invocation: &mut Invocation<'_>,
    name: &str,
    flags: &[&str],
    tests: impl Iterator<Item = &'a Test>,
) -> Option<Status> {
    let tool = invocation.toolbox.subcommand(name)?;
    let mut files: Vec<_> =
        tests.map(|test| report::shown_path(test, &invocation.cwd).into_os_string()).collect();
    files.sort();
    if files.is_empty() {
        return Some(0);
    }
    invocation.args = flags.iter().map(OsString::from).chain(files).collect();
    let own_name = mem::replace(&mut invocation.name, format!("corolit {name}"));
    let status = tool(invocation);
    invocation.name = own_name;
    Some(status)
}
