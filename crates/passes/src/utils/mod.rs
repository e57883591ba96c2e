//! Small edits that several passes share, as in LLVM's `Transforms/Utils`.

pub(crate) mod addresses;
pub(crate) mod attributes;
pub(crate) mod branches;
pub(crate) mod clone;
pub(crate) mod demote;
pub(crate) mod final_suspend;
pub(crate) mod insertion;
pub(crate) mod memory;
