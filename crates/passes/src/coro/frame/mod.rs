//! The frame as a value: what lives in it, and where. Nothing here reads or edits code.

pub(super) mod field;
mod interference;
mod layout;
pub(super) mod plan;
mod realign;
pub(super) mod report;
