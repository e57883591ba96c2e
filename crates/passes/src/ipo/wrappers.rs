//! The wrapper functions that `llvm.coro.await.suspend.*` calls. What one does with its awaiter
//! decides whether that must be in the frame.

use corolit_ir::{Attr, AttrKind, Body, Global, Inst, Intrinsic, Module};
use rustc_hash::FxHashMap;

use super::inline::compatible::governs_code;
use super::references::mentioned_by;

fn wrapper_of(module: &Module, body: &Body, inst: Inst) -> Option<Global> {
    use Intrinsic::*;
    let (CoroAwaitSuspendBool | CoroAwaitSuspendHandle | CoroAwaitSuspendVoid, &[_, _, wrapper]) =
        (body.intrinsic(module, inst)?, body.call_args(inst))
    else {
        return None;
    };
    module.as_global(wrapper).filter(|&it| module.as_function(it).is_some())
}

fn has_target(module: &Module, function: Global) -> bool {
    let attrs = module.function_attributes(function).function;
    ["target-cpu", "target-features"].iter().any(|key| module.string_attr(attrs, key).is_some())
}

/// Clang names no target for a wrapper, nor most other options of code generation, which keeps
/// `await_suspend` from being inlined into it. One that only its coroutine can call may be compiled
/// as that is.
pub(super) fn inherit_targets(module: &mut Module) {
    let mut owners = FxHashMap::default();
    for (coroutine, body) in module.bodies() {
        if module.is_presplit_coroutine(coroutine) && has_target(module, coroutine) {
            let wrappers = body.all_insts().filter_map(|inst| wrapper_of(module, body, inst));
            let is_open = |&it: &Global| module[it].linkage.is_local() && !has_target(module, it);
            owners.extend(wrappers.filter(is_open).map(|wrapper| (wrapper, coroutine)));
        }
    }
    if owners.is_empty() {
        return;
    }
    let strays = module.map_each(module.globals().collect(), |user| {
        let mut named = mentioned_by(module, user);
        named.retain(|global| owners.get(global).is_some_and(|&owner| owner != user));
        named
    });
    strays.iter().flatten().for_each(|wrapper| _ = owners.remove(wrapper));
    for (wrapper, coroutine) in owners {
        let options = module.attrs(module.function_attributes(coroutine).function);
        let options = options.iter().copied().filter(|&attr| governs_code(module, attr));
        let attrs = module.edit_attributes(module.function(wrapper).attrs, |all| {
            all.function = module.with_attrs(all.function, options);
        });
        module.function_mut(wrapper).attrs = attrs;
    }
}

/// The intrinsic does with the awaiter what its wrapper does.
pub(super) fn mark_borrowed_awaiters(module: &Module, body: &mut Body) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        if let Some(wrapper) = wrapper_of(module, body, inst)
            && module.has_attr(module.function_attributes(wrapper).param(0), AttrKind::NoCapture)
            && body.arg_attr(module, inst, 0, AttrKind::Captures).is_none()
        {
            body.edit_call(inst, |call| {
                call.attrs = module.edit_attributes(call.attrs, |all| {
                    let borrowed = [Attr::Flag(AttrKind::NoCapture)];
                    all.set_param(0, module.with_attrs(all.param(0), borrowed));
                });
            });
        }
    }
}
