//! Running the selected tests of a session, printing each result, and blessing the failures.

use std::io;

use corolit_tool::Invocation;

use crate::flags::{Flags, OutputFlags};
use crate::outcome::{Code, Outcome};
use crate::report::Terminal;
use crate::{Error, Session, Test};

/// What `--bless` and `--lint` call. They know about CHECK lines, and the runner does not.
pub struct Extensions {
    /// Whether a test's checks are generated.
    pub is_generated: fn(&Test) -> bool,
    /// Regenerates checks, and says whether it refused none.
    pub bless: fn(&mut Invocation<'_>, &Session, &Blessing<'_>) -> bool,
    /// Lints the tests at some indices, and says whether they are clean.
    pub lint: fn(&mut Invocation<'_>, &Session, &[usize]) -> bool,
}

impl Extensions {
    /// For a program that has the runner alone.
    pub(crate) const NONE: Self = Self {
        is_generated: |_| false,
        bless: |invocation, _, _| invocation.fail(1, "this program cannot regenerate checks") == 0,
        lint: |invocation, _, _| invocation.fail(1, "this program cannot lint tests") == 0,
    };
}

/// What `--bless` asks for.
pub struct Blessing<'run> {
    /// The indices of the tests that have failed.
    pub tests: &'run [usize],
    /// Whether to judge the behaviour of each, and not only of those with a coroutine.
    pub compares_behaviour: bool,
}

/// What came of a batch.
pub(crate) struct Finished {
    /// The outcome of every test, selected or not.
    pub outcomes: Vec<Outcome>,
    pub is_update_refused: bool,
    /// The first failure to print, which stops the batch.
    pub written: io::Result<()>,
}

struct Batch<'run, 'io> {
    invocation: &'run mut Invocation<'io>,
    flags: &'run Flags,
    session: &'run Session,
    terminal: Terminal<'run>,
    failures_left: usize,
    finished: Finished,
}

pub(crate) fn run(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    extensions: &Extensions,
    session: &Session,
    selected: &[usize],
) -> Result<Finished, Error> {
    let mut outcomes = vec![Outcome::new(Code::EXCLUDED, ""); session.tests.len()];
    for &index in selected {
        outcomes[index].code = Code::SKIPPED;
    }
    let mut batch = Batch {
        terminal: Terminal::new(invocation, flags, selected.len()),
        invocation,
        flags,
        session,
        failures_left: flags.execution.max_failures.map_or(usize::MAX, usize::from),
        finished: Finished { outcomes, is_update_refused: false, written: Ok(()) },
    };
    batch.print(&batch.terminal.header(session.tests.len(), session.workers.min(selected.len())));

    let shows_all = batch.terminal.shows_all_output();
    let is_wanted = |outcome: &Outcome| {
        shows_all || outcome.code.is_failure || is_output_reported(outcome, &flags.output)
    };
    let is_stale = |outcome: &Outcome| {
        flags.execution.update_tests && outcome.code == Code::FAIL && !outcome.was_updated
    };
    let mut stale = Vec::new();
    session.run(selected, is_wanted, |mut results| {
        stale.extend(
            results.extract_if(.., |(_, outcome)| is_stale(outcome)).map(|(index, _)| index),
        );
        batch.record(results);
    })?;
    batch.erase_bar();
    if !stale.is_empty() && !session.is_cancelled() {
        stale.sort_unstable();
        let blessing =
            Blessing { tests: &stale, compares_behaviour: flags.execution.compare_behaviour };
        batch.finished.is_update_refused =
            !(extensions.bless)(batch.invocation, session, &blessing);
        session.run(&stale, is_wanted, |mut results| {
            for (_, outcome) in &mut results {
                outcome.was_updated |= outcome.code == Code::PASS;
            }
            batch.record(results);
        })?;
        batch.erase_bar();
    }
    Ok(batch.finished)
}

impl Batch<'_, '_> {
    fn record(&mut self, results: Vec<(usize, Outcome)>) {
        let mut text = String::new();
        for (index, mut outcome) in results {
            text += &self.terminal.finished(&self.session.tests[index], &outcome);
            self.failures_left -= usize::from(outcome.code.is_failure);
            if !is_output_reported(&outcome, &self.flags.output) {
                outcome.output = String::new();
            }
            self.finished.outcomes[index] = outcome;
            if self.failures_left == 0 {
                self.session.cancellation.cancel();
                break;
            }
        }
        self.print(&text);
    }

    fn erase_bar(&mut self) {
        let text = self.terminal.erase_bar();
        self.print(text);
    }

    fn print(&mut self, text: &str) {
        let stdout = &mut self.invocation.stdout;
        if self.finished.written.is_ok()
            && let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        {
            self.finished.written = Err(error);
            self.session.cancellation.cancel();
        }
    }
}

/// Whether a report file will hold this output. Any other would only fill memory.
fn is_output_reported(outcome: &Outcome, flags: &OutputFlags) -> bool {
    flags.json_output.is_some()
        || flags.resultdb_output.is_some()
        || flags.xunit_xml_output.is_some() && outcome.code.is_failure
}
