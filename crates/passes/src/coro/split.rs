//! `coro-split`: turns a coroutine into a *ramp*, which runs until the first suspend, and *parts*
//! that go on from the frame. It is LLVM's `CoroSplitPass`.
//!
//! ```text
//! define ptr @f(i32 %n) presplitcoroutine {     define ptr @f(i32 %n) {
//!   %h = call ptr @llvm.coro.begin(..)            %h = call ptr @llvm.coro.begin(..)
//!   call i8 @llvm.coro.suspend(..)                store ptr @f.resume, ptr %h
//!   ; if resumed:                          =>     store i32 %n, ptr %n.spill.addr
//!   call void @use(i32 %n)                        ret ptr %h
//!   ...                                         }
//! }                                             define void @f.resume(ptr %h) {
//!                                                 %n.reload = load i32, ptr %n.reload.addr
//!                                                 call void @use(i32 %n.reload)
//!                                                 ...
//!                                               }
//! ```
//!
//! Coroutines are split side by side, while the module is shared. What that adds to the module is
//! installed afterwards, in order, so the result does not depend on the number of threads.

use corolit_ir::{AttrKind, Body, Error, Global, Intrinsic, Module};

use super::abi::{self, Additions};
use super::build_frame::FrameBuilder;
use super::early::name_coroutine;
use super::elide::noalloc;
use super::frame::report::FrameReport;
use super::options::SplitOptions;
use super::prepare;
use super::trace::Trace;
use crate::context::Context;
use crate::intrinsics::intrinsic_calls;
use crate::utils::attributes::drop_attribute;

const PASS: &str = "coro-split";

/// What is known of a coroutine once it is split.
struct Outcome {
    additions: Additions,
    size: u64,
    align: u64,
    report: Option<FrameReport>,
    /// The names of the locals whose address escapes before `coro.begin`.
    early_escapes: Vec<String>,
}

/// Splits those of `functions` that are coroutines.
pub(crate) fn run(
    module: &mut Module,
    functions: &[Global],
    options: SplitOptions,
    context: &mut Context,
) -> Result<(), Error> {
    let mut coroutines = functions.to_vec();
    coroutines.retain(|&function| module.is_presplit_coroutine(function));
    for &function in &coroutines {
        if noalloc::is_wanted(module, function, context) {
            module.edit_body(function, |module, body| name_coroutine(module, function, body));
        }
        module.set_presplit_coroutine(function, false);
    }
    let wants_report = context.explain_frames || context.keeps_reports;
    let results = module.edit_bodies(&coroutines, |module, function, body| {
        let mut trace = Trace::new(module, function, context);
        let outcome = split(module, function, body, options, wants_report, &mut trace);
        (trace.text, outcome)
    });
    for (function, (trace, outcome)) in coroutines.into_iter().zip(results) {
        if let Some(text) = trace {
            context.debug(&text);
        }
        if let Some(outcome) = outcome? {
            install(module, function, outcome, context);
        }
    }
    Ok(())
}

/// `None` if nothing was left of the coroutine to split.
fn split(
    module: &Module,
    function: Global,
    body: &mut Body,
    options: SplitOptions,
    wants_report: bool,
    trace: &mut Trace<'_>,
) -> Result<Option<Outcome>, Error> {
    body.reserve(2 * body.inst_capacity(), 4 * body.block_capacity());
    let Some(mut shape) = prepare::find_shape(module, function, body)? else {
        answer_frame_queries(module, body, 0, 1);
        abi::lower_in_ramp(module, body);
        return Ok(None);
    };
    let mut abi = abi::of(module, body, &shape, options)?;
    prepare::merge_begins(module, body, &mut shape);
    abi.prepare(module, body, &mut shape);
    let blocks = prepare::run(module, body, &shape, abi.heap(), options)?;
    trace.after("preparation", body)?;

    let lists_suspends = wants_report || trace.text.is_some();
    let builder = FrameBuilder { module, shape: &shape, abi: &*abi, options, lists_suspends };
    let mut frame = builder.build(body, blocks, trace)?;
    let report = || FrameReport::of(module, function, body, &frame.plan);
    trace.section(&"frame", |_| report().to_string());
    let report = wants_report.then(report);
    let early_escapes =
        frame.early_escapes.iter().map(|it| module.display_value(body, it.stack)).collect();
    let (size, align) = (frame.plan.size, frame.plan.align.bytes());
    answer_frame_queries(module, body, size, align);

    let additions = abi.split(module, body, &shape, &mut frame)?;
    trace.after("cloning the parts", body)?;
    additions.release_memory_of_ramp(body);
    Ok(Some(Outcome { additions, size, align, report, early_escapes }))
}

/// Replaces `llvm.coro.size` and `llvm.coro.align`.
fn answer_frame_queries(module: &Module, body: &mut Body, size: u64, align: u64) {
    for (call, intrinsic) in intrinsic_calls(module, body) {
        let answer = match intrinsic {
            Intrinsic::CoroSize => size,
            Intrinsic::CoroAlign => align,
            _ => continue,
        };
        body.replace(call, module.int(body.result_type(call), answer.into()));
    }
}

fn install(module: &mut Module, function: Global, outcome: Outcome, context: &mut Context) {
    let Outcome { additions, size, align, report, early_escapes } = outcome;
    context.enter(module, Some(function));
    let name = || String::from_utf8_lossy(module.global_name(function));
    if let Some(report) = report {
        if context.explain_frames {
            context.debug(report.to_string());
        }
        context.report(|| report);
    }
    context.remark(PASS, || format!("Split '{}' (frame_size={size}, align={align})", name()));
    for local in early_escapes {
        let cause = "escapes before coro.begin, and that copy does not follow it into the frame";
        context.missed(PASS, || format!("in '{}', the address {local} {cause}", name()));
    }
    context.count(PASS, "Number of coroutines split", 1);
    context.count(PASS, "Total bytes of frames", size as usize);

    let mut parts = additions.install(module, function);
    // Once the ramp has returned, its pointer arguments live on in the frame.
    drop_attribute(module, function, AttrKind::NoAlias);
    if let Some(&last) = parts.last()
        && noalloc::is_wanted(module, function, context)
        && !module.function_has(function, AttrKind::NoInline)
        && let Some(variant) = noalloc::variant_of(module, function)
    {
        module.move_global_after(variant, last);
        parts.push(variant);
    }
    context.add_functions(&parts);
}
