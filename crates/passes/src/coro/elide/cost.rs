//! Whether an elision is worth the room. An elided frame takes its bytes of the caller's stack or
//! frame on every call, whether the coroutine is started or not.

use corolit_ir::{AttrKind, Block, Body, Global, IdMap, Module, flood};

use super::instance::Layout;
use super::obstacle::Obstacle;
use crate::analysis::likelihood::is_likely_edge;
use crate::context::Context;

/// Threads often have a stack of well under a megabyte.
const DEFAULT_MAX_SIZE: u64 = 64 * 1024;

/// A recursive caller pays for the frame at each level.
const MAX_SIZE_IN_RECURSION: u64 = 1024;

/// About what it costs anyway to keep a few values across a suspend.
const MAX_SIZE_ON_UNLIKELY_PATH: u64 = 128;

pub(super) struct CostModel {
    max_size: u64,
    is_recursive: bool,
    is_likely: IdMap<Block, bool>,
}

impl CostModel {
    pub fn new(module: &Module, caller: Global, body: &Body, context: &Context) -> Self {
        // A coroutine's own frame is on the heap, however deep it recurses.
        let is_recursive = !module.is_presplit_coroutine(caller)
            && !module.function_has(caller, AttrKind::NoRecurse)
            && body.all_insts().any(|inst| body.direct_callee(module, inst) == Some(caller));
        let is_likely = flood([body.entry()], |block| {
            body.successors(block).filter(move |&to| is_likely_edge(module, body, block, to))
        });
        let max_size = context.max_elided_frame.unwrap_or(DEFAULT_MAX_SIZE);
        Self { max_size, is_recursive, is_likely }
    }

    /// `site` is the block in which the coroutine is started.
    pub fn allows(&self, frame: Layout, site: Block) -> Result<(), Obstacle> {
        if frame.size > self.max_size {
            Err(Obstacle::TooLarge { limit: self.max_size })
        } else if self.is_recursive && frame.size > MAX_SIZE_IN_RECURSION {
            Err(Obstacle::TooLargeForRecursion { limit: MAX_SIZE_IN_RECURSION })
        } else if !self.is_likely[site] && frame.size > MAX_SIZE_ON_UNLIKELY_PATH {
            Err(Obstacle::TooLargeForUnlikelyPath { limit: MAX_SIZE_ON_UNLIKELY_PATH })
        } else {
            Ok(())
        }
    }
}
