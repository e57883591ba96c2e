//! Gives a coroutine the form that the analyses rely on, without changing what it does:
//! one `coro.begin`, each save, suspend and end in a block of its own, and a block on every edge
//! into a phi, so that whatever an edge needs has a place.

use corolit_ir::{
    Attr, AttrKind, Block, Body, CastOp, Cursor, Error, Flags, Id, Inst, Intrinsic, Module, Op,
    Place, Type, Use, Value,
};

use super::edit::{after_call, repair_dominance, stack_slot};
use super::shape::{Shape, calls_of, intrinsic_calls, users_of};
use super::split::Form;

/// Returns the blocks that were put on edges.
pub(super) fn normalize(
    module: &Module,
    body: &mut Body,
    shape: &mut Shape,
    form: Form,
) -> Result<Vec<Block>, Error> {
    if let Some(jump) =
        body.blocks().map(|it| body.terminator(it)).find(|&it| body.op(it) == Op::IndirectBr)
    {
        let cause = "the address of a block means nothing in the other parts of a split coroutine";
        return Err(module.error_at(shape.function, body, jump, cause));
    }
    merge_begins(module, body, shape);
    begin_early(module, body, shape);
    for (inst, intrinsic) in intrinsic_calls(module, body) {
        if intrinsic == Intrinsic::CoroFrame {
            body.replace(inst, shape.begin());
        } else if intrinsic.is_lifetime_marker() {
            point_marker_at_its_alloca(module, body, inst);
        }
    }
    route_swifterror(module, body, shape);
    for suspend in &shape.suspends {
        if suspend.save != suspend.inst {
            isolate(body, suspend.save, ["CoroSave", "AfterCoroSave"], form);
        } else if shape.is_switch() && form == Form::AsLlvm {
            start_block_at(body, suspend.inst, "CoroSave");
            body.split_block(suspend.inst, "CoroSuspend");
        }
        isolate(body, suspend.inst, ["CoroSuspend", "AfterCoroSuspend"], form);
    }
    shape.ends.iter().for_each(|&end| isolate(body, end, ["CoroEnd", "AfterCoroEnd"], form));
    let first_edge = body.block_capacity();
    for block in body.blocks().collect::<Vec<_>>() {
        separate_phi_edges(module, body, block);
    }
    Ok((first_edge..body.block_capacity()).map(Block::from_index).collect())
}

/// Removes the casts from `ptr` to `ptr` that typed pointers leave behind.
pub(super) fn remove_idle_casts(module: &Module, body: &mut Body) {
    let is_idle = |&inst: &Inst| {
        body.op(inst) == Op::Cast(CastOp::BitCast)
            && body.type_of(module, body.operand(inst, 0)) == body.result_type(inst)
    };
    for cast in body.all_insts().filter(is_idle).collect::<Vec<_>>() {
        body.replace(cast, body.operand(cast, 0));
    }
}

/// Where the frame does not come from code of the coroutine's own, it can exist from the start.
/// Then no local has a life on the stack before it.
fn begin_early(module: &Module, body: &mut Body, shape: &Shape) {
    let is_work = |&inst: &Inst| !matches!(body.op(inst), Op::Alloca(..));
    let first = body.insts(body.entry()).find(is_work).expect("a block has a terminator");
    let is_unobservable = body
        .insts(body.entry())
        .take_while(|&inst| inst != shape.begin())
        .all(|inst| body.op(inst).as_call().is_none() || body.intrinsic(module, inst).is_some());
    let needs_nothing = body.call_args(shape.id).iter().all(|arg| arg.as_inst().is_none());
    if !shape.is_switch()
        && body.block_of(shape.begin()) == body.entry()
        && is_unobservable
        && needs_nothing
    {
        body.set_operand(shape.begin(), 2, module.zero(Type::PTR));
        body.place(shape.id, Place::Before(first));
        body.place(shape.begin(), Place::After(shape.id));
    }
}

/// Makes `inst` the first instruction of a block.
fn start_block_at(body: &mut Body, inst: Inst, name: &str) {
    let block = body.block_of(inst);
    if body.previous(inst).is_some() || body.single_predecessor(block).is_none() {
        body.split_block(inst, name);
    } else if !body.name(block).starts_with(name.as_bytes()) {
        body.set_name(block, name);
    }
}

fn isolate(body: &mut Body, inst: Inst, [own, after]: [&str; 2], form: Form) {
    start_block_at(body, inst, form.name(own));
    body.split_block(body.next(inst).expect("a call is not a terminator"), form.name(after));
}

