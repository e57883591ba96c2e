//! `coro-cleanup`: lowers the intrinsics that were kept so that a frame could still be elided. It is
//! LLVM's `CoroCleanupPass`.
//!
//! ```text
//! call i1 @llvm.coro.alloc(token %id)                      true
//! call ptr @llvm.coro.begin(token %id, ptr %memory)   =>   %memory
//! call ptr @llvm.coro.free(token %id, ptr %h)              %h
//! call ptr @llvm.coro.subfn.addr(ptr %h, i8 0)             load ptr, ptr %h
//! ```

use corolit_ir::{
    AttrKind, Body, Cursor, Error, Flags, Global, GlobalKind, Intrinsic, Module, Place, Type,
};

use super::handle;
use super::validate::coroutine_calls;
use corolit_tool::Cancellation;

use crate::intrinsics::{
    AsyncFunctionPointer, CoroAsyncSizeReplace, CoroBegin, CoroFree, CoroPrepare, CoroSubfnAddr,
    Subfn,
};
use crate::options::Options;
use crate::scalar::simplifycfg;
use crate::utils::branches::fold_constant_branches;

/// An async function pointer that must take its context size from another.
struct Resize {
    target: Global,
    source: Global,
}

pub(crate) fn run(module: &mut Module) -> Result<(), Error> {
    let mut functions: Vec<Global> = module.bodies().map(|(function, _)| function).collect();
    functions.retain(|&function| {
        !module.is_presplit_coroutine(function) || module[function].linkage.is_local()
    });
    for resizes in module.edit_bodies(&functions, clean) {
        for resize in resizes? {
            resize.apply(module);
        }
    }
    Ok(())
}

fn clean(module: &Module, function: Global, body: &mut Body) -> Result<Vec<Resize>, Error> {
    let calls = coroutine_calls(module, function, body)?;
    let mut resizes = Vec::new();
    if calls.is_empty() {
        return Ok(resizes);
    }
    for (call, intrinsic) in calls {
        match intrinsic {
            Intrinsic::CoroAlloc => body.replace(call, module.bool(true)),
            Intrinsic::CoroBegin => body.replace(call, CoroBegin(call).memory(body)),
            Intrinsic::CoroFree => body.replace(call, CoroFree(call).handle(body)),
            Intrinsic::CoroDead => body.erase(call),
            Intrinsic::CoroSubfnAddr => load_subfn(module, body, CoroSubfnAddr(call)),
            Intrinsic::CoroPrepareRetcon | Intrinsic::CoroPrepareAsync => {
                body.replace(call, CoroPrepare(call).function(body));
            }
            Intrinsic::CoroId
            | Intrinsic::CoroIdRetcon
            | Intrinsic::CoroIdRetconOnce
            | Intrinsic::CoroIdAsync
            | Intrinsic::CoroAsyncResume => body.replace(call, module.zero(body.result_type(call))),
            Intrinsic::CoroAsyncSizeReplace => {
                resizes.extend(Resize::of(module, body, CoroAsyncSizeReplace(call)));
                body.erase(call);
            }
            // A private coroutine that was never split is one that nothing calls.
            Intrinsic::CoroEnd | Intrinsic::CoroSuspendRetcon
                if module.is_presplit_coroutine(function) =>
            {
                body.erase_with_poison(module, call);
            }
            _ => {}
        }
    }
    if module.function_has(function, AttrKind::OptNone) {
        fold_constant_branches(module, body);
    } else {
        let settings = simplifycfg::Settings::new(Options::default());
        settings.simplify_body(&Cancellation::default(), module, function, body);
    }
    Ok(resizes)
}

fn load_subfn(module: &Module, body: &mut Body, fetch: CoroSubfnAddr) {
    let frame = fetch.handle(body);
    let subfn = fetch.subfn(module, body).unwrap_or(Subfn::Destroy);
    let ty = handle::function_pointer(module);
    let mut cursor = Cursor::new(module, body, Place::Before(fetch.0));
    let operands =
        [frame, module.zero(Type::I32).into(), module.int(Type::I32, subfn as i128).into()];
    let address = cursor.gep(module.struct_type(&[ty; 2], false), Flags::INBOUNDS, &operands, "");
    let function = cursor.load(ty, address, module.abi_align(ty), "");
    handle::resolve(module, body, fetch, function.into());
}

impl Resize {
    fn of(module: &Module, body: &Body, call: CoroAsyncSizeReplace) -> Option<Self> {
        Some(Self {
            target: module.as_global(call.target(body))?,
            source: module.as_global(call.source(body))?,
        })
    }

    fn apply(self, module: &mut Module) {
        let Some(target) = AsyncFunctionPointer::of(module, self.target) else { return };
        let Some(source) = AsyncFunctionPointer::of(module, self.source) else { return };
        if module.const_type(target.context_size) != module.const_type(source.context_size) {
            return;
        }
        let resized = target.with_context_size(module, source.context_size);
        if let GlobalKind::Variable(variable) = &mut module[self.target].kind {
            variable.initializer = Some(resized);
        }
    }
}
