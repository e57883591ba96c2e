//! Copies the code that runs both with a frame and without one, so that no block has to do both.
//!
//! Front ends seldom write such code, and then nothing is changed.

mod after_free;
mod after_suspend;
mod copies;

use corolit_ir::{Body, Error, Module};

use super::shape::Shape;

/// Returns whether anything was copied, which leaves `shape` out of date.
pub(super) fn untangle(module: &Module, body: &mut Body, shape: &Shape) -> Result<bool, Error> {
    let mut pairs = after_suspend::separate(module, body, shape);
    if pairs.is_none() {
        pairs = after_free::separate(module, body, shape)?;
    }
    let Some(pairs) = pairs else { return Ok(false) };
    copies::join_definitions(module, body, &pairs).map(|()| true).map_err(|token| {
        let cause = "a token cannot be needed both with the frame and without it";
        module.error_at(shape.function, body, token, cause)
    })
}
