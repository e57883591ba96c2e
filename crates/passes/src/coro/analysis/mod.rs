//! What must survive a suspend, and when. Everything here takes `&Body`, of a prepared coroutine.

pub(super) mod allocas;
pub(super) mod crossing;
pub(super) mod hidden_uses;
pub(super) mod live_intervals;
pub(super) mod local_uses;
pub(super) mod placement;
pub(super) mod regions;
pub(super) mod resumed_edges;
pub(super) mod spills;
pub(super) mod stale_addresses;
pub(super) mod stored_pointers;
pub(super) mod suspend_order;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use corolit_ir::{Body, Module};

use super::prepare::SpillBlocks;
use super::shape::Shape;
use crossing::SuspendCrossing;
use regions::Regions;
use resumed_edges::ResumedEdges;
use suspend_order::SuspendOrder;

/// The analyses that depend on nothing but the blocks and the edges between them, like LLVM's set of
/// the same name. An edit that adds a block or an edge says so with [`Cfg::Changed`].
pub(super) struct CfgAnalyses {
    pub edges: ResumedEdges,
    pub regions: Regions,
    pub crossing: SuspendCrossing,
    order: OnceCell<SuspendOrder>,
}

/// What an edit has done to the blocks and the edges between them.
#[must_use]
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cfg {
    Preserved,
    Changed,
}

impl CfgAnalyses {
    pub fn of(module: &Module, body: &Body, shape: &Shape, blocks: &SpillBlocks) -> Self {
        let edges = ResumedEdges::of(module, body, shape);
        Self {
            regions: Regions::of(module, body, shape, blocks.addresses),
            crossing: SuspendCrossing::of(body, shape, &edges),
            edges,
            order: OnceCell::new(),
        }
    }

    /// Small coroutines seldom need it, so it is made on request.
    pub fn order(&self, body: &Body) -> &SuspendOrder {
        self.order.get_or_init(|| SuspendOrder::of(body, &self.crossing))
    }
}
