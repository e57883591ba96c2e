//! Running one test, from its file to its verdict.

use std::time::Duration;

use corolit_shell::Shell;
use corolit_tool::Cancellation;

use crate::flags::{ExecutionFlags, Release};
use crate::lifeline::Note;
use crate::outcome::{Attempt, Code, Outcome};
use crate::python::{Order, Python};
use crate::script::{self, Directives, Unsupported};
use crate::site::{Step, Terms};
use crate::{Error, Script, Test};

/// Runs tests and their commands, with the flags, the time limits and the signals of a session.
#[derive(Clone, Copy)]
pub struct Executor<'run> {
    pub(crate) flags: &'run ExecutionFlags,
    pub(crate) python: Option<&'run Python>,
    pub(crate) cancellation: &'run Cancellation,
    /// Says whether a test's checks are generated.
    pub(crate) is_generated: fn(&Test) -> bool,
}

/// What a session expects of a test, before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// It should pass.
    Pass,
    /// It is marked `XFAIL`.
    Failure,
    /// It does not run here.
    Unsupported,
}

impl Executor<'_> {
    /// A shell in the test's folder and environment, where `%t` can be written. The test's time
    /// limit starts now.
    pub fn shell(&self, test: &Test) -> Shell {
        test.site().shell(Terms::plain(self.cancellation, self.time_limit(test)))
    }

    /// Requested when the session ends early.
    pub fn cancellation(&self) -> &Cancellation {
        self.cancellation
    }

    /// What the test's directives, its configuration and the flags say of it.
    pub fn expectation(&self, test: &Test) -> Result<Expectation, Error> {
        if self.is_switched_off(test) {
            return Ok(Expectation::Unsupported);
        }
        let directives = test.directives_of(&test.read()?)?;
        let has_xfail = script::has_xfail(&directives.xfails, &test.config.features);
        Ok(if self.why_unsupported(test, &directives).is_some() {
            Expectation::Unsupported
        } else if self.is_expected_to_fail(test, has_xfail) {
            Expectation::Failure
        } else {
            Expectation::Pass
        })
    }

    /// Runs the whole test as its file is now. The error is its verdict and its output.
    pub fn require_pass(&self, test: &Test) -> Result<(), String> {
        let flags = ExecutionFlags { run_line: None, update_tests: false, ..self.flags.clone() };
        let outcome = Executor { flags: &flags, ..*self }.run(test);
        if [Code::PASS, Code::FLAKYPASS].contains(&outcome.code) {
            return Ok(());
        }
        Err(format!("{}\n{}", outcome.code.name, outcome.output.trim_end()))
    }

    pub(crate) fn run(&self, test: &Test) -> Outcome {
        let host = &test.suite.host;
        let terms = Terms {
            cancellation: self.cancellation,
            limit: self.time_limit(test),
            may_fork: host.prefork.is_some(),
            has_generated_checks: host.updates_tests && (self.is_generated)(test),
        };
        let outcome = self.run_on(test, terms);
        let has_failed = [Code::FAIL, Code::XFAIL, Code::UNRESOLVED].contains(&outcome.code);
        let Some(prefork) = host.prefork.as_ref().filter(|_| has_failed && outcome.has_forked)
        else {
            return outcome;
        };
        // A failure is reported only if it happens without held programs.
        if outcome.output.contains("Text file busy") {
            prefork.evict_all();
        }
        self.run_on(test, Terms { may_fork: false, ..terms })
    }

    fn run_on(&self, test: &Test, terms: Terms<'_>) -> Outcome {
        let has_own_format = test.config.python.is_some_and(|python| python.runs_tests);
        let attempted = match self.python {
            _ if names(&self.flags.unsupported, test) && self.is_switched_off(test) => {
                Ok((Outcome::unsupported(Unsupported::Configured), false))
            }
            Some(python) if has_own_format => python.execute(test, &self.order(test), terms),
            _ => self.run_script(test, terms),
        };
        let (mut outcome, has_xfail) =
            attempted.unwrap_or_else(|Error(cause)| (Outcome::new(Code::UNRESOLVED, cause), false));
        if self.is_expected_to_fail(test, has_xfail) {
            if outcome.code == Code::PASS {
                let is_failure =
                    test.config.is_native() || test.suite.host.release != Release::Lit22;
                outcome.code = Code { is_failure, ..Code::XPASS };
            } else if outcome.code == Code::FAIL {
                outcome.code = Code::XFAIL;
            }
        }
        outcome
    }

    fn order(&self, test: &Test) -> Order {
        Order {
            xfail: names(&self.flags.xfail, test),
            xfail_not: names(&self.flags.xfail_not, test),
            exclude_xfail: self.flags.exclude_xfail,
            unsupported_not: names(&self.flags.unsupported_not, test),
            update_tests: self.flags.update_tests,
            run_line: self.flags.run_line,
        }
    }

    /// Whether `test` should fail, given the flags and whether its own `XFAIL:` holds.
    fn is_expected_to_fail(&self, test: &Test, has_xfail: bool) -> bool {
        (has_xfail || names(&self.flags.xfail, test)) && !names(&self.flags.xfail_not, test)
    }

    fn is_switched_off(&self, test: &Test) -> bool {
        test.config.is_unsupported
            || (names(&self.flags.unsupported, test) && !names(&self.flags.unsupported_not, test))
    }

    fn why_unsupported(&self, test: &Test, directives: &Directives) -> Option<Unsupported> {
        let is_forced = names(&self.flags.unsupported_not, test);
        let unsupported = if is_forced { &[] } else { &*directives.unsupported };
        let (features, limit) = (&test.config.features, &test.config.limit_to_features);
        script::why_unsupported(&directives.requires, unsupported, features, limit)
    }

    /// The time that one attempt at `test` may take.
    fn time_limit(&self, test: &Test) -> Option<Duration> {
        let from_flag = self.flags.timeout.map(|seconds| Duration::from_secs(seconds.into()));
        from_flag
            .or(test.config.timeout)
            .or(self.python.and_then(Python::timeout))
            .filter(|limit| !limit.is_zero())
    }

    /// Runs the directives of the test's file. Also says whether XFAIL holds.
    fn run_script(&self, test: &Test, terms: Terms<'_>) -> Result<(Outcome, bool), Error> {
        if test.config.is_unsupported {
            return Ok((Outcome::unsupported(Unsupported::Configured), false));
        }
        let directives = test.directives_of(&test.read()?)?;
        // In lit, `preamble_commands` are how a suite gives every file the same RUN line.
        let has_preamble = !test.config.is_native() && !test.config.before.is_empty();
        if !directives.has_run_line() && !has_preamble {
            return Err(Error("Test has no 'RUN:' line".into()));
        }
        if let Some(reason) = self.why_unsupported(test, &directives) {
            return Ok((Outcome::unsupported(reason), false));
        }
        let has_xfail = script::has_xfail(&directives.xfails, &test.config.features);
        let should_fail = self.is_expected_to_fail(test, has_xfail);
        if self.flags.exclude_xfail && should_fail {
            return Ok((Outcome::new(Code::EXCLUDED, "excluding XFAIL tests"), false));
        }
        if self.flags.no_execute {
            return Ok((Outcome::new(Code::PASS, ""), has_xfail));
        }
        let retries =
            directives.retries.or(test.config.retries).or(self.flags.max_retries_per_test);
        let script = test.expand(directives)?;
        let steps = self.steps(test, &script)?;
        let (mut outcome, mut shell) = run_with_retries(test, &steps, retries.unwrap_or(0), terms);
        if let Some(python) = self.python
            && self.flags.update_tests
            && outcome.code == Code::FAIL
            && !should_fail
            && test.config.offers_failures()
        {
            test.suite.host.note(Note::Limit(None));
            let failures = terms.failures_to_offer(&mut shell);
            python.offer_to_updaters(test, &steps, &failures, terms, &mut outcome);
        }
        Ok((outcome, has_xfail))
    }

    fn steps<'script>(
        &self,
        test: &Test,
        script: &'script Script,
    ) -> Result<Vec<Step<'script>>, Error> {
        let configured = |origin: &'static str, commands: &'script [String]| {
            commands.iter().map(move |command| Step { origin: origin.into(), line: None, command })
        };
        let wanted = self.flags.run_line;
        let lines = script
            .run_lines
            .iter()
            .filter(|run| wanted.is_none_or(|line| (run.line..=run.last_line).contains(&line)));
        let mut steps: Vec<Step<'_>> =
            configured("preamble command line", &script.before).collect();
        steps.extend(lines.map(|run| Step {
            origin: format!("RUN: at line {}", run.line),
            line: Some(run.line),
            command: &run.expanded,
        }));
        match wanted {
            Some(line) if steps.len() == script.before.len() => {
                return Err(Error(format!(
                    "{}:{line}: there is no RUN line here",
                    test.source_path().display()
                )));
            }
            Some(_) => {}
            None => steps.extend(configured("after the test", &script.after)),
        }
        Ok(steps)
    }
}

