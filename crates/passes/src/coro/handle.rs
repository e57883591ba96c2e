//! What the handle of any switch-resumed coroutine points to, whoever lowered it:
//!
//! ```text
//! { ptr resume, ptr destroy, promise, ... }
//! ```
//!
//! The resume function is null once the coroutine is done.

use corolit_ir::{
    Align, Body, Call, CallConv, CastOp, Cursor, Inst, Module, Op, Place, Release, Type, Value,
};

use crate::intrinsics::{CoroSubfnAddr, Subfn, View};
use crate::target::Target;
use crate::utils::addresses::pointer_as;

/// The type of the first two fields.
pub(super) fn function_pointer(module: &Module) -> Type {
    Target::of(module).function_pointer()
}

pub(super) fn offset_of(module: &Module, subfn: Subfn) -> u64 {
    subfn as u64 * module.alloc_size(function_pointer(module))
}

pub(super) fn promise_offset(module: &Module, align: Align) -> u64 {
    align.round_up(2 * module.alloc_size(function_pointer(module)))
}

/// The type and the convention of a resume or a destroy function.
pub(super) fn subfn_call(module: &Module) -> Call {
    let mut call = Call::new(module.function_type(Type::VOID, &[Type::PTR], false), 1);
    call.convention =
        if module.release() >= Release::LLVM_23 { CallConv::C } else { CallConv::FAST };
    call
}

/// Asks `llvm.coro.subfn.addr` for a function of `handle`. `coro-elide` may know the answer, and
/// otherwise `coro-cleanup` loads it.
pub(super) fn fetch(cursor: &mut Cursor<'_>, handle: Value, subfn: Subfn) -> Value {
    let module = cursor.module;
    let signature = module.function_type(Type::PTR, &[Type::PTR, Type::I8], false);
    let subfn_addr = module.require_function("llvm.coro.subfn.addr", signature);
    let index = module.int(Type::I8, subfn as i128);
    let address = cursor.call_function(subfn_addr, &[handle, index.into()], "");
    pointer_as(cursor, address.into(), function_pointer(module))
}

/// The [`fetch`] whose result `call` calls.
pub(super) fn fetch_called_by(module: &Module, body: &Body, call: Inst) -> Option<CoroSubfnAddr> {
    CoroSubfnAddr::of(module, body, body.strip_pointer_casts(module, callee_of(body, call)?))
}

/// Makes the users of a [`fetch`] use `function`, and deletes it.
pub(super) fn resolve(module: &Module, body: &mut Body, fetch: CoroSubfnAddr, function: Value) {
    let ty = body.type_of(module, function);
    for user in body.users(fetch).collect::<Vec<_>>() {
        if body.op(user) == Op::Cast(CastOp::AddrSpaceCast) && body.result_type(user) == ty {
            body.replace(user, function);
        }
    }
    let mut address = function;
    if body.is_used(fetch) {
        let mut cursor = Cursor::new(module, body, Place::Before(fetch.0));
        address = pointer_as(&mut cursor, function, Type::PTR);
    }
    body.replace(fetch.0, address);
}

pub(super) fn callee_of(body: &Body, call: Inst) -> Option<Value> {
    body.op(call).as_call().map(|_| body.operand(call, 0))
}

pub(super) fn set_callee(body: &mut Body, call: Inst, callee: impl Into<Value>) {
    body.set_operand(call, 0, callee);
}
