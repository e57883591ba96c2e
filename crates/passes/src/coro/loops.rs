//! The loops that a coroutine can run without suspending. Only outermost ones count.
//!
//! A loop that suspends on some turns is one too, with a way out at the suspend and a way in after it.

use corolit_ir::{Block, Body, Graph, IdMap};
use rustc_hash::FxHashMap;

use crate::analysis::scc_order::SccOrder;
use crate::coro::shape::Shape;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Block,
    pub to: Block,
}

#[derive(Default)]
pub(super) struct Loop {
    pub entries: Vec<Edge>,
    pub exits: Vec<Edge>,
}

pub(super) struct Loops {
    order: SccOrder,
    by_rank: FxHashMap<u32, Loop>,
}

impl Loops {
    pub fn of(body: &Body, shape: &Shape) -> Self {
        let roots: Vec<Block> = shape.suspends.iter().map(|it| body.block_of(it.inst)).collect();
        let mut is_root = IdMap::default();
        for &root in &roots {
            is_root[root] = true;
        }
        let order = SccOrder::new(&CutAtSuspends { body, roots: &roots, is_root: &is_root });
        let mut by_rank: FxHashMap<u32, Loop> = FxHashMap::default();
        for from in body.blocks() {
            for to in body.successors(from).filter(|&to| order.rank(to) != order.rank(from)) {
                if order.is_in_cycle(to) {
                    by_rank.entry(order.rank(to)).or_default().entries.push(Edge { from, to });
                }
                if order.is_in_cycle(from) {
                    by_rank.entry(order.rank(from)).or_default().exits.push(Edge { from, to });
                }
            }
        }
        Self { order, by_rank }
    }

    /// The loop that a block is in, with a number that tells it from the others.
    pub fn around(&self, block: Block) -> Option<(u32, &Loop)> {
        let rank = self.order.rank(block);
        Some((rank, self.by_rank.get(&rank)?))
    }

    /// The edges into and out of every loop, in the order of their sources' ids.
    pub fn borders(&self) -> Vec<Edge> {
        let mut edges: Vec<Edge> = self
            .by_rank
            .values()
            .flat_map(|it| it.entries.iter().chain(&it.exits))
            .copied()
            .collect();
        edges.sort_unstable_by_key(|edge| (edge.from, edge.to));
        edges
    }
}

/// The coroutine with each suspend entered from the entry, and from nowhere else.
struct CutAtSuspends<'a> {
    body: &'a Body,
    roots: &'a [Block],
    is_root: &'a IdMap<Block, bool>,
}

impl Graph for CutAtSuspends<'_> {
    fn entry(&self) -> Block {
        self.body.entry()
    }

    fn block_capacity(&self) -> usize {
        self.body.block_capacity()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let roots = if block == self.entry() { self.roots } else { &[] };
        self.body.successors(block).filter(|&to| !self.is_root[to]).chain(roots.iter().copied())
    }

    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let is_root = self.is_root[block];
        is_root
            .then(|| self.entry())
            .into_iter()
            .chain(self.body.predecessors(block).filter(move |_| !is_root))
    }
}
