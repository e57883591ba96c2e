//! The instructions that control can reach from some, without passing others.
//!
//! This is LLVM's `isPotentiallyReachable`, for sets and with every answer kept. For whole blocks
//! there is [`corolit_ir::flood`].

use corolit_ir::{Block, Body, Inst};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// A question about reachability, to be asked with [`Walk::from`] or [`Walk::bounded_from`].
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    body: &'a Body,
    direction: Direction,
    stops: &'a [Inst],
    follows: Option<&'a dyn Fn(Block, Block) -> bool>,
}

/// How many blocks one walk may visit.
///
/// A pass that walks once for each value would take quadratic time in a large function. So the
/// walks share an allowance, and one that uses up its share is answered conservatively instead.
#[derive(Clone, Copy)]
pub(crate) struct Budget(usize);

impl Budget {
    pub const UNLIMITED: Self = Self(usize::MAX);

    /// The share of each of so many walks. Only a function of thousands of blocks can exceed it.
    pub fn shared_by(walks: usize) -> Self {
        const TOTAL: usize = 1 << 18;
        const LEAST: usize = 64;
        Self((TOTAL / walks.max(1)).max(LEAST))
    }

    pub fn covers(self, blocks: usize) -> bool {
        blocks <= self.0
    }
}

impl<'a> Walk<'a> {
    /// What can run after the starts.
    pub fn forward(body: &'a Body) -> Self {
        Self { body, direction: Direction::Forward, stops: &[], follows: None }
    }

    /// What can run before the starts.
    pub fn backward(body: &'a Body) -> Self {
        Self { direction: Direction::Backward, ..Self::forward(body) }
    }

    /// Reaches these, and goes no further. A start that is also a stop is left all the same.
    pub fn until(self, stops: &'a [Inst]) -> Self {
        Self { stops, ..self }
    }

    /// Takes only the edges for which `follows(source, target)` holds, in either direction.
    pub fn along(self, follows: &'a dyn Fn(Block, Block) -> bool) -> Self {
        Self { follows: Some(follows), ..self }
    }

    /// The starts, and all that the walk reaches from them.
    pub fn from(self, starts: &[Inst]) -> Reached {
        self.bounded_from(starts, Budget::UNLIMITED).expect("the budget is unlimited")
    }

    /// The same, or `None` if that takes more blocks than `budget`, besides those of the starts.
    pub fn bounded_from(self, starts: &[Inst], budget: Budget) -> Option<Reached> {
        let body = self.body;
        let mut stops: SmallVec<[(Block, Inst); 8]> =
            self.stops.iter().map(|&stop| (body.block_of(stop), stop)).collect();
        stops.sort_unstable();
        let limit = budget.0.saturating_add(starts.len());

        let mut reached = Reached::default();
        let mut pending: SmallVec<[Block; 16]> = SmallVec::new();
        for &start in starts {
            let block = body.block_of(start);
            let stop = self.first_stop(&stops, block, |stop| self.is_ahead(start, stop));
            self.add_run(&mut reached, start, stop, &mut pending, limit)?;
            while let Some(block) = pending.pop() {
                let visit = reached.blocks.entry(block).or_default();
                if !std::mem::replace(&mut visit.is_entered, true) {
                    let stop = self.first_stop(&stops, block, |_| true);
                    self.add_run(&mut reached, self.near_end(block), stop, &mut pending, limit)?;
                }
            }
        }
        Some(reached)
    }

    /// Adds the instructions from `first` to `stop`, or else to the far end of the block.
    fn add_run(
        self,
        reached: &mut Reached,
        first: Inst,
        stop: Option<Inst>,
        pending: &mut SmallVec<[Block; 16]>,
        limit: usize,
    ) -> Option<()> {
        let (body, block) = (self.body, self.body.block_of(first));
        let last = stop.unwrap_or_else(|| self.far_end(block));
        let visit = reached.blocks.entry(block).or_default();
        visit.runs.push(match self.direction {
            Direction::Forward => Run { first, last },
            Direction::Backward => Run { first: last, last: first },
        });
        if stop.is_none() && !std::mem::replace(&mut visit.is_left, true) {
            let follows = |from, to| self.follows.is_none_or(|follows| follows(from, to));
            // One block may have thousands of edges, so they count against the budget too.
            let room = limit.saturating_sub(pending.len());
            match self.direction {
                Direction::Forward => {
                    for (count, to) in body.successors(block).enumerate() {
                        (count < room).then_some(())?;
                        pending.extend(follows(block, to).then_some(to));
                    }
                }
                Direction::Backward => {
                    for (count, from) in body.predecessors(block).enumerate() {
                        (count < room).then_some(())?;
                        pending.extend(follows(from, block).then_some(from));
                    }
                }
            }
        }
        (reached.blocks.len() <= limit).then_some(())
    }

