//! `coro-annotation-elide`: gives a coroutine's frame a place in its caller's, where the front end
//! has promised with `coro_elide_safe` that the caller outlives it. It is LLVM's
//! `CoroAnnotationElidePass`.
//!
//! ```text
//! call ptr @f(i32 %n) coro_elide_safe   =>   %frame = alloca [24 x i8], align 8
//!                                            call ptr @f.noalloc(i32 %n, ptr %frame)   ; inlined
//! ```

use corolit_ir::{Attr, AttrKind, Body, Dominators, Error, Global, Id, Inst, Module, Tail, Value};

use super::cost::CostModel;
use super::instance::{FrameAllocator, Layout, as_handle};
use super::obstacle::Obstacle;
use super::{drop_tail_markers, noalloc};
use crate::context::Context;
use crate::intrinsics::{CoroBegin, CoroId, View, is_presplit_id};
use crate::ipo::inline::inline_call;

const PASS: &str = "coro-annotation-elide";

/// A marked call whose frame is to be elided.
struct Site {
    call: Inst,
    ramp: Global,
    variant: Global,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Timing {
    Now,
    /// Where the ramp can be inlined, just do that, and leave the promise on its `coro.id` for a later
    /// `coro-elide<strict>`. That can often see when the frame dies, so that others share its bytes.
    Deferred,
}

pub(crate) fn run(
    module: &mut Module,
    caller: Global,
    context: &mut Context,
    timing: Timing,
) -> Result<(), Error> {
    if !module.is_presplit_coroutine(caller) || module.function_has(caller, AttrKind::OptNone) {
        return Ok(());
    }
    module.edit_body(caller, |module, body| {
        let mut sites = choose_sites(module, caller, body, context);
        if timing == Timing::Deferred {
            sites.retain(|site| !inline_and_mark(module, caller, body, site));
        }
        if sites.is_empty() {
            return;
        }
        drop_tail_markers(body, body.all_insts().collect());
        let mut allocator = FrameAllocator::new(body);
        for Site { call, ramp, variant, layout } in sites {
            let slot = allocator.allocate(module, body, layout);
            let frame = as_handle(module, body, slot);
            let may_inline = !body.call_has(module, call, AttrKind::NoInline);
            call_variant(module, body, call, variant, frame);
            if may_inline {
                // The frame is elided whether or not the variant can be inlined.
                let _ = inline_call(module, caller, body, call);
            }
            context.remark(PASS, || layout.describe(module, ramp, "elided", caller));
            context.count(PASS, "Number of frames elided", 1);
        }
    });
    Ok(())
}

/// Returns false, and changes nothing, if the ramp cannot be inlined.
fn inline_and_mark(module: &mut Module, caller: Global, body: &mut Body, site: &Site) -> bool {
    let first_new = body.inst_capacity();
    if body.call_has(module, site.call, AttrKind::NoInline)
        || inline_call(module, caller, body, site.call).is_err()
    {
        return false;
    }
    for inst in (first_new..body.inst_capacity()).map(Inst::from_index) {
        let id = CoroId::of(module, body, inst);
        if id.is_some_and(|id| module.as_global(id.coroutine(body)) == Some(site.ramp)) {
            body.edit_call(inst, |call| {
                call.attrs = module.edit_attributes(call.attrs, |all| {
                    all.function =
                        module.with_attrs(all.function, [Attr::Flag(AttrKind::CoroElideSafe)]);
                });
            });
        }
    }
    true
}

pub(super) fn remove_mark(module: &Module, body: &mut Body, call: Inst) {
    body.edit_call(call, |call| {
        call.attrs = module.edit_attributes(call.attrs, |all| {
            all.function = module.without_attrs(all.function, &[AttrKind::CoroElideSafe]);
        });
    });
}

fn choose_sites(module: &mut Module, caller: Global, body: &Body, context: &Context) -> Vec<Site> {
    let calls = marked_calls(module, body);
    if calls.is_empty() {
        return Vec::new();
    }
    let cost = CostModel::new(module, caller, body, context);
    let mut sites = Vec::new();
    for (call, ramp) in calls {
        let site =
            noalloc::variant_of(module, ramp).ok_or(Obstacle::NoRampToCopy).and_then(|variant| {
                let layout = Layout::of_parameter(module, variant, body.call_args(call).len());
                cost.allows(layout, body.block_of(call))?;
                Ok(Site { call, ramp, variant, layout })
            });
        match site {
            Ok(site) => sites.push(site),
            Err(obstacle) => context.missed(PASS, || {
                let name = |function| String::from_utf8_lossy(module.global_name(function));
                let why = obstacle.describe(module, body);
                format!("'{}' not elided in '{}': {why}", name(ramp), name(caller))
            }),
        }
    }
    sites
}

/// The marked calls and their callees. A call before the caller's own frame exists is left out.
fn marked_calls(module: &Module, body: &Body) -> Vec<(Inst, Global)> {
    let is_marked = |&call: &Inst| {
        body.op(call).as_call().is_some_and(|it| it.tail != Some(Tail::Must))
            && body.call_has(module, call, AttrKind::CoroElideSafe)
    };
    let mut calls: Vec<Inst> = body.all_insts().filter(is_marked).collect();
    let is_own = |begin: &CoroBegin| is_presplit_id(module, body, begin.id(body));
    if !calls.is_empty()
        && let Some(begin) = CoroBegin::all(module, body).into_iter().find(is_own)
    {
        let dominators = Dominators::new(body);
        calls.retain(|&call| dominators.precedes(body, begin.0, call));
    }
    calls.into_iter().filter_map(|call| Some((call, body.direct_callee(module, call)?))).collect()
}

fn call_variant(module: &Module, body: &mut Body, call: Inst, variant: Global, frame: Value) {
    let args = body.call_args(call);
    let rest = &body.operands(call)[1 + args.len()..];
    let operands = [&[module.address_of(variant).into()], args, &[frame], rest].concat();
    body.set_operands(call, &operands);
    body.edit_call(call, |call| {
        call.ty = module[variant].ty;
        call.arg_count += 1;
        call.tail = None;
    });
    remove_mark(module, body, call);
}
