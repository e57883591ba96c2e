//! The coroutine passes: `early`, `split`, `elide` and `cleanup`.
//!
//! Start at `split`, which reads as the summary. The modules are listed in layers, and each uses
//! only those before it. What cannot be lowered soundly is an error, never wrong code.

// What a coroutine is, and what is asked for.
mod handle;
mod loops;
mod options;
mod shape;
mod summary;
mod validate;

// What runs before the split, to give it less to keep.
pub(crate) mod awaits;

// What only reproduces LLVM's text.
mod llvm_compat;

// The steps of a split.
mod prepare;

mod analysis;

mod frame;

mod rewrite;

mod debug;

mod abi;

mod build_frame;
mod noop;
mod trace;

// The passes.
pub(crate) mod cleanup;
pub(crate) mod early;
pub(crate) mod elide;
pub(crate) mod split;

pub use frame::report::{FieldReport, FrameReport};
pub(crate) use options::SplitOptions;
