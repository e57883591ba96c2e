//! The edge from an exception to the final suspend, which no terminator shows.
//!
//! An exception that leaves a switch-resumed coroutine marks it done. To destroy it is then to go
//! on from its final suspend, though the code that leads there never ran:
//!
//! ```text
//! invoke void @work() to label %done unwind label %pad
//! done:                              pad:
//!   store i1 false, ptr %armed         call void @llvm.coro.end(ptr null, i1 true, ..)
//!   call @llvm.coro.suspend(.., true)  <- - - - - - - - - - - - - '
//!   load i1, ptr %armed   ; not always false
//! ```
//!
//! So no pass may conclude that this code has run, nor that the final suspend is dead because this
//! code is. LLVM has no counterpart, and draws both conclusions.

use corolit_ir::{Block, Body, Dominators, Global, IdMap, Inst, Intrinsic, Module};

use super::reachability::{Reached, Walk};
use crate::intrinsics::{CoroEnd, CoroFree, CoroSuspend, intrinsic_calls, is_presplit_id};

pub(crate) struct ImplicitUnwindEdge {
    /// Where it leads.
    pub final_suspend: CoroSuspend,
    /// Where it starts: the unwinding ends after which the coroutine may be destroyed.
    pub ends: Vec<Inst>,
    /// Control has passed one of these before it takes the edge: the save of another suspend, or
    /// an end in the ramp.
    pub gates: Vec<Inst>,
    /// What can run before one of `ends`, or before the final suspend.
    before: Reached,
    /// What can run from the final suspend on.
    after: Reached,
}

impl ImplicitUnwindEdge {
    /// `None` unless `function` is an unsplit coroutine that has one.
    pub fn of(module: &Module, function: Global, body: &Body) -> Option<Self> {
        if module.is_presplit_coroutine(function) { Self::find(module, body) } else { None }
    }

    /// The same, in a body that is known to be an unsplit coroutine's.
    pub fn find(module: &Module, body: &Body) -> Option<Self> {
        let mut final_suspend = None;
        let mut saves = Vec::new();
        let mut unwind_ends = Vec::new();
        let mut normal_ends = Vec::new();
        let mut frees = Vec::new();
        for (call, intrinsic) in intrinsic_calls(module, body) {
            match intrinsic {
                Intrinsic::CoroSuspend if CoroSuspend(call).is_final(module, body) => {
                    final_suspend = final_suspend.or(Some(CoroSuspend(call)));
                }
                Intrinsic::CoroSuspend => {
                    saves.push(CoroSuspend(call).save(module, body).unwrap_or(call));
                }
                Intrinsic::CoroEnd if CoroEnd(call).is_unwind(module, body) => {
                    unwind_ends.push(call);
                }
                Intrinsic::CoroEnd => normal_ends.push(call),
                Intrinsic::CoroFree if is_presplit_id(module, body, CoroFree(call).id(body)) => {
                    frees.push(call);
                }
                _ => {}
            }
        }
        let final_suspend = final_suspend?;
        if unwind_ends.is_empty() {
            return None;
        }

        let resumed = Walk::forward(body).until(&normal_ends).from(&saves);
        let in_ramp = ends_that_keep_the_frame(body, &unwind_ends, &frees);
        let mut ends = unwind_ends;
        ends.retain(|end| resumed.contains(body, *end) || in_ramp.contains(end));
        if ends.is_empty() {
            return None;
        }
        Some(Self {
            before: Walk::backward(body).from(&[&ends[..], &[final_suspend.0]].concat()),
            after: Walk::forward(body).until(&normal_ends).from(&[final_suspend.0]),
            final_suspend,
            ends,
            gates: [saves, in_ramp].concat(),
        })
    }

    /// Whether one of `reads` may see what a local held at the final suspend.
    pub fn is_read_after(&self, body: &Body, reads: &[Inst], overwrites: &[Inst]) -> bool {
        let mut late_reads = reads.to_vec();
        late_reads.retain(|&read| self.after.contains(body, read));
        if late_reads.is_empty() {
            return false;
        }
        let unchanged = Walk::forward(body).until(overwrites).from(&[self.final_suspend.0]);
        unchanged.contains_any(body, &late_reads)
    }

