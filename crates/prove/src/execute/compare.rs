//! Decides whether two addresses are equal, so that the answer does not depend on where a local is.

use corolit_ir::IntPredicate;

use crate::function::Side;
use crate::memory::{Address, Object};
use crate::prover::Prover;
use crate::state::State;
use crate::term::{Operator, Term};

impl Prover<'_> {
    /// The value of a term that compares two known addresses.
    pub(super) fn compared(&mut self, state: &State, side: Side, term: Term) -> Option<Term> {
        let [eq, ne] = [IntPredicate::Eq, IntPredicate::Ne]
            .map(|predicate| self.terms.operands_of(term, &Operator::Compare(predicate)));
        let &[one, other] = eq.or(ne)? else { return None };
        let wants_equal = eq.is_some();
        let (one, other) = (self.terms.as_address(one)?, self.terms.as_address(other)?);
        let is_decided = one.object == other.object
            || self.is_in_object(state, side, one)
                && self.is_in_object(state, side, other)
                && !self.may_overlap(one.span(1), other.span(1));
        is_decided.then(|| self.terms.bool((one == other) == wants_equal))
    }

    /// An address past the end of an object, or in a dead one, may be that of another.
    fn is_in_object(&self, state: &State, side: Side, address: Address) -> bool {
        match (side, address.object) {
            (Side::Source, Object::Local(local)) => {
                state.source.is_alive(local) && self.span_of(local).overlaps(address.span(1))
            }
            (Side::Source, _) => false,
            (Side::Result, _) => self.check_span(state, address.span(1), 1).is_ok(),
        }
    }
}
