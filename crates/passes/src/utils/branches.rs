//! Folds branches, as LLVM's `ConstantFoldTerminator` does.
//!
//! ```text
//! switch i8 0, label %out [i8 0, label %resumed]   =>   br label %resumed
//! ```

use corolit_ir::{Attachments, Block, Body, Inst, Module, Op};

use crate::analysis::branches::constant_target;

/// Turns branches on constants into plain ones, and deletes what that leaves unreachable.
pub(crate) fn fold_constant_branches(module: &Module, body: &mut Body) {
    let mut next = Some(body.entry());
    while let Some(block) = next {
        next = body.next_block(block);
        if let Some(target) = constant_target(module, body, body.terminator(block)) {
            fold_branch(body, block, target);
        }
    }
    body.remove_unreachable_blocks(module);
}

/// Keeps one edge out of a block, to `target`.
pub(crate) fn fold_branch(body: &mut Body, block: Block, target: Block) {
    let mut dropped: Vec<Block> = body.successors(block).collect();
    let kept = dropped.iter().position(|&edge| edge == target).expect("the target is a successor");
    dropped.swap_remove(kept);
    for successor in dropped {
        body.remove_phi_entries(successor, block);
    }
    let branch = body.terminator(block);
    body.set_op(branch, Op::Br);
    body.set_operands(branch, &[target.into()]);
    body.set_attachments(branch, Attachments::EMPTY);
}

/// Makes the unconditional branch that ends `block` go to `target`, which has no phis to update.
pub(crate) fn redirect(body: &mut Body, block: Block, target: Block) {
    debug_assert!(body.single_successor(block).is_some());
    body.set_operand(body.terminator(block), 0, target);
}

/// Deletes a call whose result is not used. An `invoke` becomes a branch to where it returns.
pub(crate) fn erase_call(body: &mut Body, call: Inst) {
    let block = body.block_of(call);
    let normal = body.successors(block).next();
    if let (Some(unwind), Some(normal)) = (body.unwind_target(call), normal) {
        body.remove_phi_entries(unwind, block);
        body.append_branch(block, normal);
    }
    body.erase(call);
}
