//! `coro-split`: turns a coroutine into a ramp, and parts that resume it from its frame.

use corolit_ir::{AttrKind, Body, Error, Global, Intrinsic, Module};

use rustc_hash::FxHashSet;

use super::abi;
use super::early::name_coroutine;
use super::edit::{drop_attributes, fold_branches};
use super::elide::annotation::noalloc_variant;
use super::frame::{Frame, Packing};
use super::normalize::{lower_dynamic_allocas, normalize, pin_phi_edges, remove_idle_casts};
use super::shape::{Shape, check_calls};
use crate::Context;

pub(crate) fn run(
    module: &mut Module,
    function: Global,
    packing: Packing,
    context: &mut Context,
) -> Result<(), Error> {
    if !module.is_presplit_coroutine(function) {
        return Ok(());
    }
    let is_lent_a_frame = context
        .elide_safe_callees
        .get_or_insert_with(|| elide_safe_callees(module))
        .contains(&function);
    if is_lent_a_frame {
        // The variant that takes its frame from the caller is found by the name in the id.
        module.edit_body(function, |module, body| name_coroutine(module, function, body));
    }
    module.set_presplit_coroutine(function, false);
    let mut parts = module
        .edit_body(function, |module, body| split(module, function, body, packing, context))?;
    // Once the ramp has returned, its pointer arguments live on in the frame.
    drop_attributes(module, function, &[AttrKind::NoAlias]);
    if let Some(&last) = parts
        .last()
        .filter(|_| is_lent_a_frame && !module.function_has(function, AttrKind::NoInline))
        && let Some(variant) = noalloc_variant(module, function)
    {
        module.move_global_after(variant, last);
        parts.push(variant);
    }
    context.add_functions(&parts);
    Ok(())
}

fn elide_safe_callees(module: &Module) -> FxHashSet<Global> {
    let mut callees = FxHashSet::default();
    for (_, body) in module.bodies() {
        let calls = body.all_insts().filter(|&inst| {
            body.op(inst).as_call().is_some()
                && body.call_has(module, inst, AttrKind::CoroElideSafe)
        });
        callees.extend(calls.filter_map(|call| body.direct_callee(module, call)));
    }
    callees
}

fn split(
    module: &mut Module,
    function: Global,
    body: &mut Body,
    packing: Packing,
    context: &mut Context,
) -> Result<Vec<Global>, Error> {
    body.remove_unreachable_blocks(module);
    check_calls(module, function, body)?;
    remove_idle_casts(module, body);
    let Some(mut shape) = Shape::find(module, function, body)? else {
        lower_frame_queries(module, body, 0, 1);
        lower_leftovers(module, body);
        return Ok(Vec::new());
    };
    let mut abi = abi::of(module, body, &shape)?;
    abi.prepare(module, body, &mut shape);
    let edges = normalize(module, body, &mut shape)?;
    lower_dynamic_allocas(module, body, &shape, abi.heap())?;
    let mut frame = Frame::build(module, body, &shape, &*abi, packing, context)?;
    if packing != Packing::Tight {
        pin_phi_edges(module, body, &edges);
    }
    let (size, align) = (frame.plan.size, frame.plan.align.bytes());

    context.remark("coro-split", || {
        let name = String::from_utf8_lossy(module.global_name(function));
        format!("Split '{name}' (frame_size={size}, align={align})")
    });

    lower_frame_queries(module, body, size, align);
    let parts = abi.split(module, body, &shape, &mut frame)?;
    lower_leftovers(module, body);
    fold_branches(module, body);
    body.shrink_to_fit();
    Ok(parts)
}

fn lower_frame_queries(module: &Module, body: &mut Body, size: u64, align: u64) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        let answer = match body.intrinsic(module, inst) {
            Some(Intrinsic::CoroSize) => size,
            Some(Intrinsic::CoroAlign) => align,
            _ => continue,
        };
        body.replace(inst, module.int(body.result_type(inst), answer.into()));
    }
}

/// What the intrinsics that are left mean in the ramp.
fn lower_leftovers(module: &Module, body: &mut Body) {
    use Intrinsic::*;
    for inst in body.all_insts().collect::<Vec<_>>() {
        match body.intrinsic(module, inst) {
            Some(CoroIsInRamp) => body.replace(inst, module.bool(true)),
            Some(CoroEnd | CoroEndAsync) if body.is_used(inst) => {
                body.replace(inst, module.bool(false))
            }
            Some(CoroEnd | CoroEndAsync | CoroEndResults | CoroSave | CoroFrame) => {
                body.erase_with_poison(module, inst)
            }
            _ => {}
        }
    }
}
