//! The way from an exception to the final suspend, which no edge shows.
//!
//! An exception that leaves a switch-resumed coroutine marks it done. To destroy it is then to go
//! on from its final suspend, though the code that leads there never ran. So no pass may conclude
//! that this code has run, nor that the final suspend is dead because this code is.

use corolit_ir::{
    Block, Body, Cursor, Dominators, Global, IdMap, Inst, Intrinsic, Module, Op, Place, Type,
};

use super::edit::repair_dominance;
use super::frame::Walk;
use super::shape::{intrinsic_calls, is_presplit_id, is_unwind_end};

pub(crate) struct Detour {
    /// The final suspend.
    pub suspend: Inst,
    /// The unwinding ends after which the coroutine may be destroyed.
    pub ends: Vec<Inst>,
    /// Control has passed one of these before it leaves by such an end.
    gates: Vec<Inst>,
    /// What can run before one of `ends`, or before the final suspend.
    before: Walk,
    /// What can run from the final suspend on.
    after: Walk,
}

impl Detour {
    /// `None` unless `function` is an unsplit coroutine that has one.
    pub fn of(module: &Module, function: Global, body: &Body) -> Option<Self> {
        module.is_presplit_coroutine(function).then(|| Self::find(module, body))?
    }

    pub(super) fn find(module: &Module, body: &Body) -> Option<Self> {
        let calls = intrinsic_calls(module, body);
        let calls_of = |wanted| calls.iter().filter(move |it| it.1 == wanted).map(|it| it.0);
        let is_final = |&suspend: &Inst| !module.is_zero(body.call_args(suspend)[1]);
        let suspend = calls_of(Intrinsic::CoroSuspend).find(is_final)?;
        let (mut ends, returns): (Vec<Inst>, Vec<Inst>) =
            calls_of(Intrinsic::CoroEnd).partition(|&end| is_unwind_end(module, body, end));
        if ends.is_empty() {
            return None;
        }

        let others = calls_of(Intrinsic::CoroSuspend).filter(|other| !is_final(other));
        let save = |suspend| body.call_args(suspend)[0].as_inst().unwrap_or(suspend);
        let mut gates: Vec<Inst> = others.map(save).collect();
        let resumed = Walk::forward(body, &gates, &returns);
        let is_own = |&free: &Inst| {
            body.call_args(free)[0].as_inst().is_some_and(|id| is_presplit_id(module, body, id))
        };
        let frees: Vec<Inst> = calls_of(Intrinsic::CoroFree).filter(is_own).collect();
        let in_ramp = ends_that_keep_the_frame(body, &ends, &frees);
        ends.retain(|end| resumed.contains(body, *end) || in_ramp.contains(end));
        gates.extend(in_ramp);
        (!ends.is_empty()).then(|| Self {
            before: Walk::backward(body, &[&ends[..], &[suspend]].concat(), &[], |_, _| true),
            after: Walk::forward(body, &[suspend], &returns),
            suspend,
            ends,
            gates,
        })
    }

    /// Whether one of `reads` may see what was there at the final suspend.
    pub fn is_needed(&self, body: &Body, reads: &[Inst], overwrites: &[Inst]) -> bool {
        let reads = || reads.iter().filter(|&&read| self.after.contains(body, read));
        reads().next().is_some() && {
            let unchanged = Walk::forward(body, &[self.suspend], overwrites);
            reads().any(|&read| unchanged.contains(body, read))
        }
    }

    /// Whether an instruction may have run by the time of the final suspend, by either way.
    pub fn may_precede(&self, body: &Body, inst: Inst) -> bool {
        self.before.contains(body, inst)
    }

    /// Whether it must have.
    pub fn must_precede(&self, body: &Body, dominators: &Dominators, inst: Inst) -> bool {
        self.gates.iter().chain([&self.suspend]).all(|&it| dominators.precedes(body, inst, it))
    }

    pub fn shortcut(&self, body: &Body, dominators: &Dominators) -> Shortcut {
        let mut shortcut = Shortcut::default();
        let own = body.block_of(self.suspend);
        let is_passed =
            |block| self.gates.iter().all(|&gate| dominators.dominates(block, body.block_of(gate)));
        let above = std::iter::successors(Some(own), |&block| dominators.parent(block));
        above.take_while(|&it| !is_passed(it)).for_each(|block| shortcut.skips[block] = true);
        self.after.blocks().for_each(|block| shortcut.reaches[block] = true);
        shortcut
    }

    /// Gives a final suspend that is never reached a way in from `gate`, so that it stays. The
    /// edge is taken if the frame has no size, which only the split can tell to be false.
    fn anchor(&self, module: &Module, body: &mut Body, gate: Inst) {
        let done = body.split_block(self.suspend, "done");
        body.set_operand(self.suspend, 1, module.zero(Type::TOKEN));

        let (head, rest) = (body.block_of(gate), body.split_block(gate, ""));
        body.erase(body.terminator(head));
        let ty = module.function_type(Type::I64, &[], false);
        let mut cursor = Cursor::new(module, body, Place::End(head));
        let size = cursor.call_function(module.require_function("llvm.coro.size.i64", ty), &[], "");
        let operands = [size.into(), rest.into(), module.zero(Type::I64).into(), done.into()];
        cursor.emit(Op::Switch, Type::VOID, &operands, "");
        repair_dominance(module, body);
    }

    /// Runs an edit that deletes dead code. If the final suspend goes with it while an exception
    /// can still lead there, the edit is made again with that suspend anchored.
    pub fn keep_through(&self, module: &Module, body: &mut Body, edit: impl Fn(&mut Body)) {
        let original = body.clone();
        edit(body);
        let survivor = |insts: &[Inst]| insts.iter().copied().find(|&inst| body.contains(inst));
        if let (false, Some(_), Some(gate)) =
            (body.contains(self.suspend), survivor(&self.ends), survivor(&self.gates))
        {
            *body = original;
            self.anchor(module, body, gate);
            edit(body);
        }
    }
}

/// Where the detour makes dominance untrue.
#[derive(Default)]
pub(crate) struct Shortcut {
    skips: IdMap<Block, bool>,
    reaches: IdMap<Block, bool>,
}

impl Shortcut {
    /// Whether `block` may run without `dominator` having run.
    pub fn bypasses(&self, dominator: Block, block: Block) -> bool {
        self.skips[dominator] && self.reaches[block]
    }
}

/// Those of the unwinding `ends` that no `coro.free` precedes or follows, even in the ramp.
pub(super) fn ends_that_keep_the_frame(body: &Body, ends: &[Inst], frees: &[Inst]) -> Vec<Inst> {
    if ends.is_empty() {
        return Vec::new();
    }
    let around = [Walk::forward(body, frees, &[]), Walk::backward(body, frees, &[], |_, _| true)];
    ends.iter().copied().filter(|&end| !around.iter().any(|it| it.contains(body, end))).collect()
}

/// Like [`Body::remove_unreachable_blocks`], in what may be an unsplit coroutine.
pub(crate) fn remove_unreachable_blocks(module: &Module, body: &mut Body) {
    let reachable = body.reachable_from([body.entry()]);
    if body.blocks().all(|block| reachable[block]) {
        return;
    }
    let remove = |body: &mut Body| _ = body.remove_unreachable_blocks(module);
    match Detour::find(module, body) {
        Some(detour) => detour.keep_through(module, body, remove),
        None => remove(body),
    }
}
