//! `inline`: replaces calls of small functions by their code. LLVM's is `InlinerPass`.
//!
//! ```text
//! define i32 @twice(i32 %x) {
//!   %y = add i32 %x, %x               =>     %y.i = add i32 %n, %n
//!   ret i32 %y                               call void @use(i32 %y.i)
//! }
//! %r = call i32 @twice(i32 %n)
//! call void @use(i32 %r)
//! ```
//!
//! It meets callees first, so the calls that inlining brings in have been judged already and are
//! not judged again. That also ends recursion. It aims to make coroutine handles visible, and
//! leaves the rest to the optimiser that runs afterwards.

pub(crate) mod always;
pub(super) mod compatible;
mod cost;
mod legal;
mod locations;
mod splice;
mod unwind;

use std::fmt;

use corolit_ir::{Attr, AttrKind, Body, Error, Global, Inst, Intrinsic, Linkage, Module};
use rustc_hash::FxHashSet;

use crate::Context;
use crate::analysis::reachability::Walk;
use compatible::Demand;

const PASS: &str = "inline";

/// No caller grows past this many instructions by choice.
const LARGE_CALLER: usize = 20_000;
/// Nor past this many on request: a chain of `alwaysinline` functions can double at each link.
const HUGE_CALLER: usize = 1 << 20;

/// Why a call is not inlined.
pub(crate) enum Refusal {
    /// The caller and the callee do not agree on this attribute.
    Attribute(String),
    Other(&'static str),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attribute(name) => write!(f, "the attribute {name} is in the way"),
            Self::Other(why) => f.write_str(why),
        }
    }
}

/// A call of a function that is defined here, and that no `noinline` protects.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    callee: Global,
    demand: Demand,
}

impl Site {
    fn of(module: &Module, body: &Body, call: Inst) -> Option<Self> {
        let callee = body.direct_callee(module, call).filter(|&it| module.body(it).is_some())?;
        let at_call = module.attributes(body.op(call).as_call()?.attrs).function;
        let demand = if module.has_attr(at_call, AttrKind::NoInline) {
            return None;
        } else if module.has_attr(at_call, AttrKind::AlwaysInline) {
            Demand::Requested
        } else if module.function_has(callee, AttrKind::NoInline) {
            return None;
        } else if !module.function_has(callee, AttrKind::AlwaysInline) {
            Demand::Optional
        } else if module[callee].linkage == Linkage::AvailableExternally {
            // A header's `extern inline` function often has no definition anywhere else.
            Demand::Required
        } else {
            Demand::Requested
        };
        Some(Self { call, callee, demand })
    }

    /// Inlines the call if it can be, and reports the outcome.
    fn inline(self, module: &mut Module, caller: Global, body: &mut Body, context: &Context) {
        let outcome = inline_on_demand(module, caller, body, self.call, self.demand);
        let name = |function| String::from_utf8_lossy(module.global_name(function));
        let (callee, caller) = (name(self.callee), name(caller));
        match outcome {
            Ok(()) => {
                context.count(PASS, "Number of calls inlined", 1);
                context.remark(PASS, || format!("'{callee}' inlined into '{caller}'"));
            }
            Err(why) => {
                context.missed(PASS, || format!("'{callee}' not inlined into '{caller}': {why}"));
            }
        }
    }
}

pub(crate) fn run(module: &mut Module, caller: Global, context: &mut Context) -> Result<(), Error> {
    // gcov counts a line only in the function that it was written in.
    let may_choose = !module.function_has(caller, AttrKind::OptNone)
        && module.named_metadata("llvm.gcov").is_empty();
    module.edit_body(caller, |module, body| {
        let mut sites: Vec<Site> =
            body.all_insts().filter_map(|it| Site::of(module, body, it)).collect();
        sites.retain(|site| may_choose || site.demand > Demand::Optional);
        if sites.is_empty() {
            return Ok(());
        }
        let delicate = calls_that_may_lose_the_frame(module, body);
        let mut size = body.all_insts().count();
        // From the end, so that no instruction moves to a new block more than once.
        for site in sites.into_iter().rev() {
            let is_wanted = site.demand > Demand::Optional
                || (size < LARGE_CALLER
                    && !delicate.contains(&site.call)
                    && cost::is_worthwhile(module, caller, site.callee));
            if !is_wanted || !body.contains(site.call) {
                continue;
            }
            context.check_cancellation()?;
            let before = body.inst_capacity();
            site.inline(module, caller, body, context);
            size += body.inst_capacity() - before;
            if size > HUGE_CALLER && body.inst_capacity() > before {
                return Err(too_much_code(module, caller, HUGE_CALLER));
            }
        }
        Ok(())
    })
}

/// Inlines a call that lowering has made, or says why not and changes nothing. `body` is taken out
/// of `caller`.
pub(crate) fn inline_call(
    module: &mut Module,
    caller: Global,
    body: &mut Body,
    call: Inst,
) -> Result<(), Refusal> {
    inline_on_demand(module, caller, body, call, Demand::Required)
}

fn inline_on_demand(
    module: &mut Module,
    caller: Global,
    body: &mut Body,
    call: Inst,
    demand: Demand,
) -> Result<(), Refusal> {
    let callee = body.direct_callee(module, call).ok_or(Refusal::Other("the callee is unknown"))?;
    if let Some(attr) = compatible::conflict(module, caller, callee, demand) {
        return Err(Refusal::Attribute(match attr {
            Attr::String(key, _) => format!("\"{}\"", module.text(key).escape_ascii()),
            _ => attr.kind().map(AttrKind::keyword).unwrap_or_default().to_owned(),
        }));
    }
    splice::inline_call(module, caller, body, call).map_err(Refusal::Other)?;
    compatible::merge(module, caller, callee);
    Ok(())
}

fn too_much_code(module: &Module, caller: Global, limit: usize) -> Error {
    let name = module.display_global(caller);
    let cause =
        format!("in {name}: 'alwaysinline' asks for more than the limit of {limit} instructions");
    Error::new(module[caller].offset, cause).past_limit()
}

/// The calls during which a coroutine's frame may be freed: those between a save and its suspend,
/// and those that get `coro.free`. Their code must not come to depend on the frame.
fn calls_that_may_lose_the_frame(module: &Module, body: &Body) -> FxHashSet<Inst> {
    let (mut found, mut saves, mut suspends) = (FxHashSet::default(), Vec::new(), Vec::new());
    for inst in body.all_insts() {
        match body.intrinsic(module, inst) {
            Some(Intrinsic::CoroSave) if body.is_used(inst) => saves.push(inst),
            Some(Intrinsic::CoroFree) => found.extend(body.users(inst)),
            Some(intrinsic) if intrinsic.is_suspend() => suspends.push(inst),
            _ => {}
        }
    }
    if !saves.is_empty() {
        let is_normal = |from, to| body.unwind_target(body.terminator(from)) != Some(to);
        found.extend(
            Walk::forward(body).until(&suspends).along(&is_normal).from(&saves).insts(body),
        );
    }
    found
}
