//! Keeps what runs after `coro.free` apart from what still needs the frame.
//!
//! A cleanup that several exits share can free the frame for one of them, and lead on to a suspend
//! for another. Such a block would need its values both in the frame and on the stack, so the paths
//! from `coro.free` get a copy of it. In the copy, to suspend is to trap.

use corolit_ir::{
    Block, Body, Cursor, Dominators, Error, IdMap, Inst, Intrinsic, Module, Op, Place, Type, Use,
    Value,
};

use super::detour;
use super::edit::{after_definition, route_through_stack};
use super::frame::{SUSPENDED, Walk};
use super::shape::{Shape, is_unwind_end, users_of};

/// Returns whether anything was copied, which leaves `shape` out of date.
pub(super) fn separate(module: &Module, body: &mut Body, shape: &Shape) -> Result<bool, Error> {
    let mut frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
    frees.retain(|&free| body.is_used(free));
    let suspends: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.inst).collect();
    if !leads_to_a_use_of_the_frame(module, body, shape, &frees, &suspends) {
        return Ok(false);
    }
    let fail = |body: &Body, inst, cause| Err(module.error_at(shape.function, body, inst, cause));
    let saves: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.save).collect();
    for &free in &frees {
        let saved = Walk::forward(body, &saves, &[free]);
        if body.users(free).any(|user| body.op(user) != Op::Phi && saved.contains(body, user)) {
            return fail(body, free, "the coroutine suspends between this and the deallocation");
        }
    }

    let mut copies = Copies::default();
    for save in saves {
        let own = body.split_block(save, "");
        copies.blocks[own] = Some(add_trap(module, body));
    }
    let cut_after = |&free| body.split_block(body.next(free).expect("it is a call"), "freed");
    let starts: Vec<Block> = frees.iter().map(cut_after).collect();
    copies.fill(body, starts.clone());
    for (free, start) in frees.into_iter().zip(starts) {
        body.set_operand(body.terminator(body.block_of(free)), 0, copies.of(start.into()));
    }
    if let Err(token) = copies.join_definitions(module, body) {
        return fail(body, token, "a token cannot be used both after coro.free and before it");
    }
    // These were saved while there was a frame, and have only to return.
    for copy in suspends.into_iter().filter_map(|suspend| copies.insts[suspend]) {
        body.replace(copy, module.int(Type::I8, SUSPENDED));
    }
    detour::remove_unreachable_blocks(module, body);
    Ok(true)
}

/// A suspend writes to the frame, and so does an unwinding end that is also reached with one.
fn leads_to_a_use_of_the_frame(
    module: &Module,
    body: &Body,
    shape: &Shape,
    frees: &[Inst],
    suspends: &[Inst],
) -> bool {
    let after = Walk::forward(body, frees, &[]);
    let is_shared = |&end: &Inst| {
        is_unwind_end(module, body, end)
            && after.contains(body, end)
            && Walk::forward(body, suspends, frees).contains(body, end)
    };
    suspends.iter().any(|&suspend| after.contains(body, suspend))
        || shape.ends.iter().any(is_shared)
}

fn add_trap(module: &Module, body: &mut Body) -> Block {
    let block = body.add_block("suspend.after.free", None);
    let trap = module.require_function("llvm.trap", module.function_type(Type::VOID, &[], false));
    let mut cursor = Cursor::new(module, body, Place::End(block));
    cursor.call_function(trap, &[], "");
    cursor.unreachable();
    block
}

#[derive(Default)]
struct Copies {
    blocks: IdMap<Block, Option<Block>>,
    insts: IdMap<Inst, Option<Inst>>,
    /// Each instruction that was copied, and its copy.
    pairs: Vec<(Inst, Inst)>,
}

impl Copies {
    fn of(&self, value: Value) -> Value {
        match value {
            Value::Inst(inst) => self.insts[inst].map_or(value, Value::from),
            Value::Block(block) => self.blocks[block].map_or(value, Value::from),
            _ => value,
        }
    }

    /// Copies all that `pending` reaches, as far as the blocks that have a stand-in.
    fn fill(&mut self, body: &mut Body, mut pending: Vec<Block>) {
        while let Some(block) = pending.pop() {
            if self.blocks[block].is_some() {
                continue;
            }
            let own = body.add_block(body.name(block).to_vec(), None);
            self.blocks[block] = Some(own);
            pending.extend(body.successors(block));
            for original in body.insts(block).collect::<Vec<_>>() {
                let copy = body.duplicate(original);
                body.place(copy, Place::End(own));
                self.insts[original] = Some(copy);
                self.pairs.push((original, copy));
            }
        }
        for &(original, copy) in &self.pairs {
            let mut operands = body.operands(original).to_vec();
            if body.op(original) == Op::Phi {
                let is_copied = |from| self.insts[body.terminator(from)].is_some();
                let entries = body.incoming(original).filter(|&(_, from)| is_copied(from));
                operands = entries.flat_map(|(value, from)| [value, from.into()]).collect();
            }
            operands.iter_mut().for_each(|operand| *operand = self.of(*operand));
            body.set_operands(copy, &operands);
        }
    }

    /// Passes a value through the stack where either the original or the copy may have made it.
    /// The error is one that cannot be stored.
    fn join_definitions(&self, module: &Module, body: &mut Body) -> Result<(), Inst> {
        let dominators = Dominators::new(body);
        let cut_off = |&(original, copy): &(Inst, Inst)| {
            let is_cut_off = |&used: &Use| !dominators.is_available(body, copy.into(), used);
            let uses: Vec<Use> = body.uses(copy).filter(is_cut_off).collect();
            (!uses.is_empty()).then_some((original, copy, uses))
        };
        for (original, copy, uses) in self.pairs.iter().filter_map(cut_off).collect::<Vec<_>>() {
            let ty = body.result_type(original);
            if !module.is_sized(ty) {
                return Err(original);
            }
            let slot = route_through_stack(module, body, original.into(), &uses);
            let place = after_definition(module, body, copy.into());
            Cursor::new(module, body, place).store(copy, slot, module.abi_align(ty));
        }
        Ok(())
    }
}
