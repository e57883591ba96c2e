//! Running one test, from its file to its verdict. Whatever goes wrong costs only that test.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use corolit_shell::Shell;
use corolit_tool::Cancellation;

use crate::flags::ExecutionFlags;
use crate::outcome::{Code, Outcome, timeout_message};
use crate::python::Python;
use crate::script::{self, Condition, Directives};
use crate::site::Step;
use crate::{Error, Script, Test};

pub(crate) struct Executor<'run> {
    pub flags: &'run ExecutionFlags,
    pub python: Option<&'run Python>,
    pub cancellation: &'run Cancellation,
}

impl Executor<'_> {
    pub fn run(&self, test: &Test) -> Outcome {
        let has_own_format = test.config.python.is_some_and(|python| python.runs_tests);
        let attempted = match self.python {
            Some(python) if has_own_format => python.execute(test, self),
            _ => self.run_script(test),
        };
        let (mut outcome, has_xfail) =
            attempted.unwrap_or_else(|Error(cause)| (Outcome::new(Code::UNRESOLVED, cause), false));
        if self.is_expected_to_fail(test, has_xfail) {
            if outcome.code == Code::PASS {
                outcome.code = Code { is_failure: test.config.is_native(), ..Code::XPASS };
            } else if outcome.code == Code::FAIL {
                outcome.code = Code::XFAIL;
            }
        }
        outcome
    }

    /// Whether `test` should fail, given the flags and whether its own `XFAIL:` holds.
    pub fn is_expected_to_fail(&self, test: &Test, has_xfail: bool) -> bool {
        let lists = |names: &[String]| {
            names.iter().any(|name| *name == test.path_in_suite() || *name == test.name())
        };
        (has_xfail || lists(&self.flags.xfail)) && !lists(&self.flags.xfail_not)
    }

    /// The time that one attempt at `test` may take.
    pub fn time_limit(&self, test: &Test) -> Option<Duration> {
        let from_flag = self.flags.timeout.map(|seconds| Duration::from_secs(seconds.into()));
        from_flag
            .or(self.python.and_then(Python::timeout))
            .or(test.config.timeout)
            .filter(|limit| !limit.is_zero())
    }

    /// Runs the directives of the test's file. Also says whether XFAIL holds.
    fn run_script(&self, test: &Test) -> Result<(Outcome, bool), Error> {
        let not_run = |code, why: &str| Ok((Outcome::new(code, why), false));
        if test.config.is_unsupported {
            return not_run(Code::UNSUPPORTED, "Test is unsupported");
        }
        let directives = script::scan(&test.read()?).map_err(|fault| fault.in_file(test))?;
        if !directives.has_run_line() && test.config.before.is_empty() {
            return not_run(Code::UNRESOLVED, "Test has no 'RUN:' line");
        }
        if let Some(why) = why_unsupported(test, &directives) {
            return not_run(Code::UNSUPPORTED, &why);
        }
        let has_xfail = directives
            .xfails
            .iter()
            .any(|xfail| xfail.text == "*" || holds(xfail, &test.config.features));
        if self.flags.exclude_xfail && self.is_expected_to_fail(test, has_xfail) {
            return not_run(Code::EXCLUDED, "excluding XFAIL tests");
        }
        if self.flags.no_execute {
            return Ok((Outcome::new(Code::PASS, ""), has_xfail));
        }
        let retries =
            directives.retries.or(test.config.retries).or(self.flags.max_retries_per_test);
        let script = directives.expand(test).map_err(|fault| fault.in_file(test))?;
        let steps = self.steps(test, &script)?;
        Ok((self.run_with_retries(test, &steps, retries.unwrap_or(0)), has_xfail))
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

    fn run_with_retries(&self, test: &Test, steps: &[Step<'_>], retries: u32) -> Outcome {
        let mut attempt = 1;
        loop {
            let mut outcome = self.attempt(test, steps);
            if outcome.code == Code::FAIL && attempt <= retries {
                attempt += 1;
                continue;
            }
            if outcome.code == Code::PASS && attempt > 1 {
                outcome.code = Code::FLAKYPASS;
            }
            return Outcome { attempts: (attempt, retries.saturating_add(1)), ..outcome };
        }
    }

    fn attempt(&self, test: &Test, steps: &[Step<'_>]) -> Outcome {
        use corolit_shell::Error::{Cancelled, Refused};

        let limit = self.time_limit(test);
        let timed = limit.map(|limit| self.cancellation.with_deadline(Instant::now() + limit));
        let site = test.site();
        let mut shell = site.shell(timed.as_ref().unwrap_or(self.cancellation));
        let (ending, line) = site.run(&mut shell, steps, Shell::run);
        let (code, status) = match ending {
            Ok(exit) => (if exit.is_success() { Code::PASS } else { Code::FAIL }, exit.to_string()),
            Err(Refused(_)) => (Code::FAIL, "127".into()),
            Err(Cancelled) if self.cancellation.is_cancelled() => (Code::SKIPPED, "-15".into()),
            Err(Cancelled) => {
                let message = timeout_message(limit.unwrap_or_default());
                (Code::TIMEOUT, format!("-9\nTimeout: {message}"))
            }
            Err(_) => (Code::UNRESOLVED, "1".into()),
        };
        let transcript = shell.take_transcript();
        let output =
            format!("Exit Code: {status}\n\nCommand Output (stdout):\n--\n{transcript}\n--\n");
        Outcome { line, ..Outcome::new(code, output) }
    }
}

/// Conditions were checked when they were read.
fn holds(condition: &Condition, features: &BTreeSet<String>) -> bool {
    script::evaluate(&condition.text, features) == Ok(true)
}

fn why_unsupported(test: &Test, directives: &Directives) -> Option<String> {
    let (features, limit) = (&test.config.features, &test.config.limit_to_features);
    let listed = |conditions: &[Condition], wanted| {
        let found = conditions.iter().filter(|condition| holds(condition, features) == wanted);
        Some(found.map(|condition| &*condition.text).collect::<Vec<_>>().join(", "))
            .filter(|list| !list.is_empty())
    };
    if let Some(missing) = listed(&directives.requires, false) {
        return Some(format!("Test requires the following unavailable features: {missing}"));
    }
    if let Some(present) = listed(&directives.unsupported, true) {
        return Some(format!(
            "Test does not support the following features and/or targets: {present}"
        ));
    }
    let runs_without_them =
        || directives.requires.iter().all(|required| holds(required, &(features - limit)));
    (!limit.is_empty() && runs_without_them())
        .then(|| "Test requires none of the features in limit_to_features".into())
}
