//! The blocks and branches that LLVM leaves around the suspends of a switch-resumed coroutine.

use corolit_ir::{Attachments, Block, Body, Cursor, Inst, IntPredicate, Module, Op, Place, Value};

use crate::utils::insertion::start_block_at;

/// LLVM gives a suspend that has no `coro.save` one, in a block of its own. We add just the block.
pub(in crate::coro) fn add_save_block(body: &mut Body, suspend: Inst) {
    start_block_at(body, suspend, "CoroSave");
    body.split_block(suspend, "CoroSuspend");
}

/// Where the save would be in the block that [`add_save_block`] made.
pub(in crate::coro) fn end_of_save_block(body: &Body, suspend: Inst) -> Inst {
    body.single_predecessor(body.block_of(suspend)).map_or(suspend, |block| body.terminator(block))
}

/// LLVM makes the parts' dispatch in the ramp, which decides the suffixes of the names after it.
pub(in crate::coro) fn reserve_dispatch_names(body: &mut Body) {
    for name in ["index.addr", "index", "unreachable"] {
        let holder = body.create_block();
        body.set_name(holder, name);
    }
}

/// Leads a part's entry block to an empty one for the dispatch.
pub(in crate::coro) fn add_dispatch_block(body: &mut Body) -> Block {
    let entry = body.entry();
    let block = body.add_block("resume.entry", body.next_block(entry));
    body.append_branch(entry, block);
    block
}

/// Simplifies a switch on a suspend's `result`, as LLVM does before it knows the result.
///
/// ```text
/// switch i8 %r, label %out [i8 0, label %go     =>   %cond = icmp eq i8 %r, 0
///                           i8 1, label %out]        br i1 %cond, label %go, label %out
/// ```
pub(in crate::coro) fn drop_default_cases(
    module: &Module,
    body: &mut Body,
    switch: Inst,
    result: Inst,
) {
    let (Op::Switch, &[condition, default, ..]) = (body.op(switch), body.operands(switch)) else {
        return;
    };
    if condition != result.into() {
        return;
    }
    let cases = body.cases(switch).filter(|&(_, target)| default != target.into());
    let cases: Vec<[Value; 2]> =
        cases.map(|(value, target)| [value.into(), target.into()]).collect();
    let (op, operands) = match cases[..] {
        [] => (Op::Br, vec![default]),
        [[value, target]] => {
            let mut cursor = Cursor::new(module, body, Place::Before(switch));
            let is_case = cursor.icmp(IntPredicate::Eq, condition, value, "cond");
            (Op::Br, vec![is_case.into(), target, default])
        }
        _ => (Op::Switch, [&[condition, default], cases.as_flattened()].concat()),
    };
    if operands.len() < body.operands(switch).len() {
        body.set_op(switch, op);
        body.set_operands(switch, &operands);
        body.set_attachments(switch, Attachments::EMPTY);
    }
}
