//! Tells a loop that will not end from one that is only long, so that a verdict need not wait.

use corolit_ir::{Inst, Op};

use super::{Activation, Machine};
use crate::stop::{Result, Stop};
use crate::value::Val;

/// Looks are at twice the step of the one before, so they cost next to nothing.
pub const FIRST_LOOK: u64 = 1 << 18;
/// The longest cycle of states that is found, in steps.
const MAX_PERIOD: u64 = 1 << 12;
/// How long a function may run that can only be left through one of its calls, as by `exit`.
const STEPS_WITHOUT_A_WAY_OUT: u64 = 1 << 23;

/// All that decides how a run without suspended coroutines goes on.
#[derive(PartialEq)]
struct Snapshot {
    stack: Vec<(Inst, Vec<Val>)>,
    memory: u64,
    library_calls: u64,
}

impl Machine<'_> {
    pub(super) fn look_for_endless_loop(&mut self) -> Result {
        self.next_look = self.steps.saturating_mul(2);
        let is_trapped =
            self.steps >= STEPS_WITHOUT_A_WAY_OUT && self.stack.iter().any(has_no_way_out);
        if is_trapped || self.comes_round()? { Err(Stop::Endless) } else { Ok(()) }
    }

    /// Takes some steps, and returns whether they lead back to the state that they started from.
    fn comes_round(&mut self) -> Result<bool> {
        let Some(first) = self.snapshot() else { return Ok(false) };
        for _ in 0..MAX_PERIOD {
            if self.returned.is_some() {
                break;
            }
            self.steps += 1;
            self.step()?;
            let is_back = self.stack.len() == first.stack.len()
                && self.stack.last().zip(first.stack.last()).is_some_and(
                    |(top, (at, registers))| top.at == *at && top.registers == *registers,
                );
            if is_back {
                return Ok(self.snapshot().is_some_and(|again| again == first));
            }
        }
        Ok(false)
    }

    fn snapshot(&self) -> Option<Snapshot> {
        let memory = self.memory.digest().filter(|_| self.coroutines.all.is_empty())?;
        let stack = self.stack.iter().map(|it| (it.at, it.registers.clone())).collect();
        Some(Snapshot { stack, memory, library_calls: self.runtime.calls })
    }
}

/// Whether no path leads from where an activation stands to the end of its function, but for that
/// of an exception.
fn has_no_way_out(activation: &Activation) -> bool {
    let body = activation.body;
    let mut pending = vec![body.block_of(activation.at)];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(block) = pending.pop() {
        let last = body.terminator(block);
        if body.successors(block).next().is_none() && body.op(last) != Op::Resume {
            return false;
        }
        pending.extend(body.successors(block).filter(|&next| seen.insert(next)));
    }
    true
}
