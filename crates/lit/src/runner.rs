//! The `lit` tool: discover, select, run, report.
//!
//! The status is 0, or 1 if a test failed, or 2 if the run itself went wrong. An interrupted run
//! still writes its reports.

use std::fmt::Display;
use std::fs;
use std::time::{Duration, Instant};

use corolit_tool::{Invocation, Status};

use crate::batch::{self, Extensions, Finished};
use crate::config::ShellKind;
use crate::error::check_written;
use crate::flags::{Flags, Manner};
use crate::outcome::{Code, Outcome};
use crate::python::Python;
use crate::report::{self, Results, quarantine};
use crate::signals::Signals;
use crate::watch::Watcher;
use crate::{Error, Session, Suites, Test, listing, select, times};

/// What a shell reports for a program that a closed pipe ended.
const CLOSED_PIPE: Status = 141;

/// `corolit lit`: as [`run_as_lit`], but by default it shows why a test failed, and on a terminal
/// a progress bar in place of the lines of tests that pass. A run that was cut short, or was given
/// a path with no tests, does not pass.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    Extensions::NONE.run(invocation)
}

/// The runner with lit's defaults.
pub fn run_as_lit(invocation: &mut Invocation<'_>) -> Status {
    Extensions::NONE.run_as_lit(invocation)
}

impl Extensions {
    /// [`run`], with `--bless` and `--lint`.
    pub fn run(&self, invocation: &mut Invocation<'_>) -> Status {
        run_with(invocation, self, Manner::Own)
    }

    /// [`run_as_lit`], with `--bless` and `--lint`.
    pub fn run_as_lit(&self, invocation: &mut Invocation<'_>) -> Status {
        run_with(invocation, self, Manner::AsLit)
    }
}

fn run_with(invocation: &mut Invocation<'_>, extensions: &Extensions, manner: Manner) -> Status {
    let mut flags = match Flags::read(invocation) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    flags.config.manner = manner;
    if manner == Manner::Own {
        let output = &mut flags.output;
        output.verbose |= !output.quiet;
        output.succinct |= invocation.terminals.stdout && !output.no_progress_bar;
    }
    let signals = Signals::catch(invocation);
    let mut watcher = flags.watch.then(Watcher::default);
    loop {
        let mut run = Run { invocation, flags: &flags, extensions, gaps: Vec::new() };
        let status = match run.perform(&signals, watcher.as_mut()) {
            _ if signals.is_interrupted() => {
                invocation.fail(2, "interrupted: the remaining tests were skipped")
            }
            Ok(status) => status,
            Err(Error(cause)) => invocation.fail(2, quarantine(&cause)),
        };
        if !watcher.as_mut().is_some_and(|watcher| watcher.wait_for_change(invocation, &signals)) {
            return status;
        }
    }
}

struct Run<'run, 'io> {
    invocation: &'run mut Invocation<'io>,
    flags: &'run Flags,
    extensions: &'run Extensions,
    /// The ways in which the run has tested less than it was asked to.
    gaps: Vec<String>,
}

impl Run<'_, '_> {
    fn perform(
        &mut self,
        signals: &Signals,
        mut watcher: Option<&mut Watcher>,
    ) -> Result<Status, Error> {
        let (flags, stop) = (self.flags, signals.start_run());
        if let Some(watcher) = &mut watcher {
            watcher.start_run();
        }
        let mut suites = Suites::with_flags(self.invocation, flags.config.clone(), &stop)?;
        let tests = match self.discover(&mut suites) {
            Err(cause) if suites.python.as_ref().is_some_and(Python::has_ended_run) => {
                self.warn(format_args!("a configuration ended the run: {cause}"));
                return Ok(0);
            }
            discovered => discovered?,
        };
        if let Some(watcher) = watcher {
            watcher.follow(&tests);
        }
        if let Some(text) = listing::render(&tests, &flags.output) {
            return self.print(&text).map(|()| 0);
        }
        let selected = self.select(&tests)?;
        let execution = flags.execution.clone();
        let mut session =
            Session::new(suites, tests, execution, flags.workers, signals.clone(), stop)?;
        session.is_generated = self.extensions.is_generated;
        self.warn_of_idle_flags(&session, &selected);

        let start = Instant::now();
        if let Some(seconds) = flags.execution.max_time {
            let deadline = start + Duration::from_secs(seconds.into());
            session.cancellation = session.cancellation.with_deadline(deadline);
        }
        let finished = batch::run(self.invocation, flags, self.extensions, &session, &selected)?;
        self.report(&session.tests, &finished.outcomes, start.elapsed())?;
        self.conclude(&session, selected, finished)
    }

