//! Decides whether two addresses are equal, so that the answer does not depend on where a local is.

use corolit_ir::IntPredicate;

use crate::function::Side;
use crate::memory::{Address, Object};
use crate::prover::Prover;
use crate::state::{AllocationStatus, State};
use crate::term::{Node, Operator, Term};

/// How many selects a comparison is taken through. Each one doubles the cases.
const MAX_SELECTS: u32 = 6;

impl Prover<'_> {
    /// What a term that compares addresses of locals comes to, without those addresses.
    pub(super) fn compared(&mut self, state: &State, side: Side, term: Term) -> Option<Term> {
        let (pointers, wants_equal) = match self.terms.node(term) {
            Node::Apply(Operator::Compare(IntPredicate::Eq), it) => ([it[0], it[1]], true),
            Node::Apply(Operator::Compare(IntPredicate::Ne), it) => ([it[0], it[1]], false),
            _ => return None,
        };
        if self.terms.origins(term).is_empty() {
            return None;
        }
        self.compare_cases(state, side, pointers, wants_equal, MAX_SELECTS)
    }

    fn compare_cases(
        &mut self,
        state: &State,
        side: Side,
        pointers: [Term; 2],
        wants_equal: bool,
        selects: u32,
    ) -> Option<Term> {
        let pointers = pointers.map(|it| self.terms.normal(it));
        for index in 0..2 {
            if let Some(&[condition, yes, no]) =
                self.terms.operands_of(pointers[index], &Operator::Select)
            {
                let mut operands = vec![condition];
                for arm in [yes, no] {
                    let mut case = pointers;
                    case[index] = arm;
                    operands.push(self.compare_cases(
                        state,
                        side,
                        case,
                        wants_equal,
                        selects.checked_sub(1)?,
                    )?);
                }
                return Some(self.terms.apply(Operator::Select, &operands));
            }
        }
        let is_equal = self.are_equal(state, side, pointers)?;
        Some(self.terms.bool(is_equal == wants_equal))
    }

    fn are_equal(&self, state: &State, side: Side, pointers: [Term; 2]) -> Option<bool> {
        let is_in_object = |address| self.is_in_object(state, side, address);
        let is_global = |term| matches!(self.terms.node(term), Node::Global { .. });
        match pointers.map(|it| self.terms.as_address(it)) {
            [Some(one), Some(other)] if one.object == other.object => Some(one == other),
            [Some(one), Some(other)] => {
                let are_apart = !self.may_overlap(one.span(1), other.span(1));
                (is_in_object(one) && is_in_object(other) && are_apart).then_some(false)
            }
            [Some(address), None] | [None, Some(address)] => {
                (is_in_object(address) && pointers.into_iter().any(is_global)).then_some(false)
            }
            [None, None] => (pointers[0] == pointers[1] && is_global(pointers[0])).then_some(true),
        }
    }

    /// An address past the end of an object, or in a dead one, may be that of another.
    fn is_in_object(&self, state: &State, side: Side, address: Address) -> bool {
        match (side, address.object) {
            (Side::Source, Object::Local(local)) => {
                state.source.is_alive(local) && self.span_of(local).overlaps(address.span(1))
            }
            (Side::Source, _) => false,
            (Side::Result, Object::Slot(_)) => self.check_span(state, address.span(1), 1).is_ok(),
            // A comparison may be made again after the frame has been freed.
            (Side::Result, _) => {
                let start = self.footprint(address.span(1)).start;
                let size = match (start.object, state.phase.allocation) {
                    (Object::Frame, _) => self.frame_extent().size,
                    (_, AllocationStatus::Live { size }) => size,
                    _ => 0,
                };
                u64::try_from(start.offset).is_ok_and(|offset| offset < size)
            }
        }
    }
}
