//! Whether a frame is dead before its caller's stack is.
//!
//! One walk covers the code in which the frame is alive, meeting each block at most twice: before
//! and after the handle has escaped. An exception that leaves the caller matters only after, since
//! before it nothing could use the frame again.

use corolit_ir::{AttrKind, Block, Body, Global, Inst, Intrinsic, Module, Op, Tail};
use rustc_hash::FxHashSet;

use super::instance::{Instance, Part};
use super::{Callees, unwinding};
use crate::escape::Escapes;

/// The calls that destroy the frame if it can go on the stack, or else the reason.
pub(super) fn check(
    module: &Module,
    caller: Global,
    body: &Body,
    instance: &Instance,
    escapes: &Escapes,
    callees: Callees,
) -> Result<Vec<Inst>, String> {
    if instance.allocs.is_empty() {
        return Err("it does not ask llvm.coro.alloc whether to allocate".into());
    }
    if instance.layout.size == 0 {
        return Err("its resume function does not give the size of the frame".into());
    }
    let destroys = instance.destroys(module, body);
    let is_musttail = |call| body.op(call).as_call().is_some_and(|it| it.tail == Some(Tail::Must));
    if let Some(&call) = destroys.iter().find(|&&call| is_musttail(call)) {
        return Err(format!("{} destroys it as a musttail call", place(module, body, call)));
    }
    let mut ends: FxHashSet<Inst> = destroys.iter().chain(&instance.frees).copied().collect();
    if callees == Callees::Borrow {
        let lookups = instance.lookups(module, body, Part::Destroy);
        ends.extend(lookups.into_iter().filter(|&lookup| !body.is_used(lookup)));
    }
    Walk { module, caller, body, instance, escapes, callees, ends }.run().map(|()| destroys)
}

struct Walk<'a> {
    module: &'a Module,
    caller: Global,
    body: &'a Body,
    instance: &'a Instance,
    escapes: &'a Escapes,
    callees: Callees,
    /// Where the frame's life ends.
    ends: FxHashSet<Inst>,
}

impl Walk<'_> {
    fn run(&self) -> Result<(), String> {
        let (module, body) = (self.module, self.body);
        let starts = self.instance.begins.iter().filter_map(|&begin| body.next(begin));
        let mut pending: Vec<(Inst, Option<Inst>)> = starts.map(|inst| (inst, None)).collect();
        let mut seen = FxHashSet::default();
        'paths: while let Some((first, mut escape)) = pending.pop() {
            for inst in std::iter::successors(Some(first), |&inst| body.next(inst)) {
                if self.ends.contains(&inst) {
                    continue 'paths;
                }
                escape = escape.or(self.escapes.sites.get(&inst).copied());
                if let Some(what) = self.obstacle(inst) {
                    return Err(format!(
                        "{} {what} before it is destroyed",
                        place(module, body, inst)
                    ));
                }
                if let Some(escape) = escape.filter(|_| self.unwinds_to_a_catcher(inst)) {
                    let [escape, exit] = [escape, inst].map(|inst| place(module, body, inst));
                    return Err(format!("the handle escapes at {escape}, and {exit} may unwind"));
                }
            }
            for next in self.successors(body.block_of(first)) {
                if seen.insert((next, escape.is_some())) {
                    pending.push((body.first_non_phi(next), escape));
                }
            }
        }
        Ok(())
    }

    /// What an instruction does that no frame on the stack may be alive for.
    fn obstacle(&self, inst: Inst) -> Option<&'static str> {
        let (module, body) = (self.module, self.body);
        let is_callers_own = || {
            let id = body.call_args(inst).first().and_then(|id| id.as_inst());
            id.is_none_or(|id| Instance::of(module, body, id).is_none())
        };
        match body.intrinsic(module, inst) {
            _ if body.op(inst) == Op::Ret => Some("returns"),
            _ if self.instance.begins.contains(&inst) => Some("starts it again"),
            Some(Intrinsic::CoroBegin) if is_callers_own() => Some("moves the caller's locals"),
            Some(Intrinsic::CoroFree) if is_callers_own() => Some("frees the caller's frame"),
            Some(Intrinsic::CoroSuspendAsync | Intrinsic::CoroSuspendRetcon) => {
                Some("suspends under another ABI")
            }
            _ => None,
        }
    }

    fn unwinds_to_a_catcher(&self, inst: Inst) -> bool {
        let (module, body) = (self.module, self.body);
        // An exception that nothing catches ends the program with the stack as it is.
        let is_outermost = || {
            module.global_name(self.caller) == b"main"
                && module.function_has(self.caller, AttrKind::NoRecurse)
        };
        (self.callees == Callees::MayKeep || body.op(inst).is_terminator())
            && unwinding::may_leave(module, body, inst, self.instance)
            && !module.function_has(self.caller, AttrKind::NoUnwind)
            && !is_outermost()
    }

    /// The blocks that the caller may go on to. While it is suspended, its locals stay alive.
    fn successors(&self, block: Block) -> Vec<Block> {
        let (module, body) = (self.module, self.body);
        let branch = body.terminator(block);
        match (body.op(branch), body.operands(branch)) {
            (Op::Br, &[condition, yes, no]) if module.as_u64(condition).is_some() => {
                Vec::from_iter(if module.is_zero(condition) { no } else { yes }.as_block())
            }
            (Op::Switch, &[condition, default, ..])
                if condition.as_inst().and_then(|it| body.intrinsic(module, it))
                    == Some(Intrinsic::CoroSuspend) =>
            {
                let target = |outcome| {
                    let case = body.cases(branch).find(|it| module.as_u64(it.0) == Some(outcome));
                    case.map(|case| case.1).or(default.as_block())
                };
                [0, 1].into_iter().filter_map(target).collect()
            }
            _ => body.successors(block).collect(),
        }
    }
}

/// `the call of @g in %block`
fn place(module: &Module, body: &Body, inst: Inst) -> String {
    let text = String::from_utf8_lossy;
    let callee = body.direct_callee(module, inst).map(|callee| text(module.global_name(callee)));
    let callee = callee.map(|name| format!(" of @{name}")).unwrap_or_default();
    let block = module.display_value(body, body.block_of(inst));
    format!("the {}{callee} in {block}", body.op(inst).keyword())
}
