//! A suspend right after the coroutine resumes or destroys itself is a jump. LLVM does this in
//! `simplifySuspendPoints`.
//!
//! ```text
//! %save = call token @llvm.coro.save(ptr %h)
//! %destroy = call ptr @llvm.coro.subfn.addr(ptr %h, i8 1)
//! call void %destroy(ptr %h)
//! %r = call i8 @llvm.coro.suspend(token %save, i1 false)
//! switch i8 %r, ...                                         =>   switch i8 1, ...
//! ```

use corolit_ir::{Body, Inst, Intrinsic, Module, Op};

use super::awaiters::{only_after, only_before};
use crate::analysis::branches::target_for_result;
use crate::analysis::reachability::Walk;
use crate::coro::handle;
use crate::coro::options::SplitOptions;
use crate::coro::shape::{Shape, Suspend};
use crate::intrinsics::{CoroEnd, CoroSubfnAddr, CoroSuspend, SuspendResult, View, calls_of};
use crate::scalar::dce::remove_trivially_dead;
use crate::utils::branches::erase_call;

pub(super) fn replace_with_jumps(
    module: &Module,
    body: &mut Body,
    shape: &mut Shape,
    options: SplitOptions,
) {
    let begin = shape.begin();
    // An exception would pass an unwinding end as it does in the ramp, and not as it does in a part.
    let &[end] = &shape.ends[..] else { return };
    // With a jump, the ramp passes the later suspends too. A part would skip what follows a transfer.
    if !shape.suspends.iter().any(|&suspend| self_call(module, body, begin, suspend).is_some())
        || !shape.suspends.iter().all(|&suspend| only_ends(module, body, suspend, end))
        || end.is_unwind(module, body)
        || uses_later_values(body, shape, end)
    {
        return;
    }
    shape.suspends.retain(|&suspend| match self_call(module, body, begin, suspend) {
        // After a jump, what the rest of the coroutine throws would miss the call's handler.
        Some((call, _)) if body.unwind_target(call).is_some() && !options.mimics_llvm => true,
        Some((call, fetch)) => {
            replace_with_jump(module, body, suspend, call, fetch);
            false
        }
        None => true,
    });
}

/// Whether all that the coroutine does once it has suspended is to reach its one `end`. The jump goes
/// on from the end that the inner call reaches, and so would skip anything else.
fn only_ends(module: &Module, body: &Body, suspend: Suspend, end: CoroEnd) -> bool {
    let exit = CoroSuspend::of(module, body, suspend.inst).zip(body.next(suspend.inst)).and_then(
        |(suspend, branch)| {
            target_for_result(module, body, branch, suspend, SuspendResult::Suspended)
        },
    );
    let later = std::iter::successors(exit.and_then(|exit| body.first_inst(exit)), |&inst| {
        only_after(body, inst)
    });
    let is_jump = |&inst: &Inst| body.op(inst) == Op::Br && body.operands(inst).len() == 1;
    later.take(body.block_capacity()).find(|inst| !is_jump(inst)) == Some(end.0)
        && calls_of(module, body, Intrinsic::CoroIsInRamp).is_empty()
}

/// Whether the code after `end` uses a value that is defined again after a suspend. The outer call
/// would still have the old one.
fn uses_later_values(body: &Body, shape: &Shape, end: CoroEnd) -> bool {
    let suspends: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.inst).collect();
    let (resumed, tail) = (Walk::forward(body).from(&suspends), Walk::forward(body).from(&[end.0]));
    let is_later = |it| it != end.0 && resumed.contains(body, it) && !tail.contains(body, it);
    let mut operands = tail.insts(body).into_iter().flat_map(|inst| body.operands(inst));
    operands.any(|operand| operand.as_inst().is_some_and(is_later))
}

/// The call that resumes or destroys the coroutine itself, if no other can have done so first.
fn self_call(
    module: &Module,
    body: &Body,
    begin: Inst,
    suspend: Suspend,
) -> Option<(Inst, CoroSubfnAddr)> {
    if suspend.is_final || suspend.save == suspend.inst {
        return None;
    }
    let call = only_before(body, suspend.inst)?;
    let fetch = handle::fetch_called_by(module, body, call)?;
    if fetch.handle(body) != begin.into() {
        return None;
    }
    let between = Walk::forward(body).until(&[call, suspend.inst]).from(&[suspend.save]);
    let is_other_call = |inst| {
        inst != call && body.op(inst).as_call().is_some() && body.intrinsic(module, inst).is_none()
    };
    (!between.insts(body).into_iter().any(is_other_call)).then_some((call, fetch))
}

fn replace_with_jump(
    module: &Module,
    body: &mut Body,
    suspend: Suspend,
    call: Inst,
    fetch: CoroSubfnAddr,
) {
    // The index of each function is also what a suspend gives when that function is called.
    body.replace(suspend.inst, fetch.index(body));
    body.erase(suspend.save);
    let callee = handle::callee_of(body, call).expect("it is a call");
    erase_call(body, call);
    remove_trivially_dead(module, body, callee);
}
