//! The frame as a value: what lives in it, where, and why.

use std::fmt::Write;

use corolit_ir::{Align, Body, Module, Type, Value};

use super::layout::{self, Item, Lifetime};

/// How hard to try for a small frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Packing {
    /// Everything has bytes of its own.
    None,
    /// Allocas with disjoint lifetimes share a slot.
    ReuseStorage,
    /// Anything shares bytes with anything that it is never live with.
    Tight,
}

/// Something that lives in the frame.
pub(crate) struct Resident {
    /// The value, or the local. `None` for what the ABI itself keeps.
    pub value: Option<Value>,
    pub ty: Type,
    /// What its address must be aligned to. It is more than the item's if that is done at run time.
    pub align: Align,
    /// Bytes to add to its address before rounding up to `align`, and to take off after.
    pub margins: [u64; 2],
    pub item: Item,
    pub suspends: Vec<usize>,
    pub reason: &'static str,
}

impl Resident {
    pub fn new(
        module: &Module,
        value: Option<Value>,
        ty: Type,
        align: Align,
        reason: &'static str,
    ) -> Self {
        let item =
            Item { size: module.alloc_size(ty), align, fixed: None, lifetime: Lifetime::always() };
        Self { value, ty, align, margins: [0; 2], item, suspends: Vec::new(), reason }
    }

    /// What its own address is aligned to, which for one that lies below another is less.
    pub fn access_align(&self) -> Align {
        self.align.at_offset(self.margins[1])
    }

    /// Makes do with a frame that is only aligned to `limit`, by leaving room to round up.
    pub fn realign_within(&mut self, limit: Align) {
        if self.align > limit && self.item.size > 0 {
            self.item.size = self.item.size.saturating_add(self.align.bytes() - limit.bytes());
            self.item.align = limit;
        }
    }
}

pub(crate) struct FramePlan {
    pub residents: Vec<Resident>,
    pub offsets: Vec<u64>,
    /// The field of `ty` that each resident starts. One that shares bytes may start none.
    pub fields: Vec<Option<u32>>,
    pub ty: Type,
    pub size: u64,
    pub align: Align,
}

impl FramePlan {
    /// Lays the residents out. The error is one that the checker found misplaced.
    pub fn new(
        module: &Module,
        name: &[u8],
        mut residents: Vec<Resident>,
        packing: Packing,
    ) -> Result<Self, usize> {
        let group = if packing == Packing::Tight {
            realign_together(module, &mut residents)
        } else {
            Vec::new()
        };
        let items: Vec<Item> = residents.iter().map(|resident| resident.item.clone()).collect();
        let mut offsets = match packing {
            Packing::None => layout::side_by_side(&items),
            Packing::ReuseStorage => layout::in_shared_slots(&items),
            Packing::Tight => layout::packed(&items),
        };
        layout::check(&items, &offsets)?;

        let mut order: Vec<usize> =
            (0..items.len()).filter(|&index| items[index].size > 0).collect();
        order.sort_by_key(|&index| (offsets[index], std::cmp::Reverse(items[index].size)));
        let is_packed = order
            .iter()
            .any(|&i| !offsets[i].is_multiple_of(module.abi_align(residents[i].ty).bytes()));
        let bytes = |count| module.array_type(Type::I8, count);
        let (mut types, mut fields) = (Vec::new(), vec![Some(0); items.len()]);
        let (mut end, mut last_start) = (0, None);
        for index in order {
            let (offset, ty) = (offsets[index], residents[index].ty);
            if offset >= end {
                if offset > if is_packed { end } else { module.abi_align(ty).round_up(end) } {
                    types.push(bytes(offset - end));
                }
                (end, last_start) = (
                    offset.saturating_add(module.alloc_size(ty)),
                    Some((offset, types.len() as u32)),
                );
                types.push(ty);
            }
            fields[index] = last_start.filter(|start| start.0 == offset).map(|start| start.1);
            let own_end = offset.saturating_add(items[index].size);
            if own_end > end {
                types.push(bytes(own_end - std::mem::replace(&mut end, own_end)));
            }
        }
        let align = items
            .iter()
            .filter(|item| item.size > 0)
            .map(|item| item.align)
            .max()
            .unwrap_or_default();
        for &member in &group {
            (offsets[member], fields[member]) = (offsets[group[0]], fields[group[0]]);
        }
        let ty = module.named_struct_type(name, &types, is_packed);
        Ok(Self { residents, offsets, fields, ty, size: module.alloc_size(ty), align })
    }

    /// The frame as a table, for `--explain-frame`.
    pub fn explain(&self, module: &Module, body: &Body) -> String {
        let mut table = format!(
            "{}: {} bytes, aligned to {}\n",
            module.display_type(self.ty),
            self.size,
            self.align.bytes()
        );
        let mut rows: Vec<(u64, &Resident)> =
            self.offsets.iter().copied().zip(&self.residents).collect();
        rows.sort_by_key(|row| row.0);
        let _ = writeln!(
            table,
            "{:>8} {:>6}  {:<24} {:<16} why",
            "offset", "size", "what", "across suspends"
        );
        for (offset, resident) in rows {
            let what = resident
                .value
                .map_or_else(|| "-".to_owned(), |value| module.display_value(body, value));
            let runs = resident.suspends.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            });
            let across = if resident.suspends.is_empty() {
                "-".to_owned()
            } else {
                runs.collect::<Vec<_>>().join(",")
            };
            let _ = writeln!(
                table,
                "{offset:>8} {:>6}  {what:<24} {across:<16} {}",
                resident.item.size, resident.reason
            );
        }
        table
    }
}

/// Lets the residents that are realigned at run time share one stretch of slack: the most aligned
/// is rounded up to, and the others lie below it. Returns them, with the one that now stands for
/// them all first.
fn realign_together(module: &Module, residents: &mut [Resident]) -> Vec<usize> {
    let is_realigned = |&index: &usize| residents[index].align > residents[index].item.align;
    let mut group: Vec<usize> = (0..residents.len()).filter(is_realigned).collect();
    group.sort_by_key(|&index| std::cmp::Reverse(residents[index].align));
    let Some(&top) = group.first() else { return group };
    let lifetime = residents[top].item.lifetime.clone();
    group.retain(|&index| index == top || residents[index].item.lifetime.overlaps(&lifetime));

    let (align, mut below) = (residents[top].align, 0_u64);
    for &index in &group[1..] {
        let member = &mut residents[index];
        below = member.align.round_up(below.saturating_add(module.alloc_size(member.ty)));
        (member.align, member.margins[1], member.item.size) = (align, below, 0);
    }
    group.iter().for_each(|&index| residents[index].margins[0] = below);
    if group.len() > 1 {
        let item = &mut residents[top].item;
        (item.size, item.lifetime) = (item.size.saturating_add(below), Lifetime::always());
    }
    group
}
