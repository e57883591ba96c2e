//! Small rewrites that several steps of the lowering share.

use corolit_ir::{
    Align, AttrKind, BinaryOp, Block, Body, Call, CallConv, CastOp, Cursor, Dominators, Flags,
    Global, Inst, IntPredicate, Intrinsic, Module, Op, Place, Type, Use, Value,
};

/// Where code that needs `value` can go at the earliest.
pub(super) fn after_definition(module: &Module, body: &mut Body, value: Value) -> Place {
    let Value::Inst(inst) = value else { return Place::Start(body.entry()) };
    match body.op(inst) {
        Op::Phi => start_of(module, body, body.block_of(inst)),
        Op::Invoke(_) | Op::CallBr(_) => after_call(body, inst),
        _ if body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend) => {
            body.single_successor(body.block_of(inst)).map_or(Place::After(inst), Place::Start)
        }
        _ => Place::After(inst),
    }
}

/// Where a call has returned. An `invoke` gets a block of its own for that, if it needs one.
pub(super) fn after_call(body: &mut Body, call: Inst) -> Place {
    let Some(index) = body.operands(call).iter().position(|operand| operand.as_block().is_some())
    else {
        return Place::After(call);
    };
    let normal = body.operand(call, index).as_block().expect("it was found as a block");
    if body.single_predecessor(normal).is_some() && body.phis(normal).next().is_none() {
        return Place::Start(normal);
    }
    let name = body.name_with(body.block_of(call), ".split");
    Place::Start(body.split_edge(call, index, name))
}

/// The first place in a block where code can go. A `catchswitch` gets a cleanup funclet before it.
pub(super) fn start_of(module: &Module, body: &mut Body, block: Block) -> Place {
    if let Some(first) = body.first_insertion_point(block) {
        return body.previous(first).map_or(Place::Start(block), Place::After);
    }
    let switch = body.terminator(block);
    let (parent, rest) = (body.operand(switch, 0), body.split_block(switch, ""));
    body.erase(body.terminator(block));
    let mut cursor = Cursor::new(module, body, Place::End(block));
    let pad = cursor.emit(Op::CleanupPad, Type::TOKEN, &[parent], "");
    cursor.emit(Op::CleanupRet, Type::VOID, &[pad.into(), rest.into()], "");
    Place::After(pad)
}

/// The last place in a block where code can go.
pub(super) fn end_of(module: &Module, body: &mut Body, block: Block) -> Place {
    start_of(module, body, block);
    Place::Before(body.terminator(block))
}

/// Where the operand `used` must be ready.
pub(super) fn before_use(module: &Module, body: &mut Body, used: Use) -> Place {
    match body.op(used.user) {
        Op::Phi => end_of(module, body, body.block_of_use(used)),
        _ => Place::Before(used.user),
    }
}

/// Changes an operand, and in a phi its twins for the same predecessor.
pub(super) fn set_use(body: &mut Body, used: Use, value: Value) {
    body.set_operand(used.user, used.index, value);
    if body.op(used.user) == Op::Phi {
        let twins = body.uses(body.block_of_use(used)).filter(|twin| twin.user == used.user);
        for twin in twins.collect::<Vec<_>>() {
            body.set_operand(twin.user, twin.index - 1, value);
        }
    }
}

/// A new local at the start of the function.
pub(super) fn stack_slot(
    module: &Module,
    body: &mut Body,
    ty: Type,
    name: impl AsRef<[u8]>,
) -> Inst {
    let start = Place::Start(body.entry());
    Cursor::new(module, body, start).alloca(ty, module.abi_align(ty), name)
}

/// Makes `uses` read `value` from a new local, which is written where the value is defined.
pub(super) fn route_through_stack(
    module: &Module,
    body: &mut Body,
    value: Value,
    uses: &[Use],
) -> Inst {
    let ty = body.type_of(module, value);
    let (align, name) = (module.abi_align(ty), body.name_with(value, ".local"));
    let slot = stack_slot(module, body, ty, name);
    let place = if value.as_inst().is_some() {
        after_definition(module, body, value)
    } else {
        Place::After(slot)
    };
    Cursor::new(module, body, place).store(value, slot, align);
    for &used in uses {
        let place = before_use(module, body, used);
        let loaded = Cursor::new(module, body, place).load(ty, slot, align, "");
        set_use(body, used, loaded.into());
    }
    slot
}

