//! What the split learns of a switch-resumed coroutine that lets `coro-elide` see when a frame dies,
//! though no destroy in the caller shows it. LLVM has no counterpart.
//!
//! Each fact is left as metadata on an instruction of the ramp, and so goes along when that is inlined.

use corolit_ir::{Block, Body, Inst, IntPredicate, Md, Module, Op, Type, Value};

use super::handle;
use super::shape::Shape;
use crate::analysis::branches::{condition_of, may_take_while_alive, target_for};
use crate::analysis::reachability::{Budget, Reached, Walk};
use crate::intrinsics::{Subfn, SuspendResult};

/// On `coro.id`: once the coroutine has been resumed so many times, it has freed its frame.
const RESUMES_TO_END: &str = "coro.resumes.to.end";

/// On the store of a handle into the frame: the coroutine destroys that handle before it is gone.
const OWNED: &str = "coro.owned";

/// A coroutine with more suspends than this is not counted through.
const MAX_SUSPENDS: usize = 8;

pub(super) fn resumes_to_end(module: &Module, body: &Body, id: Inst) -> Option<u64> {
    let node = module.attachment(body.attachments(id), RESUMES_TO_END)?;
    match module.node_operands(node).next()? {
        Md::Const(count) => module.as_u64(count).filter(|&count| count <= MAX_SUSPENDS as u64),
        _ => None,
    }
}

pub(super) fn is_owning_store(module: &Module, body: &Body, store: Inst) -> bool {
    module.attachment(body.attachments(store), OWNED).is_some()
}

pub(super) fn mark_owning_store(module: &Module, body: &mut Body, store: Inst) {
    let flag = module.list_node(None, []);
    body.set_attachments(store, module.with_attachment(body.attachments(store), OWNED, Some(flag)));
}

/// Marks a prepared coroutine that has no loop around a suspend, and frees itself at its end.
pub(super) fn mark_resumes_to_end(module: &Module, body: &mut Body, shape: &Shape) {
    if let Some(count) = count_resumes(module, body, shape).filter(|&count| count > 0) {
        let node = module.list_node(None, [Md::Const(module.int(Type::I32, count as i128))]);
        let attachments =
            module.with_attachment(body.attachments(shape.id), RESUMES_TO_END, Some(node));
        body.set_attachments(shape.id, attachments);
    }
}

/// The most suspends that the coroutine can pass. `None` if it may end with its frame not freed.
fn count_resumes(module: &Module, body: &Body, shape: &Shape) -> Option<usize> {
    if shape.suspends.len() > MAX_SUSPENDS {
        return None;
    }
    let stops = [shape.suspend_insts(), shape.frees.clone()].concat();
    let may_take = |from, to| may_take_while_alive(module, body, from, to);
    let mut starts = vec![shape.begin()];
    for count in 0..=shape.suspends.len() {
        let reached = Walk::forward(body).until(&stops).along(&may_take).from(&starts);
        if shape
            .ends
            .iter()
            .any(|end| !end.is_unwind(module, body) && reached.contains(body, end.0))
        {
            return None;
        }
        starts.clear();
        for suspend in shape.suspends.iter().filter(|it| reached.contains(body, it.inst)) {
            if suspend.is_final {
                return None;
            }
            let first = body.first_inst(suspend.target(module, body, SuspendResult::Resumed)?)?;
            // A walk would leave a start that is also a stop.
            if !stops.contains(&first) {
                starts.push(first);
            } else if !shape.frees.contains(&first) {
                return None;
            }
        }
        if !shape.suspends.iter().any(|it| reached.contains(body, it.inst)) {
            return Some(count);
        }
    }
    None
}

/// Whether a prepared coroutine destroys the handle `value`, unless it is null, on every way to its
/// own end, and whenever it is itself destroyed.
pub(super) fn owns(
    module: &Module,
    body: &Body,
    shape: &Shape,
    value: Value,
    budget: Budget,
) -> bool {
    let destroys_it = |&call: &Inst| {
        let fetch = handle::fetch_called_by(module, body, call);
        body.call_args(call) == [value]
            && fetch.is_some_and(|it| {
                it.handle(body) == value && it.subfn(module, body) == Some(Subfn::Destroy)
            })
    };
    let destroys: Vec<Inst> = body.users(value).filter(destroys_it).collect();
    if destroys.is_empty() {
        return false;
    }
    let may_take = |from, to| {
        may_take_while_alive(module, body, from, to)
            && target_if_not_null(module, body, from, value).is_none_or(|it| it == to)
    };
    let until_destroyed = |mut starts: Vec<Inst>| {
        starts.retain(|start| !destroys.contains(start));
        Walk::forward(body).until(&destroys).along(&may_take).bounded_from(&starts, budget)
    };
    let first = value.as_inst().and_then(|inst| body.next(inst)).or(body.first_inst(body.entry()));
    let Some(held) = until_destroyed(first.into_iter().collect()) else { return false };
    let ends_in = |reached: &Reached, is_unwind| {
        shape
            .ends
            .iter()
            .any(|end| end.is_unwind(module, body) == is_unwind && reached.contains(body, end.0))
    };
    // An exception leaves the coroutine at its final suspend, to be destroyed from there.
    let throws = ends_in(&held, true);
    if ends_in(&held, false)
        || (throws && !shape.has_final_suspend())
        || value.as_inst().is_some_and(|it| held.contains(body, it))
    {
        return false;
    }
    let mut on_destroy = Vec::new();
    for suspend in
        shape.suspends.iter().filter(|it| held.contains(body, it.inst) || (it.is_final && throws))
    {
        let Some(target) = suspend.target(module, body, SuspendResult::Destroyed) else {
            return false;
        };
        on_destroy.extend(body.first_inst(target));
    }
    let Some(dying) = until_destroyed(on_destroy) else { return false };
    let leaves = |inst| {
        let is_exit = matches!(body.op(inst), Op::Ret)
            || shape.ends.iter().any(|end| end.0 == inst)
            || body.intrinsic(module, inst).is_some_and(|it| it.is_suspend());
        is_exit
            || (body.may_unwind(module, inst)
                && body.unwind_target(inst).is_none()
                && !destroys.contains(&inst))
    };
    !dying.insts(body).into_iter().any(leaves)
}

/// Where a block that branches on whether `pointer` is null goes if it is not.
fn target_if_not_null(module: &Module, body: &Body, block: Block, pointer: Value) -> Option<Block> {
    let branch = body.terminator(block);
    let test = condition_of(body, branch)?.as_inst()?;
    let answer = match (body.op(test), body.operands(test)) {
        (Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[left, right])
            if left == pointer && module.is_zero(right) =>
        {
            predicate == IntPredicate::Ne
        }
        _ => return None,
    };
    target_for(module, body, branch, answer.into())
}
