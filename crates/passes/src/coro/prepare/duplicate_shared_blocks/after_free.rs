//! Code that follows `coro.free`, and can also be reached with a frame that it needs.
//!
//! A cleanup that several exits share can free the frame for one of them, and lead on to a suspend
//! for another. It would need its values both in the frame and on the stack, so the paths from
//! `coro.free` get a copy of it. In the copy, to suspend is to trap.
//!
//! ```text
//! drop:   call @llvm.coro.free(..)             drop:    call @llvm.coro.free(..)
//!         br label %shared                              br label %shared1
//! shared: br i1 %c, label %wait, ...      =>   shared1: br i1 %c, label %suspend.after.free, ...
//! wait:   call @llvm.coro.suspend(..)          shared:  br i1 %c, label %wait, ...
//! ```

use corolit_ir::{Block, Body, Cursor, Error, Inst, Module, Op, Place, Type};
use rustc_hash::FxHashSet;

use super::copies::duplicate_blocks;
use crate::analysis::reachability::Walk;
use crate::coro::shape::Shape;
use crate::intrinsics::SuspendResult;
use crate::utils::branches::redirect;
use crate::utils::clone::{Cloner, Copied};
use crate::utils::insertion::split_after;

pub(super) fn duplicate(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
) -> Result<Vec<Copied>, Error> {
    let mut frees = shape.frees.clone();
    frees.retain(|&free| body.is_used(free));
    if !leads_to_a_use_of_the_frame(module, body, shape, &frees) {
        return Ok(Vec::new());
    }
    let saves = shape.saves();
    for &free in &frees {
        let saved = Walk::forward(body).until(&[free]).from(&saves);
        if body.users(free).any(|user| body.op(user) != Op::Phi && saved.contains(body, user)) {
            let cause = "the coroutine suspends between this and the deallocation";
            return Err(shape.refuse(module, body, free, cause));
        }
    }

    let mut cloner = Cloner::in_place();
    let mut save_blocks = FxHashSet::default();
    for save in saves {
        let own = body.split_block(save, "");
        cloner.map_block(own, add_trap(module, body));
        save_blocks.insert(own);
    }
    let starts: Vec<Block> = frees.iter().map(|&free| split_after(body, free, "freed")).collect();
    let freed = corolit_ir::flood(starts.iter().copied(), |block| {
        body.successors(block).filter(|to| !save_blocks.contains(to))
    });
    let blocks: Vec<Block> = body.blocks().filter(|&block| freed[block]).collect();
    duplicate_blocks(body, &blocks, &mut cloner);
    for (free, start) in frees.into_iter().zip(starts) {
        redirect(body, body.block_of(free), cloner.block_of(start).expect("it was copied"));
    }
    // A suspend that was saved while there was a frame has only to return.
    for suspend in &shape.suspends {
        if let Some(copy) = cloner.value_of(suspend.inst).and_then(|copy| copy.as_inst()) {
            let suspended = module.int(Type::I8, SuspendResult::Suspended as i128);
            body.set_op(copy, Op::Freeze);
            body.set_operands(copy, &[suspended.into()]);
        }
    }
    Ok(cloner.copies().to_vec())
}

/// A suspend writes to the frame, and so does an unwinding end that is also reached with one.
fn leads_to_a_use_of_the_frame(
    module: &Module,
    body: &Body,
    shape: &Shape,
    frees: &[Inst],
) -> bool {
    let suspends = shape.suspend_insts();
    let after_free = Walk::forward(body).from(frees);
    let mut ends = shape.unwind_ends(module, body);
    ends.retain(|&end| after_free.contains(body, end));
    after_free.contains_any(body, &suspends)
        || (!ends.is_empty()
            && Walk::forward(body).until(frees).from(&suspends).contains_any(body, &ends))
}

fn add_trap(module: &Module, body: &mut Body) -> Block {
    let block = body.add_block("suspend.after.free", None);
    let trap = module.require_function("llvm.trap", module.function_type(Type::VOID, &[], false));
    let mut cursor = Cursor::new(module, body, Place::End(block));
    cursor.call_function(trap, &[], "");
    cursor.unreachable();
    block
}