    /// Whether an instruction may have run by the time of the final suspend, along any edge.
    pub fn may_precede(&self, body: &Body, inst: Inst) -> bool {
        self.before.contains(body, inst)
    }

    /// Whether an instruction may run after the final suspend.
    pub fn may_follow(&self, body: &Body, inst: Inst) -> bool {
        self.after.contains(body, inst)
    }

    /// What is left of dominance once the edge is counted.
    pub fn dominance(&self, body: &Body, dominators: &Dominators) -> EdgeDominance {
        // The last instruction that every way to the final suspend passes, with the edge or without.
        let mut last_shared = self.final_suspend.0;
        let mut skipped = IdMap::default();
        for &gate in &self.gates {
            while !dominators.dominates(body.block_of(last_shared), body.block_of(gate)) {
                let block = body.block_of(last_shared);
                skipped[block] = true;
                let Some(parent) = dominators.parent(block) else { break };
                last_shared = body.terminator(parent);
            }
            let is_in_same_block = body.block_of(gate) == body.block_of(last_shared);
            if is_in_same_block && body.comes_before(gate, last_shared) {
                last_shared = gate;
            }
        }
        let mut follows = IdMap::default();
        for block in self.after.blocks() {
            follows[block] = true;
        }
        EdgeDominance { last_shared: Some(last_shared), skipped, follows }
    }
}

/// Where the implicit edge makes dominance untrue. The default is for a function that has none.
#[derive(Default)]
pub(crate) struct EdgeDominance {
    last_shared: Option<Inst>,
    /// The dominators of the final suspend that the edge goes round.
    skipped: IdMap<Block, bool>,
    /// What can run after the final suspend.
    follows: IdMap<Block, bool>,
}

impl EdgeDominance {
    /// Whether `block` may run without `dominator` having run.
    pub fn bypasses(&self, dominator: Block, block: Block) -> bool {
        self.skipped[dominator] && self.follows[block]
    }

    /// Whether an instruction has surely run by the time of the final suspend, along any edge.
    pub fn must_precede(&self, body: &Body, dominators: &Dominators, inst: Inst) -> bool {
        self.last_shared.is_some_and(|last| dominators.precedes(body, inst, last))
    }
}

/// Those of the unwinding `ends` that no `coro.free` precedes or follows, even in the ramp.
pub(crate) fn ends_that_keep_the_frame(body: &Body, ends: &[Inst], frees: &[Inst]) -> Vec<Inst> {
    let mut kept = ends.to_vec();
    if !kept.is_empty() {
        let after_free = Walk::forward(body).from(frees);
        let before_free = Walk::backward(body).from(frees);
        kept.retain(|&end| !after_free.contains(body, end) && !before_free.contains(body, end));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::check;

    const TEXT: &str = "
        declare void @work()
        define void @f() presplitcoroutine personality ptr null {
        entry:
          %early = freeze i8 0
          %s = call i8 @llvm.coro.suspend(token none, i1 false)
          invoke void @work() to label %done unwind label %pad
        done:
          %late = freeze i8 0
          %final = call i8 @llvm.coro.suspend(token none, i1 true)
          br label %destroyed
        destroyed:
          ret void
        pad:
          %e = landingpad i8 cleanup
          call void @llvm.coro.end(ptr null, i1 true, token none)
          resume i8 %e
        }";

    #[test]
    fn an_exception_goes_round_the_code_before_the_final_suspend() {
        check(TEXT, "early; done", |f| {
            let dominators = Dominators::new(f.body);
            let edge = ImplicitUnwindEdge::of(f.module, f.function, f.body).unwrap();
            let dominance = edge.dominance(f.body, &dominators);
            let sure =
                f.body.all_insts().filter(|&it| dominance.must_precede(f.body, &dominators, it));
            let skipped =
                f.body.blocks().filter(|&it| dominance.bypasses(it, f.block("destroyed")));
            format!("{}; {}", f.names(sure), f.names(skipped))
        });
    }

    #[test]
    fn without_an_unwinding_end_there_is_no_edge() {
        check(&TEXT.replace("null, i1 true", "null, i1 false"), "false", |f| {
            ImplicitUnwindEdge::of(f.module, f.function, f.body).is_some().to_string()
        });
    }
}
