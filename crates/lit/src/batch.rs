//! Running the selected tests of a session, printing each result, and blessing the failures.

use std::ffi::OsString;
use std::{io, mem};

use corolit_tool::{Invocation, Status};

use crate::flags::{Flags, OutputFlags};
use crate::outcome::{Code, Outcome};
use crate::report::{self, Terminal};
use crate::schedule::Scheduler;
use crate::{Error, Test};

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
    scheduler: &'run Scheduler<'run>,
    terminal: Terminal<'run>,
    failures_left: usize,
    finished: Finished,
}

pub(crate) fn run(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    scheduler: &Scheduler<'_>,
    selected: &[usize],
) -> Result<Finished, Error> {
    let tests = scheduler.tests;
    let mut outcomes = vec![Outcome::new(Code::EXCLUDED, ""); tests.len()];
    for &index in selected {
        outcomes[index].code = Code::SKIPPED;
    }
    let mut batch = Batch {
        terminal: Terminal::new(invocation, flags, selected.len()),
        invocation,
        flags,
        scheduler,
        failures_left: flags.execution.max_failures.map_or(usize::MAX, usize::from),
        finished: Finished { outcomes, is_update_refused: false, written: Ok(()) },
    };
    batch.print(&batch.terminal.header(tests.len(), scheduler.workers));

    let mut stale = Vec::new();
    scheduler.run(selected, |index, outcome| {
        if flags.execution.update_tests && outcome.code == Code::FAIL && !outcome.was_updated {
            stale.push(index);
        } else {
            batch.record(index, outcome);
        }
    })?;
    batch.erase_bar();
    if !stale.is_empty() && !scheduler.executor.cancellation.is_cancelled() {
        let files = stale.iter().map(|&index| &tests[index]);
        let status = call_tool(batch.invocation, "update", &["--only-generated"], files);
        batch.finished.is_update_refused = status != Some(0);
        scheduler.run(&stale, |index, outcome| batch.record(index, outcome))?;
        batch.erase_bar();
    }
    Ok(batch.finished)
}

impl Batch<'_, '_> {
    fn record(&mut self, index: usize, mut outcome: Outcome) {
        let text = self.terminal.finished(&self.scheduler.tests[index], &outcome);
        self.print(&text);
        self.failures_left -= usize::from(outcome.code.is_failure);
        if self.failures_left == 0 {
            self.scheduler.executor.cancellation.cancel();
        }
        if !is_output_reported(&outcome, &self.flags.output) {
            outcome.output = String::new();
        }
        self.finished.outcomes[index] = outcome;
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
            self.scheduler.executor.cancellation.cancel();
        }
    }
}

/// Whether a report file will hold this output. Any other would only fill memory.
fn is_output_reported(outcome: &Outcome, flags: &OutputFlags) -> bool {
    flags.json_output.is_some()
        || flags.resultdb_output.is_some()
        || flags.xunit_xml_output.is_some() && (outcome.code.is_failure || outcome.code.is_skip())
}

/// Runs another of the program's tools on the files of `tests`, if it has that tool.
pub(crate) fn call_tool<'a>(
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
