//! `always-inline`: inlines the calls that `alwaysinline` asks for, and deletes the callees that
//! nothing needs after that. LLVM's is `AlwaysInlinerPass`.
//!
//! ```text
//! define internal void @inner() alwaysinline {
//!   call void @work()                                define void @outer() {
//!   ret void                                  =>       call void @work()
//! }                                                    ret void
//! define void @outer() { call void @inner() ... }    }
//! ```
//!
//! It works from the functions that stay, down through their callees. Flattening each link of a
//! chain on the way up would take quadratic time, for code that is then deleted.

use corolit_ir::{AttrKind, Body, Error, Global, Id, IdMap, Inst, Module};

use super::compatible::Demand;
use super::{Site, too_much_code};
use crate::Context;
use crate::ipo::references::{Comdats, is_needed_by_later_tool, mentioned_by};

/// A module may grow by so many instructions, or to so many times its size if that is more.
const MAX_GROWTH: usize = 1 << 20;
const MAX_FACTOR: usize = 32;

pub(crate) fn run(module: &mut Module, context: &mut Context) -> Result<(), Error> {
    if !module.mentions_attr(AttrKind::AlwaysInline) {
        return Ok(());
    }
    let forecast = Forecast::of(module);
    let limit = MAX_GROWTH.max(MAX_FACTOR * forecast.module_size);
    let comdats = Comdats::of(module);
    let may_go = |global: Global| {
        module.body(global).is_some()
            && module.function_has(global, AttrKind::AlwaysInline)
            && module[global].linkage.is_discardable()
            && comdats.group_of(module, global).len() <= 1
            && !is_needed_by_later_tool(module, global)
    };
    let (optional, mut pending): (Vec<Global>, Vec<Global>) =
        module.globals().partition(|&it| may_go(it));
    let mut stays: IdMap<Global, bool> = IdMap::filled(true);
    optional.iter().for_each(|&function| stays[function] = false);

    let mut growth = 0_usize;
    pending.reverse();
    while let Some(global) = pending.pop() {
        if forecast.functions[global].has_sites {
            growth = growth.saturating_add(forecast.functions[global].growth);
            if growth > limit {
                return Err(too_much_code(module, global, limit));
            }
            flatten(module, global, &forecast, context)?;
        }
        for other in mentioned_by(module, global) {
            if !std::mem::replace(&mut stays[other], true) {
                pending.push(other);
            }
        }
    }
    optional.into_iter().filter(|&it| !stays[it]).for_each(|unused| module.remove_global(unused));
    Ok(())
}

fn requested_site(module: &Module, body: &Body, inst: Inst) -> Option<Site> {
    Site::of(module, body, inst).filter(|site| site.demand > Demand::Optional)
}

/// Inlines the requested calls of `caller`, and those that this brings in.
fn flatten(
    module: &mut Module,
    caller: Global,
    forecast: &Forecast,
    context: &mut Context,
) -> Result<(), Error> {
    context.enter(module, Some(caller));
    module.edit_body(caller, |module, body| {
        // From the end, so that no instruction moves to a new block more than once.
        let mut pending: Vec<Inst> = body.all_insts().collect();
        while let Some(inst) = pending.pop() {
            let Some(site) = requested_site(module, body, inst) else { continue };
            if forecast.functions[site.callee].is_recursive || !body.contains(inst) {
                continue;
            }
            context.check_cancellation()?;
            let before = body.inst_capacity();
            site.inline(module, caller, body, context);
            pending.extend((before..body.inst_capacity()).map(Inst::from_index));
        }
        Ok(())
    })
}

/// What inlining will come to, worked out before any of it is done.
struct Forecast {
    functions: IdMap<Global, FunctionForecast>,
    module_size: usize,
}

#[derive(Clone, Copy, Default)]
struct FunctionForecast {
    size: usize,
    /// How many instructions its requested calls bring in, at every depth.
    growth: usize,
    has_sites: bool,
    /// Whether a cycle of requested calls is broken here, by never inlining this function.
    is_recursive: bool,
}

impl Forecast {
    fn of(module: &Module) -> Self {
        let mut forecast = Self { functions: IdMap::default(), module_size: 0 };
        let mut callees: IdMap<Global, Vec<Global>> = IdMap::default();
        let survey = |(function, body): (Global, &Body)| {
            let sites = body.all_insts().filter_map(|inst| requested_site(module, body, inst));
            (function, body.inst_capacity(), sites.map(|site| site.callee).collect::<Vec<_>>())
        };
        for (function, size, called) in module.map_each(module.bodies().collect(), survey) {
            forecast.module_size += size;
            forecast.functions[function].size = size;
            forecast.functions[function].has_sites = !called.is_empty();
            callees[function] = called;
        }

        let mut is_seen: IdMap<Global, bool> = IdMap::default();
        let mut is_done: IdMap<Global, bool> = IdMap::default();
        for (root, _) in module.bodies() {
            let mut path = Vec::new();
            if !std::mem::replace(&mut is_seen[root], true) {
                path.push((root, callees[root].iter()));
            }
            while let Some((function, rest)) = path.last_mut() {
                match rest.next() {
                    Some(&callee) if is_seen[callee] => {
                        forecast.functions[callee].is_recursive |= !is_done[callee];
                    }
                    Some(&callee) => {
                        is_seen[callee] = true;
                        path.push((callee, callees[callee].iter()));
                    }
                    None => {
                        forecast.add_up(*function, &callees[*function]);
                        is_done[*function] = true;
                        path.pop();
                    }
                }
            }
        }
        forecast
    }

    fn add_up(&mut self, function: Global, callees: &[Global]) {
        let inlined =
            callees.iter().map(|&callee| self.functions[callee]).filter(|it| !it.is_recursive);
        let sizes = inlined.map(|callee| callee.size.saturating_add(callee.growth));
        self.functions[function].growth = sizes.fold(0, usize::saturating_add);
    }
}
