//! Walks over the control-flow graph. None of them recurses.

use smallvec::{SmallVec, smallvec};

use crate::{Block, Body, IdMap};

/// Blocks and the edges between them: those of a [`Body`], or a pass's own view of them.
pub trait Graph {
    /// The block at which every path starts. No edge leads to it.
    fn entry(&self) -> Block;

    /// Every block has a smaller index than this.
    fn block_capacity(&self) -> usize;

    /// The targets of the edges out of a block.
    fn successors(&self, block: Block) -> impl Iterator<Item = Block>;

    /// The sources of the edges into a block.
    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block>;

    /// The reachable blocks, each before its successors except along back edges.
    fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_capacity());
        self.depth_first(|_, _| {}, |block| order.push(block));
        order.reverse();
        order
    }

    /// Walks from the entry. `enter` gets each block with its parent in the walk.
    fn depth_first(
        &self,
        mut enter: impl FnMut(Block, Option<Block>),
        mut leave: impl FnMut(Block),
    ) {
        let mut seen: IdMap<Block, bool> = IdMap::default();
        let mut path: SmallVec<[_; 16]> = smallvec![(self.entry(), self.successors(self.entry()))];
        seen[self.entry()] = true;
        enter(self.entry(), None);
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&successor| !seen[successor]) {
                Some(next) => {
                    seen[next] = true;
                    enter(next, Some(*block));
                    path.push((next, self.successors(next)));
                }
                None => {
                    leave(*block);
                    path.pop();
                }
            }
        }
    }
}

impl Graph for Body {
    #[inline]
    fn entry(&self) -> Block {
        Body::entry(self)
    }

    fn block_capacity(&self) -> usize {
        Body::block_capacity(self)
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        Body::successors(self, block)
    }

    #[inline]
    fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        Body::predecessors(self, block)
    }
}

/// Walks over blocks.
impl Body {
    /// Which blocks control can reach from the given ones, those included.
    pub fn reachable_from(&self, starts: impl IntoIterator<Item = Block>) -> IdMap<Block, bool> {
        flood(starts, |block| self.successors(block))
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        Graph::reverse_postorder(self)
    }
}

/// The `starts`, and all the blocks that steps from a block to its `neighbours` lead to.
pub fn flood<Neighbours: Iterator<Item = Block>>(
    starts: impl IntoIterator<Item = Block>,
    neighbours: impl Fn(Block) -> Neighbours,
) -> IdMap<Block, bool> {
    let mut seen = IdMap::default();
    let mut pending: SmallVec<[Block; 16]> = starts.into_iter().collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block], true) {
            for next in neighbours(block) {
                pending.push(next);
            }
        }
    }
    seen
}