fn run_with_retries(
    test: &Test,
    steps: &[Step<'_>],
    retries: u32,
    terms: Terms<'_>,
) -> (Outcome, Shell) {
    let site = test.site();
    let mut made = 0;
    loop {
        made += 1;
        let mut shell = site.shell(terms);
        let (ending, line) = site.run(&mut shell, steps, Shell::run);
        let mut attempt = Attempt { stdout: shell.take_transcript(), ..terms.attempt(&ending) };
        if site.is_native && attempt.status == 0 && has_ignored_flag(&attempt.stdout) {
            attempt.stdout += "# error: a malformed --implicit-check-not forbids nothing\n";
            attempt.status = 2;
        }
        if let Some(outcome) = attempt.conclude(made, retries) {
            return (Outcome { line, has_forked: shell.has_forked(), ..outcome }, shell);
        }
    }
}

/// Whether a FileCheck has complained about a pattern on its command line. LLVM's then passes all
/// the same, and ours fails in a way that satisfies a `not`.
fn has_ignored_flag(transcript: &str) -> bool {
    let mut pieces = transcript.split("\n# | command line:1:").skip(1);
    pieces
        .any(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(": error: "))
}

/// Whether a flag's list has the test, by its path in the suite or by its whole name.
fn names(list: &[String], test: &Test) -> bool {
    list.iter().any(|name| *name == test.path_in_suite() || *name == test.name())
}
