//! Keeps a coroutine's final suspend when only an exception leads there, along the edge that
//! [`ImplicitUnwindEdge`] describes. It gets an edge that dead-code removal can see:
//!
//! ```text
//!                                   %size = call i64 @llvm.coro.size.i64()
//!                                   switch i64 %size, label %rest [i64 0, label %done]
//!                                 rest:
//! call @llvm.coro.save(..)   =>     call @llvm.coro.save(..)
//! ...                               ...
//! ; unreachable                   done:
//! call @llvm.coro.suspend(.., true) call @llvm.coro.suspend(token none, i1 true)
//! ```
//!
//! No frame is empty, but only the split can tell that.

use corolit_ir::{Body, Cursor, Inst, Module, Op, Place, Type};

use super::demote::repair_dominance;
use crate::analysis::implicit_unwind::ImplicitUnwindEdge;

/// Runs an edit that deletes dead code. If the final suspend goes with it while an exception can
/// still lead there, the edit is made again with that suspend anchored.
pub(crate) fn keeping_final_suspend(
    module: &Module,
    body: &mut Body,
    edge: Option<ImplicitUnwindEdge>,
    edit: impl Fn(&mut Body),
) {
    let Some(edge) = edge else { return edit(body) };
    let original = body.clone();
    edit(body);
    let is_lost =
        !body.contains(edge.final_suspend.0) && edge.ends.iter().any(|&end| body.contains(end));
    if is_lost && let Some(&gate) = edge.gates.iter().find(|&&gate| body.contains(gate)) {
        *body = original;
        anchor(module, body, &edge, gate);
        edit(body);
    }
}

/// Like [`Body::remove_unreachable_blocks`], in what may be an unsplit coroutine.
pub(crate) fn remove_unreachable_blocks(module: &Module, body: &mut Body) {
    let reachable = body.reachable_from([body.entry()]);
    if body.blocks().any(|block| !reachable[block]) {
        let edge = ImplicitUnwindEdge::find(module, body);
        keeping_final_suspend(module, body, edge, |body| {
            _ = body.remove_unreachable_blocks(module)
        });
    }
}

fn anchor(module: &Module, body: &mut Body, edge: &ImplicitUnwindEdge, gate: Inst) {
    let done = body.split_block(edge.final_suspend.0, "done");
    edge.final_suspend.set_save_token(body, module.zero(Type::TOKEN));

    let head = body.block_of(gate);
    let rest = body.split_block(gate, "");
    body.erase(body.terminator(head));
    let signature = module.function_type(Type::I64, &[], false);
    let coro_size = module.require_function("llvm.coro.size.i64", signature);
    let mut cursor = Cursor::new(module, body, Place::End(head));
    let size = cursor.call_function(coro_size, &[], "");
    let operands = [size.into(), rest.into(), module.zero(Type::I64).into(), done.into()];
    cursor.emit(Op::Switch, Type::VOID, &operands, "");
    repair_dominance(module, body);
}
