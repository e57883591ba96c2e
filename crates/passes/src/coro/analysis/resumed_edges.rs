//! The edges that only the ramp takes.
//!
//! A resumed coroutine leaves at a `coro.end`, and knows that `coro.is_in_ramp` is false. What it
//! cannot reach needs no room in the frame, and is not copied into the parts.

use corolit_ir::{Block, Body, IdMap, Inst, Intrinsic, Module, Op};

use crate::analysis::branches::{condition_of, target_for};
use crate::analysis::reachability::Walk;
use crate::coro::shape::Shape;

/// Where a resumed coroutine can go from a terminator.
#[derive(Clone, Copy, Default, PartialEq)]
enum Exits {
    #[default]
    All,
    Only(Block),
    None,
}

/// It knows terminators and not blocks, so it stays true when straight lines are split or joined.
pub(in crate::coro) struct ResumedEdges(IdMap<Inst, Exits>);

impl ResumedEdges {
    pub fn of(module: &Module, body: &Body, shape: &Shape) -> Self {
        let mut exits = IdMap::default();
        for end in &shape.ends {
            // After any other, the part goes on to resume the exception.
            if !end.is_unwind(module, body) || end.funclet(module, body).is_some() {
                exits[body.terminator(body.block_of(end.0))] = Exits::None;
            }
        }
        for branch in body.blocks().map(|block| body.terminator(block)) {
            let Some(question) = condition_of(body, branch).and_then(|it| it.as_inst()) else {
                continue;
            };
            let answer = match body.intrinsic(module, question) {
                Some(Intrinsic::CoroIsInRamp) => 0,
                // Until LLVM 22, an end gives `true` outside the ramp.
                Some(Intrinsic::CoroEnd | Intrinsic::CoroEndAsync) => -1,
                _ => continue,
            };
            if !is_asked_before_a_suspend(module, body, question, branch)
                && let Some(target) = target_for(module, body, branch, answer)
            {
                exits[branch] = Exits::Only(target);
            }
        }
        Self(exits)
    }

    /// Whether a resumed coroutine can take an edge.
    pub fn can_take(&self, body: &Body, from: Block, to: Block) -> bool {
        match self.0[body.terminator(from)] {
            Exits::All => true,
            Exits::Only(only) => only == to,
            Exits::None => false,
        }
    }

    /// The block that `block` can be appended to, if they form a straight line in every part.
    pub fn straight_predecessor(&self, body: &Body, block: Block) -> Option<Block> {
        let head = body.single_predecessor(block)?;
        let branch = body.terminator(head);
        let is_straight = matches!(body.op(branch), Op::Br)
            && body.single_successor(head).is_some()
            && self.0[branch] == Exits::All
            && body.phis(block).next().is_none();
        is_straight.then_some(head)
    }
}

/// Then the answer may still be the ramp's when a resumed coroutine branches on it.
fn is_asked_before_a_suspend(module: &Module, body: &Body, question: Inst, branch: Inst) -> bool {
    let between = Walk::backward(body).until(&[question]).from(&[branch]);
    between.runs().any(|run| body.intrinsic(module, run.first).is_some_and(Intrinsic::is_suspend))
}
