//! How control moves through a normalized coroutine: where it can be once resumed, where the
//! frame may be gone, and which values it carries across suspends.

use std::sync::OnceLock;

use corolit_ir::{Block, Body, Id, IdMap, Inst, IntPredicate, Intrinsic, Module, Op, Use, Value};

use smallvec::SmallVec;

use super::Walk;
use super::cycles::Cycles;
use crate::coro::detour::Detour;
use crate::coro::edit::branch_target;
use crate::coro::shape::{Shape, is_unwind_end, users_of};

/// What a switch-resumed coroutine's suspend gives when it returns to the caller.
pub(in crate::coro) const SUSPENDED: i128 = -1;

#[derive(Default)]
pub(crate) struct Flow {
    /// The number of the suspend that each suspend's own block holds.
    pub suspend_in: IdMap<Block, Option<usize>>,
    /// The one successor that a resumed coroutine takes, or none, where it differs from the ramp.
    resumed_exit: IdMap<Block, Option<Option<Block>>>,
    /// What can be reached without passing `coro.begin`.
    frameless: IdMap<Block, bool>,
    /// What can reach a suspend, and so still has its frame.
    pub will_suspend: IdMap<Block, bool>,
    /// Where the frame may have been freed, by this coroutine or by whoever it handed control to.
    pub released: IdMap<Block, bool>,
    /// Where another thread may already be running the coroutine: after a save, before the suspend.
    pub exposed: IdMap<Block, bool>,
    /// As it was before the frame was built.
    pub detour: Option<Detour>,
    /// Scratch marks for the walks of a live range, which hold the number of the query that set them.
    live_in: IdMap<Block, u32>,
    stale: IdMap<Block, u32>,
    query: u32,
    edges: Edges,
    cycles: OnceLock<Cycles>,
}

/// The edges that a resumed coroutine can take, laid out for the many walks of live ranges.
#[derive(Default)]
struct Edges {
    /// Block `i` has its predecessors from `bounds[2 * i]` on, and then its successors.
    bounds: Vec<u32>,
    blocks: Vec<Block>,
}

