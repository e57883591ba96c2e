//! Lets the fields that are realigned at run time share one stretch of slack.
//!
//! The address of the most aligned is rounded up, and the others lie below it:
//!
//! ```text
//! | slack | b | a |      rather than      | slack | a | slack | b |
//!             ^ rounded up
//! ```

use std::cmp::Reverse;

use corolit_ir::Module;

use super::field::{FrameField, Realignment};
use super::interference::IntervalUnion;

/// Fields that have one place in the layout, which is the leader's.
pub(super) struct Group {
    pub leader: usize,
    pub members: Vec<usize>,
}

/// Gives the leader the bytes of the whole group, and the members none.
pub(super) fn group(module: &Module, fields: &mut [FrameField]) -> Option<Group> {
    let realigned = |(index, field): (usize, &FrameField)| Some((index, field.realignment?.align));
    let mut candidates: Vec<_> = fields.iter().enumerate().filter_map(realigned).collect();
    candidates.sort_by_key(|&(_, align)| Reverse(align));
    let (&(leader, align), others) = candidates.split_first()?;
    // One that is never live with the leader does better to share its bytes.
    let leaders_life = IntervalUnion::of(fields[leader].live.as_ref());
    let mut members = Vec::new();
    let mut room_below = 0_u64;
    for &(index, own_align) in others {
        let field = &mut fields[index];
        if leaders_life.interferes(field.live.as_ref()) {
            room_below = own_align.round_up(room_below.saturating_add(module.alloc_size(field.ty)));
            field.realignment = Some(Realignment { align, room_below: 0, distance: room_below });
            field.size = 0;
            members.push(index);
        }
    }
    if members.is_empty() {
        return None;
    }
    for &index in members.iter().chain([&leader]) {
        if let Some(realignment) = &mut fields[index].realignment {
            realignment.room_below = room_below;
        }
    }
    fields[leader].size = fields[leader].size.saturating_add(room_below);
    fields[leader].live = None;
    Some(Group { leader, members })
}
