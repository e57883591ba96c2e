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

use super::{Step, Stop};
use crate::function::Side;
use crate::memory::{Address, Object, Span};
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

    /// What any other `select` on such a distance comes to, if it is known where the pointer leads.
    pub(super) fn chosen_by_place(&self, term: Term) -> Option<Step> {
        let &[test, within, outside] = self.terms.operands_of(term, &Operator::Select)? else {
            return None;
        };
        let (distance, limit) =
            as_test(&self.terms, test).filter(|_| as_move(&self.terms, term).is_none())?;
        let (pointer, start) = as_distance(&self.terms, distance)?;
        let (mut pointer, mut added) = (self.terms.normal(pointer), Some(0));
        while let Some((base, more)) = without_offset(&self.terms, pointer, added)
            .filter(|_| self.terms.as_address(pointer).is_none())
        {
            (pointer, added) = (base, more);
        }
        if let Some(operands) = self.terms.operands_of(pointer, &Operator::Select) {
            return Some(Step::Stops(Stop::Cases(operands[0])));
        }
        let is_within = !self.is_elsewhere(pointer)
            && self.is_within(self.terms.as_address(pointer)?, added, start.span(limit))?;
        Some(Step::Gives(if is_within { within } else { outside }))
    }

    /// Whether a pointer is the start of an object that is neither a local nor the frame.
    fn is_elsewhere(&self, pointer: Term) -> bool {
        match self.terms.node(pointer) {
            Node::Global { .. } | Node::Null(_) | Node::Argument(_) | Node::Undefined => true,
            _ => self.terms.provenance(pointer).is_dynamic_block,
        }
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
        } else if self.is_elsewhere(pointer) {
            return moving.limit.map(|_| pointer);
        }
        let Node::Apply(operator, mut operands) = self.terms.node(pointer).clone() else {
            return None;
        };
        let (pointers, added) = match operator {
            Operator::Select => (1..3, added),
            _ => (0..1, without_offset(&self.terms, pointer, added)?.1),
        };
        for operand in &mut operands[pointers] {
            *operand = self.rebase(*operand, moving, added, depth.checked_sub(1)?)?;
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
        match limit {
            Some(limit) if !self.is_within(address, added, from.span(limit))? => Some(address),
            _ => (address.object == from.object).then(|| to.plus(distance)),
        }
    }

    /// Whether an address, with up to `added` bytes more, is in a span, if that is sure either way.
    fn is_within(&self, address: Address, added: Option<u64>, span: Span) -> Option<bool> {
        let is_same_object = address.object == span.start.object;
        let is_slot = |it: Address| matches!(it.object, Object::Slot(_));
        match (address.is_in_frame(), span.start.is_in_frame()) {
            _ if is_same_object => {}
            (true, true) => {}
            (false, false) => return Some(false),
            // In the source, a local may be reached through the handle.
            _ => return (is_slot(address) || is_slot(span.start)).then_some(false),
        }
        let reached = address.span(added?.checked_add(1)?);
        if is_same_object && span.start <= address && reached.end() <= span.end() {
            return Some(true);
        }
        (!self.may_overlap(reached, span)).then_some(false)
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
    let (tested, limit) = as_test(terms, test)?;
    let moving = Move { limit: Some(limit), ..moving };
    (tested == distance && pointer == unmoved).then_some((pointer, moving))
}

/// `%p`, `%distance` and the move, if the term is `%moved`.
fn as_shift(terms: &Terms, term: Term) -> Option<(Term, Term, Move)> {
    let &[to, distance] = terms.operands_of(term, &Operator::Index(1))? else { return None };
    let (pointer, from) = as_distance(terms, distance)?;
    Some((pointer, distance, Move { from, to: terms.as_address(to)?, limit: None }))
}

/// `%distance` and `SIZE`.
fn as_test(terms: &Terms, test: Term) -> Option<(Term, u64)> {
    let &[distance, limit] = terms.operands_of(test, &Operator::Compare(IntPredicate::Ult))? else {
        return None;
    };
    Some((distance, u64::try_from(terms.as_int(limit)?).ok()?))
}

/// `%p` and `%old`.
fn as_distance(terms: &Terms, distance: Term) -> Option<(Term, Address)> {
    let &[pointer, start] = terms.operands_of(distance, &Operator::Binary(BinaryOp::Sub))? else {
        return None;
    };
    Some((terms.pointer_in(pointer)?, terms.as_address(terms.pointer_in(start)?)?))
}

/// The pointer that a term adds an offset to, and the most that this and `added` come to.
fn without_offset(terms: &Terms, pointer: Term, added: Option<u64>) -> Option<(Term, Option<u64>)> {
    let Node::Apply(operator, operands) = terms.node(pointer) else { return None };
    let offset = match *operator.split_flags().1 {
        Operator::Offset(bytes) => u64::try_from(bytes).ok(),
        Operator::Index(scale) => {
            let bound = upper_bound(terms, operands[1], MAX_INDEX_DEPTH);
            bound.and_then(|it| it.checked_mul(scale.try_into().ok()?))
        }
        _ => return None,
    };
    Some((operands[0], added.zip(offset).and_then(|(added, offset)| added.checked_add(offset))))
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
