//! Gives a coroutine the form that the analyses rely on, without changing what it does.
//!
//! In a prepared coroutine:
//!
//! - there is one `coro.begin`, and the [`SpillBlocks`] follow it;
//! - each save, suspend and end is alone in a block that has one predecessor;
//! - each `coro.free` ends its block;
//! - each edge into a phi has a block of its own, where a pad allows it;
//! - no block runs both with a frame that it needs and after the frame is gone.
//!
//! So whether there is a frame, and whether a suspend came before, are questions about whole blocks.

mod catch_objects;
mod duplicate_shared_blocks;
mod dynamic_allocas;
mod loop_edges;
mod merge_begins;
mod normalize;
mod phi_edges;
mod spill_blocks;
mod swifterror;

use corolit_ir::{Body, Error, Global, Module};

pub(super) use dynamic_allocas::Heap;
pub(super) use merge_begins::merge_begins;
pub(super) use spill_blocks::SpillBlocks;
pub(super) use swifterror::swifterror_param;

use super::options::SplitOptions;
use super::shape::Shape;
use super::validate::coroutine_calls;
use crate::utils::final_suspend::remove_unreachable_blocks;
use duplicate_shared_blocks::duplicate_shared_blocks;

/// Makes the edits that add or delete coroutine intrinsics, and finds those that are left.
pub(super) fn find_shape(
    module: &Module,
    function: Global,
    body: &mut Body,
) -> Result<Option<Shape>, Error> {
    normalize::remove_idle_casts(module, body);
    loop {
        remove_unreachable_blocks(module, body);
        let calls = coroutine_calls(module, function, body)?;
        let Some(shape) = Shape::find(module, function, body, &calls)? else { return Ok(None) };
        if !duplicate_shared_blocks(module, body, &shape)? {
            return Ok(Some(shape));
        }
    }
}

/// The rest of the preparation, once the ABI has lowered what is particular to it.
pub(super) fn run(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    heap: Option<Heap>,
    options: SplitOptions,
) -> Result<SpillBlocks, Error> {
    normalize::refuse_indirect_branches(module, body, shape)?;
    normalize::simplify_operands(module, body, shape);
    swifterror::keep_in_local(module, body, shape);
    catch_objects::copy_those_that_cross(module, body, shape);
    normalize::isolate_intrinsics(module, body, shape, options);
    let edge_blocks = phi_edges::split_all(module, body);
    if options.minimizes_frame_accesses {
        loop_edges::split_all(body, shape);
    }
    dynamic_allocas::lower(module, body, shape, heap)?;
    Ok(SpillBlocks::cut(body, shape, edge_blocks, options))
}
