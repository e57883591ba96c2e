//! The dominator tree, built with the semi-NCA algorithm. Queries take constant time.

use crate::{Block, Body, Graph, IdMap, Inst, Op, Use, Value};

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
        Self::of_graph(body)
    }

    /// Analyses other edges between the blocks of a body.
    pub fn of_graph(graph: &impl Graph) -> Self {
        let mut index = IdMap::filled(UNREACHABLE);
        // Many functions are one block, and need no walk.
        if graph.successors(graph.entry()).next().is_none() {
            index[graph.entry()] = 0;
            return Self {
                index,
                tree: vec![TreeNode { block: graph.entry(), parent: 0, size: 1 }],
            };
        }
        let mut nodes = Vec::with_capacity(graph.block_capacity());
        let enter = |block: Block, parent: Option<Block>| {
            let (own, parent) = (nodes.len() as u32, parent.map_or(0, |parent| index[parent]));
            index[block] = own;
            nodes.push(WalkNode::new(block, own, parent));
        };
        graph.depth_first(enter, |_| {});
        find_immediate_dominators(graph, &index, &mut nodes);

        // A block is numbered after its dominator, so sizes and places need one pass each.
        for node in (1..nodes.len()).rev() {
            let WalkNode { dominator, size, .. } = nodes[node];
            nodes[dominator as usize].size += size;
        }
        let root = TreeNode { block: graph.entry(), parent: 0, size: nodes[0].size };
        let mut tree = vec![root; nodes.len()];
        for node in 1..nodes.len() {
            let WalkNode { block, dominator, size, .. } = nodes[node];
            let above = &mut nodes[dominator as usize];
            let (parent, place) = (index[above.block], above.next_place);
            above.next_place += size;
            nodes[node].next_place = place + 1;
            index[block] = place;
            tree[place as usize] = TreeNode { block, parent, size };
        }
        Self { index, tree }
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

    /// The positions in [preorder](Self::preorder) of a reachable block and all that it dominates.
    #[inline]
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        let start = self.index[block];
        start..start + self.tree[start as usize].size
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
        let is_phi = body.is_phi(used.user);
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

/// A block while the tree is built. Blocks are then known by their number in depth-first preorder.
#[derive(Clone, Copy)]
struct WalkNode {
    block: Block,
    /// Its parent in the walk, and in the end its immediate dominator.
    dominator: u32,
    semidominator: u32,
    /// The least semidominator on the way up to `ancestor`, which path compression moves.
    least: u32,
    ancestor: u32,
    /// How many blocks it dominates.
    size: u32,
    /// Where in the tree its next child goes.
    next_place: u32,
}

impl WalkNode {
    fn new(block: Block, own: u32, parent: u32) -> Self {
        let (semidominator, least, dominator, ancestor) = (own, own, parent, parent);
        Self { block, dominator, semidominator, least, ancestor, size: 1, next_place: 1 }
    }
}

fn find_immediate_dominators(
    graph: &impl Graph,
    number: &IdMap<Block, u32>,
    nodes: &mut [WalkNode],
) {
    let mut path = Vec::new();
    for node in (1..nodes.len()).rev() {
        let sources = graph.predecessors(nodes[node].block).map(|block| number[block]);
        for from in sources.filter(|&from| from != UNREACHABLE).map(|from| from as usize) {
            let mut top = from;
            while top > node && nodes[top].ancestor as usize > node {
                path.push(top);
                top = nodes[top].ancestor as usize;
            }
            while let Some(below) = path.pop() {
                nodes[below].least = nodes[below].least.min(nodes[top].least);
                nodes[below].ancestor = nodes[top].ancestor;
                top = below;
            }
            nodes[node].semidominator = nodes[node].semidominator.min(nodes[from].least);
        }
        nodes[node].least = nodes[node].semidominator;
    }
    for node in 1..nodes.len() {
        while nodes[node].dominator > nodes[node].semidominator {
            nodes[node].dominator = nodes[nodes[node].dominator as usize].dominator;
        }
    }
}
