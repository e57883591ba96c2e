//! A `swifterror` slot stands for a register, and so cannot be in the frame. The error is kept in an
//! ordinary local instead, and is in the slot only around calls and where control leaves the
//! coroutine. LLVM does this in `eliminateSwiftError`.
//!
//! ```text
//! store ptr %e, ptr %slot                  store ptr %e, ptr %local
//!                                     =>   ; copy %local to %slot
//! call void @g(ptr swifterror %slot)       call void @g(ptr swifterror %slot)
//!                                          ; copy %slot to %local
//! ```

use corolit_ir::{AttrKind, Body, Flags, Global, Inst, Module, Place, Type, Value};

use crate::coro::shape::Shape;
use crate::utils::addresses::Move;
use crate::utils::demote::StackSlot;
use crate::utils::insertion::after_call;

/// The parameter that is marked `swifterror`.
pub(in crate::coro) fn swifterror_param(module: &Module, function: Global) -> Option<Value> {
    let attributes = module.function_attributes(function);
    let mut params = 0..module.signature(module[function].ty).params.len();
    let marked = params.find(|&it| module.has_attr(attributes.param(it), AttrKind::SwiftError))?;
    Some(Value::Arg(marked as u32))
}

pub(super) fn keep_in_local(module: &Module, body: &mut Body, shape: &Shape) {
    let param = swifterror_param(module, shape.function);
    let allocas = body.insts(body.entry()).filter(|&it| body.flags(it).contains(Flags::SWIFTERROR));
    let slots: Vec<Value> = allocas.map(Value::from).chain(param).collect();
    for slot in slots {
        let local = StackSlot::new(module, body, Type::PTR, "").alloca;
        let copy = |body: &mut Body, place, from, to| {
            Move { from, to }.copy(module, body, place, Type::PTR, module.abi_align(Type::PTR));
        };
        body.replace_uses_if(slot, local, |body, used| body.op(used.user).as_call().is_none());
        let mut calls: Vec<Inst> = body.users(slot).collect();
        if Some(slot) == param {
            copy(body, Place::After(local), slot, local.into());
            for end in &shape.ends {
                copy(body, Place::Before(end.0), local.into(), slot);
            }
            calls.extend(shape.suspend_insts());
        }
        for call in calls {
            copy(body, Place::Before(call), local.into(), slot);
            let returned = after_call(body, call);
            copy(body, returned, slot, local.into());
        }
    }
}
