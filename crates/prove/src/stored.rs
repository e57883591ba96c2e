//! Addresses of locals that the source has put into outside memory, and that the result cannot
//! leave as they are when the local moves.
//!
//! ```text
//! store ptr %x, ptr @g        a cell: @g may hold an address in the result's stack
//! coro.begin                  the result alone loads @g, moves the pointer, and stores it back
//! ...
//! coro.free                   the result copies %x to its stack, and @g dangles
//! load i32, ptr (load @g)     the result moves the pointer to that copy first
//! ```

use corolit_ir::{ModRef, Op};

use crate::execute::{Effect, Move, Operand, Step, as_move};
use crate::frame::alignment_at;
use crate::function::Side;
use crate::locals::{Handout, Reach};
use crate::memory::{Address, Object};
use crate::obstacle::{Result, stuck_on};
use crate::prover::Prover;
use crate::state::{Escape, EscapeKind, FrameStatus, State};
use crate::term::{Node, Operator, Placement, Term};

/// A place in a global variable that was given the address of a local before `llvm.coro.begin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    address: Term,
    align: u64,
    /// Where the result's pointer leads, if the source's still leads into the local.
    pub placement: Placement,
}

impl Prover<'_> {
    /// Makes a cell of what the source's running store writes to. Those who read the address there
    /// have it on the terms of an early escape.
    pub fn note_cell(&mut self, state: &mut State, effect: &Effect, handouts: &mut [Handout]) {
        let (Op::Store(_), [value, address], [handout]) =
            (state.source.running().body.op(state.source.at), &effect.operands[..], handouts)
        else {
            return;
        };
        let placement = handout.placement;
        let is_within = |it: Address| self.span_of(placement.local).overlaps(it.span(1));
        if state.phase.frame == FrameStatus::Absent
            && let Some(align) = self.alignment_in_global(address.term)
            && self.terms.as_address(value.term).is_some_and(is_within)
        {
            handout.escape = Some(EscapeKind::Kept);
            let cell = Cell { address: self.terms.normal(address.term), align, placement };
            if !state.cells.contains(&cell) {
                state.cells.push(cell);
            }
        }
    }

    /// That of a pointer of the source, if it is at a constant offset in a global variable.
    fn alignment_in_global(&self, pointer: Term) -> Option<u64> {
        let (base, offset) = match self.terms.normal_node(pointer) {
            Node::Apply(operator, base) => match *operator.split_flags().1 {
                Operator::Offset(offset) => (base[0], offset),
                _ => return None,
            },
            _ => (self.terms.normal(pointer), 0),
        };
        let module = self.source.module;
        let global = &module[*self.globals.get(&(Side::Source, base))?];
        let natural = || module.is_sized(global.ty).then(|| module.abi_align(global.ty));
        Some(alignment_at(global.align.or_else(natural)?.bytes(), offset))
    }

    /// The result's load of a cell whose pointer it is about to move, or its store of that pointer.
    pub fn repair_cell(&mut self, state: &mut State, address: Term, align: u64) -> Option<Step> {
        let (body, at) = (state.result.function.body, state.result.at);
        let address = self.terms.normal(address);
        let is_here = |cell: &Cell| cell.address == address;
        if !state.cells.iter().any(|cell| is_here(cell) && cell.align >= align) {
            return None;
        }
        // No effect may come between the two, or the store would undo it.
        let mut contents = vec![address, self.moment];
        if let Op::Load(_) = body.op(at) {
            for cell in state.cells.iter().filter(|it| is_here(it)) {
                contents.push(self.terms.address(cell.placement.home));
            }
            let is_repair = body.is_used(at) && body.users(at).all(|it| body.op(it) == Op::Freeze);
            return is_repair.then(|| Step::Gives(self.terms.apply(Operator::Held, &contents)));
        }
        let stored = self.operand(state, Side::Result, 0);
        let homes = self.terms.operands_of(stored, &Operator::Held)?.strip_prefix(&contents[..])?;
        for (cell, &home) in state.cells.iter_mut().filter(|it| is_here(it)).zip(homes) {
            cell.placement.home = self.terms.as_address(home)?;
        }
        Some(Step::DONE)
    }

    /// What a cell holds once one of the locals that it may lead into has moved.
    pub fn rebase_held(&mut self, state: &State, held: Term, moving: Move) -> Option<Term> {
        let mut contents = self.terms.operands_of(held, &Operator::Held)?.to_vec();
        let (address, from) = (contents[0], self.terms.address(moving.from));
        let cells = state.cells.iter().filter(|cell| cell.address == address);
        let is_moved = |&(cell, &mut home): &(&Cell, &mut Term)| {
            home == from && moving.limit == Some(self.extent(cell.placement.local).size)
        };
        let (_, home) = cells.zip(&mut contents[2..]).find(is_moved)?;
        *home = self.terms.address(moving.to);
        Some(self.terms.apply(Operator::Held, &contents))
    }

    /// Checks that whoever can read a cell finds the local where all others do. Once the early copies
    /// of its address are dead, that is wherever the cell says.
    pub fn check_cells(
        &mut self,
        state: &mut State,
        operands: &[Operand],
        handouts: &[Handout],
        reach: Reach,
    ) -> Result {
        for Cell { address, placement, .. } in state.cells.clone() {
            let Placement { local, home } = placement;
            let base = self.terms.base(address);
            let is_read = operands
                .iter()
                .any(|it| it.access.contains(ModRef::READ) && self.terms.base(it.term) == base);
            let is_handed_out =
                handouts.iter().any(|it| it.placement == placement && !it.is_harmless());
            if let Some(Escape { kind: EscapeKind::Early, home: old }) = state.escaped.get(&local) {
                if *old == Some(home) {
                    continue;
                } else if is_read || is_handed_out {
                    self.recall(state, local);
                } else if reach.early_access.is_empty() {
                    continue;
                } else {
                    return stuck_on(
                        local,
                        "a global variable has another address for it than a callee",
                    );
                }
            }
            self.record_escape(
                state,
                Handout { escape: Some(EscapeKind::Stored), ..placement.into() },
            )?;
        }
        Ok(())
    }

    /// An operand of the result, without the moves that lead it from the freed frame to the stack.
    /// The copies that it can reach there are handed out.
    pub fn forward(
        &self,
        state: &State,
        own: &Operand,
        mut pointer: Term,
        handouts: &mut Vec<Handout>,
    ) -> Result<Term> {
        let mut left = state.dangling.clone();
        if left.is_empty()
            || own.access.is_empty()
            || !self.is_unknown_pointer(own.term)
            || self.has_handle(own.term)
        {
            return Ok(pointer);
        }
        while let Some((unmoved, Move { from, to, limit })) = as_move(&self.terms, pointer)
            && let Some(index) = left.iter().position(|it| it.home == from)
            && limit == Some(self.extent(left[index].local).size)
            && matches!(to.object, Object::Slot(_))
        {
            let placement = Placement { home: to, ..left.remove(index) };
            handouts.push(Handout { access: own.access, escape: own.escape, ..placement.into() });
            pointer = unmoved;
        }
        match left.first() {
            Some(it) => stuck_on(it.local, "a pointer may lead to where it was in the freed frame"),
            None => Ok(pointer),
        }
    }
}
