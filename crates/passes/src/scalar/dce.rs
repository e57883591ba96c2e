//! `dce`: deletes instructions whose results are unused and that do nothing else. LLVM's is `DCEPass`.
//!
//! ```text
//! %a = add i32 %x, 1
//! %b = mul i32 %a, %a     =>     ret i32 %x
//! ret i32 %x
//! ```

use corolit_ir::{Attr, AttrKind, Body, Error, Global, Inst, Intrinsic, Module, Op, Value};
use smallvec::SmallVec;

use crate::Context;

/// Each lifetime marker looks at the others of its object, but not at more than this many.
const MAX_MARKERS: usize = 64;

pub(crate) fn run(
    module: &Module,
    _: Global,
    body: &mut Body,
    context: &Context,
) -> Result<(), Error> {
    let insts: Vec<Inst> = body.all_insts().collect();
    for &inst in &insts {
        remove_trivially_dead(module, body, inst);
    }
    let deleted = insts.iter().filter(|&&inst| !body.contains(inst)).count();
    context.count("dce", "Number of instructions deleted", deleted);
    Ok(())
}

/// Whether an instruction can be deleted as it stands.
pub(crate) fn is_trivially_dead(module: &Module, body: &Body, inst: Inst) -> bool {
    if body.is_used(inst) || body.op(inst).is_terminator() {
        return false;
    }
    match (body.intrinsic(module, inst), body.call_args(inst)) {
        (Some(Intrinsic::StackSave | Intrinsic::CoroId), _) => true,
        (None, &[freed]) if module.is_zero(freed) && calls_free(module, body, inst) => true,
        (Some(Intrinsic::Assume), &[holds]) => {
            module.as_u64(holds) == Some(1) && body.call_bundles(module, inst).next().is_none()
        }
        (Some(marker), &[.., address]) if marker.is_lifetime_marker() => {
            let is_marker =
                |user| body.intrinsic(module, user).is_some_and(Intrinsic::is_lifetime_marker);
            let is_object = match address {
                Value::Inst(object) => matches!(body.op(object), Op::Alloca(..)),
                other => other.is_local(),
            };
            let mut users = body.users(address);
            let is_only_marked =
                users.by_ref().take(MAX_MARKERS).all(is_marker) && users.next().is_none();
            module.is_undefined(address) || (is_object && is_only_marked)
        }
        _ => !body.has_side_effects(module, inst),
    }
}

/// Whether a call is of a function that is declared to free its argument.
fn calls_free(module: &Module, body: &Body, call: Inst) -> bool {
    let attrs = body.direct_callee(module, call).map(|f| module.function_attributes(f).function);
    let kind = attrs.and_then(|attrs| module.attr(attrs, AttrKind::AllocKind));
    matches!(kind, Some(Attr::Text(_, kind)) if module.text(kind) == br#""free""#)
}

/// Deletes `value` if it is a dead instruction, and then what only it kept alive. Returns whether
/// it did.
pub(crate) fn remove_trivially_dead(
    module: &Module,
    body: &mut Body,
    value: impl Into<Value>,
) -> bool {
    let mut pending: SmallVec<[Inst; 8]> = value.into().as_inst().into_iter().collect();
    let mut removed = false;
    while let Some(inst) = pending.pop() {
        if body.contains(inst) && is_trivially_dead(module, body, inst) {
            pending.extend(body.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            body.erase(inst);
            removed = true;
        }
    }
    removed
}
