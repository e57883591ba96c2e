//! Moves past `coro.begin` what turns an address into an integer, an aggregate or a vector.
//!
//! A pointer can follow its local into the frame, but such a value cannot. Where it is needed
//! only while there is a frame, it is made then, from the new address.

use corolit_ir::{AttrKind, Block, Body, CastOp, Global, Inst, Module, Op, Place, Value};

use super::Flow;

/// The longest chain of instructions that is moved.
const MAX_DEPTH: usize = 64;

/// `rest` is the first block of the coroutine's own code that has a frame.
pub(super) fn sink_disguised_addresses(
    module: &Module,
    function: Global,
    body: &mut Body,
    flow: &Flow,
    rest: Block,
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
    let disguises = |&inst: &Inst| {
        matches!(body.op(inst), Op::Cast(CastOp::PtrToInt) | Op::InsertValue(_) | Op::InsertElement)
            && body.operands(inst).iter().any(may_be_local)
    };
    let early = body.blocks().filter(|&block| flow.is_early(block));
    let roots: Vec<Inst> = early.flat_map(|block| body.insts(block)).filter(disguises).collect();
    for root in roots {
        if flow.is_early(body.block_of(root)) {
            sink(body, flow, root, rest, MAX_DEPTH);
        }
    }
}

/// Moves the users first. Returns whether they and `inst` now all have a frame.
fn sink(body: &mut Body, flow: &Flow, inst: Inst, rest: Block, depth: usize) -> bool {
    let may_move = flow.is_early(body.block_of(inst)) && is_pure(body.op(inst)) && depth > 0;
    let moves = may_move
        && body.is_used(inst)
        && body.uses(inst).collect::<Vec<_>>().into_iter().all(|used| {
            let block = body.block_of_use(used);
            flow.has_frame(block) && !flow.released[block]
                || sink(body, flow, used.user, rest, depth - 1)
        });
    if moves {
        body.place(inst, Place::Start(rest));
    }
    moves
}

fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(op, Binary(_) | Cast(_) | Gep(_) | ICmp(_) | Select | Freeze)
        || matches!(op, InsertValue(_) | ExtractValue(_))
        || matches!(op, InsertElement | ExtractElement | ShuffleVector)
}
