//! What is left to do in the ramp, in any ABI, once the other parts have been copied from it.

use corolit_ir::{Body, Intrinsic, Module};

use super::edit::fold_branches;
use super::shape::intrinsic_calls;

pub(super) fn finish(module: &Module, body: &mut Body) {
    lower_leftovers(module, body);
    fold_branches(module, body);
}

/// Gives the intrinsics that are left the meaning that they have in the ramp.
pub(super) fn lower_leftovers(module: &Module, body: &mut Body) {
    use Intrinsic::*;
    for (inst, intrinsic) in intrinsic_calls(module, body) {
        match intrinsic {
            CoroIsInRamp => body.replace(inst, module.bool(true)),
            CoroEnd | CoroEndAsync if body.is_used(inst) => body.replace(inst, module.bool(false)),
            CoroEnd | CoroEndAsync | CoroEndResults | CoroSave | CoroFrame => {
                body.erase_with_poison(module, inst)
            }
            _ => {}
        }
    }
}
