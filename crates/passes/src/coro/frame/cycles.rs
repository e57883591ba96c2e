//! Which code of a coroutine can run after which, mostly told from ranks and without a walk.

use corolit_ir::{Block, Body, Inst};
use rustc_hash::FxHashSet;

use super::{Flow, Walk};
use crate::ranks::Ranks;

pub(super) struct Cycles {
    ranks: Ranks,
    /// The ranks that hold a suspend.
    suspending: FxHashSet<u32>,
}

impl Cycles {
    pub fn of(body: &Body, flow: &Flow) -> Self {
        let ranks = Ranks::new(body);
        let suspends = body.blocks().filter(|&block| flow.suspend_in[block].is_some());
        Self { suspending: suspends.map(|block| ranks.of(block)).collect(), ranks }
    }

    /// A test that every block passes which lies on a path from one of `first` to one of `last`.
    pub fn between(
        &self,
        body: &Body,
        first: &[Inst],
        last: &[Inst],
    ) -> impl Fn(Block) -> bool + use<'_> {
        let rank = |&inst: &Inst| self.ranks.of(body.block_of(inst));
        let (lowest, highest) = (first.iter().map(rank).min(), last.iter().map(rank).max());
        move |block| {
            (lowest.unwrap_or(u32::MAX)..=highest.unwrap_or(0)).contains(&self.ranks.of(block))
        }
    }

    /// Whether `to` can run after one of `from`.
    pub fn leads_to(&self, body: &Body, from: &[Inst], to: Inst) -> bool {
        self.decide(body, from, to, true)
            .unwrap_or_else(|| Walk::forward(body, from, &[to]).contains(body, to))
    }

    /// The same, with a suspend in between.
    pub fn leads_across_suspend(&self, body: &Body, flow: &Flow, from: &[Inst], to: Inst) -> bool {
        let suspends = self.suspending.contains(&self.ranks.of(body.block_of(to)));
        self.decide(body, from, to, suspends).unwrap_or_else(|| {
            let reached = Walk::forward(body, from, &[]);
            let crossed = reached.blocks().filter(|&block| flow.suspend_in[block].is_some());
            let crossed: Vec<Inst> = crossed.map(|block| body.terminator(block)).collect();
            Walk::forward(body, &crossed, &[to]).contains(body, to)
        })
    }

    /// The answer, unless one of `from` comes before `to` and ranks do not tell if it leads there.
    fn decide(&self, body: &Body, from: &[Inst], to: Inst, cycle_counts: bool) -> Option<bool> {
        let rank = |inst| self.ranks.of(body.block_of(inst));
        let is_cycle = self.ranks.is_in_cycle(body.block_of(to));
        if is_cycle && cycle_counts && from.iter().any(|&inst| rank(inst) == rank(to)) {
            return Some(true);
        }
        let is_earlier = |&inst: &Inst| match rank(inst) == rank(to) {
            true => !is_cycle && body.comes_before(inst, to),
            false => rank(inst) < rank(to),
        };
        (!from.iter().any(is_earlier)).then_some(false)
    }
}
