//! Lowers `llvm.coro.alloca.*`, by which a coroutine gets memory of run-time size.

use corolit_ir::{
    Align, Body, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Place, Type, Value,
};

use super::abi::allocate;
use super::frame::Walk;
use super::shape::{Shape, calls_of, users_of};
use crate::memory::stack_intrinsics;

/// The memory is on the stack, unless it outlives a suspend. Then the ABI's `heap` provides it.
pub(super) fn lower(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    heap: Option<[Global; 2]>,
) -> Result<(), Error> {
    for alloc in calls_of(module, body, Intrinsic::CoroAllocaAlloc) {
        let frees = users_of(module, body, alloc, Intrinsic::CoroAllocaFree);
        let &[size, align, ..] = body.call_args(alloc) else { continue };
        let held = Walk::forward(body, &[alloc], &frees);
        let memory = if shape.suspends.iter().any(|suspend| held.contains(body, suspend.inst)) {
            let cause = "this memory is live across a suspend, and the ABI has no allocator for it";
            let [allocator, deallocator] =
                heap.ok_or_else(|| module.error_at(shape.function, body, alloc, cause))?;
            let mut cursor = Cursor::new(module, body, Place::Before(alloc));
            let memory = allocate(&mut cursor, allocator, size);
            call_before_each(module, body, &frees, deallocator, memory.into());
            memory
        } else {
            let [save, restore] = stack_intrinsics(module);
            let align = module.as_u64(align).and_then(Align::new).unwrap_or_default();
            let mut cursor = Cursor::new(module, body, Place::Before(alloc));
            let top = cursor.call_function(save, &[], "");
            let memory = cursor.emit(Op::Alloca(Type::I8, align), Type::PTR, &[size], "");
            call_before_each(module, body, &frees, restore, top.into());
            memory
        };
        for get in users_of(module, body, alloc, Intrinsic::CoroAllocaGet) {
            body.replace(get, memory);
        }
        frees.into_iter().for_each(|free| body.erase(free));
        body.erase_with_poison(module, alloc);
    }
    Ok(())
}

fn call_before_each(module: &Module, body: &mut Body, places: &[Inst], callee: Global, arg: Value) {
    for &place in places {
        Cursor::new(module, body, Place::Before(place)).call_function(callee, &[arg], "");
    }
}
