//! Saying where a run stopped.

use std::fmt::Write;

use super::Machine;
use crate::stop::Stop;

const CALLERS_SHOWN: usize = 12;

impl Machine<'_> {
    /// The cause, the instruction, its callers, and the history of the memory involved.
    pub fn explain(&self, stop: &Stop) -> String {
        let mut text = stop.to_string();
        let mut add = |label: &str, site| {
            let _ = write!(text, "\n  {label} {}", self.program.describe(site));
        };
        for (index, activation) in self.stack.iter().rev().take(1 + CALLERS_SHOWN).enumerate() {
            add(
                if index == 0 { "at" } else { "called from" },
                (activation.function, activation.at),
            );
        }
        if let Some(object) = self.memory.culprit.map(|origin| &self.memory[origin]) {
            object.made_at.into_iter().for_each(|site| add("allocated at", site));
            object.ended_at.into_iter().for_each(|site| add("released at", site));
        }
        text
    }
}
