//! `swifterror` slots, which are registers that look like memory.

use crate::execute::Effect;
use crate::locals::Handout;
use crate::memory::{Address, Object, Pieces};
use crate::prover::Prover;
use crate::state::State;
use crate::term::Placement;

/// What a slot held before a call.
pub struct Error {
    placement: Placement,
    contents: Pieces,
}

impl Prover<'_> {
    /// Each activation gets an error from its own caller, and leaves one for it.
    pub fn error_slot(&self, state: &State) -> Option<Placement> {
        let home = Address::of(Object::Slot(state.result.function.error_slot()?));
        Some(Placement { local: self.source.error_slot()?, home })
    }

    /// What is in the slots that a call is given.
    pub fn errors_before(
        &mut self,
        state: &State,
        call: &Effect,
        handouts: &[Handout],
    ) -> Vec<Error> {
        let mut errors = Vec::new();
        for &Handout { placement, .. } in handouts.iter().filter(|_| call.may_unwind) {
            if self.source.is_error_slot(placement.local) {
                let span = self.span_of(placement.local);
                let contents = state.source.memory.read(&mut self.terms, span);
                errors.push(Error { placement, contents });
            }
        }
        errors
    }

    /// A callee hands an error back only by returning, so one that throws has changed nothing.
    pub fn restore_errors(&mut self, state: &mut State, errors: &[Error]) {
        for Error { placement: Placement { local, home }, contents } in errors {
            state.source.memory.write(
                &mut self.terms,
                Address::of(Object::Local(*local)),
                contents,
            );
            self.write_result(state, *home, contents);
        }
    }
}
