//! Puts a block on every edge into a phi, so that a value which the edge needs has a place to be
//! reloaded. LLVM does this in `rewritePHIs`.
//!
//! ```text
//! a:    br i1 %c, label %join, ...        a:           br i1 %c, label %join.from.a, ...
//! join: phi i32 [ %v, %a ], ...      =>   join.from.a: br label %join
//!                                         join:        phi i32 [ %v, %join.from.a ], ...
//! ```
//!
//! An unwind edge must lead to a pad, so the block on such an edge gets a pad of its own.

use corolit_ir::{Block, Body, Cursor, Id, Inst, Module, Op, Place, Type, Use};

use crate::utils::demote::repair_dominance;
use crate::utils::insertion::parent_pad;

/// Returns the new blocks.
pub(super) fn split_all(module: &Module, body: &mut Body) -> Vec<Block> {
    let first_new = body.block_capacity();
    let mut has_hub = false;
    let joins: Vec<Block> = body.blocks().filter(|&it| body.phis(it).next().is_some()).collect();
    for block in joins {
        if body.single_predecessor(block).is_some() {
            remove_trivial_phis(body, block);
            continue;
        }
        let first = body.first_non_phi(block);
        let edges: Vec<Use> =
            body.uses(block).filter(|it| body.op(it.user).is_terminator()).collect();
        // All ways out of one funclet must lead to the same pad, so those edges cannot be split.
        let leaves_funclet = || edges.iter().any(|edge| is_in_funclet(module, body, edge.user));
        match body.op(first) {
            Op::CatchPad => {}
            Op::CleanupPad if leaves_funclet() => {
                dispatch_after_pad(module, body, first, &edges);
                has_hub = true;
            }
            op if op.is_pad() && leaves_funclet() => {}
            Op::LandingPad => split_into_landing_pad(body, first, &edges),
            op if op.is_pad() => split_into_funclet_pad(module, body, first, &edges),
            _ => {
                for &edge in &edges {
                    split(body, edge, block);
                }
            }
        }
    }
    let new_blocks = (first_new..body.block_capacity()).map(Block::from_index).collect();
    if has_hub {
        repair_dominance(module, body);
    }
    new_blocks
}

fn remove_trivial_phis(body: &mut Body, block: Block) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        let (only, _) = body.incoming(phi).next().expect("the block has a predecessor");
        body.replace(phi, only);
    }
}

fn is_in_funclet(module: &Module, body: &Body, unwinder: Inst) -> bool {
    body.op(unwinder).as_call().is_none()
        || body.call_bundles(module, unwinder).any(|(tag, _)| tag == b"funclet")
}

fn edge_name(body: &Body, edge: Use, target: Block) -> Vec<u8> {
    [body.name(target), b".from.", body.name(body.block_of(edge.user))].concat()
}

fn split(body: &mut Body, edge: Use, target: Block) -> Block {
    body.split_edge(edge.user, edge.index, edge_name(body, edge, target))
}

/// Each edge gets a copy of the pad, and a phi of the copies stands for the original.
fn split_into_landing_pad(body: &mut Body, pad: Inst, edges: &[Use]) {
    let block = body.block_of(pad);
    let exception = body.create(Op::Phi, body.result_type(pad), &[]);
    body.place(exception, Place::Before(pad));
    body.take_name(exception, pad);
    body.replace_all_uses(pad, exception);
    for &edge in edges {
        let middle = split(body, edge, block);
        let copy = body.duplicate(pad);
        body.place(copy, Place::Before(body.terminator(middle)));
        body.push_operands(exception, &[copy.into(), middle.into()]);
        body.place_block(middle, Some(block));
    }
    body.erase(pad);
}

/// Each edge gets an empty cleanup funclet, which unwinds to the pad.
fn split_into_funclet_pad(module: &Module, body: &mut Body, pad: Inst, edges: &[Use]) {
    let (block, parent) = (body.block_of(pad), parent_pad(body, pad));
    for &edge in edges {
        let middle = split(body, edge, block);
        let branch = body.terminator(middle);
        let mut cursor = Cursor::new(module, body, Place::Before(branch));
        let cleanup = cursor.emit(Op::CleanupPad, Type::TOKEN, &[parent], "");
        body.set_op(branch, Op::CleanupRet);
        body.set_operands(branch, &[cleanup.into(), block.into()]);
        body.place_block(middle, Some(block));
    }
}

/// Moves a pad to a hub, which asks which of `edges` was taken and goes on through a block for each.
/// A value that dominated one edge may not dominate its block.
fn dispatch_after_pad(module: &Module, body: &mut Body, pad: Inst, edges: &[Use]) {
    let block = body.block_of(pad);
    let hub = body.add_block(body.name_with(block, ".corodispatch"), Some(block));
    let nowhere = body.add_block("unreachable", None);
    Cursor::new(module, body, Place::End(nowhere)).unreachable();
    let ty = if edges.len() <= 128 { Type::I8 } else { Type::I32 };
    let mut cursor = Cursor::new(module, body, Place::End(hub));
    let origin = cursor.emit(Op::Phi, ty, &[], "");
    let switch = cursor.emit(Op::Switch, Type::VOID, &[origin.into(), nowhere.into()], "");
    body.place(pad, Place::Before(switch));
    for (&edge, number) in edges.iter().zip(0..) {
        let source = body.block_of(edge.user);
        let case = module.int(ty, number).into();
        let middle = body.add_block(edge_name(body, edge, block), Some(block));
        body.append_branch(middle, block);
        body.rename_edge(block, source, middle);
        body.set_operand(edge.user, edge.index, hub);
        body.push_operands(origin, &[case, source.into()]);
        body.push_operands(switch, &[case, middle.into()]);
    }
}
