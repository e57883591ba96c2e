//! `coro-early`: lowers the intrinsics that work on any coroutine's handle, and marks coroutines. It
//! is LLVM's `CoroEarlyPass`.
//!
//! ```text
//! call void @llvm.coro.resume(ptr %h)            %f = call ptr @llvm.coro.subfn.addr(ptr %h, i8 0)
//!                                                call void %f(ptr %h)
//! call i1 @llvm.coro.done(ptr %h)           =>   icmp eq (load ptr %h), null
//! call ptr @llvm.coro.promise(ptr %h, ..)        getelementptr i8, ptr %h, i32 16
//! ```

use corolit_ir::{
    AttrKind, Body, Cursor, Error, Global, Inst, IntPredicate, Intrinsic, Module, Place,
};

use super::validate::coroutine_calls;
use super::{handle, noop};
use crate::intrinsics::{
    CoroId, CoroPromise, HandleOperation, Subfn, View, as_align, is_presplit_id,
};
use crate::utils::addresses::byte_offset;
use crate::utils::attributes::drop_attribute;

/// What lowering a body leaves to do to the module.
#[derive(Default)]
struct Findings {
    is_coroutine: bool,
    suspends: bool,
    noops: Vec<Inst>,
}

pub(crate) fn run(module: &mut Module) -> Result<(), Error> {
    let functions: Vec<Global> = module.bodies().map(|(function, _)| function).collect();
    let findings = module.edit_bodies(&functions, lower_body);
    for (function, findings) in functions.into_iter().zip(findings) {
        let Findings { is_coroutine, suspends, noops } = findings?;
        if is_coroutine {
            module.set_presplit_coroutine(function, true);
        }
        // While the coroutine is suspended, others may reach what its arguments point to.
        if suspends {
            drop_attribute(module, function, AttrKind::NoAlias);
        }
        for call in noops {
            let frame = noop::frame(module);
            module.edit_body(function, |_, body| body.replace(call, frame));
        }
    }
    Ok(())
}

fn lower_body(module: &Module, function: Global, body: &mut Body) -> Result<Findings, Error> {
    let mut findings = Findings::default();
    for (call, intrinsic) in coroutine_calls(module, function, body)? {
        match intrinsic {
            Intrinsic::CoroResume => lower_call(module, body, HandleOperation(call), Subfn::Resume),
            Intrinsic::CoroDestroy => {
                lower_call(module, body, HandleOperation(call), Subfn::Destroy)
            }
            Intrinsic::CoroDone => lower_done(module, body, HandleOperation(call)),
            Intrinsic::CoroPromise => lower_promise(module, body, CoroPromise(call)),
            Intrinsic::CoroNoop => findings.noops.push(call),
            Intrinsic::CoroSuspend => findings.suspends = true,
            _ => findings.is_coroutine |= is_presplit_id(module, body, call) && body.is_used(call),
        }
    }
    if findings.is_coroutine {
        name_coroutine(module, function, body);
    }
    Ok(findings)
}

fn lower_call(module: &Module, body: &mut Body, call: HandleOperation, subfn: Subfn) {
    let frame = call.handle(body);
    let callee = handle::fetch(&mut Cursor::new(module, body, Place::Before(call.0)), frame, subfn);
    handle::set_callee(body, call.0, callee);
    body.edit_call(call.0, |call| call.convention = handle::subfn_call(module).convention);
}

fn lower_done(module: &Module, body: &mut Body, call: HandleOperation) {
    let (frame, ty) = (call.handle(body), handle::function_pointer(module));
    let mut cursor = Cursor::new(module, body, Place::Before(call.0));
    let resume = cursor.load(ty, frame, module.abi_align(ty), "");
    let is_done = cursor.icmp(IntPredicate::Eq, resume, module.zero(ty), "");
    body.replace(call.0, is_done);
}

fn lower_promise(module: &Module, body: &mut Body, call: CoroPromise) {
    let align = as_align(module, call.align(body)).unwrap_or_default();
    let distance = handle::promise_offset(module, align) as i64;
    let offset = if module.is_zero(call.goes_to_handle(body)) { distance } else { -distance };
    let pointer = call.pointer(body);
    let address =
        byte_offset(&mut Cursor::new(module, body, Place::Before(call.0)), pointer, offset, "");
    body.replace(call.0, address);
}

/// Makes a coroutine's `coro.id` name it, so that the id is still known once the ramp is inlined.
pub(super) fn name_coroutine(module: &Module, function: Global, body: &mut Body) {
    for id in CoroId::all(module, body) {
        // The operand is a `ptr`, and LLVM rejects a cast instruction there.
        if id.is_presplit(module, body) && module[function].address_space == 0 {
            id.set_coroutine(body, module.address_of(function));
        }
    }
}
