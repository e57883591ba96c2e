//! When the bytes of a local or a spill are in use, which decides what may share them. LLVM asks
//! `StackLifetime`, for allocas with lifetime markers only.
//!
//! Instructions are numbered so that no edge leads to an earlier strongly connected component. A
//! life that is too long to walk is then within one range: from its first component to its last.

use std::ops::{Range, RangeInclusive};

use corolit_ir::{Block, Body, IdMap, Inst, Intrinsic, Module, Op};

use super::CfgAnalyses;
use super::allocas::FrameLocal;
use super::crossing::{home_of, live_blocks};
use super::local_uses::LocalUses;
use super::spills::Spill;
use crate::analysis::implicit_unwind::ImplicitUnwindEdge;
use crate::analysis::reachability::{Budget, Reached, Walk};
use crate::coro::options::Sharing;
use crate::coro::shape::Shape;
use crate::intrinsics::SuspendResult;

/// When some bytes are in use, by the numbers of instructions.
#[derive(Clone, Debug)]
pub(in crate::coro) struct LiveInterval {
    /// Where something is put in them.
    pub births: Vec<u32>,
    /// Where they may be in use: sorted, and apart from each other.
    pub ranges: Vec<Range<u32>>,
}

impl LiveInterval {
    pub fn new(births: Vec<u32>, ranges: Vec<Range<u32>>) -> Self {
        Self { births, ranges: merged(ranges) }
    }
}

