//! Keeps a local in step with its old place on the stack, when that address escaped before
//! `coro.begin`. C++ hands the addresses of arguments to `operator new` that way.
//!
//! Whoever has the old address may use it until the ramp suspends, or hands out the new one. So
//! until then the local is copied to the stack and back around each such *possible user*:
//!
//! ```text
//! call void @remember(ptr %x)               call void @remember(ptr %x)
//! %h = call ptr @llvm.coro.begin(..)        %h = call ptr @llvm.coro.begin(..)
//!                                      =>   ; copy %x.field to %x
//! call void @increment_remembered()         call void @increment_remembered()
//!                                           ; copy %x to %x.field
//! ```
//!
//! LLVM has no counterpart, and loses what is written through the old address.

use corolit_ir::{Align, Block, Body, Cursor, Error, Inst, ModRef, Module, Op, Place, Type, Value};
use rustc_hash::FxHashSet;

use super::allocas::rebase_cell;
use crate::analysis::pointer_uses::BaseAndOffset;
use crate::analysis::reachability::{Reached, Walk};
use crate::coro::analysis::allocas::FrameLocal;
use crate::coro::analysis::stored_pointers::Cell;
use crate::coro::shape::Shape;
use crate::utils::addresses::{Move, distance, is_below};
use crate::utils::demote::StackSlot;
use crate::utils::insertion::{after_call, start_of};

/// Each local is copied around each possible user, so the code grows with their product.
const MAX_COPIES: usize = 1 << 16;

pub(in crate::coro) struct EarlyEscape {
    /// The local's address on the stack, and in the frame.
    pub stack: Value,
    pub field: Inst,
    ty: Type,
    align: Align,
    /// The cells with the local's address that a callee can read. They follow each copy.
    visible_cells: Vec<Cell>,
    /// What hands out the new address while the ramp runs.
    new_escapes: Vec<Inst>,
    /// What does so only if one of its pointers turns out to lead into the local.
    unsure_escapes: Vec<Inst>,
    possible_users: Vec<PossibleUser>,
}

/// An instruction that may use the old address.
#[derive(Clone, Copy)]
struct PossibleUser {
    inst: Inst,
    /// Whether, on some paths to it, the new address has been handed out. There the old one is
    /// dead, and nothing may be copied.
    may_follow_new_escape: bool,
}

impl EarlyEscape {
    /// `locals` are those in the frame, each with its address there, which holds from the block
    /// `start` on. `handle_users` are the users that the handle had before the frame was built.
    pub fn find_all<'a>(
        module: &Module,
        body: &Body,
        shape: &Shape,
        locals: impl Iterator<Item = (&'a FrameLocal, Inst)>,
        start: Block,
        handle_users: &[Inst],
    ) -> Result<Vec<Self>, Error> {
        let mut escapes = Vec::new();
        let mut copies = 0;
        for (local, field) in locals.filter(|(local, _)| local.escapes_early) {
            let escape = Self::find(module, body, shape, local, field, start, handle_users);
            copies += escape.possible_users.len();
            if copies > MAX_COPIES {
                let cause = format_args!(
                    "the locals whose addresses escape before this need more than {MAX_COPIES} copies"
                );
                return Err(shape.refuse(module, body, shape.begin(), cause));
            }
            escapes.push(escape);
        }
        Ok(escapes)
    }