/// After a change of edges, passes each value through the stack to the uses that it no longer
/// dominates.
pub(super) fn repair_dominance(module: &Module, body: &mut Body) {
    let dominators = Dominators::new(body);
    let cut_off = |inst: Inst| {
        let is_cut_off = |&used: &Use| !dominators.is_available(body, inst.into(), used);
        let uses: Vec<Use> = body.uses(inst).filter(is_cut_off).collect();
        (!uses.is_empty()).then_some((inst, uses))
    };
    for (inst, uses) in body.all_insts().filter_map(cut_off).collect::<Vec<_>>() {
        route_through_stack(module, body, inst.into(), &uses);
    }
}

/// `base` plus a constant number of bytes.
pub(super) fn byte_offset(cursor: &mut Cursor<'_>, base: Value, offset: i64, name: &str) -> Inst {
    let ty = if i32::try_from(offset).is_ok() { Type::I32 } else { Type::I64 };
    let offset = cursor.module.int(ty, offset.into());
    cursor.gep(Type::I8, Flags::INBOUNDS, &[base, offset.into()], name)
}

/// A pointer's address, as an integer.
pub(super) fn address_bits(cursor: &mut Cursor<'_>, pointer: Value) -> Inst {
    let module = cursor.module;
    let space = module.address_space(cursor.type_of(pointer)).unwrap_or(0);
    cursor.cast(
        CastOp::PtrToInt,
        pointer,
        module.int_type(module.data_layout().pointer_bits(space)),
        "",
    )
}

/// The pointer as type `ty`, which may be of another address space.
pub(super) fn pointer_as(cursor: &mut Cursor<'_>, pointer: Value, ty: Type) -> Value {
    match cursor.type_of(pointer) == ty {
        true => pointer,
        false => cursor.cast(CastOp::AddrSpaceCast, pointer, ty, "").into(),
    }
}

/// `pointer`, moved from the object at `from` to its copy at `to`. With `only_within`, the size
/// of the object, a pointer into anything else is left as it is.
pub(super) fn rebase(
    cursor: &mut Cursor<'_>,
    pointer: Value,
    [from, to]: [Value; 2],
    only_within: Option<u64>,
) -> Value {
    let ty = cursor.type_of(pointer);
    let [from, to] = [from, to].map(|object| pointer_as(cursor, object, ty));
    let [address, start] = [pointer, from].map(|pointer| address_bits(cursor, pointer));
    let offset = cursor.binary(BinaryOp::Sub, address, start, "");
    let moved = cursor.gep(Type::I8, Flags::empty(), &[to, offset.into()], "").into();
    let Some(size) = only_within else { return moved };
    let size = cursor.module.int(cursor.type_of(offset), size.into());
    let is_within = cursor.icmp(IntPredicate::Ult, offset, size, "");
    cursor.select(is_within.into(), moved, pointer, "").into()
}

/// Copies an object. A load of its own type would lose padding and the spare bits of odd integers.
pub(super) fn copy_object(
    module: &Module,
    body: &mut Body,
    place: Place,
    [to, from]: [Value; 2],
    ty: Type,
    align: Align,
) -> Inst {
    if is_dense(module, ty) && module.alloc_size(ty) <= 64 {
        let (align, mut cursor) =
            (align.min(module.abi_align(ty)), Cursor::new(module, body, place));
        let contents = cursor.load(ty, from, align, "");
        return cursor.store(contents, to, align);
    }
    crate::memory::copy_bytes(module, body, place, [to, from], module.alloc_size(ty))
}

