//! Where an exception may come from, and whether the function gets to see it.

use corolit_ir::{Body, ConstKind, Flags, Global, Inst, Module, Op, Value};

/// Whether an exception may come out of an instruction. Unlike [`Body::may_unwind`], it knows that
/// plain assembly and the intrinsics that have no [`corolit_ir::Intrinsic`] do not throw.
pub(crate) fn may_throw(module: &Module, body: &Body, inst: Inst) -> bool {
    let callee = body.op(inst).as_call().and_then(|_| body.operand(inst, 0).as_const());
    body.may_unwind(module, inst)
        && match callee.map(|callee| module.const_kind(callee)) {
            Some(ConstKind::Asm(asm)) => module.text(asm.keywords).ends_with(b"unwind "),
            Some(&ConstKind::Global(f)) => {
                module.intrinsic(f).is_some() || !module.global_name(f).starts_with(b"llvm.")
            }
            _ => true,
        }
}

/// Whether an exception may go from an instruction straight to the function's caller. One from an
/// `invoke` does if no clause of the landing pad takes it.
pub(crate) fn may_leave_function(module: &Module, body: &Body, inst: Inst) -> bool {
    let takes_all = |&clause: &Value| match module.element_count(body.type_of(module, clause)) {
        Some(allowed) => allowed == 0,
        None => module.is_zero(clause),
    };
    let may_be_passed = |pad: Inst| {
        body.op(pad) == Op::LandingPad
            && !body.flags(pad).contains(Flags::CLEANUP)
            && !body.operands(pad).iter().any(takes_all)
    };
    may_throw(module, body, inst)
        && body.unwind_target(inst).is_none_or(|block| may_be_passed(body.first_non_phi(block)))
}

/// Under structured exception handling, even a `nounwind` call may unwind.
pub(crate) fn catches_hardware_faults(module: &Module, function: Global) -> bool {
    let personality = module.function(function).personality.and_then(|it| module.as_global(it));
    let name = personality.map_or(&[][..], |routine| module.global_name(routine));
    name == b"__C_specific_handler"
        || name.starts_with(b"_except_handler")
        || module.has_flag("eh-asynch")
}
