//! Duplicates the code that runs both with a frame and without one, so that no block has to do both.
//!
//! Front ends seldom write such code, and then nothing changes. LLVM has no counterpart: it reloads
//! from the frame wherever a value is used, even once the frame is gone.

mod after_free;
mod after_suspend;
mod copies;

use corolit_ir::{Body, Error, Module};

use crate::coro::shape::Shape;

/// Returns whether anything was duplicated, which leaves `shape` out of date.
pub(super) fn duplicate_shared_blocks(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
) -> Result<bool, Error> {
    let mut copies = after_suspend::duplicate(module, body, shape);
    if copies.is_empty() {
        copies = after_free::duplicate(module, body, shape)?;
    }
    if copies.is_empty() {
        return Ok(false);
    }
    copies::join_definitions(module, body, &copies).map_err(|token| {
        let cause = "a token cannot be needed both with the frame and without it";
        shape.refuse(module, body, token, cause)
    })?;
    Ok(true)
}
