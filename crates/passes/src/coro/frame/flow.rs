//! How control moves through a normalized coroutine: where it can be once resumed, where the
//! frame may be gone, and which values it carries across suspends.

use corolit_ir::{Block, Body, Id, IdMap, Inst, IntPredicate, Intrinsic, Module, Op, Use, Value};

use crate::coro::edit::branch_target;
use crate::coro::shape::{Shape, is_unwind_end, users_of};

/// What a switch-resumed coroutine's suspend gives when it returns to the caller.
const SUSPENDED: i128 = -1;

pub(crate) struct Flow {
    /// The number of the suspend that each suspend's own block holds.
    pub suspend_in: IdMap<Block, Option<usize>>,
    /// The one successor that a resumed coroutine takes, or none, where it differs from the ramp.
    resumed_exit: IdMap<Block, Option<Option<Block>>>,
    /// Where the frame may have been freed, by this coroutine or by whoever it handed control to.
    pub released: IdMap<Block, bool>,
    /// Where another thread may already be running the coroutine: after a save, before the suspend.
    pub exposed: IdMap<Block, bool>,
    /// Scratch marks for [`Self::crossing`], which hold the number of the query that set them.
    live_in: IdMap<Block, u32>,
    stale: IdMap<Block, u32>,
    query: u32,
    edges: Edges,
}

/// The edges that a resumed coroutine can take, laid out for the many walks of [`Flow::crossing`].
#[derive(Default)]
struct Edges {
    /// Block `i` has its predecessors from `bounds[2 * i]` on, and then its successors.
    bounds: Vec<u32>,
    blocks: Vec<Block>,
}

impl Edges {
    fn of(body: &Body, flow: &Flow) -> Self {
        let mut edges = Self { bounds: vec![0], blocks: Vec::new() };
        for block in (0..body.block_capacity()).map(Block::from_index) {
            edges
                .blocks
                .extend(body.predecessors(block).filter(|&from| flow.can_take(from, block)));
            edges.bounds.push(edges.blocks.len() as u32);
            edges.blocks.extend(body.successors(block).filter(|&to| flow.can_take(block, to)));
            edges.bounds.push(edges.blocks.len() as u32);
        }
        edges
    }

    fn list(&self, index: usize) -> &[Block] {
        &self.blocks[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }

    fn before(&self, block: Block) -> &[Block] {
        self.list(2 * block.index())
    }

    fn after(&self, block: Block) -> &[Block] {
        self.list(2 * block.index() + 1)
    }
}

/// How one value crosses suspends.
pub(crate) struct Crossing {
    /// The numbers of the suspends, in order.
    pub suspends: Vec<usize>,
    /// The uses that a resumed coroutine can reach without passing the definition, newest first.
    pub uses: Vec<Use>,
    /// The blocks at whose start the value is live.
    pub live_in: Vec<Block>,
}

/// The block that follows a suspend's own.
pub(crate) fn after_suspend(body: &Body, suspend: Inst) -> Block {
    body.single_successor(body.block_of(suspend)).expect("a suspend has a block of its own")
}

/// Where control goes when a switch-resumed suspend gives `result`, if a branch on it follows.
pub(crate) fn dispatch(module: &Module, body: &Body, suspend: Inst, result: i128) -> Option<Block> {
    let branch = body.terminator(after_suspend(body, suspend));
    let condition = body.operands(branch).first()?.as_inst()?;
    let value = match (body.op(condition), body.operands(condition)) {
        _ if condition == suspend => result,
        (Op::ICmp(predicate), &[left, right]) if left == suspend.into() => {
            match (predicate, module.as_signed(right)?) {
                (IntPredicate::Eq, constant) => (result == constant).into(),
                (IntPredicate::Ne, constant) => (result != constant).into(),
                (IntPredicate::Slt, constant) => (result < constant).into(),
                (IntPredicate::Sgt, constant) => (result > constant).into(),
                _ => return None,
            }
        }
        _ => return None,
    };
    branch_target(module, body, branch, value)
}

/// Whether nothing after this `coro.end` runs in a resumed coroutine.
pub(crate) fn ends_part(module: &Module, body: &Body, end: Inst) -> bool {
    !is_unwind_end(module, body, end)
        || body.call_bundles(module, end).any(|(tag, _)| tag == b"funclet")
}

impl Flow {
    pub fn new(module: &Module, body: &Body, shape: &Shape) -> Self {
        let (suspend_in, resumed_exit, released, exposed, live_in, stale, edges) =
            Default::default();
        let mut flow =
            Self { suspend_in, resumed_exit, released, exposed, live_in, stale, query: 0, edges };
        for (number, suspend) in shape.suspends.iter().enumerate() {
            flow.suspend_in[body.block_of(suspend.inst)] = Some(number);
        }
        for &end in shape.ends.iter().filter(|&&end| ends_part(module, body, end)) {
            flow.resumed_exit[body.block_of(end)] = Some(None);
        }
        for block in body.blocks() {
            let branch = body.terminator(block);
            let condition = body.operands(branch).first().and_then(|condition| condition.as_inst());
            let value = match condition.and_then(|condition| body.intrinsic(module, condition)) {
                Some(Intrinsic::CoroIsInRamp) => 0,
                Some(Intrinsic::CoroEnd | Intrinsic::CoroEndAsync) => -1,
                _ => continue,
            };
            flow.resumed_exit[block] = branch_target(module, body, branch, value).map(Some);
        }
        flow.find_released(module, body, shape);
        flow
    }