    /// Lints if that is wanted, and gives the exit status.
    fn conclude(
        &mut self,
        session: &Session,
        mut selected: Vec<usize>,
        finished: Finished,
    ) -> Result<Status, Error> {
        let Finished { outcomes, is_update_refused, written } = finished;
        let flags = &self.flags.execution;
        let is_cut_short =
            outcomes.iter().any(|it| it.code == Code::SKIPPED && it.timing.is_none());
        if is_cut_short && written.is_err() {
            // Tests were left unrun, so this is no success.
            return check_written(written).map(|()| CLOSED_PIPE);
        }
        check_written(written)?;
        if is_cut_short && (flags.max_time.is_some() || flags.max_failures.is_some()) {
            self.leave_gap("the run ended early, and skipped the remaining tests".into());
        }
        selected.sort_unstable();
        let is_lint_refused = flags.lint
            && !is_cut_short
            && !(self.extensions.lint)(self.invocation, session, &selected);
        session.suites.python.as_ref().map_or(Ok(()), Python::check_errors)?;
        let has_failed =
            is_update_refused || is_lint_refused || outcomes.iter().any(|it| it.code.is_failure);
        if has_failed && !flags.ignore_fail {
            return Ok(1);
        }
        match self.gaps.first() {
            Some(gap) if self.flags.config.manner == Manner::Own => Err(Error(gap.clone())),
            _ => Ok(0),
        }
    }

    /// Writes the report files, the timing files and the summary. None waits on another's success.
    fn report(
        &mut self,
        tests: &[Test],
        outcomes: &[Outcome],
        elapsed: Duration,
    ) -> Result<(), Error> {
        let (flags, cases) = (&self.flags.output, report::cases(tests, outcomes));
        let results = Results::new(tests, outcomes, &cases, elapsed);
        let summary = report::summary(&results, flags, self.invocation);
        let saved = report::write_files(&results, self.flags, &self.invocation.cwd);
        let has_whole_times =
            self.flags.execution.run_line.is_none() && !self.flags.execution.no_execute;
        if has_whole_times
            && !flags.skip_test_time_recording
            && let Err(error) = times::record(tests, outcomes)
        {
            self.warn(error);
        }
        self.print(&summary).and(saved)
    }

    /// Every test at the paths, in order of name.
    fn discover(&mut self, suites: &mut Suites) -> Result<Vec<Test>, Error> {
        let mut tests = Vec::new();
        let within = self.flags.within.as_ref().map(std::slice::from_ref);
        for input in within.unwrap_or(&self.flags.inputs) {
            if let Some(why_none) = suites.discover_into(input, &mut tests)? {
                self.leave_empty_path(why_none);
            }
        }
        suites.settle(&mut tests)?;
        if tests.is_empty() {
            return Err(Error("did not discover any tests for provided path(s)".into()));
        }
        Ok(tests)
    }

    fn select(&mut self, tests: &[Test]) -> Result<Vec<usize>, Error> {
        let flags = &self.flags.selection;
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
        let names = self.flags.inputs.iter().filter(|_| self.flags.within.is_some());
        let names: Vec<String> = names.map(|name| name.display().to_string()).collect();
        let filtered = select::filter(tests, flags, &names)?;
        if filtered.is_empty() && !flags.allow_empty_runs {
            if self.flags.bazel {
                let results = Results::new(&[], &[], &[], Duration::ZERO);
                report::write_files(&results, self.flags, &self.invocation.cwd)?;
            }
            return Err(Error(format!(
                "filter did not match any tests (of {} discovered). \
                 Pass --allow-empty-runs if that is fine",
                tests.len()
            )));
        }
        for name in &names {
            if !tests.iter().any(|test| select::is_named_by(test, name)) {
                self.leave_empty_path(format!("'{name}' is part of no test's name"));
            }
        }
        Ok(select::arrange(tests, filtered, flags))
    }

    fn warn_of_idle_flags(&mut self, session: &Session, selected: &[usize]) {
        let uses_bash = |&index: &usize| session.tests[index].config.shell == ShellKind::Bash;
        if self.flags.config.builtin_tools && selected.iter().any(uses_bash) {
            self.warn(
                "--builtin-tools has no effect on the tests that use bash, which starts programs \
                 itself. With lit.llvm, LIT_USE_INTERNAL_SHELL=1 turns bash off",
            );
        }
        if let Some(cause) = &session.suites.host.prefork_warning {
            self.warn(format_args!("--prefork has no effect: {cause}"));
        }
    }

    fn leave_empty_path(&mut self, why_none: String) {
        if self.flags.selection.allow_empty_runs {
            self.warn(why_none)
        } else {
            self.leave_gap(why_none)
        }
    }

    fn leave_gap(&mut self, gap: String) {
        self.warn(&gap);
        self.gaps.push(gap);
    }

    fn print(&mut self, text: &str) -> Result<(), Error> {
        check_written(self.invocation.stdout.write_all(quarantine(text).as_bytes()))
    }

    fn warn(&mut self, message: impl Display) {
        if self.flags.config.diagnostic_level.as_deref() != Some("error") {
            let _ =
                writeln!(self.invocation.stderr, "{}: warning: {message}", self.invocation.name);
        }
    }
}
