//! When a local's bytes in the frame are in use, which decides what may share them.

use std::ops::Range;

use corolit_ir::{Body, Dominators, Inst, Module, Value};

use super::flow::{Flow, dispatch};
use super::layout::Lifetime;
use super::locals::Local;
use super::pointers::Pointers;
use super::{Packing, Positions, Walk};
use crate::coro::shape::Shape;

pub(super) struct Occupancy<'a> {
    module: &'a Module,
    body: &'a Body,
    shape: &'a Shape,
    flow: &'a Flow,
    dominators: &'a Dominators,
    positions: &'a Positions,
    /// The code that runs while the coroutine is already suspended.
    way_out: Walk,
}

impl<'a> Occupancy<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        shape: &'a Shape,
        flow: &'a Flow,
        dominators: &'a Dominators,
        positions: &'a Positions,
    ) -> Self {
        let exits = shape.suspends.iter().filter_map(|it| dispatch(module, body, it.inst, -1));
        let exits: Vec<Inst> = exits.filter_map(|block| body.first_inst(block)).collect();
        let way_out = Walk::forward(body, &exits, &[]);
        Self { module, body, shape, flow, dominators, positions, way_out }
    }

    pub fn of(&self, local: &Local, packing: Packing) -> Lifetime {
        let (body, pointers) = (self.body, &local.pointers);
        let is_promise =
            self.shape.promise(self.module, body).map(Value::from) == Some(local.value);
        let has_frame = |inst| self.dominators.precedes(body, self.shape.begin(), inst);
        // What was written before `coro.begin` is copied in whether it is still alive or not.
        let is_early = |&inst: &Inst| !has_frame(inst) && !self.flow.released[body.block_of(inst)];
        let is_copied_in = local.value.as_inst().is_none() || pointers.writes.iter().any(is_early);
        let is_while_running = |&inst: &Inst| has_frame(inst) && !self.way_out.contains(body, inst);
        let mut touches = pointers.writes.iter().chain(&pointers.accesses);
        match (packing, pointers.lifetime()) {
            _ if is_promise || is_copied_in => Lifetime::always(),
            (Packing::Tight, _) if touches.all(is_while_running) => self.by_use(pointers),
            (Packing::None, _) | (_, ([], _)) => Lifetime::always(),
            (_, (starts, ends)) => Lifetime::new(self.positions(starts), self.after(starts, ends)),
        }
    }

    /// From a write to the last read of it, and from an escape to the end of the local's life.
    fn by_use(&self, pointers: &Pointers) -> Lifetime {
        let (body, (starts, ends)) = (self.body, pointers.lifetime());
        // An address that escaped in one life of the local is still good in the next.
        let known = Walk::forward(body, &pointers.escapes, &[]);
        let mut lent = pointers.escapes.clone();
        lent.extend(starts.iter().filter(|&&start| known.contains(body, start)));

        let stops = [starts, ends, &pointers.overwrites].concat();
        let needed = Walk::new(body, &pointers.accesses, &stops, false, |block, next| {
            next.extend(body.predecessors(block));
        });
        let needed = needed.ranges(|inst| self.position(inst));
        let births = self.positions(&[&pointers.writes[..], &lent].concat());
        let mut ranges = intersection(self.after(&pointers.writes, ends), needed);
        ranges.extend(self.after(&lent, ends));
        ranges.extend(births.iter().map(|&birth| birth..birth + 1));
        Lifetime::new(births, ranges)
    }

    fn after(&self, starts: &[Inst], stops: &[Inst]) -> Vec<Range<u32>> {
        Walk::forward(self.body, starts, stops).ranges(|inst| self.position(inst))
    }

    fn positions(&self, insts: &[Inst]) -> Vec<u32> {
        insts.iter().map(|&inst| self.position(inst)).collect()
    }

    fn position(&self, inst: Inst) -> u32 {
        self.positions.of_inst[inst].unwrap_or_default()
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
