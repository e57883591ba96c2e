//! Whether a call can be inlined without changing what the program does.

use corolit_ir::{AttrKind, Body, Flags, Global, Inst, Intrinsic, Module, Op, Tail};

use crate::analysis::exceptions::catches_hardware_faults;

/// The callee of `call` if it can be inlined, or else the reason.
pub(super) fn check(
    module: &Module,
    caller: Global,
    body: &Body,
    call: Inst,
) -> Result<Global, &'static str> {
    let callee = body.direct_callee(module, call).ok_or("the callee is unknown")?;
    let source = module.body(callee).ok_or("its code is not at hand")?;
    let refuse_if = |is_so: bool, why| if is_so { Err(why) } else { Ok(()) };
    let (outer, inner) = (module.function(caller), module.function(callee));
    let owns_argument = |index| {
        let kinds = [AttrKind::InAlloca, AttrKind::Preallocated];
        kinds.iter().any(|&kind| body.arg_attr(module, call, index, kind).is_some())
    };
    refuse_if(module.is_presplit_coroutine(callee), UNSPLIT)?;
    refuse_if(module.is_interposable(callee), "the linker or the loader may replace it")?;
    refuse_if(inner.prologue.is_some(), "it has prologue data")?;
    refuse_if(matches!(body.op(call), Op::CallBr(_)), "the call is a callbr")?;
    refuse_if(inner.gc.is_some() && inner.gc != outer.gc, "their collectors differ")?;
    refuse_if((0..source.args().len()).any(owns_argument), "an argument lies on the stack")?;
    let personalities = outer.personality.zip(inner.personality);
    refuse_if(personalities.is_some_and(|(a, b)| a != b), "their personalities differ")?;
    let has_bundle = body.call_bundles(module, call).any(|(tag, _)| tag != b"funclet");
    refuse_if(has_bundle, "the call has an operand bundle")?;

    let outer_pad = body.unwind_target(call).map(|block| body.op(body.first_non_phi(block)));
    let catches_faults = outer_pad.is_some() && catches_hardware_faults(module, caller);
    refuse_if(catches_faults, "the caller would not catch a hardware fault in it")?;
    let in_funclet = body.call_bundles(module, call).next().is_some();
    let is_variadic = module.signature(module[callee].ty).variadic;
    for block in source.blocks() {
        refuse_if(source.is_address_taken(block), "the address of a block is taken")?;
    }
    for inst in source.all_insts() {
        match source.op(inst) {
            Op::CleanupPad | Op::CatchSwitch(_) => {
                refuse_if(in_funclet || outer_pad.is_some(), "its funclets would be nested")?;
            }
            Op::Alloca(..) if outer_pad.is_some_and(|pad| pad != Op::LandingPad) => {
                let grows = !is_static_alloca(module, source, inst);
                refuse_if(grows, "an exception into a funclet would not give its stack back")?;
            }
            Op::LandingPad | Op::Resume => {
                let fits = !in_funclet && outer_pad.is_none_or(|pad| pad == Op::LandingPad);
                refuse_if(!fits, "it mixes landing pads and funclets")?;
            }
            Op::Call(_) | Op::Invoke(_) => {
                let forwards = is_variadic && is_musttail(source, inst);
                refuse_if(forwards, VARIADIC)?;
                check_inner_call(module, source, inst)?;
            }
            _ => {}
        }
    }
    Ok(callee)
}

const UNSPLIT: &str = "it is a coroutine that is not split yet";
const VARIADIC: &str = "it reads its variable arguments";

fn check_inner_call(module: &Module, source: &Body, call: Inst) -> Result<(), &'static str> {
    use Intrinsic::*;
    let name = source.direct_callee(module, call).map_or(&[][..], |f| module.global_name(f));
    let bound_to_frame =
        ["llvm.localescape", "llvm.icall.branch.", "llvm.experimental.convergence.", "llvm.gcroot"];
    match source.intrinsic(module, call) {
        Some(VaStart) => Err(VARIADIC),
        Some(Deoptimize | Guard) => Err("it may deoptimize"),
        // Their lowering ties each counter to the function that it is found in.
        _ if name.starts_with(b"llvm.instrprof.") => Err("it has profile counters"),
        Some(CoroSuspend | CoroSuspendAsync | CoroSuspendRetcon | CoroEnd | CoroEndAsync)
        | Some(CoroIdAsync | CoroIdRetcon | CoroIdRetconOnce | CoroSize | CoroAlign | CoroFrame) => {
            Err(UNSPLIT)
        }
        Some(CoroId) if source.call_args(call).last().is_none_or(|&i| module.is_zero(i)) => {
            Err(UNSPLIT)
        }
        _ if source.call_has(module, call, AttrKind::ReturnsTwice) => Err("a call returns twice"),
        _ if source.call_has(module, call, AttrKind::NoDuplicate) => Err("a call is noduplicate"),
        _ if bound_to_frame.iter().any(|start| name.starts_with(start.as_bytes())) => {
            Err("it needs a stack frame of its own")
        }
        _ => Ok(()),
    }
}

pub(super) fn is_static_alloca(module: &Module, body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca(..))
        && body.block_of(inst) == body.entry()
        && module.as_u64(body.operand(inst, 0)).is_some()
        && !body.flags(inst).contains(Flags::INALLOCA)
}

pub(super) fn is_musttail(body: &Body, inst: Inst) -> bool {
    body.op(inst).as_call().is_some_and(|call| call.tail == Some(Tail::Must))
}
