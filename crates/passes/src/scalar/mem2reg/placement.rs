//! Where one local needs phis, and which definition reaches each block.
//!
//! The phis go in the iterated dominance frontier of the definitions, as far as a load needs them.
//! LLVM's `PromoteMemToReg` finds the second part with a walk of the blocks where the local is
//! live, which takes quadratic time for many long-lived locals. Here it is found by following each
//! load back from definition to definition, so a local costs about what it has uses and phis.

use corolit_ir::{Block, Body, Dominators};
use rustc_hash::FxHashSet;

use super::frontiers::Frontiers;
use crate::analysis::scc_order::SccOrder;

/// What is known of a body in which every block is reachable.
pub(super) struct Placer {
    dominators: Dominators,
    /// Most locals need neither, so they are built when the first does.
    for_joins: Option<(Frontiers, SccOrder)>,
}

/// What a local holds at some point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    /// What the last definition in this block gave it.
    EndOf(Block),
    /// The phi at the start of this block.
    PhiOf(Block),
    Nothing,
}

#[derive(Default)]
pub(super) struct Placement {
    /// The blocks that need a phi, by rising id.
    pub joins: Vec<Block>,
    /// The blocks where different definitions meet, whether or not a load can tell.
    meetings: FxHashSet<Block>,
    /// From each position in the preorder of the dominator tree on, what holds at the end of a block.
    runs: Vec<(u32, Source)>,
}

impl Placer {
    pub fn new(body: &Body) -> Self {
        Self { dominators: Dominators::new(body), for_joins: None }
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// `writers` define the local, and `readers` load it before they define it.
    pub fn place(&mut self, body: &Body, writers: Vec<Block>, readers: &[Block]) -> Placement {
        if readers.is_empty() {
            return Placement::default();
        }
        let meetings = self.meetings(body, &writers, readers);
        let runs = runs_of(&self.dominators, &writers, &meetings);
        let mut placement = Placement { joins: Vec::new(), meetings, runs };

        let dominators = &self.dominators;
        let mut pending: Vec<Source> =
            readers.iter().map(|&it| placement.at_start(dominators, it)).collect();
        let mut needed = FxHashSet::default();
        while let Some(source) = pending.pop() {
            if let Source::PhiOf(join) = source
                && needed.insert(join)
            {
                pending
                    .extend(body.predecessors(join).map(|from| placement.at_end(dominators, from)));
            }
        }
        placement.joins.extend(needed);
        placement.joins.sort_unstable();
        placement
    }

    /// The iterated dominance frontier of `writers`, less the parts that clearly lead to no reader.
    fn meetings(&mut self, body: &Body, writers: &[Block], readers: &[Block]) -> FxHashSet<Block> {
        let dominators = &self.dominators;
        let position = |&block: &Block| dominators.subtree(block).start;
        // If every way to a reader passes one writer, what happens outside its subtree is overwritten.
        let first = readers.iter().map(position).min().unwrap_or(0);
        let last = readers.iter().map(position).max().unwrap_or(0);
        let below = writers.iter().map(|&it| dominators.subtree(it)).map(|it| it.start + 1..it.end);
        let covering = below.filter(|below| below.contains(&first) && below.contains(&last));
        let scope = covering.max_by_key(|below| below.start).unwrap_or(0..u32::MAX);

        let mut pending = writers.to_vec();
        pending.retain(|writer| *writer != body.entry() && scope.contains(&position(writer)));
        let mut meetings = FxHashSet::default();
        if pending.is_empty() {
            return meetings;
        }
        let (frontiers, order) = self
            .for_joins
            .get_or_insert_with(|| (Frontiers::new(body, dominators), SccOrder::new(body)));
        let latest = readers.iter().map(|&reader| order.rank(reader)).max().unwrap_or(0);
        while let Some(block) = pending.pop() {
            frontiers.take(dominators, block, |join| {
                let matters = scope.contains(&position(&join)) && order.rank(join) <= latest;
                if matters && meetings.insert(join) {
                    pending.push(join);
                }
            });
        }
        frontiers.restore();
        meetings
    }
}

/// Cuts the preorder into runs of blocks that have the same nearest dominating definition.
fn runs_of(
    dominators: &Dominators,
    writers: &[Block],
    meetings: &FxHashSet<Block>,
) -> Vec<(u32, Source)> {
    let phis = meetings.iter().map(|&join| (dominators.subtree(join), Source::PhiOf(join)));
    let ends = writers.iter().map(|&block| (dominators.subtree(block), Source::EndOf(block)));
    let mut definitions: Vec<_> = phis.chain(ends).collect();
    // The sort is stable, so in one block the last definition comes after the phi, and hides it.
    definitions.sort_by_key(|(subtree, _)| subtree.start);

    let mut runs = vec![(0, Source::Nothing)];
    let mut open: Vec<(u32, Source)> = Vec::new();
    for (subtree, source) in definitions.into_iter().chain([(u32::MAX..u32::MAX, Source::Nothing)])
    {
        while let Some((end, _)) = open.pop_if(|(end, _)| *end <= subtree.start) {
            runs.push((end, open.last().map_or(Source::Nothing, |&(_, outer)| outer)));
        }
        runs.push((subtree.start, source));
        open.push((subtree.end, source));
    }
    runs
}

impl Placement {
    /// What the local holds when control enters a reader, or a block on the way to one.
    pub fn at_start(&self, dominators: &Dominators, block: Block) -> Source {
        if self.meetings.contains(&block) {
            return Source::PhiOf(block);
        }
        dominators.parent(block).map_or(Source::Nothing, |parent| self.at_end(dominators, parent))
    }