    fn find(
        module: &Module,
        body: &Body,
        shape: &Shape,
        local: &FrameLocal,
        field: Inst,
        start: Block,
        handle_users: &[Inst],
    ) -> Self {
        let first = body.first_non_phi(start);
        let ramp_ends = [shape.saves(), shape.releases()].concat();
        let ramp = Walk::forward(body).until(&ramp_ends).from(&[first]);

        let stored = &local.uses.stored_early;
        let mut new_escapes = local.uses.escapes.clone();
        if local.is_promise() {
            // Whoever has the handle has the promise too.
            new_escapes.extend(handle_users);
        }
        // The cells that held the old address now hold the new one.
        if stored.stores.iter().any(|store| new_escapes.contains(store)) {
            new_escapes.extend(&stored.later_users);
        }
        let ends: FxHashSet<&Inst> = ramp_ends.iter().collect();
        let is_in_ramp =
            |it: &Inst| body.contains(*it) && ramp.contains(body, *it) && !ends.contains(it);
        let unsure = &local.unsure_handouts;
        new_escapes.retain(|it| is_in_ramp(it) && !unsure.contains(it));
        let mut unsure_escapes: Vec<Inst> = unsure.iter().copied().filter(is_in_ramp).collect();
        unsure_escapes.sort_unstable();

        let stops = [&ramp_ends[..], &new_escapes].concat();
        let mut old_address_is_good = Reached::default();
        if !new_escapes.contains(&first) {
            old_address_is_good = Walk::forward(body).until(&stops).from(&[first]);
        }
        let after_new_escape = Walk::forward(body)
            .until(&ramp_ends)
            .from(&[&new_escapes[..], &unsure_escapes].concat());
        // What is given the new address writes through that.
        let excluded: FxHashSet<&Inst> =
            stops.iter().chain(&local.uses.writes).filter(|it| !unsure.contains(it)).collect();
        let mut possible_users = Vec::new();
        for inst in old_address_is_good.insts(body) {
            if !excluded.contains(&inst) && may_use_any_pointer(module, body, shape, inst) {
                let may_follow_new_escape =
                    after_new_escape.contains(body, inst) || unsure.contains(&inst);
                possible_users.push(PossibleUser { inst, may_follow_new_escape });
            }
        }
        let visible_cells =
            if stored.is_visible_to_callees { stored.cells.clone() } else { Vec::new() };
        let FrameLocal { value: stack, ty, align, .. } = *local;
        Self { stack, field, ty, align, visible_cells, new_escapes, unsure_escapes, possible_users }
    }

    /// Adds the copies. They are for the ramp alone, so the parts must have been cloned.
    pub fn keep_all_in_step(module: &Module, body: &mut Body, escapes: &[Self]) {
        // Each is put right next to the possible user, so the last ends up innermost. One whose
        // address is in a cell must be that: the cell's own local is then on the stack, where the
        // address is rebased.
        let (innermost, others): (Vec<&Self>, Vec<&Self>) =
            escapes.iter().partition(|escape| !escape.visible_cells.is_empty());
        for escape in others.into_iter().chain(innermost) {
            escape.keep_in_step(module, body);
        }
    }

    fn keep_in_step(&self, module: &Module, body: &mut Body) {
        let current = self.track_current_place(module, body);
        let on_unwind = self.track_place_for_pads(module, body);
        for &PossibleUser { inst, may_follow_new_escape } in &self.possible_users {
            let place = match current {
                Some(slot) if may_follow_new_escape => slot.load(module, body, Place::Before(inst)),
                _ => self.field,
            };
            self.copy(
                module,
                body,
                Place::Before(inst),
                Move { from: place.into(), to: self.stack },
            );
            let returned = after_call(body, inst);
            let copied =
                self.copy(module, body, returned, Move { from: self.stack, to: place.into() });
            if let Some(slot) = on_unwind
                && body.unwind_target(inst).is_some()
            {
                slot.store(module, body, Place::Before(inst), place.into());
                slot.store(module, body, copied, self.stack);
            }
        }
        let Some(slot) = on_unwind else { return };
        for pad in self.pads(body) {
            let start = start_of(module, body, pad);
            let place = slot.load(module, body, start);
            let back = Move { from: self.stack, to: place.into() };
            let copied = self.copy(module, body, Place::After(place), back);
            slot.store(module, body, copied, self.stack);
        }
    }

