//! Writes a change, and takes it back unless the whole test then passes and is up to date.

use corolit_tool::describe_io_error;

use super::backup::Backup;
use super::proposal::{Change, Policy, Proposal};
use super::refusal::Refusal;
use crate::test::Test;
use crate::text::save;

/// Output may depend on the test's own text, such as its line numbers, and so change again.
const MAX_ROUNDS: usize = 3;

pub fn apply(
    test: &Test<'_>,
    change: &Change,
    policy: Policy<'_>,
    backup: &Backup,
) -> Result<(), Refusal> {
    let current = std::fs::read(&test.path).map_err(|error| describe_io_error(&error))?;
    if current != change.before && current != change.after {
        return Err("it was edited meanwhile; run the update again".to_owned().into());
    }
    if change.is_proven {
        return Ok(save(&test.path, &change.after)?);
    }
    backup.take()?;
    let outcome = save(&test.path, &change.after)
        .map_err(Refusal::from)
        .and_then(|()| prove(test, policy, backup));
    match outcome {
        Ok(()) => backup.discard(),
        Err(_) => backup.restore()?,
    }
    outcome
}

fn prove(test: &Test<'_>, policy: Policy<'_>, backup: &Backup) -> Result<(), Refusal> {
    for _ in 0..MAX_ROUNDS {
        match Proposal::new(test, policy, backup).outcome? {
            Some(next) => save(&test.path, &next.after)?,
            // The suite's own hooks may object to what `--force` lets through.
            None if policy.is_forced => return Ok(()),
            None => {
                let fails = |report| format!("the test would not pass with new checks: {report}");
                return Ok(test.executor.require_pass(test.in_suite).map_err(fails)?);
            }
        }
    }
    Err("its output is different on each run".to_owned().into())
}
