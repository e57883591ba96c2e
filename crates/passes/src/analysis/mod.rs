//! Facts about a body that several passes need.
//!
//! An analysis takes `&Body` and changes nothing. It describes the body as it was then, so whoever
//! edits what it describes builds it again.

pub(crate) mod branches;
pub(crate) mod exceptions;
pub(crate) mod implicit_unwind;
pub(crate) mod likelihood;
pub(crate) mod pointer_uses;
pub(crate) mod reachability;
pub(crate) mod scc_order;
#[cfg(test)]
pub(crate) mod testing;
