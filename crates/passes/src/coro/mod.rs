//! The coroutine passes.
//!
//! `split` reads as the summary: find the `shape`, `normalize` it, build the `frame`, and let the
//! `abi` `clone` the parts. What cannot be lowered soundly is an error, never wrong code.

mod abi;
mod additions;
mod after_free;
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

pub(crate) use frame::Packing;