    /// What it holds when control leaves a block on the way to a reader.
    pub fn at_end(&self, dominators: &Dominators, block: Block) -> Source {
        let position = dominators.subtree(block).start;
        let after = self.runs.partition_point(|&(start, _)| start <= position);
        self.runs[after - 1].1
    }
}

#[cfg(test)]
mod tests {
    use corolit_ir::{Cursor, IdMap, Module, Place};
    use fastrand::Rng;

    use super::*;

    fn random_body(module: &Module, rng: &mut Rng) -> Body {
        let mut body = Body::new(&[]);
        let blocks: Vec<Block> = (0..rng.usize(2..14)).map(|_| body.add_block("", None)).collect();
        for &block in &blocks {
            let [yes, no] = [(); 2].map(|()| blocks[rng.usize(1..blocks.len())]);
            let mut cursor = Cursor::new(module, &mut body, Place::End(block));
            match rng.u8(..6) {
                0 => cursor.ret(None),
                1 => cursor.branch(yes),
                _ => cursor.branch_if(module.bool(true), yes, no),
            };
        }
        body.remove_unreachable_blocks(module);
        body
    }

    /// Along any path, the sources must name the writer that the path has passed last.
    #[test]
    fn random_paths_read_the_last_write() {
        let (module, mut rng) = (Module::default(), Rng::with_seed(1));
        for _ in 0..2000 {
            let body = random_body(&module, &mut rng);
            let mut placer = Placer::new(&body);
            for _ in 0..3 {
                let [writers, readers] = [(); 2]
                    .map(|()| body.blocks().filter(|_| rng.u8(..3) == 0).collect::<Vec<_>>());
                let placement = placer.place(&body, writers.clone(), &readers);
                let dominators = placer.dominators();
                let mut phis: IdMap<Block, Option<Block>> = IdMap::default();
                let writer_of = |phis: &IdMap<Block, Option<Block>>, source| match source {
                    Source::EndOf(writer) => Some(writer),
                    Source::PhiOf(join) => phis[join],
                    Source::Nothing => None,
                };
                let (mut block, mut last_writer) = (body.entry(), None);
                for _ in 0..40 {
                    if readers.contains(&block) {
                        assert_eq!(
                            writer_of(&phis, placement.at_start(dominators, block)),
                            last_writer
                        );
                    }
                    if writers.contains(&block) {
                        last_writer = Some(block);
                    }
                    let Some(next) = rng.choice(body.successors(block).collect::<Vec<_>>()) else {
                        break;
                    };
                    if placement.joins.contains(&next) {
                        phis[next] = writer_of(&phis, placement.at_end(dominators, block));
                    }
                    block = next;
                }
            }
        }
    }
}
