//! `coro-cleanup`: lowers the intrinsics that were kept so that a frame could still be elided.

use corolit_ir::{
    AttrKind, Body, Cursor, Error, Flags, Global, GlobalKind, Inst, Intrinsic, Module, Place, Type,
};

use super::edit::fold_branches;

use super::shape::checked_calls;
use crate::pipeline::Options;
use crate::scalar::simplifycfg::Settings;

pub(crate) fn run(module: &mut Module) -> Result<(), Error> {
    let mut functions: Vec<Global> = module.bodies().map(|(function, _)| function).collect();
    functions.retain(|&function| {
        !module.is_presplit_coroutine(function) || module[function].linkage.is_local()
    });
    for replaced in module.edit_bodies(&functions, clean) {
        for (target, source) in replaced? {
            copy_context_size(module, target, source);
        }
    }
    Ok(())
}

/// Returns the async function pointers that must take their context size from another.
fn clean(
    module: &Module,
    function: Global,
    body: &mut Body,
) -> Result<Vec<(Global, Global)>, Error> {
    use Intrinsic::*;
    let (calls, mut resized) = (checked_calls(module, function, body)?, Vec::new());
    if calls.is_empty() {
        return Ok(resized);
    }
    for (inst, intrinsic) in calls {
        let args = body.call_args(inst);
        match intrinsic {
            CoroBegin | CoroFree => body.replace(inst, args[1]),
            CoroPrepareRetcon | CoroPrepareAsync => body.replace(inst, args[0]),
            CoroAlloc => body.replace(inst, module.bool(true)),
            CoroId | CoroIdRetcon | CoroIdRetconOnce | CoroIdAsync | CoroAsyncResume => {
                body.replace(inst, module.zero(body.result_type(inst)));
            }
            CoroSubfnAddr => load_part(module, body, inst),
            CoroAsyncSizeReplace => {
                resized.extend(module.as_global(args[0]).zip(module.as_global(args[1])));
                body.erase_with_poison(module, inst);
            }
            // A private coroutine that was never split is one that nothing calls.
            CoroEnd | CoroSuspendRetcon if module.is_presplit_coroutine(function) => {
                body.erase_with_poison(module, inst)
            }
            _ => {}
        }
    }
    match module.function_has(function, AttrKind::OptNone) {
        true => fold_branches(module, body),
        false => Settings::new(Options::default()).run(module, function, body),
    }
    Ok(resized)
}

/// Reads the resume or the destroy pointer from the start of a frame.
fn load_part(module: &Module, body: &mut Body, inst: Inst) {
    let &[frame, which, ..] = body.call_args(inst) else { return };
    let [zero, which] =
        [0, i128::from(!module.is_zero(which))].map(|index| module.int(Type::I32, index).into());

    let mut cursor = Cursor::new(module, body, Place::Before(inst));
    let address = cursor.gep(
        module.struct_type(&[Type::PTR; 2], false),
        Flags::INBOUNDS,
        &[frame, zero, which],
        "",
    );
    let part = cursor.load(Type::PTR, address, module.abi_align(Type::PTR), "");
    body.replace(inst, part);
}

fn copy_context_size(module: &mut Module, target: Global, source: Global) {
    let member =
        |global: Global, index| module.const_element(module[global].operands().next()?, index);
    let (Some(function), Some(size)) = (member(target, 0), member(source, 1)) else { return };
    if module[target].ty == module[source].ty && module.element_count(module[target].ty) == Some(2)
    {
        let resized = module.aggregate(module[target].ty, &[function, size]);
        if let GlobalKind::Variable(variable) = &mut module[target].kind {
            variable.initializer = Some(resized);
        }
    }
}
