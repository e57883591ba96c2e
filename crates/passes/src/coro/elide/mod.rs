//! `coro-elide`: moves the frame of a coroutine whose ramp was inlined to its caller's stack.
//!
//! It does so when the frame is destroyed on every path before the caller's stack goes away and
//! before the same site runs again; `paths` decides that. Either way, resuming a known handle
//! becomes a direct call.

pub(crate) mod annotation;
mod instance;
mod paths;
mod unwinding;

use corolit_ir::{AttrKind, Body, Error, Global, Inst, Intrinsic, Module, Op, Place, Tail};

use crate::Context;
use crate::escape::Escapes;
use crate::memory::mark_lifetime;
use instance::{Instance, Part};

/// What a function that is given a handle is taken to do with it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Callees {
    /// It keeps no copy. LLVM assumes this, and its tests expect it.
    Borrow,
    /// Whatever its attributes allow.
    MayKeep,
}

pub(crate) fn run(
    module: &mut Module,
    caller: Global,
    context: &mut Context,
    callees: Callees,
) -> Result<(), Error> {
    if module.function_has(caller, AttrKind::OptNone) {
        return Ok(());
    }
    module.edit_body(caller, |module, body| {
        let instances = body.all_insts().filter_map(|inst| Instance::of(module, body, inst));
        let instances: Vec<Instance> = instances.filter(|it| it.coroutine != caller).collect();
        let mut any_call_reaches_a_frame = false;
        for instance in instances {
            instance.expose_handle(module, body);
            instance.devirtualize(module, body, Part::Resume);
            let handles = instance.begins.iter().map(|&begin| begin.into());
            let mut escapes = Escapes::of(module, body, handles);
            if callees == Callees::Borrow {
                escapes.sites.retain(|&site| body.op(site).as_call().is_none());
            }
            let verdict = paths::check(module, caller, body, &instance, &escapes, callees);
            let describe = |module: &Module, verb| instance.describe(module, verb, caller);
            match verdict {
                Ok(destroys) => {
                    any_call_reaches_a_frame |= callees == Callees::MayKeep
                        || !escapes.sites.is_empty()
                        || context.without_alias_analysis;
                    drop_tail_markers(body, Some(&escapes));
                    move_to_stack(module, body, &instance, &destroys, callees);
                    context.remark("coro-elide", || describe(module, "elided"));
                }
                Err(why) => {
                    // An indirect destroy stays right if a caller further out elides the frame.
                    if callees == Callees::Borrow {
                        instance.devirtualize(module, body, Part::Destroy);
                    }
                    context.missed("coro-elide", || {
                        format!("{}: {why}", describe(module, "not elided"))
                    });
                }
            }
        }
        if any_call_reaches_a_frame {
            drop_tail_markers(body, None);
        }
    });
    Ok(())
}

/// A `tail` call promises to leave the caller's stack alone. With `only`, the calls that are not
/// given a pointer into the frame still do.
fn drop_tail_markers(body: &mut Body, only: Option<&Escapes>) {
    let calls: Vec<Inst> = match only {
        Some(escapes) => escapes.aliases.iter().flat_map(|&alias| body.users(alias)).collect(),
        None => body.all_insts().collect(),
    };
    for call in calls {
        body.edit_call(call, |call| call.tail = call.tail.filter(|&tail| tail != Tail::May));
    }
}

fn move_to_stack(
    module: &mut Module,
    body: &mut Body,
    instance: &Instance,
    destroys: &[Inst],
    callees: Callees,
) {
    let (local, frame) = instance.layout.allocate(module, body, callees == Callees::Borrow);
    if callees == Callees::MayKeep {
        // With its lifetime known, the frame can share bytes in a caller that is a coroutine.
        for &begin in &instance.begins {
            mark_lifetime(module, body, Place::Before(begin), Intrinsic::LifetimeStart, local);
        }
        for &destroy in destroys {
            let place = match body.op(destroy) {
                Op::Call(_) => Place::After(destroy),
                _ => Place::Start(body.split_edge(destroy, body.operands(destroy).len() - 2, "")),
            };
            mark_lifetime(module, body, place, Intrinsic::LifetimeEnd, local);
        }
    }
    instance.place_frame(module, body, frame);
    if callees == Callees::MayKeep && !body.is_used(instance.id) {
        body.erase(instance.id);
    }
}
