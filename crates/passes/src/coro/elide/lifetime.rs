//! Whether a frame is dead before its caller's stack is, and before the same site runs again.
//!
//! LLVM asks whether one destroy dominates each exit. This walks the code in which the frame is
//! alive, so any destroys will do that together cover every path.
//!
//! An exception that leaves the caller matters only once the handle has escaped. Before that, nothing
//! could use the frame again.

use corolit_ir::{AttrKind, Block, Body, Global, Inst, Intrinsic, Module, Op, Tail};
use rustc_hash::FxHashSet;

use super::obstacle::Obstacle;
use super::{Mode, Site, unwinding};
use crate::analysis::branches::may_take_while_alive;
use crate::analysis::reachability::{Budget, Walk};
use crate::coro::summary::resumes_to_end;
use crate::intrinsics::{CoroBegin, CoroFree, CoroId, Subfn, View};

pub(super) struct LifetimeCheck<'a> {
    pub module: &'a Module,
    pub caller: Global,
    pub body: &'a Body,
    pub site: &'a Site,
    /// The instructions after which others may have the handle.
    pub escapes: &'a [Inst],
    pub mode: Mode,
    pub budget: Budget,
}

impl LifetimeCheck<'_> {
    /// The calls after which the frame is dead, if it can go on the stack.
    pub fn run(&self) -> Result<Vec<Inst>, Obstacle> {
        let Self { module, body, site, .. } = *self;
        let instance = &site.instance;
        let mut destroys = instance.calls(module, body, Subfn::Destroy);
        destroys.extend(&site.destroys_of_owners);
        let is_musttail =
            |&&call: &&Inst| body.op(call).as_call().is_some_and(|it| it.tail == Some(Tail::Must));
        if let Some(&call) = destroys.iter().find(is_musttail) {
            return Err(Obstacle::MustTailDestroy(call));
        }
        let mut ends = [&destroys[..], &instance.frees].concat();
        if self.mode == Mode::LikeLlvm {
            // LLVM takes the fetch for the destroy, even if nothing calls its result.
            let fetches = instance.fetches(module, body, Subfn::Destroy).into_iter();
            ends.extend(fetches.map(|fetch| fetch.0).filter(|&fetch| !body.is_used(fetch)));
        }

        self.check_from_begin(&ends).or_else(|obstacle| {
            match resumes_to_end(module, body, instance.id.0) {
                Some(count) if self.mode == Mode::Strict => {
                    self.check_resumes(&ends, count).map_err(|_| obstacle)
                }
                _ => Err(obstacle),
            }
        })?;
        Ok(destroys)
    }

    fn check_from_begin(&self, ends: &[Inst]) -> Result<(), Obstacle> {
        self.check_stretch(&self.after_begins(), ends, ends, self.escapes).map(|_| ())
    }

    /// For a coroutine that has freed itself once it has been resumed `count` times. If others resume
    /// it too, that only comes sooner.
    fn check_resumes(&self, ends: &[Inst], count: u64) -> Result<(), Obstacle> {
        let Self { module, body, .. } = *self;
        // A resume that throws leaves the coroutine alive, so one whose exception is caught here
        // does not count.
        let mut resumes = self.site.instance.calls(module, body, Subfn::Resume);
        resumes
            .retain(|&call| matches!(body.op(call), Op::Call(it) if it.tail != Some(Tail::Must)));
        let stops = [ends, &resumes].concat();
        let mut starts = self.after_begins();
        for _ in 0..count {
            // The handle may have escaped in any earlier stretch.
            let escapes = if self.escapes.is_empty() { &[] } else { &starts[..] };
            let alive = self.check_stretch(&starts, &stops, ends, escapes)?;
            starts = resumes
                .iter()
                .filter(|it| alive.contains(it))
                .filter_map(|&it| body.next(it))
                .collect();
        }
        Ok(())
    }

    fn after_begins(&self) -> Vec<Inst> {
        self.site.instance.begins.iter().filter_map(|&begin| self.body.next(begin)).collect()
    }

    /// Checks the code from `starts` to `stops`, and returns it. The frame is alive in all of it but
    /// the `ends`.
    fn check_stretch(
        &self,
        starts: &[Inst],
        stops: &[Inst],
        ends: &[Inst],
        escapes: &[Inst],
    ) -> Result<FxHashSet<Inst>, Obstacle> {
        let is_end: FxHashSet<Inst> = ends.iter().copied().collect();
        let alive = self.walk(starts, stops)?;
        for &inst in alive.iter().filter(|inst| !is_end.contains(inst)) {
            if let Some(what) = self.forbids_frame(inst) {
                return Err(Obstacle::AliveAt(inst, what));
            }
        }
        let alive: FxHashSet<Inst> = alive.into_iter().collect();
        let mut escapes = escapes.to_vec();
        escapes.retain(|escape| alive.contains(escape));
        for exit in self.walk(&escapes, stops)?.into_iter().filter(|inst| !is_end.contains(inst)) {
            if self.unwinds_to_a_catcher(exit) {
                let escape = self.escape_before(exit, &escapes, stops);
                return Err(Obstacle::UnwindsAfterEscape { escape, exit });
            }
        }
        Ok(alive)
    }

    /// The instructions from `starts` to `stops`, of which none is left.
    fn walk(&self, starts: &[Inst], stops: &[Inst]) -> Result<Vec<Inst>, Obstacle> {
        let Self { module, body, .. } = *self;
        let (mut insts, starts): (Vec<Inst>, Vec<Inst>) =
            starts.iter().partition(|start| stops.contains(start));
        let may_take = |from: Block, to: Block| may_take_while_alive(module, body, from, to);
        let reached =
            Walk::forward(body).until(stops).along(&may_take).bounded_from(&starts, self.budget);
        insts.extend(reached.ok_or(Obstacle::TooLongToFollow)?.insts(body));
        Ok(insts)
    }

    /// The earliest of `escapes` that can come before `exit`, to be named in a remark.
    fn escape_before(&self, exit: Inst, escapes: &[Inst], ends: &[Inst]) -> Inst {
        let before = Walk::backward(self.body).until(ends).bounded_from(&[exit], self.budget);
        let earlier = before.map(|before| before.insts(self.body)).unwrap_or_default();
        let is_escape = |inst: &Inst| escapes.contains(inst) && !ends.contains(inst);
        earlier.into_iter().find(is_escape).unwrap_or(escapes[0])
    }

    /// What an instruction does that no frame on the stack may be alive for.
    fn forbids_frame(&self, inst: Inst) -> Option<&'static str> {
        let Self { module, body, .. } = *self;
        let is_callers_own =
            |id| CoroId::of(module, body, id).is_none_or(|id| id.is_presplit(module, body));
        match body.intrinsic(module, inst) {
            None if matches!(body.op(inst), Op::Ret) => Some("returns"),
            Some(Intrinsic::CoroBegin) if self.site.instance.begins.contains(&inst) => {
                Some("starts it again")
            }
            Some(Intrinsic::CoroBegin) if is_callers_own(CoroBegin(inst).id(body)) => {
                Some("moves the caller's locals")
            }
            Some(Intrinsic::CoroFree) if is_callers_own(CoroFree(inst).id(body)) => {
                Some("frees the caller's frame")
            }
            Some(Intrinsic::CoroSuspendAsync | Intrinsic::CoroSuspendRetcon) => {
                Some("suspends under another ABI")
            }
            _ => None,
        }
    }

    fn unwinds_to_a_catcher(&self, inst: Inst) -> bool {
        let Self { module, body, caller, .. } = *self;
        // An exception that nothing catches ends the program with the stack as it is.
        let is_outermost = || {
            module.global_name(caller) == b"main"
                && module.function_has(caller, AttrKind::NoRecurse)
        };
        (self.mode == Mode::Strict || body.op(inst).is_terminator())
            && unwinding::may_leave(module, body, inst, &self.site.instance)
            && !module.function_has(caller, AttrKind::NoUnwind)
            && !is_outermost()
    }
}