    /// Whether a resumed coroutine can take an edge.
    pub fn can_take(&self, from: Block, to: Block) -> bool {
        self.resumed_exit[from].is_none_or(|only| only == Some(to))
    }

    fn find_released(&mut self, module: &Module, body: &Body, shape: &Shape) {
        // A path that suspends again still has its frame.
        let mut needs_frame: IdMap<Block, bool> = IdMap::default();
        let mut pending: Vec<Block> =
            shape.suspends.iter().map(|s| body.block_of(s.inst)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut needs_frame[block], true) {
                pending.extend(body.predecessors(block));
            }
        }
        let frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
        let ends = shape
            .ends
            .iter()
            .copied()
            .filter(|&end| !shape.is_switch() || !is_unwind_end(module, body, end));
        let mut starts: Vec<Block> = frees
            .into_iter()
            .chain(ends)
            .flat_map(|inst| body.successors(body.block_of(inst)))
            .collect();
        for suspend in shape.suspends.iter().filter(|_| shape.is_switch()) {
            starts.extend(dispatch(module, body, suspend.inst, SUSPENDED));
            let (save, own) = (body.block_of(suspend.save), body.block_of(suspend.inst));
            pending.extend(body.predecessors(own).filter(|_| save != own));
            while let Some(block) = pending.pop() {
                let follows_save = block == save || body.single_predecessor(block) == Some(save);
                if !follows_save && !std::mem::replace(&mut self.exposed[block], true) {
                    pending.extend(body.predecessors(block));
                }
            }
        }
        self.released =
            body.reachable_from(starts.into_iter().filter(|&block| !needs_frame[block]));
    }

    /// How a value crosses suspends, if it does. This takes time in proportion to its live range.
    pub fn crossing(&mut self, body: &Body, value: Value) -> Option<Crossing> {
        let home = value.as_inst().map_or(body.entry(), |inst| body.block_of(inst));
        let mut pending: Vec<Block> =
            body.uses(value).map(|used| body.block_of_use(used)).filter(|&b| b != home).collect();
        if pending.is_empty() {
            return None;
        }
        // Every edit of edges since the last query has added a block.
        if self.edges.bounds.len() != 2 * body.block_capacity() + 1 {
            self.edges = Edges::of(body, self);
        }
        self.query += 1;
        let (query, mut live_in, mut resumed) = (self.query, Vec::new(), Vec::new());
        let mut suspends = Vec::new();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut self.live_in[block], query) == query {
                continue;
            }
            live_in.push(block);
            for &from in self.edges.before(block).iter().filter(|&&from| from != home) {
                pending.push(from);
                if let Some(number) = self.suspend_in[from] {
                    suspends.push(number);
                    resumed.push(block);
                }
            }
        }
        if suspends.is_empty() {
            return None;
        }
        while let Some(block) = resumed.pop() {
            if self.live_in[block] == query
                && std::mem::replace(&mut self.stale[block], query) != query
            {
                resumed.extend_from_slice(self.edges.after(block));
            }
        }
        suspends.sort_unstable();
        let uses =
            body.uses(value).filter(|&used| self.stale[body.block_of_use(used)] == query).collect();
        Some(Crossing { suspends, uses, live_in })
    }
}
