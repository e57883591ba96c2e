//! The strongly connected components of a graph of blocks, in topological order.
//!
//! It rules most paths out without a walk: no path leads to a lower rank. LLVM's `scc_iterator`
//! gives the same components.

use corolit_ir::{Block, Graph, IdMap};

pub(crate) struct SccOrder {
    /// Rank 0 is for the blocks that nothing reaches.
    rank: IdMap<Block, u32>,
    /// By rank.
    is_cycle: Vec<bool>,
}

impl SccOrder {
    /// Kosaraju's algorithm: in reverse postorder, whatever leads to a block and has no rank yet is
    /// in a cycle with it.
    pub fn new(graph: &impl Graph) -> Self {
        const UNRANKED: u32 = u32::MAX;
        let order = graph.reverse_postorder();
        let mut rank = IdMap::default();
        for &block in &order {
            rank[block] = UNRANKED;
        }
        let mut is_cycle = vec![false];
        let mut pending = Vec::new();
        for root in order {
            if rank[root] != UNRANKED {
                continue;
            }
            let own = is_cycle.len() as u32;
            let mut comes_back = false;
            pending.push(root);
            while let Some(block) = pending.pop() {
                comes_back |= rank[block] == own;
                if rank[block] == UNRANKED {
                    rank[block] = own;
                    pending.extend(graph.predecessors(block));
                }
            }
            is_cycle.push(comes_back);
        }
        Self { rank, is_cycle }
    }

    /// The position of a block's component. Edges lead only to the same or a higher one.
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    /// Every rank is lower than this.
    pub fn rank_count(&self) -> usize {
        self.is_cycle.len()
    }

    /// Whether control can come back to a block.
    pub fn is_in_cycle(&self, block: Block) -> bool {
        self.is_cycle[self.rank(block) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::check;

    #[test]
    fn a_loop_has_one_rank_and_dead_code_has_none() {
        let text = "define void @f(i1 %c) {
            entry: br label %head
            exit: ret void
            head: br label %latch
            latch: br i1 %c, label %head, label %exit
            dead: br label %head
            }";
        check(text, "1 3 2* 2* 0", |f| {
            let order = SccOrder::new(f.body);
            let star = |block| if order.is_in_cycle(block) { "*" } else { "" };
            let ranks = f.body.blocks().map(|it| format!("{}{}", order.rank(it), star(it)));
            ranks.collect::<Vec<_>>().join(" ")
        });
    }
}
