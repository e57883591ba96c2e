//! Which uses of a value a suspend may separate from its definition. It answers the question of
//! LLVM's `SuspendCrossingInfo`, in constant time and without a bit for each pair of blocks.
//!
//! Take the graph of the *resumed* coroutine, in which control enters at any suspend and not at the
//! entry. A use is across a suspend exactly when its definition no longer dominates it there:
//!
//! ```text
//!   %a = ...                         entry
//!   suspend 0                          |
//!   %b = ...                       suspend 0     suspend 1
//!   br i1 %c, wait, join               |             |
//! wait:                             %b = ...         |
//!   suspend 1                          '----> join <-'     %b does not dominate the join,
//! join:                                                    and %a is not in the graph at all
//!   use %a, %b
//! ```

use corolit_ir::{Block, Body, Dominators, Graph, IdMap, Inst, Use, Value};

use super::resumed_edges::ResumedEdges;
use crate::analysis::reachability::{Budget, Reached, Walk};
use crate::coro::shape::Shape;

pub(in crate::coro) struct SuspendCrossing {
    /// The number of the suspend that each suspend's own block holds.
    suspend_in: IdMap<Block, Option<u32>>,
    dominators: Dominators,
}

impl SuspendCrossing {
    pub fn of(body: &Body, shape: &Shape, edges: &ResumedEdges) -> Self {
        let roots: Vec<Block> = shape.suspends.iter().map(|it| body.block_of(it.inst)).collect();
        let mut suspend_in = IdMap::default();
        for (&block, number) in roots.iter().zip(0..) {
            suspend_in[block] = Some(number);
        }
        let graph = ResumedGraph { body, edges, roots: &roots, suspend_in: &suspend_in };
        Self { dominators: Dominators::of_graph(&graph), suspend_in }
    }

    /// The number of the suspend that is alone in `block`.
    pub fn suspend_in(&self, block: Block) -> Option<usize> {
        self.suspend_in[block].map(|number| number as usize)
    }

    /// The numbers of the suspends that a walk has reached, in order.
    pub fn suspends_in(&self, reached: &Reached) -> Vec<usize> {
        let mut suspends: Vec<usize> =
            reached.blocks().filter_map(|it| self.suspend_in(it)).collect();
        suspends.sort_unstable();
        suspends
    }

    /// Whether a resumed coroutine can reach the end of `block` without passing `definition`.
    pub fn is_stale_in(&self, body: &Body, definition: Value, block: Block) -> bool {
        let home = home_of(body, definition);
        // The entry stands for the way in at any suspend, so it dominates nothing that counts.
        block != home
            && self.dominators.is_reachable(block)
            && (home == body.entry() || !self.dominators.dominates(home, block))
    }

    /// Whether a resumed coroutine that reaches `block` has passed the start of `dominator` since it
    /// was resumed. The start of a suspend's block comes before the suspend.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.suspend_in[dominator].is_none()
            && self.dominators.is_reachable(block)
            && self.dominators.dominates(dominator, block)
    }

    pub fn is_across_suspend(&self, body: &Body, value: Value, used: Use) -> bool {
        let mut block = body.block_of_use(used);
        // What is in a suspend's block runs before it suspends: it reads its operands, and a local
        // may be copied out there.
        if self.suspend_in[block].is_some() && block != home_of(body, value) {
            block = body.single_predecessor(block).unwrap_or(block);
        }
        self.is_stale_in(body, value, block)
    }

    /// Newest first.
    pub fn uses_across_suspend(&self, body: &Body, value: Value) -> Vec<Use> {
        body.uses(value).filter(|&used| self.is_across_suspend(body, value, used)).collect()
    }

    /// Whether a value is live across a suspend.
    pub fn crosses(&self, body: &Body, value: Value) -> bool {
        body.uses(value).any(|used| self.is_across_suspend(body, value, used))
    }

    /// The numbers of the suspends from which a resumed coroutine may need `value` for one of `uses`.
    pub fn suspends_before(
        &self,
        body: &Body,
        edges: &ResumedEdges,
        value: Value,
        uses: &[Use],
        budget: Budget,
    ) -> Option<Vec<usize>> {
        let can_take = |from, to| edges.can_take(body, from, to);
        let blocks: Vec<Block> = uses.iter().map(|&used| body.block_of_use(used)).collect();
        Some(self.suspends_in(&live_blocks(body, value, &blocks, &can_take, budget)?))
    }
}

/// The block that defines a value. For a parameter it is the entry.
pub(in crate::coro) fn home_of(body: &Body, value: Value) -> Block {
    value.as_inst().map_or(body.entry(), |inst| body.block_of(inst))
}

/// The whole blocks between the definition of `value` and the start of one of `blocks`.
pub(super) fn live_blocks(
    body: &Body,
    value: Value,
    blocks: &[Block],
    can_take: &dyn Fn(Block, Block) -> bool,
    budget: Budget,
) -> Option<Reached> {
    let home = home_of(body, value);
    let follows = |from, to| from != home && can_take(from, to);
    let mut starts: Vec<Inst> = Vec::new();
    for &block in blocks {
        let sources = body.predecessors(block).filter(|&from| follows(from, block));
        starts.extend(sources.map(|from| body.terminator(from)));
        if !budget.covers(starts.len().saturating_sub(blocks.len())) {
            return None;
        }
    }
    Walk::backward(body).along(&follows).bounded_from(&starts, budget)
}

/// The entry leads to every suspend, and nothing else does.
struct ResumedGraph<'a> {
    body: &'a Body,
    edges: &'a ResumedEdges,
    roots: &'a [Block],
    suspend_in: &'a IdMap<Block, Option<u32>>,
}

impl ResumedGraph<'_> {
    fn has_edge(&self, from: Block, to: Block) -> bool {
        from != self.entry()
            && self.suspend_in[to].is_none()
            && self.edges.can_take(self.body, from, to)
    }
}

impl Graph for ResumedGraph<'_> {
    fn entry(&self) -> Block {
        self.body.entry()
    }

    fn block_capacity(&self) -> usize {
        self.body.block_capacity()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let roots = if block == self.entry() { self.roots } else { &[] };
        let own = self.body.successors(block).filter(move |&to| self.has_edge(block, to));
        roots.iter().copied().chain(own)
    }

    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let own = self.body.predecessors(block).filter(move |&from| self.has_edge(from, block));
        self.suspend_in[block].map(|_| self.entry()).into_iter().chain(own)
    }
}
