//! The blocks after `coro.begin` in which the frame is set up.
//!
//! ```text
//!   %h = call ptr @llvm.coro.begin(..)
//! addresses:      ; LLVM's AllocaSpillBB. Every part starts with a copy of it.
//!   %x.field = getelementptr i8, ptr %h, i64 16
//! prologue:       ; Only the ramp runs it.
//!   store i32 %argument, ptr %argument.spill.addr
//! rest:           ; LLVM's PostSpill: the coroutine's own code goes on.
//! ```

use corolit_ir::{Block, Body};

use crate::coro::options::SplitOptions;
use crate::coro::shape::Shape;
use crate::utils::insertion::split_after;

pub(in crate::coro) struct SpillBlocks {
    /// Computes the addresses of the locals that are in the frame.
    pub addresses: Block,
    /// Fills the frame with what is older than it.
    pub prologue: Block,
    pub rest: Block,
    /// The blocks that were cut off after each `coro.free`, to be joined again in the end.
    pub after_frees: Vec<Block>,
    /// The blocks that were put on the edges into phis.
    pub phi_edges: Vec<Block>,
}

impl SpillBlocks {
    pub(super) fn cut(
        body: &mut Body,
        shape: &Shape,
        phi_edges: Vec<Block>,
        options: SplitOptions,
    ) -> Self {
        let addresses = split_after(body, shape.begin(), "AllocaSpillBB");
        let prologue = body.split_block(body.first_non_phi(addresses), "");
        let rest = body.split_block(body.first_non_phi(prologue), options.llvm_name("PostSpill"));
        let after_frees = shape.frees.iter().map(|&free| split_after(body, free, "")).collect();
        Self { addresses, prologue, rest, after_frees, phi_edges }
    }
}
