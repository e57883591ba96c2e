//! Code that follows `coro.free`, and can also be reached with a frame that it needs.
//!
//! A cleanup that several exits share can free the frame for one of them, and lead on to a suspend
//! for another. Such a block would need its values both in the frame and on the stack, so the paths
//! from `coro.free` get a copy of it. In the copy, to suspend is to trap.

use corolit_ir::{Block, Body, Cursor, Error, Inst, Intrinsic, Module, Op, Place, Type};

use super::copies::{Copies, Pairs};
use crate::coro::frame::{SUSPENDED, Walk};
use crate::coro::shape::{Shape, is_unwind_end, users_of};

pub(super) fn separate(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
) -> Result<Option<Pairs>, Error> {
    let mut frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
    frees.retain(|&free| body.is_used(free));
    let suspends: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.inst).collect();
    if !leads_to_a_use_of_the_frame(module, body, shape, &frees, &suspends) {
        return Ok(None);
    }
    let saves: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.save).collect();
    for &free in &frees {
        let saved = Walk::forward(body, &saves, &[free]);
        if body.users(free).any(|user| body.op(user) != Op::Phi && saved.contains(body, user)) {
            let cause = "the coroutine suspends between this and the deallocation";
            return Err(module.error_at(shape.function, body, free, cause));
        }
    }

    let mut copies = Copies::default();
    for save in saves {
        let own = body.split_block(save, "");
        copies.stand_ins.insert(own.into(), add_trap(module, body).into());
    }
    let cut_after = |&free| body.split_block(body.next(free).expect("it is a call"), "freed");
    let starts: Vec<Block> = frees.iter().map(cut_after).collect();
    let mut pending = starts.clone();
    while let Some(block) = pending.pop() {
        if !copies.stand_ins.contains_key(&block.into()) {
            copies.add(body, block);
            pending.extend(body.successors(block));
        }
    }
    copies.connect(body);
    for (free, start) in frees.into_iter().zip(starts) {
        body.set_operand(body.terminator(body.block_of(free)), 0, copies.of(start));
    }
    // A suspend that was saved while there was a frame has only to return.
    for copy in suspends.iter().filter_map(|&it| copies.stand_ins.get(&it.into())?.as_inst()) {
        body.set_op(copy, Op::Freeze);
        body.set_operands(copy, &[module.int(Type::I8, SUSPENDED).into()]);
    }
    Ok(Some(copies.pairs))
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
