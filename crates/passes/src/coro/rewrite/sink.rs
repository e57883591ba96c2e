//! Moves past `coro.begin` what turns a local's address into an integer, an aggregate or a vector.
//!
//! A pointer can follow its local into the frame, but such a value cannot. Where it is needed only
//! while there is a frame, it is made then, from the new address. LLVM's nearest counterpart is
//! `sinkSpillUsesAfterCoroBegin`.
//!
//! ```text
//! %bits = ptrtoint ptr %x to i64            %h = call ptr @llvm.coro.begin(..)
//! %h = call ptr @llvm.coro.begin(..)   =>   %bits = ptrtoint ptr %x to i64
//! call void @use(i64 %bits)                 call void @use(i64 %bits)
//! ```

use corolit_ir::{AttrKind, Block, Body, CastOp, Global, Inst, Module, Op, Place, Value};

use crate::coro::analysis::regions::Regions;

/// The longest chain of instructions that is moved.
const MAX_DEPTH: usize = 64;

/// `target` is the first block of the coroutine's own code that has a frame.
pub(in crate::coro) fn sink_wrapped_addresses(
    module: &Module,
    function: Global,
    body: &mut Body,
    regions: &Regions,
    target: Block,
) {
    let attributes = module.function_attributes(function);
    let may_be_local = |&operand: &Value| {
        let is_made_here = match operand {
            Value::Inst(inst) => body.op(inst).as_call().is_none(),
            Value::Arg(index) => module.has_attr(attributes.param(index as usize), AttrKind::ByVal),
            _ => false,
        };
        is_made_here && module.is_pointer(body.type_of(module, operand))
    };
    let wraps_address = |&inst: &Inst| {
        matches!(body.op(inst), Op::Cast(CastOp::PtrToInt) | Op::InsertValue(_) | Op::InsertElement)
            && body.operands(inst).iter().any(may_be_local)
    };
    let early = body.blocks().filter(|&block| regions.is_early(block));
    let roots: Vec<Inst> =
        early.flat_map(|block| body.insts(block)).filter(wraps_address).collect();
    for root in roots {
        sink(body, regions, root, target, MAX_DEPTH);
    }
}

/// Moves the users first. Returns whether they and `inst` now all have a frame.
fn sink(body: &mut Body, regions: &Regions, inst: Inst, target: Block, depth: usize) -> bool {
    let may_move = regions.is_early(body.block_of(inst)) && is_pure(body.op(inst));
    if !may_move || depth == 0 || !body.is_used(inst) {
        return false;
    }
    for used in body.uses(inst).collect::<Vec<_>>() {
        let block = body.block_of_use(used);
        let has_frame = regions.is_after_begin(block) && !regions.is_released(block);
        if !has_frame && !sink(body, regions, used.user, target, depth - 1) {
            return false;
        }
    }
    body.place(inst, Place::Start(target));
    true
}

fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(op, Binary(_) | Cast(_) | Gep(_) | ICmp(_) | Select | Freeze)
        || matches!(op, InsertValue(_) | ExtractValue(_))
        || matches!(op, InsertElement | ExtractElement | ShuffleVector)
}