/// Leads all paths through one `coro.begin`, and from there back to where each left off.
fn merge_begins(module: &Module, body: &mut Body, shape: &mut Shape) {
    if shape.begins.len() == 1 {
        return;
    }
    let (hub, merged) = (body.add_block("coro.begin", None), body.duplicate(shape.begins[0]));
    let mut cursor = Cursor::new(module, body, Place::End(hub));
    let [memory, origin] = [Type::PTR, Type::I32].map(|ty| cursor.emit(Op::Phi, ty, &[], ""));
    let dispatch = cursor.emit(Op::Switch, Type::VOID, &[origin.into()], "");
    body.place(merged, Place::Before(dispatch));
    body.set_operand(merged, 2, memory);
    body.take_name(merged, shape.begins[0]);
    for (number, begin) in
        std::mem::replace(&mut shape.begins, vec![merged]).into_iter().enumerate()
    {
        let (from, rest) = (body.block_of(begin), body.split_block(begin, "begun"));
        let case = Value::from(module.int(Type::I32, number as i128));
        body.set_operand(body.terminator(from), 0, hub);
        body.push_operands(memory, &[body.call_args(begin)[1], from.into()]);
        body.push_operands(origin, &[case, from.into()]);
        body.push_operands(dispatch, &[case, rest.into()][usize::from(number == 0)..]);
        body.replace(begin, merged);
    }
    repair_dominance(module, body);
}

/// A cast that only a lifetime marker needs must not look like an alias that crosses a suspend.
fn point_marker_at_its_alloca(module: &Module, body: &mut Body, marker: Inst) {
    if let Some(&pointer) = body.call_args(marker).last() {
        let object = body.strip_pointer_casts(module, pointer);
        if body.type_of(module, object) == body.type_of(module, pointer) {
            body.set_operand(marker, body.call_args(marker).len(), object);
        }
    }
}

/// The parameter that is marked `swifterror`.
pub(super) fn swifterror_param(
    module: &Module,
    attributes: &corolit_ir::Attributes,
    body: &Body,
) -> Option<Value> {
    let is_marked = |index| {
        module.attr(attributes.param(index), AttrKind::SwiftError)
            == Some(Attr::Flag(AttrKind::SwiftError))
    };
    body.args().enumerate().find(|&(index, _)| is_marked(index)).map(|(_, arg)| arg)
}

/// A `swifterror` slot cannot be in the frame. So the error is kept in an ordinary local, and is
/// in the slot only around calls and where control leaves the coroutine.
fn route_swifterror(module: &Module, body: &mut Body, shape: &Shape) {
    let param = swifterror_param(module, module.function_attributes(shape.function), body);
    let locals =
        body.insts(body.entry()).filter(|&inst| body.flags(inst).contains(Flags::SWIFTERROR));
    let align = module.abi_align(Type::PTR);
    let copy = |body: &mut Body, place, from: Value, to: Value| {
        let mut cursor = Cursor::new(module, body, place);
        let error = cursor.load(Type::PTR, from, align, "");
        cursor.store(error, to, align);
    };
    for slot in locals.map(Value::from).chain(param).collect::<Vec<_>>() {
        let local = stack_slot(module, body, Type::PTR, "");
        body.replace_uses_if(slot, local, |body, used| body.op(used.user).as_call().is_none());
        let mut handovers: Vec<Inst> = body.users(slot).collect();
        if Some(slot) == param {
            copy(body, Place::After(local), slot, local.into());
            handovers.extend(shape.suspends.iter().map(|suspend| suspend.inst));
            shape.ends.iter().for_each(|&end| copy(body, Place::Before(end), local.into(), slot));
        }
        for call in handovers {
            copy(body, Place::Before(call), local.into(), slot);
            let place = after_call(body, call);
            copy(body, place, slot, local.into());
        }
    }
}

/// Gives each edge into a block with phis a block of its own.
fn separate_phi_edges(module: &Module, body: &mut Body, block: Block) {
    let phis: Vec<Inst> = body.phis(block).collect();
    if phis.is_empty() {
        return;
    }
    if body.single_predecessor(block).is_some() {
        return phis.into_iter().for_each(|phi| body.replace(phi, body.operand(phi, 0)));
    }
    let pad = body.first_non_phi(block);
    if body.op(pad) == Op::CatchPad {
        return;
    }
    let edges: Vec<Use> =
        body.uses(block).filter(|edge| body.op(edge.user).is_terminator()).collect();
    // All ways out of one funclet must lead to the same pad, so they cannot be told apart.
    let leaves_funclet = |edge: &Use| {
        body.op(edge.user).as_call().is_none()
            || body.call_bundles(module, edge.user).any(|(tag, _)| tag == b"funclet")
    };
    if body.op(pad).is_pad() && edges.iter().any(leaves_funclet) {
        if body.op(pad) == Op::CleanupPad {
            dispatch_after_pad(module, body, pad, &edges);
        }
        return;
    }
    let exception = (body.op(pad) == Op::LandingPad).then(|| {
        let merged = body.create(Op::Phi, body.result_type(pad), &[]);
        body.place(merged, Place::Before(pad));
        body.take_name(merged, pad);
        body.replace_all_uses(pad, merged);
        merged
    });
    for edge in edges {
        let source = body.block_of(edge.user);
        let name = [body.name(block), b".from.", body.name(source)].concat();
        let middle = body.split_edge(edge.user, edge.index, name);
        let branch = body.terminator(middle);
        if let Some(exception) = exception {
            let copy = body.duplicate(pad);
            body.place(copy, Place::Before(branch));
            body.push_operands(exception, &[copy.into(), middle.into()]);
        } else if body.op(pad).is_pad() {
            let parent = body.operand(pad, 0);
            let cleanup = Cursor::new(module, body, Place::Before(branch)).emit(
                Op::CleanupPad,
                Type::TOKEN,
                &[parent],
                "",
            );
            body.set_op(branch, Op::CleanupRet);
            body.set_operands(branch, &[cleanup.into(), block.into()]);
        }
        if body.op(pad).is_pad() {
            body.place_block(middle, Some(block));
        }
    }
    if exception.is_some() {
        body.erase(pad);
    }
}

