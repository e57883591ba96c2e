//! The instructions that control can reach from some, without passing others.

use std::ops::Range;

use corolit_ir::{Block, Body, Inst};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A set of instructions, as runs within blocks. Making one costs the blocks that it touches.
#[derive(Default)]
pub(crate) struct Walk {
    /// The first and the last instruction of each run.
    runs: FxHashMap<Block, SmallVec<[[Inst; 2]; 1]>>,
}

impl Walk {
    /// All that can run from one of `starts` on, up to and including one of `stops`.
    pub fn forward(body: &Body, starts: &[Inst], stops: &[Inst]) -> Self {
        Self::new(body, starts, stops, true, |block, next| next.extend(body.successors(block)))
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
        neighbours: impl Fn(Block, &mut Vec<Block>),
    ) -> Self {
        let mut stops_in: FxHashMap<Block, SmallVec<[Inst; 2]>> = FxHashMap::default();
        stops.iter().for_each(|&stop| stops_in.entry(body.block_of(stop)).or_default().push(stop));
        let leads = |a, b| a != b && body.comes_before(a, b) == is_forward;
        let edge =
            |block, is_first| if is_first { body.first_inst(block) } else { body.last_inst(block) };

        let (mut walk, mut entered, mut left) =
            (Self::default(), FxHashSet::default(), FxHashSet::default());
        let mut pending: Vec<(Inst, bool)> = starts.iter().map(|&start| (start, true)).collect();
        let mut next = Vec::new();
        while let Some((from, is_start)) = pending.pop() {
            let block = body.block_of(from);
            let ahead = stops_in.get(&block).into_iter().flatten().copied();
            let ahead = ahead.filter(|&stop| leads(from, stop) || (stop == from && !is_start));
            let stop = ahead.reduce(|a, b| if leads(a, b) { a } else { b });
            let to = stop.or(edge(block, !is_forward)).unwrap_or(from);
            walk.runs.entry(block).or_default().push(if is_forward {
                [from, to]
            } else {
                [to, from]
            });
            if stop.is_none() && left.insert(block) {
                neighbours(block, &mut next);
                let new = next.drain(..).filter(|&block| entered.insert(block));
                pending.extend(new.filter_map(|block| Some((edge(block, is_forward)?, false))));
            }
        }
        walk
    }

    pub fn contains(&self, body: &Body, inst: Inst) -> bool {
        let covers = |&[first, last]: &[Inst; 2]| {
            !body.comes_before(inst, first) && !body.comes_before(last, inst)
        };
        self.runs.get(&body.block_of(inst)).is_some_and(|runs| runs.iter().any(covers))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.runs.keys().copied()
    }

    /// The runs, by the numbers that `position` gives instructions.
    pub fn ranges(&self, position: impl Fn(Inst) -> u32) -> Vec<Range<u32>> {
        self.runs
            .values()
            .flatten()
            .map(|&[first, last]| position(first)..position(last) + 1)
            .collect()
    }
}
