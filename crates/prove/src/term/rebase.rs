//! Follows a pointer that the result moves at run time, along with the local that it points into.
//!
//! ```text
//! %distance = sub (ptrtoint %p), (ptrtoint %local)
//! %moved    = getelementptr i8, ptr %field, %distance
//! %q        = select (icmp ult %distance, SIZE), %moved, %p
//! ```

use corolit_ir::{BinaryOp, CastOp, IntPredicate};

use super::{Node, Operator, Term, Terms};
use crate::memory::{Address, Object};

/// How many selects and offsets a pointer is followed through.
const MAX_STEPS: u32 = 8;

/// A local that has moved.
#[derive(Clone, Copy)]
struct Move {
    from: Object,
    to: Term,
    /// The distance from which on a pointer is left alone. `None` if every pointer is moved.
    limit: Option<u128>,
}

impl Terms {
    /// `%moved`, in terms of the field.
    pub(super) fn moved(&mut self, field: Term, distance: Term) -> Option<Term> {
        let (pointer, from) = self.as_distance(distance)?;
        self.rebase(pointer, Move { from, to: field, limit: None }, 0, MAX_STEPS)
    }

    /// `%q`, in terms of the field.
    pub(super) fn moved_if_within(
        &mut self,
        test: Term,
        moved: Term,
        unmoved: Term,
    ) -> Option<Term> {
        let &[distance, limit] = self.operands_of(test, &Operator::Compare(IntPredicate::Ult))?
        else {
            return None;
        };
        let (pointer, from) =
            self.as_distance(distance).filter(|&(pointer, _)| pointer == unmoved)?;
        let limit = self.as_int(limit)?;
        match self.operands_of(moved, &Operator::Index(1)) {
            Some(&[to, offset]) if offset == distance => {
                self.rebase(pointer, Move { from, to, limit: Some(limit) }, 0, MAX_STEPS)
            }
            // It is known to point into the local, and so has been moved already.
            _ => {
                let start = self.object(from);
                self.rebase(pointer, Move { from, to: start, limit: Some(limit) }, 0, MAX_STEPS)?;
                self.rebase(pointer, Move { from, to: start, limit: None }, 0, MAX_STEPS)
                    .map(|_| moved)
            }
        }
    }

    fn as_distance(&self, distance: Term) -> Option<(Term, Object)> {
        let &[pointer, start] = self.operands_of(distance, &Operator::Binary(BinaryOp::Sub))?
        else {
            return None;
        };
        match self.as_address(self.pointer_in(start)?)? {
            Address { object: object @ Object::Slot(_), offset: 0 } => {
                Some((self.pointer_in(pointer)?, object))
            }
            _ => None,
        }
    }

    pub(super) fn pointer_in(&self, number: Term) -> Option<Term> {
        match self.node(number) {
            Node::Apply(Operator::Cast { op: CastOp::PtrToInt, .. }, pointer) => Some(pointer[0]),
            _ => None,
        }
    }

    /// `added` bounds the offset that is yet to be added to `pointer`.
    fn rebase(&mut self, pointer: Term, moving: Move, added: u128, steps: u32) -> Option<Term> {
        let (operator, operands) = match self.node(pointer).clone() {
            Node::Object(object) if object == moving.from => {
                return moving.limit.is_none_or(|limit| added < limit).then_some(moving.to);
            }
            // A pointer that is based on another object is not in this one.
            Node::Object(_)
            | Node::Global { .. }
            | Node::Null(_)
            | Node::Argument(_)
            | Node::Undefined => {
                return moving.limit.map(|_| pointer);
            }
            Node::Apply(operator, operands) if steps > 0 => (operator, operands),
            _ => return None,
        };
        let mut rebased = operands.clone();
        let (first, offset) = match (operator.split_flags().1, &operands[..]) {
            (Operator::Select, _) => (1, Some(0)),
            (&Operator::Offset(bytes), _) => (0, u128::try_from(bytes).ok()),
            (&Operator::Index(scale), &[_, index]) => (
                0,
                self.upper_bound(index, steps)
                    .and_then(|it| it.checked_mul(scale.try_into().ok()?)),
            ),
            _ => return None,
        };
        let added = offset.map_or(u128::MAX, |offset| added.saturating_add(offset));
        for operand in &mut rebased[first..=2 * first] {
            *operand = self.rebase(*operand, moving, added, steps - 1)?;
        }
        Some(self.apply(operator, &rebased))
    }

    /// The most that an index can be, if it cannot be negative.
    fn upper_bound(&self, index: Term, steps: u32) -> Option<u128> {
        let (operator, operands) = match self.node(index) {
            &Node::Int { bits, value } => return (value >> (bits - 1) == 0).then_some(value),
            Node::Apply(operator, operands) if steps > 0 => (operator.split_flags().1, operands),
            _ => return None,
        };
        let bound = |position: usize| self.upper_bound(operands[position], steps - 1);
        match operator {
            Operator::Binary(BinaryOp::And) => bound(1).or_else(|| bound(0)),
            Operator::Binary(BinaryOp::URem) => bound(1)?.checked_sub(1),
            Operator::Cast { op: CastOp::ZExt | CastOp::SExt, .. } => bound(0),
            Operator::Select => Some(bound(1)?.max(bound(2)?)),
            _ => None,
        }
    }
}
