//! What every ABI does to the coroutine's own body: before the parts are cloned from it, and after,
//! when it has become the ramp.

use corolit_ir::{Body, Intrinsic, Module};

use crate::coro::rewrite::early_escapes::EarlyEscape;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::coro::{debug, llvm_compat};
use crate::intrinsics::intrinsic_calls;

/// Describes the variables by the frame, and clears away what only building it needed. In LLVM's
/// text, `hoist_prologue` moves what the ABI has before `AllocaSpillBB`.
pub(super) fn before_cloning(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
    hoist_prologue: impl FnOnce(&mut Body),
) {
    let blocks = &frame.blocks;
    debug::locate_in_frame(module, body, shape.begin(), frame);
    if frame.options.mimics_llvm {
        llvm_compat::add_edge_phis(module, body, &blocks.phi_edges);
        hoist_prologue(body);
        llvm_compat::merge_prologue(body, blocks.addresses, blocks.prologue, blocks.rest);
    }
    for &block in &blocks.after_frees {
        frame.join_to_predecessor(body, block);
    }
}

/// The rewrites that the parts must not have.
pub(super) fn after_cloning(module: &Module, body: &mut Body, shape: &Shape, frame: &Frame) {
    EarlyEscape::keep_all_in_step(module, body, &frame.early_escapes);
    debug::declare_at_begin(module, body, shape.begin(), frame.blocks.addresses);
}

/// Makes the ramp use the values that it has. What only the parts reach must have been deleted.
pub(super) fn forward_spills(module: &Module, body: &mut Body, frame: &Frame) {
    if frame.options.minimizes_frame_accesses {
        for spill in &frame.spills {
            spill.forward_in_ramp(module, body);
        }
    }
}

/// Gives the intrinsics that are left the meaning that they have in the ramp.
pub(in crate::coro) fn lower_in_ramp(module: &Module, body: &mut Body) {
    use Intrinsic::*;
    for (call, intrinsic) in intrinsic_calls(module, body) {
        match intrinsic {
            CoroIsInRamp => body.replace(call, module.bool(true)),
            CoroEnd | CoroEndAsync if body.is_used(call) => body.replace(call, module.bool(false)),
            CoroEnd | CoroEndAsync | CoroEndResults | CoroSave | CoroFrame => {
                body.erase_with_poison(module, call);
            }
            _ => {}
        }
    }
}
