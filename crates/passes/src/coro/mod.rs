//! The coroutine passes.
//!
//! `split` reads as the summary: find the `shape`, `untangle` and `normalize` it, build the
//! `frame`, and let the `abi` `clone` the parts. What cannot be lowered soundly is an error, never
//! wrong code.

mod abi;
mod additions;
pub(crate) mod cleanup;
mod clone;
mod debug;
pub(crate) mod detour;
mod dynamic_allocas;
pub(crate) mod early;
mod edit;
pub(crate) mod elide;
mod frame;
mod normalize;
mod phi_edges;
mod ramp;
mod shape;
pub(crate) mod split;
mod untangle;

pub(crate) use frame::Packing;
