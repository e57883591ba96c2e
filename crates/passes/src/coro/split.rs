//! `coro-split`: turns a coroutine into a ramp, and parts that resume it from its frame.
//!
//! Coroutines are split side by side, while the module is shared. What that adds to the module is
//! installed afterwards, in order, so the result does not depend on the number of threads.

use corolit_ir::{AttrKind, Body, Error, Global, Intrinsic, Module};
use rustc_hash::FxHashSet;

use super::additions::Additions;
use super::early::name_coroutine;
use super::edit::drop_attributes;
use super::elide::annotation::noalloc_variant;
use super::frame::{Frame, Packing};
use super::normalize::{normalize, remove_idle_casts};
use super::shape::{Calls, Shape, checked_calls};
use super::untangle::untangle;
use super::{abi, detour, dynamic_allocas, ramp};
use crate::Context;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub packing: Packing,
    pub form: Form,
}

/// What the code of the ramp and the parts looks like. It does the same either way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// With the blocks, names and dead code that LLVM leaves, since tests match on them.
    AsLlvm,
    /// With nothing but what runs.
    Lean,
}

impl Form {
    /// The name of a block that only LLVM's form keeps.
    pub(super) fn name(self, name: &str) -> &str {
        if self == Self::AsLlvm { name } else { "" }
    }
}

/// What is known of a coroutine once it is split.
#[derive(Default)]
struct Outcome {
    additions: Additions,
    /// The frame's size and alignment.
    layout: Option<(u64, u64)>,
    explanation: Option<String>,
    /// The locals whose address escapes before `coro.begin`.
    lent: Vec<String>,
}

/// Splits those of `functions` that are coroutines.
pub(crate) fn run(
    module: &mut Module,
    functions: &[Global],
    settings: Settings,
    context: &mut Context,
) -> Result<(), Error> {
    let mut coroutines = functions.to_vec();
    coroutines.retain(|&function| module.is_presplit_coroutine(function));
    for &function in &coroutines {
        if is_lent_a_frame(module, function, context) {
            // The variant that takes its frame from the caller is found by the name in the id.
            module.edit_body(function, |module, body| name_coroutine(module, function, body));
        }
        module.set_presplit_coroutine(function, false);
    }
    let outcomes = module.edit_bodies(&coroutines, |module, function, body| {
        context.check_cancellation()?;
        split(module, function, body, settings, context)
    });
    for (function, outcome) in coroutines.into_iter().zip(outcomes) {
        install(module, function, outcome?, context);
    }
    Ok(())
}

fn split(
    module: &Module,
    function: Global,
    body: &mut Body,
    settings: Settings,
    context: &Context,
) -> Result<Outcome, Error> {
    body.reserve(2 * body.inst_capacity(), 4 * body.block_capacity());
    detour::remove_unreachable_blocks(module, body);
    let calls = checked_calls(module, function, body)?;
    remove_idle_casts(module, body);
    let Some(mut shape) = Shape::find(module, function, body, &calls)? else {
        lower_frame_queries(module, body, &calls, 0, 1);
        ramp::lower_leftovers(module, body);
        return Ok(Outcome::default());
    };
    if untangle(module, body, &shape)? {
        return split(module, function, body, settings, context);
    }
    let mut abi = abi::of(module, body, &shape)?;
    abi.prepare(module, body, &mut shape);
    let edges = normalize(module, body, &mut shape, settings.form)?;
    dynamic_allocas::lower(module, body, &shape, abi.heap())?;
    let mut frame = Frame::build(module, body, &shape, &*abi, settings, context.explain_frames)?;

    let explanation = context.explain_frames.then(|| frame.plan.explain(module, body));
    let lent = frame.lent_early().map(|local| module.display_value(body, local)).collect();
    let (size, align) = (frame.plan.size, frame.plan.align.bytes());
    frame.settle(module, body, &shape, &edges);
    lower_frame_queries(module, body, &calls, size, align);
    let mut additions = abi.split(module, body, &shape, &mut frame)?;
    additions.nodes.extend(frame.description.into_iter().flat_map(|description| description.nodes));
    // Most of the coroutine has gone from the ramp. Glue refers to its calls by their ids.
    if additions.glue.is_empty() {
        body.compact()
    } else {
        body.shrink_to_fit()
    }
    Ok(Outcome { additions, layout: Some((size, align)), explanation, lent })
}

fn install(module: &mut Module, function: Global, outcome: Outcome, context: &mut Context) {
    context.enter(module, Some(function));
    let name = || String::from_utf8_lossy(module.global_name(function));
    outcome.explanation.into_iter().for_each(|text| context.explain(text));
    if let Some((size, align)) = outcome.layout {
        let text = || format!("Split '{}' (frame_size={size}, align={align})", name());
        context.remark("coro-split", text);
    }
    for local in outcome.lent {
        let cause = "escapes before coro.begin, and that copy does not follow it into the frame";
        context.missed("coro-split", || format!("in '{}', the address {local} {cause}", name()));
    }

    let mut parts = outcome.additions.install(module, function);
    // Once the ramp has returned, its pointer arguments live on in the frame.
    drop_attributes(module, function, &[AttrKind::NoAlias]);
    if let Some(&last) = parts.last()
        && is_lent_a_frame(module, function, context)
        && !module.function_has(function, AttrKind::NoInline)
        && let Some(variant) = noalloc_variant(module, function)
    {
        module.move_global_after(variant, last);
        parts.push(variant);
    }
    context.add_functions(&parts);
}

/// Whether a `coro_elide_safe` call names the function.
fn is_lent_a_frame(module: &Module, function: Global, context: &mut Context) -> bool {
    let callees_in = |(_, body): (Global, &Body)| -> Vec<Global> {
        let is_safe = |&inst: &_| {
            body.op(inst).as_call().is_some()
                && body.call_has(module, inst, AttrKind::CoroElideSafe)
        };
        body.all_insts().filter(is_safe).filter_map(|it| body.direct_callee(module, it)).collect()
    };
    let find = || -> FxHashSet<Global> {
        let bodies =
            module.mentions_attr(AttrKind::CoroElideSafe).then(|| module.bodies().collect());
        module.map_each(bodies.unwrap_or_default(), callees_in).into_iter().flatten().collect()
    };
    context.elide_safe_callees.get_or_insert_with(find).contains(&function)
}

fn lower_frame_queries(module: &Module, body: &mut Body, calls: &Calls, size: u64, align: u64) {
    for &(call, intrinsic) in calls {
        let answer = match intrinsic {
            Intrinsic::CoroSize => size,
            Intrinsic::CoroAlign => align,
            _ => continue,
        };
        body.replace(call, module.int(body.result_type(call), answer.into()));
    }
}
