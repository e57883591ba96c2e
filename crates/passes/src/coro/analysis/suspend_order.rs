//! Which code of a coroutine can run after which, as far as the order of its strongly connected
//! components tells. It saves most walks, and stands in for those that would take too long.

use std::ops::RangeInclusive;

use corolit_ir::{Block, Body, Inst};

use super::crossing::SuspendCrossing;
use crate::analysis::reachability::{Budget, Walk};
use crate::analysis::scc_order::SccOrder;

pub(in crate::coro) struct SuspendOrder {
    pub components: SccOrder,
    /// The rank of each suspend, sorted.
    suspend_ranks: Vec<u32>,
}

impl SuspendOrder {
    pub fn of(body: &Body, crossing: &SuspendCrossing) -> Self {
        let components = SccOrder::new(body);
        let suspends = body.blocks().filter(|&block| crossing.suspend_in(block).is_some());
        let mut suspend_ranks: Vec<u32> = suspends.map(|block| components.rank(block)).collect();
        suspend_ranks.sort_unstable();
        Self { components, suspend_ranks }
    }

    pub fn rank(&self, block: Block) -> u32 {
        self.components.rank(block)
    }

    /// The ranks of all that can lie on a path from one of `first` to one of `last`.
    pub fn span(&self, body: &Body, first: &[Inst], last: &[Inst]) -> RangeInclusive<u32> {
        let rank = |&inst: &Inst| self.rank(body.block_of(inst));
        let lowest = first.iter().map(rank).min().unwrap_or(u32::MAX);
        lowest..=last.iter().map(rank).max().unwrap_or(0)
    }

    pub fn has_suspend_in(&self, span: &RangeInclusive<u32>) -> bool {
        let first = self.suspend_ranks.partition_point(|rank| rank < span.start());
        self.suspend_ranks.get(first).is_some_and(|rank| span.contains(rank))
    }

    /// Whether `to` may run after one of `from`.
    pub fn may_lead_to(&self, body: &Body, from: &[Inst], to: Inst, budget: Budget) -> bool {
        if self.shares_a_cycle(body, from, to) {
            return true;
        }
        self.has_earlier(body, from, to) && {
            let reached = Walk::forward(body).until(&[to]).bounded_from(from, budget);
            reached.is_none_or(|reached| reached.contains(body, to))
        }
    }

    /// The same, with a suspend in between.
    pub fn may_lead_across_suspend(
        &self,
        body: &Body,
        crossing: &SuspendCrossing,
        from: &[Inst],
        to: Inst,
        budget: Budget,
    ) -> bool {
        let rank = self.rank(body.block_of(to));
        if self.shares_a_cycle(body, from, to) && self.has_suspend_in(&(rank..=rank)) {
            return true;
        }
        if !self.has_earlier(body, from, to) || !self.has_suspend_in(&self.span(body, from, &[to]))
        {
            return false;
        }
        let after = Walk::forward(body).bounded_from(from, budget);
        let before = Walk::backward(body).bounded_from(&[to], budget);
        let (Some(after), Some(before)) = (after, before) else { return true };
        let mut suspends = after.blocks().filter(|&block| crossing.suspend_in(block).is_some());
        suspends.any(|block| before.contains(body, body.terminator(block)))
    }

    fn shares_a_cycle(&self, body: &Body, from: &[Inst], to: Inst) -> bool {
        let block = body.block_of(to);
        self.components.is_in_cycle(block)
            && from.iter().any(|&inst| self.rank(body.block_of(inst)) == self.rank(block))
    }

    /// Whether one of `from` comes before `to`, other than round a cycle.
    fn has_earlier(&self, body: &Body, from: &[Inst], to: Inst) -> bool {
        let block = body.block_of(to);
        from.iter().any(|&inst| {
            let is_above = body.block_of(inst) == block && body.comes_before(inst, to);
            is_above || self.rank(body.block_of(inst)) < self.rank(block)
        })
    }
}
