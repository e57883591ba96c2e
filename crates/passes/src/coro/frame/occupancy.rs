//! When a resident's bytes in the frame are in use, which decides what may share them.

use std::ops::Range;

use corolit_ir::{Block, Body, IdMap, Inst, Intrinsic, Module, Op, Value};

use super::flow::{Flow, SUSPENDED, dispatch};
use super::layout::Lifetime;
use super::locals::Local;
use super::pointers::Pointers;
use super::{Packing, Walk};
use crate::coro::shape::Shape;

/// A numbering of the instructions as they were when it was made, in which lifetimes are ranges.
pub(super) struct Occupancy {
    pub packing: Packing,
    of_inst: IdMap<Inst, Option<u32>>,
    of_block: IdMap<Block, Option<Range<u32>>>,
    /// The code that runs while the coroutine is already suspended.
    way_out: Walk,
}

impl Occupancy {
    pub fn new(module: &Module, body: &Body, shape: &Shape, packing: Packing) -> Self {
        let (of_inst, of_block, way_out) = Default::default();
        let mut occupancy = Self { packing, of_inst, of_block, way_out };
        if packing == Packing::None {
            return occupancy;
        }
        let mut next = 0;
        for block in body.blocks() {
            let start = next;
            for inst in body.insts(block) {
                occupancy.of_inst[inst] = Some(next);
                next += 1;
            }
            occupancy.of_block[block] = Some(start..next);
        }
        let exits =
            shape.suspends.iter().filter_map(|it| dispatch(module, body, it.inst, SUSPENDED));
        let exits: Vec<Inst> = exits.filter_map(|block| body.first_inst(block)).collect();
        occupancy.way_out = Walk::forward(body, &exits, &[]);
        occupancy
    }

    pub fn of(&self, body: &Body, flow: &Flow, local: &Local) -> Lifetime {
        let pointers = &local.pointers;
        let is_while_running = |&inst: &Inst| {
            flow.has_frame(body.block_of(inst)) && !self.way_out.contains(body, inst)
        };
        let mut touches = pointers.writes.iter().chain(&pointers.accesses);
        match (self.packing, pointers.lifetime()) {
            // What was written before `coro.begin` is copied in whether it is still alive or not.
            _ if local.is_promise || local.is_copied_in(body, flow) => Lifetime::always(),
            (Packing::Tight, _) if touches.all(is_while_running) => {
                self.by_use(body, flow, pointers)
            }
            (Packing::None, _) | (_, ([], _)) => Lifetime::always(),
            (_, (starts, ends)) => {
                Lifetime::new(self.positions(starts), self.after(body, starts, ends))
            }
        }
    }

    /// From a write to the last read of it, and from an escape to the end of the local's life.
    fn by_use(&self, body: &Body, flow: &Flow, pointers: &Pointers) -> Lifetime {
        let (starts, ends) = pointers.lifetime();
        // An address that escaped in one life of the local is still good in the next.
        let is_known = |start| flow.cycles(body).leads_to(body, &pointers.escapes, start);
        let mut lent = pointers.escapes.clone();
        lent.extend(starts.iter().filter(|&&start| is_known(start)));

        let mut reads = pointers.accesses.clone();
        let detour = flow.detour.as_ref().filter(|detour| pointers.is_needed_after(detour, body));
        reads.extend(detour.iter().flat_map(|detour| &detour.ends));

        let is_between = flow.cycles(body).between(body, &pointers.writes, &reads);
        let stops = [starts, ends, &pointers.overwrites].concat();
        let needed = Walk::backward(body, &reads, &stops, |from, _| is_between(from));
        let written = Walk::forward_within(body, &pointers.writes, ends, is_between);
        let [needed, written] =
            [needed, written].map(|walk| walk.ranges(|inst| self.position(inst)));
        let births = self.positions(&[&pointers.writes[..], &lent].concat());
        let mut ranges = intersection(written, needed);
        ranges.extend(self.after(body, &lent, ends));
        ranges.extend(births.iter().map(|&birth| birth..birth + 1));
        Lifetime::new(births, ranges)
    }

    /// From the store on. A load is at the very start of its block, so that block is not counted.
    /// `None` if the value is live in a block that is newer than the numbering.
    pub fn of_spill(
        &self,
        module: &Module,
        body: &Body,
        value: Value,
        live_in: &[Block],
    ) -> Option<Lifetime> {
        let definition = value.as_inst();
        let home = definition.map_or(body.entry(), |inst| body.block_of(inst));
        let mut own = self.of_block[home].clone()?;
        if let Some(inst) = definition.filter(|&inst| body.op(inst) != Op::Phi) {
            own.start = self.of_inst[inst].unwrap_or(own.start);
        }
        let (mut births, mut ranges) = (vec![own.start], vec![own]);
        let sources = live_in.iter().flat_map(|&block| body.predecessors(block));
        for from in sources.filter(|&from| from != home) {
            ranges.push(self.of_block[from].clone()?);
        }
        // The result of a terminator or a suspend is stored at the start of the next block.
        if definition.is_some_and(|inst| {
            body.op(inst).is_terminator()
                || body.intrinsic(module, inst).is_some_and(Intrinsic::is_suspend)
        }) {
            for next in body.successors(home) {
                let start = self.of_block[next].as_ref()?.start;
                births.push(start);
                ranges.push(start..start + 1);
            }
        }
        Some(Lifetime::new(births, ranges))
    }

    fn after(&self, body: &Body, starts: &[Inst], stops: &[Inst]) -> Vec<Range<u32>> {
        Walk::forward(body, starts, stops).ranges(|inst| self.position(inst))
    }

    fn positions(&self, insts: &[Inst]) -> Vec<u32> {
        insts.iter().map(|&inst| self.position(inst)).collect()
    }

    fn position(&self, inst: Inst) -> u32 {
        self.of_inst[inst].unwrap_or_default()
    }
}

/// The positions that both sets of ranges cover.
fn intersection(left: Vec<Range<u32>>, right: Vec<Range<u32>>) -> Vec<Range<u32>> {
    let [left, right] = [left, right].map(super::layout::merged);
    let shared = left.iter().flat_map(|range| {
        let first = right.partition_point(|theirs| theirs.end <= range.start);
        let met = right[first..].iter().take_while(|theirs| theirs.start < range.end);
        met.map(|theirs| theirs.start.max(range.start)..theirs.end.min(range.end))
    });
    shared.collect()
}
