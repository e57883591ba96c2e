//! Gives a coroutine the form that the analyses rely on, without changing what it does:
//! one `coro.begin`, each save, suspend and end in a block of its own, and a block on every edge
//! into a phi.

use corolit_ir::{
    Attr, AttrKind, Block, Body, CastOp, Cursor, Error, Flags, Inst, Intrinsic, Module, Op, Place,
    Type, Value,
};

use super::edit::{after_call, repair_dominance, stack_slot};
use super::phi_edges;
use super::shape::{Shape, intrinsic_calls};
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
    Ok(phi_edges::separate(module, body))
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
