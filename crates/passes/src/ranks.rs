//! An order of blocks that rules most paths out without a walk. One walk of the whole function for
//! each local would take quadratic time.

use corolit_ir::{Block, Body, IdMap};

/// The strongly connected components, ranked so that edges lead only to the same or a higher rank.
/// Rank 0 is for the blocks that nothing reaches.
pub(crate) struct Ranks {
    of_block: IdMap<Block, u32>,
    is_cycle: Vec<bool>,
}

impl Ranks {
    pub fn new(body: &Body) -> Self {
        let (mut of_block, mut is_cycle) = (IdMap::default(), vec![false]);
        let mut pending = Vec::new();
        // In reverse postorder, all that leads to a block and has no rank yet is in a cycle with it.
        for root in body.reverse_postorder() {
            if of_block[root] != 0 {
                continue;
            }
            let (own, mut comes_back) = (is_cycle.len() as u32, false);
            pending.push(root);
            while let Some(block) = pending.pop() {
                comes_back |= of_block[block] == own;
                if of_block[block] == 0 {
                    of_block[block] = own;
                    pending.extend(body.predecessors(block));
                }
            }
            is_cycle.push(comes_back);
        }
        Self { of_block, is_cycle }
    }

    pub fn of(&self, block: Block) -> u32 {
        self.of_block[block]
    }

    /// Whether control can come back to a block.
    pub fn is_in_cycle(&self, block: Block) -> bool {
        self.is_cycle[self.of(block) as usize]
    }
}
