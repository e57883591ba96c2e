//! Where a branch goes once its condition is known.

use corolit_ir::{Block, Body, Inst, IntPredicate, Module, Op, Value};

use crate::intrinsics::{CoroSuspend, SuspendResult, View};

/// What a conditional `br` or a `switch` tests.
pub(crate) fn condition_of(body: &Body, branch: Inst) -> Option<Value> {
    match (body.op(branch), body.operands(branch)) {
        (Op::Br, &[condition, _, _]) | (Op::Switch, &[condition, ..]) => Some(condition),
        _ => None,
    }
}

/// Where a conditional `br` or a `switch` goes when its condition is `value`.
pub(crate) fn target_for(module: &Module, body: &Body, branch: Inst, value: i128) -> Option<Block> {
    match (body.op(branch), body.operands(branch)) {
        (Op::Br, [_, _, if_false]) if value == 0 => if_false.as_block(),
        (Op::Br, [_, if_true, _]) => if_true.as_block(),
        (Op::Switch, [_, default, ..]) => {
            let case = body.cases(branch).find(|&(case, _)| module.as_signed(case) == Some(value));
            case.map(|(_, target)| target).or(default.as_block())
        }
        _ => None,
    }
}

/// Where a branch on a constant goes.
pub(crate) fn constant_target(module: &Module, body: &Body, branch: Inst) -> Option<Block> {
    target_for(module, body, branch, module.as_signed(condition_of(body, branch)?)?)
}

/// The instruction that a branch tests, directly or by comparing it with a constant.
fn tested_by(body: &Body, branch: Inst) -> Option<Inst> {
    let condition = condition_of(body, branch)?.as_inst()?;
    match (body.op(condition), body.operands(condition)) {
        (Op::ICmp(_), &[Value::Inst(left), Value::Const(_)]) => Some(left),
        _ => Some(condition),
    }
}

/// Where `branch` goes when `suspend` gives `result`, if that decides it.
pub(crate) fn target_for_result(
    module: &Module,
    body: &Body,
    branch: Inst,
    suspend: CoroSuspend,
    result: SuspendResult,
) -> Option<Block> {
    let result = result as i128;
    let condition = condition_of(body, branch)?.as_inst()?;
    let value = match (body.op(condition), body.operands(condition)) {
        _ if condition == suspend.0 => result,
        (Op::ICmp(predicate), &[left, right]) if left == suspend.into() => {
            let constant = module.as_signed(right)?;
            match predicate {
                IntPredicate::Eq => (result == constant).into(),
                IntPredicate::Ne => (result != constant).into(),
                IntPredicate::Slt => (result < constant).into(),
                IntPredicate::Sgt => (result > constant).into(),
                _ => return None,
            }
        }
        _ => return None,
    };
    target_for(module, body, branch, value)
}

/// Whether control can take an edge, if a coroutine is followed through its suspends to where it is
/// resumed or destroyed, rather than back to its caller. Its locals stay alive along that way.
pub(crate) fn may_take_while_alive(module: &Module, body: &Body, from: Block, to: Block) -> bool {
    let branch = body.terminator(from);
    if let Some(target) = constant_target(module, body, branch) {
        return target == to;
    }
    let Some(suspend) = tested_by(body, branch).and_then(|it| CoroSuspend::of(module, body, it))
    else {
        return true;
    };
    let leads_there =
        |result| target_for_result(module, body, branch, suspend, result).is_none_or(|it| it == to);
    leads_there(SuspendResult::Resumed) || leads_there(SuspendResult::Destroyed)
}