    /// A slot with the address to keep the stack in step with, if that depends on the path. It is the
    /// field's until the new address escapes, and then the stack's own, so that a copy does nothing.
    fn track_current_place(&self, module: &Module, body: &mut Body) -> Option<StackSlot> {
        if !self.possible_users.iter().any(|user| user.may_follow_new_escape) {
            return None;
        }
        let slot = StackSlot::new(module, body, body.result_type(self.field), "");
        slot.store(module, body, Place::After(self.field), self.field.into());
        for &escape in &self.new_escapes {
            let place = match body.op(escape) {
                Op::Phi => start_of(module, body, body.block_of(escape)),
                _ => Place::Before(escape),
            };
            slot.store(module, body, place, self.stack);
        }
        for &escape in &self.unsure_escapes {
            self.test_escape(module, body, escape, slot);
        }
        Some(slot)
    }

    /// Puts the stack's address into `slot` if `escape` is about to hand out the new one.
    fn test_escape(&self, module: &Module, body: &mut Body, escape: Inst, slot: StackSlot) {
        let mut pointers = match body.as_store(escape) {
            Some(store) => vec![store.value],
            None => body.operands(escape).to_vec(),
        };
        pointers
            .retain(|&it| it.as_inst().is_some() && module.is_pointer(body.type_of(module, it)));
        let mut place = slot.load(module, body, Place::Before(escape));
        let mut cursor = Cursor::new(module, body, Place::Before(escape));
        for pointer in pointers {
            // A callee may be given poison, and the copy must not go through that.
            let pointer = cursor.emit(Op::Freeze, cursor.type_of(pointer), &[pointer], "");
            let distance = distance(&mut cursor, self.field.into(), pointer.into());
            let is_new = is_below(&mut cursor, distance, module.alloc_size(self.ty));
            place = cursor.select(is_new.into(), self.stack, place.into(), "");
        }
        slot.store(module, body, Place::Before(escape), place.into());
    }

    /// A slot with the address that a pad must copy back to, as a pad cannot tell which call threw.
    /// It is the stack's own except during a possible user.
    fn track_place_for_pads(&self, module: &Module, body: &mut Body) -> Option<StackSlot> {
        if self.pads(body).is_empty() {
            return None;
        }
        let slot = StackSlot::new(module, body, body.result_type(self.field), "");
        let both_exist = Place::After(self.stack.as_inst().unwrap_or(slot.alloca));
        slot.store(module, body, both_exist, self.stack);
        Some(slot)
    }

    fn pads(&self, body: &Body) -> Vec<Block> {
        let mut pads: Vec<Block> =
            self.possible_users.iter().filter_map(|it| body.unwind_target(it.inst)).collect();
        pads.sort_unstable();
        pads.dedup();
        pads
    }

    /// Returns the place after the copy.
    fn copy(&self, module: &Module, body: &mut Body, place: Place, moved: Move) -> Place {
        let copy = moved.copy(module, body, place, self.ty, self.align);
        let mut cursor = Cursor::new(module, body, Place::After(copy));
        for &cell in &self.visible_cells {
            rebase_cell(&mut cursor, cell, moved, module.alloc_size(self.ty));
        }
        cursor.place
    }
}

/// Whether an instruction may touch memory through a pointer whose origin is unknown.
fn may_use_any_pointer(module: &Module, body: &Body, shape: &Shape, inst: Inst) -> bool {
    let is_unknown = |&pointer: &Value| {
        let is_known = |base| base == shape.begin() || matches!(body.op(base), Op::Alloca(..));
        module.is_pointer(body.type_of(module, pointer))
            && BaseAndOffset::of(module, body, pointer)
                .base
                .as_inst()
                .is_some_and(|it| !is_known(it))
    };
    let effects = body.memory_effects(module, inst);
    let involves_others = match body.op(inst) {
        // The address may have been passed on to another thread.
        Op::Load(access) | Op::Store(access) => access.ordering.is_some(),
        Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(_) => true,
        op => op.as_call().is_some() && body.intrinsic(module, inst).is_none(),
    };
    let addresses = match (body.op(inst), body.operands(inst)) {
        (Op::Store(_), [_, address @ ..]) => address,
        (_, operands) => operands,
    };
    (involves_others && effects.other != ModRef::empty())
        || (effects.arguments != ModRef::empty() && addresses.iter().any(is_unknown))
}
