//! `corolit update`: regenerates checks with the suite's own shell, and proves them first.
//!
//! Tests are worked on in parallel and only read. Each is then saved in one atomic step, so a
//! failure or a kill leaves it either as it was or wholly updated.

mod oracle;
mod proposal;
mod review;

use std::io;
use std::path::PathBuf;

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

use crate::settings::Settings;
use crate::suite::{self, Test};
use crate::text;
use proposal::{Change, Proposal};
use review::{Answer, ask, show_diff};

/// Regenerate the CHECK lines of tests
#[derive(Parser)]
#[command(
    args_override_self = true,
    after_help = "Example:\n  corolit update --review test/Coroutines"
)]
pub struct Flags {
    /// Leave tests with hand-written checks alone (always, for tests found in a folder)
    #[arg(short = 'u', long, alias = "update-only")]
    only_generated: bool,
    /// Write nothing, and fail if a test is stale
    #[arg(long)]
    check: bool,
    /// Write nothing, and show the changes
    #[arg(long)]
    diff: bool,
    /// Show the changes to each test, and ask before writing them
    #[arg(long, conflicts_with_all = ["check", "diff"])]
    review: bool,
    /// Write checks even if `corolit verify` finds that the output behaves differently
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Shape of the checks")]
    settings: Settings,
    /// Tests, or folders of them
    #[arg(required = true, help_heading = None)]
    paths: Vec<PathBuf>,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let (flags, tests) = match suite::open(invocation, |flags: &Flags| &flags.paths) {
        Ok(opened) => opened,
        Err(status) => return status,
    };
    let proposals = suite::map(invocation, &tests, |test| Proposal::new(test, &flags));
    let mut status = 0;
    for (test, proposal) in tests.iter().zip(proposals) {
        if invocation.cancellation.is_cancelled() {
            return invocation.fail(1, "interrupted");
        }
        match conclude(invocation, &flags, test, proposal) {
            Ok(Ending::Fine) => {}
            Ok(Ending::Failed) => status = 1,
            Ok(Ending::Quit) => break,
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return 1,
            Err(error) => {
                let cause = describe_io_error(&error);
                return invocation.fail(1, format_args!("cannot write the report: {cause}"));
            }
        }
    }
    status
}

enum Ending {
    Fine,
    Failed,
    Quit,
}

/// Reports on one test, and saves it if that is wanted.
fn conclude(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    test: &Test,
    proposal: Proposal,
) -> io::Result<Ending> {
    let shown = test.shown.display();
    for note in &proposal.notes {
        writeln!(invocation.stderr, "{shown}: note: {note}")?;
    }
    let change = match proposal.outcome {
        Ok(Some(change)) => change,
        Ok(None) => return Ok(Ending::Fine),
        Err(refusal) => {
            let line = refusal.line.map(|line| format!(":{line}")).unwrap_or_default();
            writeln!(invocation.stderr, "{shown}{line}: error: {}", refusal.cause)?;
            return Ok(Ending::Failed);
        }
    };
    if flags.diff || flags.review {
        show_diff(invocation, test, &change)?;
    }
    if flags.check {
        writeln!(invocation.stdout, "{shown}: stale")?;
        return Ok(Ending::Failed);
    }
    let answer = if flags.review { ask(invocation)? } else { Answer::Accept };
    let (word, ending) = match answer {
        _ if flags.diff => return Ok(Ending::Fine),
        Answer::Quit => return Ok(Ending::Quit),
        Answer::Skip => ("skipped", Ending::Fine),
        Answer::Reject => ("rejected", Ending::Failed),
        Answer::Accept => match save(test, &change) {
            Ok(()) => ("updated", Ending::Fine),
            Err(cause) => {
                writeln!(invocation.stderr, "{shown}: error: {cause}")?;
                return Ok(Ending::Failed);
            }
        },
    };
    writeln!(invocation.stdout, "{shown}: {word}")?;
    Ok(ending)
}

fn save(test: &Test, change: &Change) -> Result<(), String> {
    let current = std::fs::read(&test.path).map_err(|error| describe_io_error(&error))?;
    if current != change.before && current != change.after {
        return Err("it was edited meanwhile; run the update again".to_owned());
    }
    text::save(&test.path, &change.after)
}
