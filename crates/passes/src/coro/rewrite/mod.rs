//! Rewrites a coroutine so that, once resumed, it needs nothing but the frame's address.
//!
//! Each rewrite takes what an analysis has found, and leaves valid IR. The coroutine is still one
//! function afterwards.

pub(super) mod allocas;
pub(super) mod early_escapes;
pub(super) mod fields;
pub(super) mod frame;
pub(super) mod remat;
pub(super) mod resume_blocks;
pub(super) mod sink;
pub(super) mod spills;
pub(super) mod stack_state;
