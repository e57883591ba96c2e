//! The calls by which an async coroutine leaves. They must not grow the stack, since a coroutine may
//! suspend any number of times without ever returning.

use corolit_ir::{
    Attr, AttrKind, AttrSet, Body, CallConv, Cursor, Global, Inst, Module, Tail, Type, Value,
};

use crate::analysis::pointer_uses::BaseAndOffset;
use crate::intrinsics::TailCall;
use crate::target::Target;

/// Ends a block with a call, if there is one to make, and a return.
pub(super) fn leave(cursor: &mut Cursor<'_>, tail_call: Option<TailCall>) -> Option<Inst> {
    let call = tail_call.map(|TailCall { callee, args }| cursor.call_function(callee, &args, ""));
    cursor.ret(None);
    call
}

/// Marks a call that [`leave`] has made in `caller`: as `musttail` wherever that is allowed.
pub(super) fn mark_tail_call(module: &Module, caller: Global, body: &mut Body, call: Inst) {
    let Some(callee) = body.direct_callee(module, call) else { return };
    if body.call_args(call).iter().any(|&arg| points_to_stack(module, caller, body, arg)) {
        return;
    }
    let convention = module.function(callee).convention;
    let is_possible = convention == module.function(caller).convention
        && body.result_type(call) == Type::VOID
        && Target::of(module).has_guaranteed_tail_call(caller, convention);
    body.edit_call(call, |call| {
        call.tail = Some(Tail::May);
        if is_possible && matches!(convention, CallConv::SWIFT_TAIL | CallConv::TAIL) {
            call.tail = Some(Tail::Must);
        } else if is_possible && pass_arguments_alike(module, caller, callee) {
            call.tail = Some(Tail::Must);
            // The rule compares the attributes at the call, and not the callee's.
            call.attrs = module.edit_attributes(call.attrs, |attributes| {
                for index in 0..call.arg_count as usize {
                    attributes.set_param(index, passing_attributes(module, callee, index));
                }
            });
        }
    });
}

/// What has escaped earlier and is still alive is in the frame, so only an argument can.
fn points_to_stack(module: &Module, function: Global, body: &Body, arg: Value) -> bool {
    let address = BaseAndOffset::of(module, body, arg);
    match address.base {
        Value::Arg(index) => {
            let attributes = module.function_attributes(function).param(index as usize);
            module.has_attr(attributes, AttrKind::ByVal)
        }
        _ => address.alloca(body).is_some(),
    }
}

/// What `musttail` requires under a convention in which the caller pops the arguments.
fn pass_arguments_alike(module: &Module, caller: Global, callee: Global) -> bool {
    let is_alike = |index| {
        passing_attributes(module, caller, index) == passing_attributes(module, callee, index)
    };
    let signature = module.signature(module[callee].ty);
    module[caller].ty == module[callee].ty
        && !signature.variadic
        && (0..signature.params.len()).all(is_alike)
}

/// The attributes of a parameter that decide where its argument goes.
fn passing_attributes(module: &Module, function: Global, index: usize) -> AttrSet {
    use AttrKind::*;
    let kinds =
        [StructRet, ByVal, ByRef, InAlloca, InReg, Preallocated, SwiftSelf, SwiftAsync, SwiftError];
    let attrs = module.attrs(module.function_attributes(function).param(index)).iter().copied();
    module
        .attr_set(attrs.filter(|attr: &Attr| attr.kind().is_some_and(|kind| kinds.contains(&kind))))
}
