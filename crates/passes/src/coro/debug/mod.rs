//! Debug information for split coroutines: where variables are (`locations`), which function they
//! belong to (`scopes`), and what the frame looks like (`frame_type`).

mod frame_type;
mod locations;
mod scopes;

pub(super) use frame_type::declare_frame;
pub(super) use locations::{declared_slot, keep_frame_pointer, locate_in_frame, locate_spill};
pub(super) use scopes::{describe_artificial, give_own_scopes};
