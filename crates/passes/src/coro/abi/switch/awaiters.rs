//! The calls by which a coroutine hands control on before it suspends.

use corolit_ir::{Body, Cursor, Inst, Intrinsic, Module, Op, Place, Type};

use crate::coro::edit::{after_call, branch_target, declare_subfn_addr, part_call};
use crate::coro::frame::{SUSPENDED, Walk};
use crate::coro::shape::Shape;

/// Turns them into ordinary code. Returns the calls that resume another coroutine, which must not
/// grow the stack.
pub(super) fn lower(module: &Module, body: &mut Body, shape: &mut Shape) -> Vec<Inst> {
    let awaiter = |inst| match body.intrinsic(module, inst)? {
        Intrinsic::CoroAwaitSuspendVoid | Intrinsic::CoroAwaitSuspendBool => Some((inst, false)),
        Intrinsic::CoroAwaitSuspendHandle => Some((inst, true)),
        _ => None,
    };
    let mut transfers = Vec::new();
    for (inst, names_next) in body.all_insts().filter_map(awaiter).collect::<Vec<_>>() {
        transfers.extend(call_awaiter(module, body, inst, names_next));
    }
    let Shape { begins, suspends, .. } = shape;
    suspends.retain(|it| it.is_final || !skip_self_resume(module, body, begins, it.save, it.inst));
    if module.release() < corolit_ir::Release::LLVM_15 {
        transfers.extend(suspends.iter().filter_map(|it| implicit_transfer(module, body, it.inst)));
    }
    transfers
}

/// Turns `coro.await.suspend.*` into a call of its wrapper. Returns the call that then resumes
/// the coroutine which the wrapper names, if it names one.
fn call_awaiter(module: &Module, body: &mut Body, inst: Inst, names_next: bool) -> Option<Inst> {
    let mut operands = body.operands(inst).to_vec();
    operands[0] = operands.remove(3);
    let result = if names_next { Type::PTR } else { body.result_type(inst) };
    let call = body.create(body.op(inst), result, &operands);
    body.edit_call(call, |call| {
        (call.ty, call.arg_count) = (module.function_type(result, &[Type::PTR; 2], false), 2);
        call.attrs = module
            .edit_attributes(call.attrs, |attributes| attributes.set_param(2, Default::default()));
    });
    body.place(call, Place::Before(inst));
    body.set_location(call, body.location(inst));
    body.replace(inst, call);
    names_next.then(|| {
        let (subfn_addr, place) = (declare_subfn_addr(module), after_call(body, call));
        let mut cursor = Cursor::new(module, body, place);
        cursor.location = cursor.body.location(call);
        let resume =
            cursor.call_function(subfn_addr, &[call.into(), module.zero(Type::I8).into()], "");
        cursor.call(part_call(module), resume.into(), &[call.into()], "")
    })
}

/// LLVM 14 has no intrinsic for a transfer. It is a resume after which the coroutine does nothing
/// but suspend and end.
fn implicit_transfer(module: &Module, body: &Body, suspend: Inst) -> Option<Inst> {
    let is_idle = |inst| {
        body.op(inst) == Op::Br && body.operands(inst).len() == 1
            || !body.has_side_effects(module, inst)
            || body.intrinsic(module, inst).is_some_and(Intrinsic::is_lifetime_marker)
    };
    let before = |&inst: &Inst| {
        body.previous(inst)
            .or_else(|| Some(body.terminator(body.single_predecessor(body.block_of(inst))?)))
    };
    let call = std::iter::successors(before(&suspend), before).find(|&inst| !is_idle(inst))?;
    let callee =
        body.operands(call).first()?.as_inst().filter(|_| matches!(body.op(call), Op::Call(_)))?;
    let is_resume = body.intrinsic(module, callee) == Some(Intrinsic::CoroSubfnAddr)
        && module.is_zero(body.call_args(callee)[1]);

    let branch = body
        .next(suspend)
        .filter(|&branch| body.operands(branch).first() == Some(&suspend.into()))?;
    let after = |&inst: &Inst| {
        body.next(inst).or_else(|| body.first_inst(body.single_successor(body.block_of(inst))?))
    };
    let on_return = std::iter::successors(
        body.first_inst(branch_target(module, body, branch, SUSPENDED)?),
        after,
    );
    let next = on_return.take(body.inst_capacity()).find(|&inst| !is_idle(inst))?;
    (is_resume && body.intrinsic(module, next) == Some(Intrinsic::CoroEnd)).then_some(call)
}

/// A suspend right after the coroutine resumes or destroys itself is a jump. Returns whether it was.
fn skip_self_resume(
    module: &Module,
    body: &mut Body,
    begins: &[Inst],
    save: Inst,
    suspend: Inst,
) -> bool {
    let last = body
        .previous(suspend)
        .or_else(|| Some(body.terminator(body.single_predecessor(body.block_of(suspend))?)));
    let Some(call) = last.filter(|&call| body.op(call).as_call().is_some()) else { return false };
    let callee = body.strip_pointer_casts(module, body.operand(call, 0)).as_inst();
    let Some(address) =
        callee.filter(|&inst| body.intrinsic(module, inst) == Some(Intrinsic::CoroSubfnAddr))
    else {
        return false;
    };
    let &[handle, which] = body.call_args(address) else { return false };
    let between = Walk::forward(body, &[save], &[call, suspend]);
    let is_other_call = |inst| {
        inst != call
            && between.contains(body, inst)
            && body.op(inst).as_call().is_some()
            && body.intrinsic(module, inst).is_none()
    };
    if save == suspend
        || !handle.as_inst().is_some_and(|h| begins.contains(&h))
        || between.blocks().flat_map(|b| body.insts(b)).any(is_other_call)
    {
        return false;
    }
    body.replace(suspend, which);
    body.erase(save);
    let block = body.block_of(call);
    let normal = body.successors(block).next();
    if let (Some(unwind), Some(normal)) = (body.unwind_target(call), normal) {
        body.remove_phi_entries(unwind, block);
        body.append_branch(block, normal);
    }
    body.erase(call);
    crate::scalar::dce::remove_trivially_dead(module, body, address);
    true
}
