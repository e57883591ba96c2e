//! Follows a pointer that the result moves at run time, along with the local that it points into.
//!
//! ```text
//! %distance = sub (ptrtoint %p), (ptrtoint %old)
//! %moved    = getelementptr i8, ptr %new, %distance
//! %q        = select (icmp ult %distance, SIZE), %moved, %p
//! ```
//!
//! `%p` may be chosen by selects, and have offsets that are not constant. It keeps that shape, which
//! the source's pointer has too, and only the addresses in it change. The source has such code as
//! well, if the ramp of another coroutine was inlined into it.

use corolit_ir::{BinaryOp, Body, CastOp, Inst, IntPredicate, Op};

use crate::function::Side;
use crate::memory::{Address, Object};
use crate::prover::Prover;
use crate::state::State;
use crate::term::{MAX_DEPTH, Node, Operator, Term, Terms};

/// How far into an index a bound is looked for.
const MAX_INDEX_DEPTH: u32 = 8;

/// Some bytes that have moved.
#[derive(Clone, Copy)]
pub struct Move {
    pub from: Address,
    pub to: Address,
    /// The distance from which on a pointer is left alone. `None` if every pointer is moved.
    pub limit: Option<u64>,
}

impl Prover<'_> {
    /// What `%moved` or `%q` comes to, if that is what the term is.
    pub(super) fn rebased(&mut self, state: &State, side: Side, term: Term) -> Option<Term> {
        let (pointer, moving) = as_move(&self.terms, term)?;
        if moving.limit.is_none() && is_tested(state[side].running().body, state[side].at) {
            return None;
        } else if moving.limit.is_some() && moving.from == moving.to {
            return Some(pointer);
        }
        self.rebase_held(state, pointer, moving)
            .or_else(|| self.rebase(pointer, moving, Some(0), MAX_DEPTH))
            .or_else(|| self.rebase(self.terms.normal(pointer), moving, Some(0), MAX_DEPTH))
    }

    /// `added` bounds the offset that is yet to be added to `pointer`.
    fn rebase(
        &mut self,
        pointer: Term,
        moving: Move,
        added: Option<u64>,
        depth: u32,
    ) -> Option<Term> {
        self.spend(1).ok()?;
        // Where a field starts is part of its address, and no offset of the source's.
        let is_start =
            moving.from.is_in_frame() || matches!(self.terms.node(pointer), Node::Object(_));
        if let Some(address) = self.terms.as_address(pointer).filter(|_| is_start) {
            let address = self.rebase_address(address, moving, added)?;
            return Some(self.terms.address(address));
        }
        let (operator, mut operands) = match self.terms.node(pointer).clone() {
            // A pointer that is based on another object is not in this one.
            Node::Global { .. } | Node::Null(_) | Node::Argument(_) | Node::Undefined => {
                return moving.limit.map(|_| pointer);
            }
            Node::Symbol if self.terms.provenance(pointer).is_dynamic_block => {
                return moving.limit.map(|_| pointer);
            }
            Node::Apply(operator, operands) if depth > 0 => (operator, operands),
            _ => return None,
        };
        let (pointers, offset) = match (operator.split_flags().1, &operands[..]) {
            (Operator::Select, _) => (1..3, Some(0)),
            (&Operator::Offset(bytes), _) => (0..1, u64::try_from(bytes).ok()),
            (&Operator::Index(scale), &[_, index]) => {
                let bound = upper_bound(&self.terms, index, MAX_INDEX_DEPTH);
                (0..1, bound.and_then(|it| it.checked_mul(scale.try_into().ok()?)))
            }
            _ => return None,
        };
        let added = added.zip(offset).and_then(|(added, offset)| added.checked_add(offset));
        for operand in &mut operands[pointers] {
            *operand = self.rebase(*operand, moving, added, depth - 1)?;
        }
        Some(self.terms.apply(operator, &operands))
    }

    fn rebase_address(
        &self,
        address: Address,
        moving: Move,
        added: Option<u64>,
    ) -> Option<Address> {
        let Move { from, to, limit } = moving;
        let distance = address.offset.checked_sub(from.offset)?;
        let is_same_object = address.object == from.object;
        let Some(limit) = limit else { return is_same_object.then(|| to.plus(distance)) };
        let is_slot = |it: Address| matches!(it.object, Object::Slot(_));
        if !is_same_object && (is_slot(address) || is_slot(from)) {
            return Some(address);
        } else if !is_same_object && !(address.is_in_frame() && from.is_in_frame()) {
            // In the source, a local may be reached through the handle.
            return (address.is_in_frame() == from.is_in_frame()).then_some(address);
        }
        let (reached, moved) = (address.span(added?.checked_add(1)?), from.span(limit));
        if is_same_object && distance >= 0 && reached.end() <= moved.end() {
            Some(to.plus(distance))
        } else {
            (!self.may_overlap(reached, moved)).then_some(address)
        }
    }
}

/// Whether a `%moved` goes into a `%q`, which needs to know how it was computed.
fn is_tested(body: &Body, moved: Inst) -> bool {
    let tests_distance = |test: Inst| body.operands(test).first() == body.operands(moved).last();
    let mut selects = body.users(moved).filter(|&user| body.op(user) == Op::Select);
    selects.any(|select| body.operand(select, 0).as_inst().is_some_and(tests_distance))
}

/// `%p` and what is done to it, if the term is `%moved` or `%q`.
pub fn as_move(terms: &Terms, term: Term) -> Option<(Term, Move)> {
    let Some(&[test, moved, unmoved]) = terms.operands_of(term, &Operator::Select) else {
        return as_shift(terms, term).map(|(pointer, _, moving)| (pointer, moving));
    };
    let (pointer, distance, moving) = as_shift(terms, moved)?;
    let &[tested, limit] = terms.operands_of(test, &Operator::Compare(IntPredicate::Ult))? else {
        return None;
    };
    let limit = Some(u64::try_from(terms.as_int(limit)?).ok()?);
    (tested == distance && pointer == unmoved).then_some((pointer, Move { limit, ..moving }))
}

/// `%p`, `%distance` and the move, if the term is `%moved`.
fn as_shift(terms: &Terms, term: Term) -> Option<(Term, Term, Move)> {
    let &[to, distance] = terms.operands_of(term, &Operator::Index(1))? else { return None };
    let &[pointer, from] = terms.operands_of(distance, &Operator::Binary(BinaryOp::Sub))? else {
        return None;
    };
    let from = terms.as_address(terms.pointer_in(from)?)?;
    let moving = Move { from, to: terms.as_address(to)?, limit: None };
    Some((terms.pointer_in(pointer)?, distance, moving))
}

/// The most that an index can be, if it cannot be negative.
fn upper_bound(terms: &Terms, index: Term, depth: u32) -> Option<u64> {
    let (operator, operands) = match terms.normal_node(index) {
        &Node::Int { bits, value } => {
            return u64::try_from(value).ok().filter(|_| value >> (bits - 1) == 0);
        }
        Node::Apply(operator, operands) if depth > 0 => (operator.split_flags().1, operands),
        _ => return None,
    };
    let bound = |position: usize| upper_bound(terms, operands[position], depth - 1);
    match operator {
        Operator::Binary(BinaryOp::And) => bound(1).or_else(|| bound(0)),
        Operator::Binary(BinaryOp::URem) => bound(1)?.checked_sub(1),
        Operator::Cast { op: CastOp::ZExt | CastOp::SExt, .. } => bound(0),
        Operator::Select => Some(bound(1)?.max(bound(2)?)),
        _ => None,
    }
}
