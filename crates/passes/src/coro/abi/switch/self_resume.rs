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

use corolit_ir::{Body, Inst, Module};

use super::awaiters::only_before;
use crate::analysis::reachability::Walk;
use crate::coro::handle;
use crate::coro::shape::{Shape, Suspend};
use crate::intrinsics::CoroSubfnAddr;
use crate::scalar::dce::remove_trivially_dead;

pub(super) fn replace_with_jumps(module: &Module, body: &mut Body, shape: &mut Shape) {
    let begin = shape.begin();
    shape.suspends.retain(|&suspend| match self_call(module, body, begin, suspend) {
        Some((call, fetch)) => {
            replace_with_jump(module, body, suspend, call, fetch);
            false
        }
        None => true,
    });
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
    let block = body.block_of(call);
    let normal = body.successors(block).next();
    if let (Some(unwind), Some(normal)) = (body.unwind_target(call), normal) {
        body.remove_phi_entries(unwind, block);
        body.append_branch(block, normal);
    }
    let callee = handle::callee_of(body, call).expect("it is a call");
    body.erase(call);
    remove_trivially_dead(module, body, callee);
}