fn is_dense(module: &Module, ty: Type) -> bool {
    match module.fields(ty) {
        Some(fields) => {
            fields.iter().all(|&field| is_dense(module, field))
                && fields.iter().map(|&field| module.alloc_size(field)).sum::<u64>()
                    == module.alloc_size(ty)
        }
        None if module.is_aggregate(ty) => {
            module.element_type(ty, 0).is_some_and(|element| is_dense(module, element))
        }
        None => module.size_in_bits(ty) == module.alloc_size(ty).saturating_mul(8),
    }
}

/// Declares `llvm.coro.subfn.addr`.
pub(super) fn declare_subfn_addr(module: &Module) -> Global {
    let signature = module.function_type(Type::PTR, &[Type::PTR, Type::I8], false);
    module.require_function("llvm.coro.subfn.addr", signature)
}

/// A call with the signature and the convention of `.resume` and `.destroy`.
pub(super) fn part_call(module: &Module) -> Call {
    let mut call = Call::new(module.function_type(Type::VOID, &[Type::PTR], false), 1);
    call.convention = CallConv::FAST;
    call
}

/// Turns branches on constants into plain ones, and drops what that leaves unreachable.
pub(super) fn fold_branches(module: &Module, body: &mut Body) {
    let mut next = Some(body.entry());
    while let Some(block) = next {
        next = body.next_block(block);
        let branch = body.terminator(block);
        let condition =
            body.operands(branch).first().and_then(|&condition| module.as_signed(condition));
        if let Some(target) = condition.and_then(|value| branch_target(module, body, branch, value))
        {
            fold_branch(body, block, target);
        }
    }
    body.remove_unreachable_blocks(module);
}

/// Keeps one edge out of a block, to `target`.
pub(super) fn fold_branch(body: &mut Body, block: Block, target: Block) {
    let branch = body.terminator(block);
    let mut dropped: Vec<Block> = body.successors(block).collect();
    dropped
        .swap_remove(dropped.iter().position(|&edge| edge == target).expect("it is a successor"));
    dropped.into_iter().for_each(|successor| body.remove_phi_entries(successor, block));
    body.set_op(branch, Op::Br);
    body.set_operands(branch, &[target.into()]);
    body.set_attachments(branch, corolit_ir::Attachments::EMPTY);
}

/// Where a conditional branch or a switch goes when its condition is `value`.
pub(super) fn branch_target(
    module: &Module,
    body: &Body,
    branch: Inst,
    value: i128,
) -> Option<Block> {
    match (body.op(branch), body.operands(branch)) {
        (Op::Br, [_, yes, no]) => {
            if value == 0 {
                no.as_block()
            } else {
                yes.as_block()
            }
        }
        (Op::Switch, [_, default, ..]) => {
            let case = body.cases(branch).find(|&(case, _)| module.as_signed(case) == Some(value));
            case.map(|(_, target)| target).or(default.as_block())
        }
        _ => None,
    }
}

/// Removes attributes from a function itself, its result and all its parameters.
pub(super) fn drop_attributes(module: &mut Module, function: Global, kinds: &[AttrKind]) {
    let (old, params) = (
        module.function_attributes(function),
        0..module.signature(module[function].ty).params.len(),
    );
    let mut sets = [old.function, old.result].into_iter().chain(params.map(|it| old.param(it)));
    if !sets.any(|set| kinds.iter().any(|&kind| module.has_attr(set, kind))) {
        return;
    }
    let attrs = module.edit_attributes(module.function(function).attrs, |attributes| {
        attributes.function = module.without_attrs(attributes.function, kinds);
        attributes.result = module.without_attrs(attributes.result, kinds);
        for index in 0..module.signature(module[function].ty).params.len() {
            attributes.set_param(index, module.without_attrs(attributes.param(index), kinds));
        }
    });
    module.function_mut(function).attrs = attrs;
}

/// Deletes the casts and `getelementptr`s of a pointer that nothing uses.
pub(super) fn erase_dead_casts(body: &mut Body, pointer: Value) {
    let is_dead =
        |&user: &Inst| matches!(body.op(user), Op::Cast(_) | Op::Gep(_)) && !body.is_used(user);
    body.users(pointer)
        .filter(is_dead)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|cast| body.erase(cast));
}
