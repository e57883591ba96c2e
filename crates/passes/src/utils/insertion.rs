//! Where new code can go. Some places exist only once an edge or a block has been split.

use corolit_ir::{Block, Body, Cursor, Inst, Intrinsic, Module, Op, Place, Type, Use, Value};

/// Where code that needs `value` can go at the earliest.
pub(crate) fn after_definition(module: &Module, body: &mut Body, value: Value) -> Place {
    let Value::Inst(inst) = value else { return Place::Start(body.entry()) };
    match body.op(inst) {
        Op::Phi => start_of(module, body, body.block_of(inst)),
        Op::Invoke(_) | Op::CallBr(_) => after_call(body, inst),
        // The split needs a suspend to stay alone in its block.
        _ if body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend) => {
            body.single_successor(body.block_of(inst)).map_or(Place::After(inst), Place::Start)
        }
        _ => Place::After(inst),
    }
}

/// Where a call has returned. An `invoke` gets a block of its own for that, if it needs one.
pub(crate) fn after_call(body: &mut Body, call: Inst) -> Place {
    let mut operands = body.operands(call).iter().enumerate();
    let Some((index, normal)) = operands.find_map(|(index, it)| Some((index, it.as_block()?)))
    else {
        return Place::After(call);
    };
    if body.single_predecessor(normal).is_some() && body.phis(normal).next().is_none() {
        return Place::Start(normal);
    }
    let name = body.name_with(body.block_of(call), ".split");
    Place::Start(body.split_edge(call, index, name))
}

/// Whether [`start_of`] and [`end_of`] have to split a block: that of a `catchswitch` has no room.
pub(crate) fn has_no_room(body: &Body, block: Block) -> bool {
    matches!(body.op(body.terminator(block)), Op::CatchSwitch(_))
}

/// The first place in a block where code can go. A `catchswitch` gets a cleanup funclet before it.
pub(crate) fn start_of(module: &Module, body: &mut Body, block: Block) -> Place {
    if let Some(first) = body.first_insertion_point(block) {
        return body.previous(first).map_or(Place::Start(block), Place::After);
    }
    let catchswitch = body.terminator(block);
    let parent = parent_pad(body, catchswitch);
    let rest = body.split_block(catchswitch, "");
    body.erase(body.terminator(block));
    let mut cursor = Cursor::new(module, body, Place::End(block));
    let pad = cursor.emit(Op::CleanupPad, Type::TOKEN, &[parent], "");
    cursor.emit(Op::CleanupRet, Type::VOID, &[pad.into(), rest.into()], "");
    Place::After(pad)
}

/// The last place in a block where code can go.
pub(crate) fn end_of(module: &Module, body: &mut Body, block: Block) -> Place {
    if has_no_room(body, block) {
        start_of(module, body, block);
    }
    Place::Before(body.terminator(block))
}

/// Where an operand must be ready: for a phi, at the end of the block that it comes from.
pub(crate) fn before_use(module: &Module, body: &mut Body, used: Use) -> Place {
    match body.op(used.user) {
        Op::Phi => end_of(module, body, body.block_of_use(used)),
        _ => Place::Before(used.user),
    }
}

/// The funclet that a `catchswitch` or a `cleanuppad` is nested in, or `none`.
pub(crate) fn parent_pad(body: &Body, pad: Inst) -> Value {
    body.operand(pad, 0)
}

/// Moves all that follows a call to a new block.
pub(crate) fn split_after(body: &mut Body, call: Inst, name: &str) -> Block {
    body.split_block(body.next(call).expect("a call is not a terminator"), name)
}

/// Deletes `first` and the rest of its block. The cursor is where the new terminator goes.
pub(crate) fn cut_at<'c>(module: &'c Module, body: &'c mut Body, first: Inst) -> Cursor<'c> {
    let (block, location) = (body.block_of(first), body.location(first));
    body.erase_tail(module, first);
    let mut cursor = Cursor::new(module, body, Place::End(block));
    cursor.location = location;
    cursor
}

/// Makes `inst` the first instruction of a block that has one predecessor and is called `name`.
pub(crate) fn start_block_at(body: &mut Body, inst: Inst, name: &str) {
    let block = body.block_of(inst);
    if body.previous(inst).is_some() || body.single_predecessor(block).is_none() {
        body.split_block(inst, name);
    } else if !body.name(block).starts_with(name.as_bytes()) {
        body.set_name(block, name);
    }
}
