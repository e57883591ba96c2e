//! The coroutine passes.
//!
//! `split` reads as the summary: find the `shape`, `normalize` it, build the `frame`, and let the
//! `abi` `clone` the parts. What cannot be lowered soundly is an error, never wrong code.

mod abi;
mod additions;
pub(crate) mod cleanup;
mod clone;
mod debug;
pub(crate) mod early;
mod edit;
pub(crate) mod elide;
mod frame;
mod normalize;
mod ramp;
mod shape;
pub(crate) mod split;

pub(crate) use frame::Packing;

use corolit_ir::{Body, Global, Intrinsic, Module};

/// The functions that call any `llvm.coro.*`.
fn functions_with_intrinsics(module: &Module) -> Vec<Global> {
    let calls_one = |body: &Body| {
        body.all_insts()
            .any(|inst| body.intrinsic(module, inst).is_some_and(Intrinsic::is_coroutine))
    };
    let found = module.map_each(module.bodies().collect(), |(function, body)| {
        calls_one(body).then_some(function)
    });
    found.into_iter().flatten().collect()
}
