//! Debug information for split coroutines: where variables are (`locations`, `spilled_variables`), which function they
//! belong to (`scopes`), and what the frame looks like (`frame_type`).

mod expression;
mod frame_type;
mod locations;
mod nodes;
mod scopes;
mod spilled_variables;

use corolit_ir::{Node, NodeData};

pub(super) use frame_type::declare_frame;
pub(super) use locations::{
    declare_at_begin, declared_slot, follow_frame_pointer, keep_frame_pointer, locate_in_context,
    locate_in_frame,
};
pub(super) use nodes::{Location, Subprogram};
pub(super) use scopes::{PartScopes, describe_artificial, resume_label};
pub(super) use spilled_variables::{Whereabouts, restate_spilled_variables};

/// The contents of metadata nodes that had to be referred to before they were known. They can be
/// set only once the module is no longer shared.
pub(super) type PendingNodes = Vec<(Node, NodeData)>;
