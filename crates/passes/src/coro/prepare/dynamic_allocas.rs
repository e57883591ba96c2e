//! Lowers `llvm.coro.alloca.*`, by which a coroutine gets memory of run-time size. LLVM does this in
//! `lowerLocalAllocas` and `lowerNonLocalAlloca`.
//!
//! ```text
//! %t = call token @llvm.coro.alloca.alloc(i64 %n, i32 8)      %top = call ptr @llvm.stacksave()
//! %p = call ptr @llvm.coro.alloca.get(token %t)          =>   %p = alloca i8, i64 %n, align 8
//! call void @llvm.coro.alloca.free(token %t)                  call void @llvm.stackrestore(ptr %top)
//! ```
//!
//! With a suspend in between, the memory comes from the ABI's allocator instead.

use corolit_ir::{
    Body, CastOp, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Place, Type, Value,
};

use crate::analysis::reachability::Walk;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroAllocaAlloc, View, as_align, users_of};
use crate::utils::memory::stack_intrinsics;

/// The functions by which an ABI gets memory and gives it back.
#[derive(Clone, Copy)]
pub(in crate::coro) struct Heap {
    pub allocator: Global,
    pub deallocator: Global,
}

impl Heap {
    /// Calls the allocator, whose parameter may be of any width.
    pub fn allocate(self, cursor: &mut Cursor<'_>, size: Value) -> Inst {
        let module = cursor.module;
        let from = cursor.type_of(size);
        let to = module.signature(module[self.allocator].ty).params[0];
        let size = match module.as_u64(size) {
            Some(constant) => module.int(to, constant.into()).into(),
            None if from == to => size,
            None if module.int_bits(from) < module.int_bits(to) => {
                cursor.cast(CastOp::ZExt, size, to, "").into()
            }
            None => cursor.cast(CastOp::Trunc, size, to, "").into(),
        };
        cursor.call_function(self.allocator, &[size], "")
    }
}

pub(super) fn lower(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    heap: Option<Heap>,
) -> Result<(), Error> {
    for alloc in CoroAllocaAlloc::all(module, body) {
        let frees = users_of(module, body, alloc.0, Intrinsic::CoroAllocaFree);
        let (size, align) = (alloc.size(body), alloc.align(body));
        let held = Walk::forward(body).until(&frees).from(&[alloc.0]);
        let crosses = held.runs().any(|run| {
            // A suspend is alone in its block.
            body.intrinsic(module, run.first).is_some_and(Intrinsic::is_suspend)
        });
        let memory = if crosses {
            let cause = "this memory is live across a suspend, and the ABI has no allocator for it";
            let heap = heap.ok_or_else(|| shape.refuse(module, body, alloc.0, cause))?;
            let memory =
                heap.allocate(&mut Cursor::new(module, body, Place::Before(alloc.0)), size);
            call_before_each(module, body, &frees, heap.deallocator, memory.into());
            memory
        } else {
            let [save, restore] = stack_intrinsics(module);
            let align = as_align(module, align).unwrap_or_default();
            let mut cursor = Cursor::new(module, body, Place::Before(alloc.0));
            let top = cursor.call_function(save, &[], "");
            let memory = cursor.emit(Op::Alloca(Type::I8, align), Type::PTR, &[size], "");
            call_before_each(module, body, &frees, restore, top.into());
            memory
        };
        for get in users_of(module, body, alloc.0, Intrinsic::CoroAllocaGet) {
            body.replace(get, memory);
        }
        for free in frees {
            body.erase(free);
        }
        body.erase_with_poison(module, alloc.0);
    }
    Ok(())
}

fn call_before_each(module: &Module, body: &mut Body, places: &[Inst], callee: Global, arg: Value) {
    for &place in places {
        Cursor::new(module, body, Place::Before(place)).call_function(callee, &[arg], "");
    }
}