/// Moves a pad to a block of its own, which then asks which of `edges` was taken, and goes on
/// through a block for each.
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
    for (edge, number) in edges.iter().zip(0..) {
        let (source, case) = (body.block_of(edge.user), module.int(ty, number).into());
        let name = [body.name(block), b".from.", body.name(source)].concat();
        let middle = body.add_block(name, Some(block));
        body.append_branch(middle, block);
        body.rename_edge(block, source, middle);
        body.set_operand(edge.user, edge.index, hub);
        body.push_operands(origin, &[case, source.into()]);
        body.push_operands(switch, &[case, middle.into()]);
    }
}

/// Lowers `coro.alloca.*`: on the stack, or through `heap` where the memory outlives a suspend.
pub(super) fn lower_dynamic_allocas(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    heap: Option<[corolit_ir::Global; 2]>,
) -> Result<(), Error> {
    for alloc in calls_of(module, body, Intrinsic::CoroAllocaAlloc) {
        let frees = users_of(module, body, alloc, Intrinsic::CoroAllocaFree);
        let &[size, align, ..] = body.call_args(alloc) else { continue };
        let held = super::frame::Walk::forward(body, &[alloc], &frees);
        let memory = if shape.suspends.iter().any(|suspend| held.contains(body, suspend.inst)) {
            let cause = "this memory is live across a suspend, and the ABI has no allocator for it";
            let [allocate, deallocate] =
                heap.ok_or_else(|| module.error_at(shape.function, body, alloc, cause))?;
            let memory = super::abi::allocate(
                &mut Cursor::new(module, body, Place::Before(alloc)),
                allocate,
                size,
            );
            for &free in &frees {
                Cursor::new(module, body, Place::Before(free)).call_function(
                    deallocate,
                    &[memory.into()],
                    "",
                );
            }
            memory
        } else {
            let [save, restore] = crate::memory::stack_intrinsics(module);
            let align = module.as_u64(align).and_then(corolit_ir::Align::new).unwrap_or_default();
            let mut cursor = Cursor::new(module, body, Place::Before(alloc));
            let top = cursor.call_function(save, &[], "");
            let memory = cursor.emit(Op::Alloca(Type::I8, align), Type::PTR, &[size], "");
            for &free in &frees {
                Cursor::new(module, body, Place::Before(free)).call_function(
                    restore,
                    &[top.into()],
                    "",
                );
            }
            memory
        };
        users_of(module, body, alloc, Intrinsic::CoroAllocaGet)
            .into_iter()
            .for_each(|get| body.replace(get, memory));
        frees.into_iter().for_each(|free| body.erase(free));
        body.erase_with_poison(module, alloc);
    }
    Ok(())
}

/// Passes each value on an edge of its own through a phi, as LLVM leaves it. That keeps the edge
/// from being folded away, and tests match on it.
pub(super) fn pin_phi_edges(module: &Module, body: &mut Body, edges: &[Block]) {
    for &edge in edges {
        let (Some(source), Some(target)) =
            (body.single_predecessor(edge), body.single_successor(edge))
        else {
            continue;
        };
        for entry in body
            .uses(edge)
            .filter(|used| body.op(used.user) == Op::Phi)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let value = body.operand(entry.user, entry.index - 1);
            if value.as_inst().is_none_or(|inst| body.block_of(inst) != edge) {
                let (ty, name) = (
                    body.result_type(entry.user),
                    [body.name(value), b".", body.name(target)].concat(),
                );
                let pinned = Cursor::new(module, body, Place::Start(edge)).emit(
                    Op::Phi,
                    ty,
                    &[value, source.into()],
                    name,
                );
                body.set_operand(entry.user, entry.index - 1, pinned);
            }
        }
    }
}
