//! The rules for pads that do nothing but pass an exception on. LLVM has them in
//! `SimplifyCFGOpt::simplifyResume` and `simplifyCleanupReturn`.
//!
//! ```text
//!   invoke void @f() to label %next unwind label %pad         call void @f()
//! pad:                                                  =>    br label %next
//!   %e = landingpad { ptr, i32 } cleanup
//!   resume { ptr, i32 } %e
//! ```

use corolit_ir::{Block, Inst, Intrinsic, Op, Value};

use super::Simplifier;

impl Simplifier<'_> {
    /// Whether nothing that matters stands between `first` and the terminator of its block.
    fn is_idle_after(&self, first: Inst) -> bool {
        let body = &*self.body;
        std::iter::successors(body.next(first), |&inst| body.next(inst)).all(|inst| {
            body.op(inst).is_terminator()
                || body.intrinsic(self.module, inst) == Some(Intrinsic::LifetimeEnd)
        })
    }

    /// Whether a pad is no handler. A handler matters even if it does nothing, since the cleanups
    /// on the way to it run only because the unwinder has found it.
    pub fn only_cleans_up(&self, pad: Inst) -> bool {
        match self.body.op(pad) {
            Op::LandingPad => self.body.operands(pad).is_empty(),
            op => op == Op::CleanupPad,
        }
    }

    /// The `cleanuppad` of a `cleanupret`.
    fn cleanup_left_by(&self, exit: Inst) -> Option<Inst> {
        self.body.operands(exit).first()?.as_inst()
    }

    fn bypass_pad(&mut self, block: Block) {
        for source in self.predecessors(block) {
            self.drop_unwind_edge(source);
        }
        self.delete_if_orphaned(block);
    }

    pub fn remove_idle_landing_pads(&mut self, block: Block) -> bool {
        let body = &*self.body;
        let &[Value::Inst(exception)] = body.operands(body.terminator(block)) else { return false };
        if body.block_of(exception) != block || !self.is_idle_after(exception) {
            return false;
        }
        let is_idle_pad = |&(value, source): &(Value, Block)| {
            value.as_inst().is_some_and(|pad| {
                body.op(pad) == Op::LandingPad
                    && self.only_cleans_up(pad)
                    && body.block_of(pad) == source
                    && (source == block || body.single_successor(source) == Some(block))
                    && self.is_idle_after(pad)
            })
        };
        let mut pads = match body.op(exception) {
            Op::Phi => body.incoming(exception).collect(),
            _ => vec![(exception.into(), block)],
        };
        pads.retain(is_idle_pad);
        pads.iter().for_each(|&(_, pad)| self.bypass_pad(pad));
        !pads.is_empty()
    }

    pub fn remove_idle_cleanup(&mut self, block: Block) -> bool {
        let (body, exit) = (&*self.body, self.body.terminator(block));
        let pad = body.first_non_phi(block);
        if self.cleanup_left_by(exit) != Some(pad)
            || body.uses(pad).nth(1).is_some()
            || !self.is_idle_after(pad)
        {
            return false;
        }
        match body.unwind_target(exit) {
            Some(target) => return self.forward(block, target),
            None => self.bypass_pad(block),
        }
        true
    }

    /// Makes one cleanup of two, where only the first leads to the second.
    pub fn merge_cleanups(&mut self, block: Block) -> bool {
        let (body, exit) = (&*self.body, self.body.terminator(block));
        let Some((target, first)) = body.unwind_target(exit).zip(self.cleanup_left_by(exit)) else {
            return false;
        };
        if body.single_predecessor(target).is_none() {
            return false;
        }
        let Some(second) = body.first_inst(target).filter(|&second| {
            second != first
                && body.op(second) == Op::CleanupPad
                && body.operands(second) == body.operands(first)
        }) else {
            return false;
        };
        self.body.replace(second, first);
        self.rewrite(exit, Op::Br, &[target.into()]);
        true
    }
}
