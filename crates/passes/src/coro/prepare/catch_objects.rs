//! Copies the object of a `catchpad` that is read after a suspend.
//!
//! The unwinder writes the object at an offset from the stack pointer, so it cannot be in the
//! frame. It gets a slot of its own, and the handler copies it to the local, which then can be.
//!
//! ```text
//! %pad = catchpad within %s [.., ptr %e]   =>   %pad = catchpad within %s [.., ptr %e.caught]
//!                                               ; copy %e.caught to %e
//! ```
//!
//! An object whose address is handed out may point to itself, so it is not copied. If it then has
//! to cross a suspend, the classification of allocas refuses the coroutine.

use corolit_ir::{Body, Inst, Module, Op, Place, Type, Use};

use crate::analysis::pointer_uses::{PointerUses, UseKind};
use crate::analysis::reachability::{Budget, Walk};
use crate::coro::shape::Shape;
use crate::utils::addresses::Move;

pub(super) fn copy_those_that_cross(module: &Module, body: &mut Body, shape: &Shape) {
    if module.function(shape.function).personality.is_none() {
        return;
    }
    let pads = body.blocks().map(|block| body.first_non_phi(block));
    let pads: Vec<Inst> = pads.filter(|&pad| matches!(body.op(pad), Op::CatchPad)).collect();
    let budget = Budget::shared_by(pads.len());
    for pad in pads {
        for index in 0..body.operands(pad).len() {
            let Some(object) = body.operand(pad, index).as_inst() else { continue };
            if body.alloca_size(module, object).is_some()
                && is_read_after_suspend(module, body, object, budget)
            {
                copy(module, body, object, Use { user: pad, index });
            }
        }
    }
}

/// False for an object whose address is handed out.
fn is_read_after_suspend(module: &Module, body: &Body, object: Inst, budget: Budget) -> bool {
    let mut pads = Vec::new();
    let mut reads = Vec::new();
    for used in PointerUses::of(module, body, object).uses {
        let user = used.operand.user;
        match used.kind {
            _ if matches!(body.op(user), Op::CatchPad) => pads.push(user),
            UseKind::Read | UseKind::Modify => reads.push(user),
            UseKind::Store | UseKind::Escape => return false,
            _ => {}
        }
    }
    let Some(live) = Walk::backward(body).until(&pads).bounded_from(&reads, budget) else {
        return true;
    };
    let is_suspend = |&inst: &Inst| body.intrinsic(module, inst).is_some_and(|it| it.is_suspend());
    live.insts(body).iter().any(is_suspend)
}

fn copy(module: &Module, body: &mut Body, object: Inst, operand: Use) {
    let Op::Alloca(element, align) = body.op(object) else { return };
    let size = body.alloca_size(module, object).unwrap_or(0);
    let is_single = size == module.alloc_size(element);
    let ty = if is_single { element } else { module.array_type(Type::I8, size) };
    let caught = body.duplicate(object);
    body.place(caught, Place::Start(body.entry()));
    body.set_name(caught, body.name_with(object, ".caught"));
    body.set_operand(operand.user, operand.index, caught);
    let copy = Move { from: caught.into(), to: object.into() };
    copy.copy(module, body, Place::After(operand.user), ty, align);
}
