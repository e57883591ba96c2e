//! Edits that change nothing but the text, so that plain `coro-split` prints what LLVM prints.
//!
//! Existing tests match on LLVM's blocks, names and dead code. Nothing here runs unless
//! `SplitOptions::mimics_llvm` is set or `coro-elide` is plain, so a reader who wants the lowering can skip every call of it.
//!
//! The steps of a split call these as they go, rather than once at the end, because a name that is
//! taken gets the next number of one counter: the order of naming shows in the output.

mod prologue;
mod suspends;

use corolit_ir::{Block, Body, CastOp, Cursor, Inst, Module, Op, Place, Type, Value};

pub(super) use prologue::{hoist_prologue, merge_prologue};
pub(super) use suspends::{
    add_dispatch_block, add_save_block, drop_default_cases, end_of_save_block,
    reserve_dispatch_names,
};

use crate::utils::demote::phi_uses_from;

/// Passes each value on an edge of its own through a phi.
///
/// ```text
/// join.from.a:                      join.from.a:
///   br label %join             =>     %v.join = phi i32 [ %v, %a ]
/// join:                               br label %join
///   phi i32 [ %v, %join.from.a ]
/// ```
pub(super) fn add_edge_phis(module: &Module, body: &mut Body, edge_blocks: &[Block]) {
    for &edge in edge_blocks {
        let Some(source) = body.single_predecessor(edge) else { continue };
        let Some(target) = body.single_successor(edge) else { continue };
        for entry in phi_uses_from(body, edge).into_iter().rev() {
            let value = body.operand(entry.user, entry.index);
            if value.as_inst().is_some_and(|inst| body.block_of(inst) == edge) {
                continue;
            }
            let ty = body.result_type(entry.user);
            let name = [body.name(value), b".", body.name(target)].concat();
            let mut cursor = Cursor::new(module, body, Place::Start(edge));
            let phi = cursor.emit(Op::Phi, ty, &[value, source.into()], name);
            body.set_operand(entry.user, entry.index, phi);
        }
    }
}

/// The stack slots that any part uses. LLVM gives each part all of them.
pub(super) fn slots_of_every_part(module: &Module, body: &Body) -> Vec<Inst> {
    let is_slot = |&inst: &Inst| body.alloca_size(module, inst).is_some() && body.is_used(inst);
    body.insts(body.entry()).filter(is_slot).collect()
}

/// The handle of an elided frame. LLVM casts the alloca even to its own type.
pub(super) fn cast_elided_frame(module: &Module, body: &mut Body, slot: Inst) -> Value {
    let op =
        if body.result_type(slot) == Type::PTR { CastOp::BitCast } else { CastOp::AddrSpaceCast };
    Cursor::new(module, body, Place::After(slot)).cast(op, slot, Type::PTR, "vFrame").into()
}
