//! Locals whose address escapes before `coro.begin`.
//!
//! That copy of the address stays the stack's. So until the ramp suspends, or hands out the new
//! address, the local's two places are brought in step around whatever may use the old one.

use corolit_ir::{Block, Body, Cursor, Inst, ModRef, Module, Op, Place, Type, Value};

use super::Walk;
use super::locals::Local;
use super::pointers::Pointers;
use super::relocate::move_held_pointer;
use crate::coro::edit::{after_call, copy_object, stack_slot, start_of};
use crate::coro::shape::Shape;

pub(super) struct Lent {
    pub local: Local,
    pub home: Inst,

    /// What hands out the new address, while the ramp runs.
    escapes: Vec<Inst>,
    /// What may use the old address, and whether the new one may be out by then.
    borrowers: Vec<(Inst, bool)>,
}

impl Lent {
    /// From `start` on, the local is in the frame.
    pub fn new(
        module: &Module,
        body: &Body,
        shape: &Shape,
        local: Local,
        home: Inst,
        start: Block,
        handle_users: &[Inst],
    ) -> Self {
        let saves = shape.suspends.iter().map(|suspend| suspend.save);
        let stops: Vec<Inst> = saves.chain(shape.releases(module, body)).collect();
        let first = [body.first_non_phi(start)];
        let running = Walk::forward(body, &first, &stops);

        let mut escapes = local.pointers.escapes.clone();
        if local.is_promise {
            // Whoever has the handle has the promise too.
            escapes.extend(handle_users);
        }
        // The locals that held the old address now hold the new one.
        let holders = &local.pointers.early_holders;
        if holders.stores.iter().any(|store| escapes.contains(store)) {
            escapes.extend(&holders.later_users);
        }
        escapes.retain(|escape| {
            body.contains(*escape) && running.contains(body, *escape) && !stops.contains(escape)
        });
        let before_escape = match escapes.contains(&first[0]) {
            true => Walk::default(),
            false => Walk::forward(body, &first, &[&stops[..], &escapes].concat()),
        };
        let after_escape = Walk::forward(body, &escapes, &stops);

        let borrows = |&inst: &Inst| {
            before_escape.contains(body, inst)
                && may_follow_any_pointer(module, body, shape, inst)
                && ![&stops, &escapes, &local.pointers.writes].iter().any(|it| it.contains(&inst))
        };
        let borrowers = body.all_insts().filter(borrows);
        let borrowers = borrowers.map(|inst| (inst, after_escape.contains(body, inst))).collect();
        Self { local, home, escapes, borrowers }
    }

    /// For the ramp alone.
    pub fn keep_in_step(&self, module: &Module, body: &mut Body) {
        let (stack, home) = (self.local.value, Value::from(self.home));
        // What the stack is kept in step with: the frame, or once that is lent too, only itself.
        let partner = self.borrowers.iter().any(|borrower| borrower.1).then(|| {
            let partner = PointerSlot::new(module, body, home);
            partner.set(module, body, Place::After(self.home), home);
            for &escape in &self.escapes {
                let place = match body.op(escape) {
                    Op::Phi => start_of(module, body, body.block_of(escape)),
                    _ => Place::Before(escape),
                };
                partner.set(module, body, place, stack);
            }
            partner
        });
        // A landing pad cannot tell which call it came from, so the call leaves word.
        let mut pads: Vec<Block> =
            self.borrowers.iter().filter_map(|borrower| body.unwind_target(borrower.0)).collect();
        pads.sort_unstable();
        pads.dedup();
        let owed = (!pads.is_empty()).then(|| {
            let owed = PointerSlot::new(module, body, stack);
            owed.set(module, body, Place::After(stack.as_inst().unwrap_or(owed.slot)), stack);
            owed
        });

        for &(inst, is_uncertain) in &self.borrowers {
            let other = match partner.filter(|_| is_uncertain) {
                Some(partner) => partner.get(module, body, Place::Before(inst)).into(),
                None => home,
            };
            self.copy(module, body, Place::Before(inst), [stack, other]);
            let place = after_call(body, inst);
            let copied = self.copy(module, body, place, [other, stack]);
            if let Some(owed) = owed.filter(|_| body.unwind_target(inst).is_some()) {
                owed.set(module, body, Place::Before(inst), other);
                owed.set(module, body, copied, stack);
            }
        }
        for (pad, owed) in pads.into_iter().zip(owed.into_iter().cycle()) {
            let place = start_of(module, body, pad);
            let other = owed.get(module, body, place);
            let copied = self.copy(module, body, Place::After(other), [other.into(), stack]);
            owed.set(module, body, copied, stack);
        }
    }

    /// Copies the local. The addresses in other locals that a callee can see follow it.
    fn copy(
        &self,
        module: &Module,
        body: &mut Body,
        place: Place,
        [to, from]: [Value; 2],
    ) -> Place {
        let Local { ty, align, pointers: Pointers { early_holders: ref holders, .. }, .. } =
            self.local;
        let copy = copy_object(module, body, place, [to, from], ty, align);
        let mut cursor = Cursor::new(module, body, Place::After(copy));
        for &cell in holders.cells.iter().filter(|_| holders.is_shared) {
            move_held_pointer(&mut cursor, cell, [from, to], module.alloc_size(ty));
        }
        cursor.place
    }
}

/// A local that holds one of the two addresses.
#[derive(Clone, Copy)]
struct PointerSlot {
    slot: Inst,
    ty: Type,
}

impl PointerSlot {
    fn new(module: &Module, body: &mut Body, like: Value) -> Self {
        let ty = body.type_of(module, like);
        Self { slot: stack_slot(module, body, ty, ""), ty }
    }

    fn set(self, module: &Module, body: &mut Body, place: Place, pointer: Value) {
        Cursor::new(module, body, place).store(pointer, self.slot, module.abi_align(self.ty));
    }

    fn get(self, module: &Module, body: &mut Body, place: Place) -> Inst {
        Cursor::new(module, body, place).load(self.ty, self.slot, module.abi_align(self.ty), "")
    }
}

/// Whether an instruction may touch memory through a pointer that came from who knows where.
fn may_follow_any_pointer(module: &Module, body: &Body, shape: &Shape, inst: Inst) -> bool {
    let is_unknown = |pointer: Value| {
        let mut base = body.strip_pointer_casts(module, pointer);
        while let Some(gep) = base.as_inst().filter(|&inst| matches!(body.op(inst), Op::Gep(_))) {
            base = body.strip_pointer_casts(module, body.operand(gep, 0));
        }
        let is_known = |inst| inst == shape.begin() || matches!(body.op(inst), Op::Alloca(..));
        module.is_pointer(body.type_of(module, pointer))
            && base.as_inst().is_some_and(|inst| !is_known(inst))
    };
    let effects = body.memory_effects(module, inst);
    let is_opaque = body.op(inst).as_call().is_some()
        && body.intrinsic(module, inst).is_none()
        && effects.other != ModRef::empty();
    let addresses = &body.operands(inst)[usize::from(matches!(body.op(inst), Op::Store(_)))..];
    is_opaque || effects.arguments != ModRef::empty() && addresses.iter().copied().any(is_unknown)
}
