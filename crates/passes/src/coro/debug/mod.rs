//! Debug information for split coroutines: where variables are (`locations`), which function they
//! belong to (`scopes`), and what the frame looks like (`frame_type`).

mod expression;
mod frame_type;
mod locations;
mod nodes;
mod scopes;

use corolit_ir::{Node, NodeData};

pub(super) use frame_type::declare_frame;
pub(super) use locations::{
    declare_at_begin, declared_slot, keep_frame_pointer, locate_in_context, locate_in_frame,
};
pub(super) use nodes::{Location, Subprogram};
pub(super) use scopes::{PartScopes, describe_artificial, resume_label};

/// The contents of metadata nodes that had to be referred to before they were known. They can be
/// set only once the module is no longer shared.
pub(super) type PendingNodes = Vec<(Node, NodeData)>;
