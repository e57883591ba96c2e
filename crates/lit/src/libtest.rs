//! `corolit libtest`: a suite behind the command line of Rust's test harness, so that
//! `cargo test` and `cargo nextest` list, filter and run each file as a test.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use corolit_tool::{Invocation, Status};

use crate::error::check_written;
use crate::flags::ExecutionFlags;
use crate::outcome::Outcome;
use crate::signals::Signals;
use crate::{Error, Session, Suites, Test, quarantine};

/// Run a suite with the flags and the output of a Rust test binary
#[derive(Parser)]
#[command(
    args_override_self = true,
    after_help = "Example:\n  corolit libtest test --list --format terse"
)]
pub struct Flags {
    /// The folder of tests
    dir: PathBuf,
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
    /// Leave out the tests whose names contain FILTER
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Match whole names
    #[arg(long)]
    exact: bool,
    /// List the tests, and run nothing
    #[arg(long)]
    list: bool,
    /// Select only the tests marked as ignored, which none is
    #[arg(long, alias = "bench")]
    ignored: bool,
    /// How many tests to run at once
    #[arg(long, value_name = "N")]
    test_threads: Option<NonZeroUsize>,
    /// With terse, print a line only for a failure
    #[arg(long, value_parser = ["pretty", "terse"], default_value = "pretty")]
    format: String,
    /// The same as --format terse
    #[arg(short, long)]
    quiet: bool,
    /// Accepted, and without effect
    #[arg(long, aliases = ["no-capture", "include-ignored", "show-output", "test"])]
    nocapture: bool,
    /// Accepted, and without effect
    #[arg(long, value_name = "WHEN")]
    color: Option<String>,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    match invocation.parse_flags::<Flags>(101) {
        Ok(flags) => {
            run_suite(invocation, &flags).unwrap_or_else(|error| invocation.fail(101, error))
        }
        Err(status) => status,
    }
}

impl Flags {
    fn selects(&self, test: &Test) -> bool {
        let name = test.path_in_suite();
        let matches =
            |filter: &String| if self.exact { name == **filter } else { name.contains(filter) };
        !self.ignored
            && (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skip.iter().any(matches)
    }
}

fn run_suite(invocation: &mut Invocation<'_>, flags: &Flags) -> Result<Status, Error> {
    let mut suites = Suites::new(invocation)?;
    let mut tests = Vec::new();
    if let Some(why_none) = suites.discover_into(&flags.dir, &mut tests)? {
        return Err(Error(why_none));
    }
    suites.settle(&mut tests)?;
    let selected: Vec<usize> =
        (0..tests.len()).filter(|&index| flags.selects(&tests[index])).collect();
    if flags.list {
        let list: String = selected
            .iter()
            .map(|&index| format!("{}: test\n", tests[index].path.display()))
            .collect();
        return check_written(invocation.stdout.write_all(list.as_bytes())).map(|()| 0);
    }
    let signals = Signals::catch(invocation);
    let (execution, cancellation) = (ExecutionFlags::default(), signals.start_run());
    let session =
        Session::new(suites, tests, execution, flags.test_threads, signals, cancellation)?;
    let tests = session.tests();

    let (start, stdout) = (Instant::now(), &mut invocation.stdout);
    let mut tally = Tally::default();
    check_written(writeln!(stdout, "\nrunning {} tests", selected.len()))?;
    let has_failed = |outcome: &Outcome| outcome.code.is_failure;
    session.run(&selected, has_failed, |results| {
        for (index, outcome) in results {
            let name = tests[index].path_in_suite();
            let verdict = tally.add(&name, &outcome);
            if has_failed(&outcome) || !(flags.quiet || flags.format == "terse") {
                let _ = writeln!(stdout, "test {name} ... {verdict}");
            }
        }
    })?;
    let Tally { passed, failed, ignored, failures } = tally;
    let failures = quarantine(&failures);
    let (verdict, status) =
        if failed == 0 && !session.is_cancelled() { ("ok", 0) } else { ("FAILED", 101) };
    let (filtered, seconds) = (tests.len() - selected.len(), start.elapsed().as_secs_f64());
    check_written(writeln!(
        stdout,
        "{failures}\ntest result: {verdict}. {passed} passed; {failed} failed; {ignored} ignored; \
         0 measured; {filtered} filtered out; finished in {seconds:.2}s\n",
    ))?;
    Ok(status)
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    ignored: usize,
    /// The output of the tests that failed.
    failures: String,
}

impl Tally {
    /// Counts an outcome, and returns the harness's word for it.
    fn add(&mut self, name: &str, outcome: &Outcome) -> &'static str {
        let Outcome { code, output, .. } = outcome;
        if code.is_failure {
            let _ = writeln!(self.failures, "\n---- {name}: {} ----\n{output}", code.name);
            self.failed += 1;
            "FAILED"
        } else if code.is_skip() {
            self.ignored += 1;
            "ignored"
        } else {
            self.passed += 1;
            "ok"
        }
    }
}