impl Edges {
    fn of(body: &Body, flow: &Flow) -> Self {
        let room = 4 * body.block_capacity();
        let mut edges = Self { bounds: Vec::with_capacity(room), blocks: Vec::with_capacity(room) };
        edges.bounds.push(0);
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

/// Where one value is live.
#[derive(Default)]
pub(crate) struct LiveRange {
    /// The numbers of the suspends that it crosses, in order.
    pub suspends: Vec<usize>,
    /// The blocks at whose start it is live.
    pub live_in: Vec<Block>,
}

/// The block that follows a suspend's own.
pub(crate) fn after_suspend(body: &Body, suspend: Inst) -> Block {
    body.single_successor(body.block_of(suspend)).expect("a suspend has a block of its own")
}

/// Where control goes when a switch-resumed suspend gives `result`, if a branch on it follows.
pub(crate) fn dispatch(module: &Module, body: &Body, suspend: Inst, result: i128) -> Option<Block> {
    branch_on_result(module, body, body.terminator(after_suspend(body, suspend)), suspend, result)
}

/// Where `branch` goes when `suspend` gives `result`, if that decides it.
pub(crate) fn branch_on_result(
    module: &Module,
    body: &Body,
    branch: Inst,
    suspend: Inst,
    result: i128,
) -> Option<Block> {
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
    /// `addresses` is the block that follows `coro.begin`.
    pub fn new(module: &Module, body: &Body, shape: &Shape, addresses: Block) -> Self {
        let mut flow = Self::default();
        let mut pending = vec![body.entry()];
        while let Some(block) = pending.pop() {
            if block != addresses && !std::mem::replace(&mut flow.frameless[block], true) {
                pending.extend(body.successors(block));
            }
        }
        for (number, suspend) in shape.suspends.iter().enumerate() {
            flow.suspend_in[body.block_of(suspend.inst)] = Some(number);
        }
        for &end in shape.ends.iter().filter(|&&end| ends_part(module, body, end)) {
            flow.resumed_exit[body.block_of(end)] = Some(None);
        }
        for block in body.blocks() {
            let branch = body.terminator(block);
            let Some(&Value::Inst(condition)) = body.operands(branch).first() else { continue };
            let value = match body.intrinsic(module, condition) {
                Some(Intrinsic::CoroIsInRamp) => 0,
                Some(Intrinsic::CoroEnd | Intrinsic::CoroEndAsync) => -1,
                _ => continue,
            };
            // An answer from before a suspend may be the ramp's.
            let since = Walk::backward(body, &[branch], &[condition], |_, _| true);
            if since.blocks().all(|block| flow.suspend_in[block].is_none()) {
                flow.resumed_exit[block] = branch_target(module, body, branch, value).map(Some);
            }
        }
        flow.find_released(module, body, shape);
        if shape.suspends.last().is_some_and(|last| last.is_final) {
            flow.detour = Detour::find(module, body);
        }
        flow
    }

    /// Whether every path to a block passes `coro.begin`. The frame may have been released since.
    pub fn has_frame(&self, block: Block) -> bool {
        !self.frameless[block]
    }

    /// They are those of the edges as they were when this was first asked.
    pub(super) fn cycles(&self, body: &Body) -> &Cycles {
        self.cycles.get_or_init(|| Cycles::of(body, self))
    }

    /// Whether a block runs before there is a frame.
    pub fn is_early(&self, block: Block) -> bool {
        self.frameless[block] && !self.released[block]
    }

    /// Appends a block to its predecessor, if they form a straight line in every part.
    pub fn join_to_predecessor(&mut self, body: &mut Body, block: Block) {
        let is_straight = |&head: &Block| {
            self.resumed_exit[head].is_none()
                && body.op(body.terminator(head)) == Op::Br
                && body.single_successor(head).is_some()
                && body.phis(block).next().is_none()
        };
        if let Some(head) = body.single_predecessor(block).filter(is_straight) {
            body.join_blocks(head, block);
            self.resumed_exit[head] = self.resumed_exit[block];
        }
    }

    /// Whether a resumed coroutine can take an edge.
    pub fn can_take(&self, from: Block, to: Block) -> bool {
        self.resumed_exit[from].is_none_or(|only| only == Some(to))
    }

    fn find_released(&mut self, module: &Module, body: &Body, shape: &Shape) {
        let mut pending: Vec<Block> =
            shape.suspends.iter().map(|s| body.block_of(s.inst)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut self.will_suspend[block], true) {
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
        // What also runs when there never was a frame cannot use one.
        let is_join = |&block: &Block| {
            self.frameless[block] && body.predecessors(block).any(|from| self.has_frame(from))
        };
        starts.extend(body.blocks().filter(is_join));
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
            body.reachable_from(starts.into_iter().filter(|&block| !self.will_suspend[block]));
    }

    /// The uses of a value that a resumed coroutine can reach without passing its definition,
    /// newest first. This looks no further back from a use than the nearest suspends.
    pub fn stale_uses(&mut self, body: &Body, value: Value) -> Vec<Use> {
        let mut resumed = Vec::new();
        let query = self.walk_back(body, value, |block, suspend| {
            resumed.extend(suspend.map(|_| block));
            suspend.is_none()
        });
        if resumed.is_empty() {
            return Vec::new();
        }
        while let Some(block) = resumed.pop() {
            if self.live_in[block] == query
                && std::mem::replace(&mut self.stale[block], query) != query
            {
                resumed.extend_from_slice(self.edges.after(block));
            }
        }
        body.uses(value).filter(|&used| self.stale[body.block_of_use(used)] == query).collect()
    }

    /// Whether a value is live across a suspend.
    pub fn crosses(&mut self, body: &Body, value: Value) -> bool {
        !self.stale_uses(body, value).is_empty()
    }

    /// This takes time in proportion to the range.
    pub fn live_range(&mut self, body: &Body, value: Value) -> LiveRange {
        let mut range = LiveRange::default();
        self.walk_back(body, value, |block, suspend| {
            range.live_in.push(block);
            range.suspends.extend(suspend);
            true
        });
        range.suspends.sort_unstable();
        range
    }

    /// Visits the blocks between a value's uses and its definition, each with the suspend that it
    /// follows, and goes past those for which `visit` says so. Returns the number of the query.
    fn walk_back(
        &mut self,
        body: &Body,
        value: Value,
        mut visit: impl FnMut(Block, Option<usize>) -> bool,
    ) -> u32 {
        let home = value.as_inst().map_or(body.entry(), |inst| body.block_of(inst));
        let uses = body.uses(value).map(|used| body.block_of_use(used));
        let mut pending: SmallVec<[Block; 8]> = uses.filter(|&block| block != home).collect();
        // Every edit of edges since the last query has added a block.
        if !pending.is_empty() && self.edges.bounds.len() != 2 * body.block_capacity() + 1 {
            self.edges = Edges::of(body, self);
        }
        self.query += 1;
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut self.live_in[block], self.query) == self.query {
                continue;
            }
            let sources = self.edges.before(block);
            // The block after a suspend has no other predecessor.
            let suspend = sources.first().filter(|&&from| from != home);
            if visit(block, suspend.and_then(|&from| self.suspend_in[from])) {
                pending.extend(sources.iter().copied().filter(|&from| from != home));
            }
        }
        self.query
    }
}
