//! The dominator tree, built with the semi-NCA algorithm. Queries take constant time.

use crate::{Block, Body, IdMap, Inst, Op, Use, Value};

const UNREACHABLE: u32 = u32::MAX;

/// Which blocks lie on every path from the entry to which others.
///
/// It describes the blocks and edges that the body had when it was built. As in LLVM, an
/// unreachable block is dominated by every block.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// Each block's place in `tree`.
    index: IdMap<Block, u32>,
    /// The tree in preorder, so that a subtree is a range.
    tree: Vec<TreeNode>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    block: Block,
    parent: u32,
    size: u32,
}

impl Dominators {
    /// Analyses a body.
    pub fn new(body: &Body) -> Self {
        let mut number = IdMap::filled(UNREACHABLE);
        let (mut blocks, mut parents) = (Vec::new(), Vec::new());
        let enter = |block: Block, parent: Option<Block>| {
            parents.push(parent.map_or(0, |parent| number[parent]));
            number[block] = blocks.len() as u32;
            blocks.push(block);
        };
        body.depth_first(enter, |_| {});
        let idom = immediate_dominators(body, &blocks, &number, parents);

        // A block is numbered after its dominator, so sizes and places need one pass each.
        let mut size = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            size[idom[node] as usize] += size[node];
        }
        let mut tree = vec![TreeNode { block: blocks[0], parent: 0, size: size[0] }; blocks.len()];
        let mut next_free = vec![1; blocks.len()];
        for node in 1..blocks.len() {
            let parent = idom[node] as usize;
            let place = next_free[parent];
            next_free[parent] += size[node];
            next_free[node] = place + 1;
            number[blocks[node]] = place;
            tree[place as usize] =
                TreeNode { block: blocks[node], parent: number[blocks[parent]], size: size[node] };
        }
        Self { index: number, tree }
    }

    /// Whether the entry reaches a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.index[block] != UNREACHABLE
    }

    /// The closest other block that dominates this one.
    pub fn parent(&self, block: Block) -> Option<Block> {
        let node = self.tree.get(self.index[block] as usize).filter(|_| self.index[block] > 0)?;
        Some(self.tree[node.parent as usize].block)
    }

    /// The blocks whose [parent](Self::parent) is this one.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let start = self.index[block] as usize;
        let end = self.tree.get(start).map_or(0, |node| start + node.size as usize);
        let within = move |place: usize| (place < end).then_some(place);
        let places = std::iter::successors(within(start.saturating_add(1)), move |&place| {
            within(place + self.tree[place].size as usize)
        });
        places.map(|place| self.tree[place].block)
    }

    /// The reachable blocks, each followed at once by all that it dominates.
    pub fn preorder(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.tree.iter().map(|node| node.block)
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (top, below) = (self.index[dominator], self.index[block]);
        below == UNREACHABLE || (top <= below && below - top < self.tree[top as usize].size)
    }

    /// Whether every path to `inst` first passes `dominator`, another instruction.
    pub fn precedes(&self, body: &Body, dominator: Inst, inst: Inst) -> bool {
        let (above, below) = (body.block_of(dominator), body.block_of(inst));
        if above == below {
            body.comes_before(dominator, inst)
        } else {
            self.dominates(above, below)
        }
    }

    /// Whether every path to `block` takes the one edge from `source` to `target`.
    pub fn edge_dominates(&self, body: &Body, source: Block, target: Block, block: Block) -> bool {
        let mut entries = body.predecessors(target).filter(|&from| !self.dominates(target, from));
        self.dominates(target, block) && entries.next() == Some(source) && entries.next().is_none()
    }

    /// Whether `value` is defined wherever the operand `used` is needed.
    pub fn is_available(&self, body: &Body, value: Value, used: Use) -> bool {
        let Value::Inst(definition) = value else { return true };
        let (home, block) = (body.block_of(definition), body.block_of_use(used));
        let is_phi = body.op(used.user) == Op::Phi;
        match body.op(definition) {
            _ if !self.is_reachable(block) => true,
            // The result exists only on the edge that is taken when the call returns.
            Op::Invoke(_) => body.successors(home).next().is_some_and(|normal| {
                (is_phi && block == home && body.block_of(used.user) == normal)
                    || self.edge_dominates(body, home, normal, block)
            }),
            _ if home == block => is_phi || body.comes_before(definition, used.user),
            _ => self.dominates(home, block),
        }
    }
}

/// Each block's immediate dominator. Blocks are numbered in depth-first preorder throughout.
fn immediate_dominators(
    body: &Body,
    blocks: &[Block],
    number: &IdMap<Block, u32>,
    mut idom: Vec<u32>,
) -> Vec<u32> {
    let mut semi: Vec<u32> = (0..blocks.len() as u32).collect();
    // The least semidominator on the way up to `ancestor`, which path compression moves.
    let (mut least, mut ancestor) = (semi.clone(), idom.clone());
    let mut path = Vec::new();
    for node in (1..blocks.len()).rev() {
        for from in body.predecessors(blocks[node]).map(|block| number[block]) {
            if from == UNREACHABLE {
                continue;
            }
            let mut top = from as usize;
            while top > node && ancestor[top] as usize > node {
                path.push(top);
                top = ancestor[top] as usize;
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestor[below] = ancestor[top];
                top = below;
            }
            semi[node] = semi[node].min(least[from as usize]);
        }
        least[node] = semi[node];
    }
    for node in 1..blocks.len() {
        while idom[node] > semi[node] {
            idom[node] = idom[idom[node] as usize];
        }
    }
    idom
}
