//! Walks over the control-flow graph. None of them recurses.

use smallvec::{SmallVec, smallvec};

use crate::{Block, Body, IdMap};

/// Walks over blocks.
impl Body {
    /// Which blocks control can reach from the given ones, those included.
    pub fn reachable_from(&self, starts: impl IntoIterator<Item = Block>) -> IdMap<Block, bool> {
        let mut seen = IdMap::default();
        let mut pending: SmallVec<[Block; 16]> = starts.into_iter().collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut seen[block], true) {
                pending.extend(self.successors(block));
            }
        }
        seen
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_capacity());
        self.depth_first(|_, _| {}, |block| order.push(block));
        order.reverse();
        order
    }

    /// Walks from the entry. `enter` gets each block with its parent in the walk.
    pub(crate) fn depth_first(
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
