//! The calls by which a coroutine hands control on before it suspends. LLVM lowers them in
//! `lowerAwaitSuspends`.
//!
//! ```text
//! call void @llvm.coro.await.suspend.handle(ptr %awaiter, ptr %h, ptr @wrapper)
//!
//!     =>   %next = call ptr @wrapper(ptr %awaiter, ptr %h)
//!          %resume = call ptr @llvm.coro.subfn.addr(ptr %next, i8 0)
//!          call void %resume(ptr %next)          ; a transfer: in a part, a tail call
//! ```

use corolit_ir::{Body, Cursor, Inst, Intrinsic, Module, Op, Release};

use crate::analysis::branches::target_for_result;
use crate::coro::awaits::is_transfer;
use crate::coro::handle;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroAwaitSuspend, CoroSuspend, Subfn, SuspendResult, View};
use crate::utils::branches::erase_call;
use crate::utils::insertion::after_call;

/// Turns them into ordinary calls. Returns the transfers.
pub(super) fn lower(module: &Module, body: &mut Body) -> Vec<Inst> {
    let mut transfers = Vec::new();
    for await_suspend in CoroAwaitSuspend::all(module, body) {
        if !await_suspend.transfers_control(module, body) {
            await_suspend.replace_with_call(module, body);
            continue;
        }
        let known_next =
            is_transfer(module, await_suspend.wrapper(body)).then(|| await_suspend.awaiter(body));
        let call = await_suspend.replace_with_call(module, body);
        let next = known_next.unwrap_or(call.into());
        let place = after_call(body, call);
        let mut cursor = Cursor::new(module, body, place);
        cursor.location = cursor.body.location(call);
        let resume = handle::fetch(&mut cursor, next, Subfn::Resume);
        transfers.push(cursor.call(handle::subfn_call(module), resume, &[next], ""));
        if known_next.is_some() {
            erase_call(body, call);
        }
    }
    transfers
}

/// LLVM 14 has no intrinsic for a transfer. It is a resume after which the coroutine does nothing
/// but suspend and end.
pub(super) fn implicit_transfers(module: &Module, body: &Body, shape: &Shape) -> Vec<Inst> {
    if module.release() >= Release::LLVM_15 {
        return Vec::new();
    }
    let suspends = shape.suspends.iter().map(|suspend| CoroSuspend(suspend.inst));
    suspends.filter_map(|suspend| implicit_transfer(module, body, suspend)).collect()
}

fn implicit_transfer(module: &Module, body: &Body, suspend: CoroSuspend) -> Option<Inst> {
    let does_work = |&inst: &Inst| {
        let is_jump = body.op(inst) == Op::Br && body.operands(inst).len() == 1;
        let is_marker = body.intrinsic(module, inst).is_some_and(Intrinsic::is_lifetime_marker);
        body.has_side_effects(module, inst) && !is_jump && !is_marker
    };
    let earlier = std::iter::successors(only_before(body, suspend.0), |&it| only_before(body, it));
    let call = earlier.take(body.inst_capacity()).find(does_work)?;
    let is_resume = matches!(body.op(call), Op::Call(_))
        && handle::fetch_called_by(module, body, call)?.subfn(module, body) == Some(Subfn::Resume);

    let branch = body.next(suspend.0)?;
    let exit = target_for_result(module, body, branch, suspend, SuspendResult::Suspended)?;
    let later = std::iter::successors(body.first_inst(exit), |&inst| only_after(body, inst));
    let next = later.take(body.inst_capacity()).find(does_work)?;
    (is_resume && body.intrinsic(module, next) == Some(Intrinsic::CoroEnd)).then_some(call)
}

/// The instruction that runs right before another, if there is just one.
pub(super) fn only_before(body: &Body, inst: Inst) -> Option<Inst> {
    body.previous(inst)
        .or_else(|| Some(body.terminator(body.single_predecessor(body.block_of(inst))?)))
}

pub(super) fn only_after(body: &Body, inst: Inst) -> Option<Inst> {
    body.next(inst).or_else(|| body.first_inst(body.single_successor(body.block_of(inst))?))
}
