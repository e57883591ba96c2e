//! The ways to print an outcome. None of them affects the verdict.

mod align;
pub(crate) mod diagnostic;
pub(crate) mod dump;
mod fuzzy;
pub(crate) mod llvm;
pub(crate) mod short;
