//! Debug information for split coroutines: where variables are (`locations`), which function they
//! belong to (`scopes`), and what the frame looks like (`frame_type`).

mod frame_type;
mod locations;
mod scopes;

pub(super) use frame_type::{Description, declare_frame};
pub(super) use locations::{
    declare_at_begin, declared_slot, keep_frame_pointer, locate_in_context, locate_in_frame,
};
pub(super) use scopes::{describe_artificial, give_own_scopes, resume_label};
