//! The small steps of preparation. LLVM's are in `normalizeCoroutine`.

use corolit_ir::{Body, CastOp, Error, Inst, Intrinsic, Module, Op};

use crate::coro::llvm_compat;
use crate::coro::options::SplitOptions;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroSuspend, LifetimeMarker, View, intrinsic_calls};
use crate::utils::insertion::{split_after, start_block_at};

/// Removes the casts from `ptr` to `ptr` that typed pointers leave behind.
pub(super) fn remove_idle_casts(module: &Module, body: &mut Body) {
    let is_bitcast = |&inst: &Inst| matches!(body.op(inst), Op::Cast(CastOp::BitCast));
    for cast in body.all_insts().filter(is_bitcast).collect::<Vec<_>>() {
        if let &[operand] = body.operands(cast)
            && body.type_of(module, operand) == body.result_type(cast)
        {
            body.replace(cast, operand);
        }
    }
}

pub(super) fn refuse_indirect_branches(
    module: &Module,
    body: &Body,
    shape: &Shape,
) -> Result<(), Error> {
    let mut terminators = body.blocks().map(|block| body.terminator(block));
    match terminators.find(|&it| matches!(body.op(it), Op::IndirectBr)) {
        Some(jump) => {
            let cause =
                "the address of a block means nothing in the other parts of a split coroutine";
            Err(shape.refuse(module, body, jump, cause))
        }
        None => Ok(()),
    }
}

/// Replaces `coro.frame` by `coro.begin`, and points lifetime markers straight at their allocas. A
/// cast that only a marker needs would otherwise look like a pointer that is live across a suspend.
pub(super) fn simplify_operands(module: &Module, body: &mut Body, shape: &Shape) {
    for (call, intrinsic) in intrinsic_calls(module, body) {
        if intrinsic == Intrinsic::CoroFrame {
            body.replace(call, shape.begin());
        } else if intrinsic.is_lifetime_marker()
            && let Some(pointer) = LifetimeMarker(call).pointer(body)
        {
            let object = body.strip_pointer_casts(module, pointer);
            if body.type_of(module, object) == body.type_of(module, pointer) {
                LifetimeMarker(call).set_pointer(body, object);
            }
        }
    }
}

/// Gives each save, suspend and end a block of its own.
///
/// ```text
///                                         br label %CoroSuspend
///                                       CoroSuspend:
/// %r = call i8 @llvm.coro.suspend(..)     %r = call i8 @llvm.coro.suspend(..)
///                                   =>    br label %AfterCoroSuspend
///                                       AfterCoroSuspend:
/// switch i8 %r, ...                       switch i8 %r, ...
/// ```
pub(super) fn isolate_intrinsics(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    options: SplitOptions,
) {
    let isolate = |body: &mut Body, call, own_name, next_name| {
        start_block_at(body, call, options.llvm_name(own_name));
        split_after(body, call, options.llvm_name(next_name));
    };
    for suspend in &shape.suspends {
        if suspend.save != suspend.inst {
            isolate(body, suspend.save, "CoroSave", "AfterCoroSave");
        } else if options.mimics_llvm && CoroSuspend::of(module, body, suspend.inst).is_some() {
            llvm_compat::add_save_block(body, suspend.inst);
        }
        isolate(body, suspend.inst, "CoroSuspend", "AfterCoroSuspend");
    }
    for end in &shape.ends {
        isolate(body, end.0, "CoroEnd", "AfterCoroEnd");
    }
}
