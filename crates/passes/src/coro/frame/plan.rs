//! The frame once it is laid out: each field with its offset, and the structure type that spells it.
//! LLVM's counterpart is `FrameTypeBuilder`.

use std::cmp::Reverse;

use corolit_ir::{Align, Module, Type};

use super::field::{Contents, FrameField};
use super::{layout, realign};
use crate::coro::options::Sharing;

pub(in crate::coro) struct FramePlan {
    /// The ABI's own, then the locals, then the spills.
    pub fields: Vec<FrameField>,
    /// By field.
    pub offsets: Vec<u64>,
    /// By field, the member of `ty` that it starts at. One that shares bytes may start at none.
    pub members: Vec<Option<u32>>,
    pub ty: Type,
    pub size: u64,
    pub align: Align,
}

impl FramePlan {
    /// The error says how the layout failed its check.
    pub fn new(
        module: &Module,
        type_name: &[u8],
        mut fields: Vec<FrameField>,
        sharing: Sharing,
    ) -> Result<Self, String> {
        let mut group = None;
        let mut offsets = match sharing {
            Sharing::None => layout::side_by_side(&fields),
            Sharing::Allocas => layout::in_shared_slots(&fields),
            Sharing::Everything => {
                group = realign::group(module, &mut fields);
                layout::packed(&fields)
            }
        };
        layout::check(&fields, &offsets).map_err(|fault| match fault {
            layout::Fault::Misplaced(field) => format!("field {field} is misplaced"),
            layout::Fault::SharesWithLiveField(field) => {
                format!("field {field} shares bytes with one that is live with it")
            }
        })?;

        let (ty, mut members) = structure_type(module, type_name, &fields, &offsets);
        if let Some(realign::Group { leader, members: followers }) = group {
            for follower in followers {
                offsets[follower] = offsets[leader];
                members[follower] = members[leader];
            }
        }
        let aligns = fields.iter().filter(|field| field.size > 0).map(|field| field.align);
        let align = aligns.max().unwrap_or_default();
        Ok(Self { fields, offsets, members, ty, size: module.alloc_size(ty), align })
    }

    /// By field, whether any of its bytes are another's too.
    pub fn shared_fields(&self) -> Vec<bool> {
        let mut order: Vec<usize> =
            (0..self.fields.len()).filter(|&it| self.fields[it].size > 0).collect();
        order.sort_by_key(|&field| self.offsets[field]);
        let mut is_shared = vec![false; self.fields.len()];
        let mut furthest_end = 0;
        for (position, &field) in order.iter().enumerate() {
            let (start, end) = (self.offsets[field], self.offsets[field] + self.fields[field].size);
            let next_start = order.get(position + 1).map(|&next| self.offsets[next]);
            is_shared[field] = start < furthest_end || next_start.is_some_and(|next| next < end);
            furthest_end = furthest_end.max(end);
        }
        is_shared
    }

    /// The index of one of the ABI's own fields, unless the frame does without it.
    pub fn find(&self, contents: Contents) -> Option<usize> {
        let mut own = self.fields.iter().take_while(|field| field.contents.value().is_none());
        own.position(|field| field.contents == contents)
    }
}

/// A type with a member for each field that is the first to have its bytes, and arrays of bytes for
/// the rest. Also returns the member that each field starts at.
fn structure_type(
    module: &Module,
    name: &[u8],
    fields: &[FrameField],
    offsets: &[u64],
) -> (Type, Vec<Option<u32>>) {
    let mut order: Vec<usize> = (0..fields.len()).filter(|&index| fields[index].size > 0).collect();
    order.sort_by_key(|&index| (offsets[index], Reverse(fields[index].size)));
    let is_natural =
        |&index: &usize| offsets[index].is_multiple_of(module.abi_align(fields[index].ty).bytes());
    let is_packed = !order.iter().all(is_natural);
    let bytes = |count| module.array_type(Type::I8, count);

    let mut types = Vec::new();
    // A field of no size can be anywhere.
    let mut members = vec![Some(0); fields.len()];
    let mut end = 0;
    let (mut last_offset, mut last_member) = (0, 0);
    for index in order {
        let (offset, ty) = (offsets[index], fields[index].ty);
        if offset >= end {
            let natural_offset = if is_packed { end } else { module.abi_align(ty).round_up(end) };
            if offset > natural_offset {
                types.push(bytes(offset - end));
            }
            (last_offset, last_member) = (offset, types.len() as u32);
            types.push(ty);
            end = offset.saturating_add(module.alloc_size(ty));
        }
        members[index] = (offset == last_offset).then_some(last_member);
        let own_end = offset.saturating_add(fields[index].size);
        if own_end > end {
            types.push(bytes(own_end - end));
            end = own_end;
        }
    }
    (module.named_struct_type(name, &types, is_packed), members)
}