/// The same positions, as sorted ranges that do not touch.
fn merged(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    ranges.sort_unstable_by_key(|range| range.start);
    let mut merged: Vec<Range<u32>> = Vec::new();
    for range in ranges.into_iter().filter(|range| !range.is_empty()) {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// The positions that both sets of ranges cover.
fn intersection(left: Vec<Range<u32>>, right: Vec<Range<u32>>) -> Vec<Range<u32>> {
    let right = merged(right);
    let mut shared = Vec::new();
    for range in merged(left) {
        let first = right.partition_point(|other| other.end <= range.start);
        for other in right[first..].iter().take_while(|other| other.start < range.end) {
            shared.push(other.start.max(range.start)..other.end.min(range.end));
        }
    }
    shared
}

/// Its answers are `None` for what shares its bytes with nothing.
pub(in crate::coro) struct LiveIntervals<'a> {
    module: &'a Module,
    body: &'a Body,
    shape: &'a Shape,
    cfg: &'a CfgAnalyses,
    sharing: Sharing,
    budget: Budget,
    position: IdMap<Inst, u32>,
    /// The first position of each rank, and last the number of positions.
    rank_starts: Vec<u32>,
    /// The code that runs while the coroutine is already suspended.
    return_paths: IdMap<Block, bool>,
    unwind_edge: Option<ImplicitUnwindEdge>,
}

impl<'a> LiveIntervals<'a> {
    /// `None` if nothing is shared. There will be a question about each of so many `fields`.
    pub fn of(
        module: &'a Module,
        body: &'a Body,
        shape: &'a Shape,
        cfg: &'a CfgAnalyses,
        sharing: Sharing,
        fields: usize,
    ) -> Option<Self> {
        if sharing == Sharing::None || fields < 2 {
            return None;
        }
        let order = cfg.order(body);
        let mut blocks: Vec<Block> = body.blocks().collect();
        blocks.sort_by_key(|&block| order.rank(block));
        let mut position = IdMap::default();
        let mut rank_starts = Vec::new();
        let mut next = 0;
        for block in blocks {
            rank_starts.resize(order.rank(block) as usize + 1, next);
            for inst in body.insts(block) {
                position[inst] = next;
                next += 1;
            }
        }
        rank_starts.resize(order.components.rank_count() + 1, next);
        let exits = shape
            .suspends
            .iter()
            .filter_map(|it| it.target(module, body, SuspendResult::Suspended));
        Some(Self {
            module,
            body,
            shape,
            cfg,
            sharing,
            budget: Budget::shared_by(fields),
            position,
            rank_starts,
            return_paths: body.reachable_from(exits),
            unwind_edge: ImplicitUnwindEdge::find(module, body),
        })
    }

    pub fn of_local(&self, local: &FrameLocal) -> Option<LiveInterval> {
        // What was written before `coro.begin` is copied in, whether it is still alive or not.
        if local.is_promise() || local.is_written_early {
            return None;
        }
        let uses = &local.uses;
        let is_while_running = |&inst: &Inst| {
            let block = self.body.block_of(inst);
            self.cfg.regions.is_after_begin(block) && !self.return_paths[block]
        };
        if self.sharing == Sharing::Everything
            && uses.writes.iter().chain(&uses.reads).all(is_while_running)
        {
            return Some(self.by_use(uses));
        }
        let has_markers = !uses.starts.is_empty();
        has_markers.then(|| {
            LiveInterval::new(self.positions(&uses.starts), self.after(&uses.starts, &uses.ends))
        })
    }

    /// From a write to the last read of it, and from an escape to the end of the local's life.
    fn by_use(&self, uses: &LocalUses) -> LiveInterval {
        let Self { body, budget, .. } = *self;
        let order = self.cfg.order(body);
        // An address that escaped in one life of the local is still good in the next.
        let mut escapes = uses.escapes.clone();
        let follows_escape =
            |&&start: &&Inst| order.may_lead_to(body, &uses.escapes, start, budget);
        escapes.extend(uses.starts.iter().filter(follows_escape));

        let kills = uses.kills();
        let mut reads = uses.reads.clone();
        if let Some(edge) = &self.unwind_edge
            && edge.is_read_after(body, &uses.reads, &kills)
        {
            reads.extend(&edge.ends);
        }

        let span = order.span(body, &uses.writes, &reads);
        let is_between =
            |from, to| span.contains(&order.rank(from)) && span.contains(&order.rank(to));
        let needed =
            Walk::backward(body).until(&kills).along(&is_between).bounded_from(&reads, budget);
        let written = Walk::forward(body).until(&uses.ends).along(&is_between);
        let written = written.bounded_from(&uses.writes, budget);
        let mut ranges = intersection(self.ranges(needed, &span), self.ranges(written, &span));

        ranges.extend(self.after(&escapes, &uses.ends));
        let births = self.positions(&[&uses.writes[..], &escapes].concat());
        ranges.extend(births.iter().map(|&birth| birth..birth + 1));
        LiveInterval::new(births, ranges)
    }

    /// From its store on. A reload comes first in its block, so that block does not count.
    pub fn of_spill(&self, spill: &Spill) -> Option<LiveInterval> {
        let Self { module, body, shape, .. } = *self;
        let reloads = spill.reload_blocks(body, shape);
        let last: Vec<Inst> = reloads.iter().map(|&block| body.terminator(block)).collect();
        // What is read after the final suspend must outlast an exception, wherever that happens.
        let follows_exception =
            |edge: &ImplicitUnwindEdge| last.iter().any(|&it| edge.may_follow(body, it));
        if self.sharing != Sharing::Everything
            || self.unwind_edge.as_ref().is_some_and(follows_exception)
        {
            return None;
        }

        let home = home_of(body, spill.value);
        let definition = spill.value.as_inst().filter(|&inst| !matches!(body.op(inst), Op::Phi));
        let mut stores: Vec<Inst> = definition.or(body.first_inst(home)).into_iter().collect();
        let span = self.cfg.order(body).span(body, &stores, &last);
        let live = live_blocks(body, spill.value, &reloads, &|_, _| true, self.budget);
        let mut ranges = self.ranges(live, &span);
        ranges.push(self.position[stores[0]]..self.position[body.terminator(home)] + 1);

        // The result of a terminator or a suspend is stored at the start of the next block.
        let ends_block = |inst| {
            body.op(inst).is_terminator()
                || body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend)
        };
        if definition.is_some_and(ends_block) {
            stores.extend(body.successors(home).filter_map(|next| body.first_inst(next)));
        }
        let births = self.positions(&stores);
        ranges.extend(births.iter().map(|&birth| birth..birth + 1));
        Some(LiveInterval::new(births, ranges))
    }

    fn after(&self, starts: &[Inst], stops: &[Inst]) -> Vec<Range<u32>> {
        let reached = Walk::forward(self.body).until(stops).bounded_from(starts, self.budget);
        let first = *self.cfg.order(self.body).span(self.body, starts, &[]).start();
        self.ranges(reached, &(first..=self.rank_starts.len() as u32 - 2))
    }

    /// The positions of what a walk has reached, or if it was given up, all those of `span`.
    fn ranges(&self, reached: Option<Reached>, span: &RangeInclusive<u32>) -> Vec<Range<u32>> {
        let Some(reached) = reached else {
            let whole = || {
                self.rank_starts[*span.start() as usize]..self.rank_starts[*span.end() as usize + 1]
            };
            return (!span.is_empty()).then(whole).into_iter().collect();
        };
        reached.runs().map(|run| self.position[run.first]..self.position[run.last] + 1).collect()
    }

    fn positions(&self, insts: &[Inst]) -> Vec<u32> {
        insts.iter().map(|&inst| self.position[inst]).collect()
    }
}
