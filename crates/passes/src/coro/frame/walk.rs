//! The instructions that control can reach from some, without passing others.

use std::ops::Range;

use corolit_ir::{Block, Body, Inst};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The blocks that a walk has yet to enter.
type Entries = SmallVec<[Block; 16]>;

/// A set of instructions, as runs within blocks. Making one costs the blocks that it touches.
#[derive(Default)]
pub(crate) struct Walk {
    blocks: FxHashMap<Block, Visit>,
}

#[derive(Default)]
struct Visit {
    /// The first and the last instruction of each run.
    runs: SmallVec<[[Inst; 2]; 1]>,
    is_entered: bool,
    is_left: bool,
}

impl Walk {
    /// All that can run from one of `starts` on, up to and including one of `stops`.
    pub fn forward(body: &Body, starts: &[Inst], stops: &[Inst]) -> Self {
        Self::forward_within(body, starts, stops, |_| true)
    }

    /// The same, entering only the blocks that `allows`.
    pub fn forward_within(
        body: &Body,
        starts: &[Inst],
        stops: &[Inst],
        allows: impl Fn(Block) -> bool,
    ) -> Self {
        Self::new(body, starts, stops, true, |block, next| {
            next.extend(body.successors(block).filter(|&to| allows(to)))
        })
    }

    /// All from which one of `starts` can be reached along the edges that `follows` allows, as far
    /// back as one of `stops`.
    pub fn backward(
        body: &Body,
        starts: &[Inst],
        stops: &[Inst],
        follows: impl Fn(Block, Block) -> bool,
    ) -> Self {
        Self::new(body, starts, stops, false, |block, next| {
            next.extend(body.predecessors(block).filter(|&from| follows(from, block)));
        })
    }

    /// Walks along or against the edges that `neighbours` gives. A start may also be a stop.
    fn new(
        body: &Body,
        starts: &[Inst],
        stops: &[Inst],
        is_forward: bool,
        neighbours: impl Fn(Block, &mut Entries),
    ) -> Self {
        let mut stops: SmallVec<[(Block, Inst); 8]> =
            stops.iter().map(|&stop| (body.block_of(stop), stop)).collect();
        stops.sort_unstable();
        let leads = |a, b| a != b && body.comes_before(a, b) == is_forward;
        let edge =
            |block, is_first| if is_first { body.first_inst(block) } else { body.last_inst(block) };

        let mut walk = Self::default();
        let mut starts = starts.iter().map(|&start| (body.block_of(start), Some(start)));
        let mut entries = Entries::new();
        while let Some((block, start)) =
            entries.pop().map(|block| (block, None)).or_else(|| starts.next())
        {
            let Some(from) = start.or(edge(block, is_forward)) else { continue };
            let visit = walk.blocks.entry(block).or_default();
            if start.is_none() && std::mem::replace(&mut visit.is_entered, true) {
                continue;
            }
            let own = stops[stops.partition_point(|stop| stop.0 < block)..].iter();
            let ahead = own.take_while(|stop| stop.0 == block).map(|stop| stop.1);
            let ahead =
                ahead.filter(|&stop| leads(from, stop) || (stop == from && start.is_none()));
            let stop = ahead.reduce(|a, b| if leads(a, b) { a } else { b });
            let to = stop.or(edge(block, !is_forward)).unwrap_or(from);
            visit.runs.push(if is_forward { [from, to] } else { [to, from] });
            if stop.is_none() && !std::mem::replace(&mut visit.is_left, true) {
                neighbours(block, &mut entries);
            }
        }
        walk
    }

    pub fn contains(&self, body: &Body, inst: Inst) -> bool {
        let covers = |&[first, last]: &[Inst; 2]| {
            !body.comes_before(inst, first) && !body.comes_before(last, inst)
        };
        self.blocks.get(&body.block_of(inst)).is_some_and(|visit| visit.runs.iter().any(covers))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.keys().copied()
    }

    /// The runs, by the numbers that `position` gives instructions.
    pub fn ranges(&self, position: impl Fn(Inst) -> u32) -> Vec<Range<u32>> {
        self.blocks
            .values()
            .flat_map(|visit| &visit.runs)
            .map(|&[first, last]| position(first)..position(last) + 1)
            .collect()
    }
}
