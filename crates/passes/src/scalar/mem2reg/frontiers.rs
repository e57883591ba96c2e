//! Dominance frontiers, in space that is linear in the number of edges. Written out block by block,
//! they take quadratic space in a deep nest of loops.
//!
//! An edge puts its target in the frontier of its source, and of the source's dominators up to some
//! depth in the tree. With the edges in the preorder of their sources, the frontier of a block comes
//! from one range of edges: from those in it that reach up as far as the block. A tree of minima
//! finds each of them in logarithmic time.

use std::ops::Range;

use corolit_ir::{Block, Body, Dominators, IdMap};

/// The reach of an edge that has been taken, or that is only padding.
const NOWHERE: u32 = u32::MAX;

pub(super) struct Frontiers {
    depth: IdMap<Block, u32>,
    edges: Vec<Edge>,
    /// A binary heap's shape. Leaf `i` has the reach of edge `i`, and a node the least below it.
    least_reach: Vec<u32>,
    /// The edges that have been taken since the last [`Self::restore`].
    taken: Vec<usize>,
}

struct Edge {
    /// The source's position in the preorder.
    source: u32,
    target: Block,
    /// The least depth of a block that gets the target from this edge.
    reach: u32,
}

impl Frontiers {
    pub fn new(body: &Body, dominators: &Dominators) -> Self {
        let mut depth: IdMap<Block, u32> = IdMap::default();
        let mut edges = Vec::new();
        // The positions of the block at hand and of its dominators, from the entry down.
        let mut ancestors: Vec<u32> = Vec::new();
        let mut previous_source: IdMap<Block, u32> = IdMap::default();
        for (block, source) in dominators.preorder().zip(0..) {
            depth[block] = dominators.parent(block).map_or(0, |parent| depth[parent] + 1);
            ancestors.truncate(depth[block] as usize);
            ancestors.push(source);
            for target in body.successors(block) {
                // It stops below the target's immediate dominator, and below the blocks that have
                // the target from an earlier edge already.
                let dominator =
                    dominators.parent(target).map_or(0, |it| dominators.subtree(it).start);
                let stop = dominator.max(std::mem::replace(&mut previous_source[target], source));
                let reach = ancestors.partition_point(|&ancestor| ancestor <= stop) as u32;
                if reach <= depth[block] {
                    edges.push(Edge { source, target, reach });
                }
            }
        }

        let leaves = edges.len().next_power_of_two();
        let mut least_reach = vec![NOWHERE; 2 * leaves];
        for (leaf, edge) in least_reach[leaves..].iter_mut().zip(&edges) {
            *leaf = edge.reach;
        }
        for node in (1..leaves).rev() {
            least_reach[node] = least_reach[2 * node].min(least_reach[2 * node + 1]);
        }
        Self { depth, edges, least_reach, taken: Vec::new() }
    }

    /// Gives the frontier of `block`, but for what earlier calls have given along the same edges.
    pub fn take(&mut self, dominators: &Dominators, block: Block, mut give: impl FnMut(Block)) {
        let subtree = dominators.subtree(block);
        let first_from = |position| self.edges.partition_point(|edge| edge.source < position);
        let range = first_from(subtree.start)..first_from(subtree.end);
        while let Some(index) = self.find(1, 0..self.leaves(), &range, self.depth[block]) {
            self.set_reach(index, NOWHERE);
            self.taken.push(index);
            give(self.edges[index].target);
        }
    }

    /// Forgets what has been taken.
    pub fn restore(&mut self) {
        while let Some(index) = self.taken.pop() {
            self.set_reach(index, self.edges[index].reach);
        }
    }

    fn leaves(&self) -> usize {
        self.least_reach.len() / 2
    }

    /// An edge in `wanted` that reaches up to `depth`, among those `below` a node.
    fn find(
        &self,
        node: usize,
        below: Range<usize>,
        wanted: &Range<usize>,
        depth: u32,
    ) -> Option<usize> {
        if self.least_reach[node] > depth || below.end <= wanted.start || wanted.end <= below.start
        {
            return None;
        }
        if below.len() == 1 {
            return Some(below.start);
        }
        let middle = below.start.midpoint(below.end);
        self.find(2 * node, below.start..middle, wanted, depth)
            .or_else(|| self.find(2 * node + 1, middle..below.end, wanted, depth))
    }

    fn set_reach(&mut self, index: usize, reach: u32) {
        let mut node = self.leaves() + index;
        self.least_reach[node] = reach;
        while node > 1 {
            node /= 2;
            self.least_reach[node] = self.least_reach[2 * node].min(self.least_reach[2 * node + 1]);
        }
    }
}
