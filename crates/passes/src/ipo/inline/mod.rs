//! `always-inline` and `inline`: which calls are replaced by the code of their callees.
//!
//! Both meet callees first, so the calls that inlining brings in have been judged already and are
//! not judged again. That also ends recursion. `inline` aims to make coroutine handles visible,
//! and leaves the rest to the optimiser that runs afterwards.

mod legal;
mod locations;
mod splice;
mod unwind;

use corolit_ir::{AttrKind, Body, Error, Global, Inst, Intrinsic, Module, Op};
use rustc_hash::FxHashSet;

use crate::Context;
pub(crate) use splice::inline_call;

/// The size in instructions up to which any callee is inlined.
const SMALL: usize = 50;
/// The same for a callee that starts, resumes or destroys a coroutine, which may allow an elision.
const WORTH_A_FRAME: usize = 400;
/// No caller grows past this size by choice.
const LARGE_CALLER: usize = 20_000;
/// Nor past this one on request: a chain of `alwaysinline` functions can double at each link.
const HUGE_CALLER: usize = 1 << 20;

pub(crate) fn always(module: &mut Module, context: &mut Context) -> Result<(), Error> {
    // Ordering the functions would cost more than the rest of this pass.
    if !module.mentions_attr(AttrKind::AlwaysInline) {
        return Ok(());
    }
    for caller in super::call_graph::bottom_up(module) {
        context.check_cancellation()?;
        context.enter(module, Some(caller));
        inline_calls(module, caller, context, false);
    }
    Ok(())
}

pub(crate) fn run(module: &mut Module, f: Global, context: &mut Context) -> Result<(), Error> {
    inline_calls(module, f, context, !module.function_has(f, AttrKind::OptNone));
    Ok(())
}

fn inline_calls(module: &mut Module, caller: Global, context: &mut Context, by_size: bool) {
    module.edit_body(caller, |module, body| {
        let site = |call| {
            let callee = body.direct_callee(module, call)?;
            let is_forced = body.call_has(module, call, AttrKind::AlwaysInline);
            let site = module.attributes(body.op(call).as_call()?.attrs).function;
            let is_barred = module.has_attr(site, AttrKind::NoInline)
                || module.function_has(callee, AttrKind::NoInline)
                    && !module.has_attr(site, AttrKind::AlwaysInline);
            let is_candidate = module.body(callee).is_some() && (is_forced || by_size);
            (is_candidate && !is_barred).then_some((call, callee, is_forced))
        };
        let sites: Vec<_> = body.all_insts().filter_map(site).collect();
        if sites.is_empty() {
            return;
        }
        let delicate = calls_that_may_lose_the_frame(module, body);
        let mut size = body.all_insts().count();
        // From the end, so that no instruction moves to a new block more than once.
        for (call, callee, is_forced) in sites.into_iter().rev() {
            let is_wanted = match is_forced {
                true => size < HUGE_CALLER,
                false => {
                    size < LARGE_CALLER
                        && !delicate.contains(&call)
                        && is_worthwhile(module, callee)
                        && legal::same_code_generation(module, caller, callee)
                }
            };
            if !is_wanted || !body.contains(call) {
                continue;
            }
            let before = body.inst_capacity();
            let outcome = inline_call(module, caller, body, call);
            size += body.inst_capacity() - before;
            let name = |function| String::from_utf8_lossy(module.global_name(function));
            let (callee, caller) = (name(callee), name(caller));
            match outcome {
                Ok(()) => {
                    context.remark("inline", || format!("'{callee}' inlined into '{caller}'"))
                }
                Err(why) => context
                    .missed("inline", || format!("'{callee}' not inlined into '{caller}': {why}")),
            }
        }
    });
}

fn is_worthwhile(module: &Module, callee: Global) -> bool {
    let Some(body) = module.body(callee) else { return false };
    let (mut size, mut limit) = (0, SMALL);
    for inst in body.all_insts() {
        match (body.op(inst), body.intrinsic(module, inst)) {
            (Op::Alloca(..), _) if !splice::is_static_alloca(module, body, inst) => return false,
            (Op::Alloca(..) | Op::Phi | Op::Gep(_) | Op::Cast(_) | Op::Unreachable, _) => {}
            (_, Some(marker)) if marker.is_lifetime_marker() => {}
            (_, Some(Intrinsic::CoroAlloc | Intrinsic::CoroSubfnAddr)) => limit = WORTH_A_FRAME,
            _ => size += 1,
        }
        if size > WORTH_A_FRAME {
            return false;
        }
    }
    size <= limit
}

/// The calls during which a coroutine's frame may be freed: those between a save and its suspend,
/// and those that get `coro.free`. Their code must not come to depend on the frame.
fn calls_that_may_lose_the_frame(module: &Module, body: &Body) -> FxHashSet<Inst> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::new());
    for inst in body.all_insts() {
        match body.intrinsic(module, inst) {
            Some(Intrinsic::CoroSave) if body.is_used(inst) => pending.push(inst),
            Some(Intrinsic::CoroFree) => found.extend(body.users(inst)),
            _ => {}
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(inst) = pending.pop() {
        if body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend) || !seen.insert(inst) {
            continue;
        }
        pending.extend(body.next(inst));
        if body.op(inst).is_terminator() {
            let unwind = body.unwind_target(inst);
            let onward = body.successors(body.block_of(inst)).filter(|&to| Some(to) != unwind);
            pending.extend(onward.filter_map(|block| body.first_inst(block)));
        }
    }
    found.extend(seen);
    found
}