    /// The stop in `block` that the walk meets first, of those that `counts`.
    fn first_stop(
        self,
        sorted_stops: &[(Block, Inst)],
        block: Block,
        counts: impl Fn(Inst) -> bool,
    ) -> Option<Inst> {
        let start = sorted_stops.partition_point(|&(other, _)| other < block);
        let own = sorted_stops[start..].iter().take_while(|&&(other, _)| other == block);
        let own = own.map(|&(_, stop)| stop).filter(|&stop| counts(stop));
        own.reduce(|nearest, stop| if self.is_ahead(stop, nearest) { stop } else { nearest })
    }

    /// Whether the walk meets `other` after `inst`, within their block.
    fn is_ahead(self, inst: Inst, other: Inst) -> bool {
        match self.direction {
            Direction::Forward => self.body.comes_before(inst, other),
            Direction::Backward => self.body.comes_before(other, inst),
        }
    }

    fn near_end(self, block: Block) -> Inst {
        match self.direction {
            Direction::Forward => self.first_inst(block),
            Direction::Backward => self.body.terminator(block),
        }
    }

    fn far_end(self, block: Block) -> Inst {
        match self.direction {
            Direction::Forward => self.body.terminator(block),
            Direction::Backward => self.first_inst(block),
        }
    }

    fn first_inst(self, block: Block) -> Inst {
        self.body.first_inst(block).expect("a block has a terminator")
    }
}

/// A set of instructions, as runs within blocks. Making one costs the blocks that it touches.
#[derive(Default)]
pub(crate) struct Reached {
    blocks: FxHashMap<Block, Visit>,
}

/// Neighbouring instructions of one block, both ends included.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub first: Inst,
    pub last: Inst,
}

#[derive(Default)]
struct Visit {
    runs: SmallVec<[Run; 2]>,
    is_entered: bool,
    is_left: bool,
}

impl Reached {
    pub fn contains(&self, body: &Body, inst: Inst) -> bool {
        let covers =
            |run: &Run| !body.comes_before(inst, run.first) && !body.comes_before(run.last, inst);
        self.blocks.get(&body.block_of(inst)).is_some_and(|visit| visit.runs.iter().any(covers))
    }

    pub fn contains_any(&self, body: &Body, insts: &[Inst]) -> bool {
        insts.iter().any(|&inst| self.contains(body, inst))
    }

    /// The blocks of which any instruction is reached, in no useful order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.keys().copied()
    }

    /// The runs, which may overlap, in no useful order.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.blocks.values().flat_map(|visit| visit.runs.iter().copied())
    }

    /// The instructions, block by block in the order in which the blocks were made.
    pub fn insts(&self, body: &Body) -> Vec<Inst> {
        let mut blocks: Vec<Block> = self.blocks().collect();
        blocks.sort_unstable();
        let mut insts = Vec::new();
        for block in blocks {
            let runs = &self.blocks[&block].runs;
            let earlier = |a, b| if body.comes_before(a, b) { a } else { b };
            let later = |a, b| if body.comes_before(a, b) { b } else { a };
            let first = runs.iter().map(|run| run.first).reduce(earlier);
            let last = runs.iter().map(|run| run.last).reduce(later);
            let span = std::iter::successors(first, |&inst| {
                if Some(inst) == last { None } else { body.next(inst) }
            });
            insts.extend(span.filter(|&inst| self.contains(body, inst)));
        }
        insts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::check;

    const LOOP: &str = "define void @f(i1 %c) {
        entry:
          %a = freeze i8 0
          br label %loop
        loop:
          %b = freeze i8 0
          %m = freeze i8 0
          %d = freeze i8 0
          br i1 %c, label %loop, label %exit
        exit:
          %e = freeze i8 0
          ret void
        }";

    #[test]
    fn a_walk_includes_its_stops_and_comes_round_a_loop() {
        check(LOOP, "b d e", |f| {
            let reached = Walk::forward(f.body).until(&[f.inst("b")]).from(&[f.inst("d")]);
            f.names(reached.insts(f.body))
        });
        check(LOOP, "m d e", |f| {
            let reached = Walk::backward(f.body).until(&[f.inst("m")]).from(&[f.inst("e")]);
            f.names(reached.insts(f.body))
        });
    }

    #[test]
    fn a_start_that_is_a_stop_is_left() {
        check(LOOP, "b m d e", |f| {
            let both = [f.inst("m")];
            f.names(Walk::forward(f.body).until(&both).from(&both).insts(f.body))
        });
    }

    #[test]
    fn an_edge_that_is_not_followed_leads_nowhere() {
        check(LOOP, "a b m d", |f| {
            let follows = |_, to| to != f.block("exit");
            f.names(Walk::forward(f.body).along(&follows).from(&[f.inst("a")]).insts(f.body))
        });
    }

    #[test]
    fn a_walk_past_its_budget_has_no_answer() {
        check(LOOP, "false true", |f| {
            let walk = |blocks| Walk::forward(f.body).bounded_from(&[f.inst("a")], Budget(blocks));
            format!("{} {}", walk(1).is_some(), walk(2).is_some())
        });
    }
}
