//! The rules for calls of `llvm.coro.*` that the passes rely on, beyond the types of arguments.

use corolit_ir::{Body, Error, Global, Inst, Intrinsic, Module, Op};

use crate::intrinsics::{IntrinsicCalls, intrinsic_calls};

/// The calls of `llvm.coro.*`, in order. Fails on one that the passes could not take apart.
pub(super) fn coroutine_calls(
    module: &Module,
    function: Global,
    body: &Body,
) -> Result<IntrinsicCalls, Error> {
    let is_named_coro = |&global: &Global| module.global_name(global).starts_with(b"llvm.coro.");
    // Most functions have none, and this scan is much cheaper than a walk of the instructions.
    let mut named = body
        .constant_operands()
        .filter_map(|it| module.as_global(it))
        .filter(is_named_coro)
        .peekable();
    if named.peek().is_none() {
        return Ok(IntrinsicCalls::new());
    }
    for unknown in named.filter(|&global| module.intrinsic(global).is_none()) {
        if let Some(call) =
            body.all_insts().find(|&it| body.direct_callee(module, it) == Some(unknown))
        {
            let name = String::from_utf8_lossy(module.global_name(unknown));
            let cause = format!("the intrinsic @{name} is unknown, and cannot be lowered");
            return Err(module.error_at(function, body, call, cause).unsupported());
        }
    }
    let mut calls = intrinsic_calls(module, body);
    calls.retain(|(_, intrinsic)| intrinsic.is_coroutine());
    for &(call, intrinsic) in &calls {
        let error = |cause| module.error_at(function, body, call, cause);
        if !has_its_constants(module, body, call, intrinsic) {
            return Err(error("the arguments do not fit this intrinsic"));
        }
        if intrinsic == Intrinsic::CoroBeginCustomAbi {
            return Err(error("custom coroutine ABIs are not supported").unsupported());
        }
        if !matches!(body.op(call), Op::Call(_)) && !intrinsic.may_throw() {
            return Err(error("this intrinsic can only be called, not invoked"));
        }
    }
    Ok(calls)
}

fn has_its_constants(module: &Module, body: &Body, call: Inst, intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    let positions: &[usize] = match intrinsic {
        CoroId | CoroSuspendAsync => &[0],
        CoroIdRetcon | CoroIdRetconOnce => &[0, 1],
        CoroIdAsync => &[0, 1, 2],
        CoroSuspend | CoroEnd | CoroEndAsync | CoroSubfnAddr | CoroAllocaAlloc => &[1],
        CoroPromise => &[1, 2],
        _ => &[],
    };
    let args = body.call_args(call);
    let names_tail_call = intrinsic != CoroSuspendAsync || args.len() > 3;
    names_tail_call && positions.iter().all(|&position| module.as_u64(args[position]).is_some())
}
