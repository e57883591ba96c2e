//! Frame layout: a pure function from the sizes, alignments and lives of fields to their offsets.
//!
//! To find the smallest layout is dynamic storage allocation, which is NP-hard. Each of the three
//! functions here is greedy, and shares more than the one before:
//!
//! ```text
//! field   size  live        side_by_side     in_shared_slots    packed
//!   a      8    ###...      aaaaaaaabbbbcccc aaaaaaaacccc       aaaaaaaa
//!   b      4    ...###                       bbbb               bbbbcccc
//!   c      4    ...###
//! ```
//!
//! The first two give LLVM's layouts, which come from `performOptimizedStructLayout` and
//! `addFieldForAllocas`. [`check`] judges a layout without knowing how it was made.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use corolit_ir::Align;

use super::field::FrameField;
use super::interference::IntervalUnion;

/// A field is tried against at most this many slots, so that thousands which are all live together
/// take linear time. The lowest slots are the first to be closed.
const OPEN_SLOTS: usize = 128;

/// The fields that take any bytes.
fn sized(fields: &[FrameField]) -> Vec<usize> {
    (0..fields.len()).filter(|&index| fields[index].size > 0).collect()
}

/// Gives every field bytes of its own.
pub(super) fn side_by_side(fields: &[FrameField]) -> Vec<u64> {
    place_apart(fields, sized(fields))
}

/// At each offset goes the most aligned and then the largest of `chosen` that needs the least
/// padding there, and that ends before the next fixed field.
fn place_apart(fields: &[FrameField], mut chosen: Vec<usize>) -> Vec<u64> {
    chosen.sort_by_key(|&index| (fields[index].fixed_offset, Reverse(fields[index].size)));
    let mut fixed = Vec::new();
    let mut queues: BTreeMap<Reverse<Align>, VecDeque<usize>> = BTreeMap::new();
    for index in chosen {
        match fields[index].fixed_offset {
            Some(offset) => fixed.push((index, offset)),
            None => queues.entry(Reverse(fields[index].align)).or_default().push_back(index),
        }
    }

    let mut offsets = vec![0; fields.len()];
    let mut fill = |offsets: &mut [u64], gap: Range<u64>| {
        let mut end = gap.start;
        while let Some((index, offset)) = take_best_fit(fields, &mut queues, end..gap.end) {
            offsets[index] = offset;
            end = offset.saturating_add(fields[index].size);
        }
    };
    let mut end = 0;
    for (index, offset) in fixed {
        fill(&mut offsets, end..offset);
        offsets[index] = offset;
        end = offset.saturating_add(fields[index].size);
    }
    fill(&mut offsets, end..u64::MAX);
    offsets
}

/// Takes from the queues the field that can start earliest in `gap`, and says where.
fn take_best_fit(
    fields: &[FrameField],
    queues: &mut BTreeMap<Reverse<Align>, VecDeque<usize>>,
    gap: Range<u64>,
) -> Option<(usize, u64)> {
    let candidates = queues.iter_mut().filter_map(|(&Reverse(align), queue)| {
        let offset = align.round_up(gap.start);
        let fits = |&index: &usize| offset.saturating_add(fields[index].size) <= gap.end;
        Some((offset, queue.iter().position(fits)?, queue))
    });
    let (offset, position, queue) = candidates.min_by_key(|&(offset, ..)| offset)?;
    Some((queue.remove(position)?, offset))
}

/// Lets a field take the place of a larger one that is never live with it.
pub(super) fn in_shared_slots(fields: &[FrameField]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..fields.len()).collect();
    order.sort_by_key(|&index| Reverse(fields[index].size));
    let mut owners: Vec<usize> = (0..fields.len()).collect();
    let mut slots: VecDeque<(usize, IntervalUnion)> = VecDeque::new();
    for index in order {
        let Some(live) = &fields[index].live else { continue };
        let fits = |(owner, lives): &&mut (usize, IntervalUnion)| {
            fields[*owner].align >= fields[index].align && !lives.interferes(Some(live))
        };
        match slots.iter_mut().find(fits) {
            Some((owner, lives)) => {
                owners[index] = *owner;
                lives.add(Some(live));
            }
            None => slots.push_back((index, IntervalUnion::of(Some(live)))),
        }
        if slots.len() > OPEN_SLOTS {
            slots.pop_front();
        }
    }
    let mut chosen = sized(fields);
    chosen.retain(|&index| owners[index] == index);
    let offsets = place_apart(fields, chosen);
    owners.into_iter().map(|owner| offsets[owner]).collect()
}

/// Puts each field at the lowest offset where it meets nothing that is live with it. Of a few
/// orders to do that in, the one that gives the smallest frame wins.
pub(super) fn packed(fields: &[FrameField]) -> Vec<u64> {
    let length_of_life = |field: &FrameField| match &field.live {
        Some(live) => live.ranges.iter().map(|range| range.len() as u64).sum(),
        None => u64::MAX,
    };
    let by_priority = |priority: &dyn Fn(&FrameField) -> [u64; 3]| {
        let mut order = sized(fields);
        order.sort_by_cached_key(|&index| {
            (fields[index].fixed_offset.is_none(), Reverse(priority(&fields[index])))
        });
        first_fit(fields, &order)
    };
    let attempts = [
        side_by_side(fields),
        by_priority(&|field| [field.align.bytes(), field.size, length_of_life(field)]),
        by_priority(&|field| [field.align.bytes(), length_of_life(field), field.size]),
        by_priority(&|field| [field.size, field.align.bytes(), length_of_life(field)]),
    ];
    let end = |offsets: &Vec<u64>| {
        fields.iter().zip(offsets).map(|(field, &offset)| offset.saturating_add(field.size)).max()
    };
    attempts.into_iter().min_by_key(end).expect("there are attempts")
}

/// Some bytes, and the lives of the fields that have exactly those.
struct Slot {
    bytes: Range<u64>,
    lives: IntervalUnion,
}

fn first_fit(fields: &[FrameField], order: &[usize]) -> Vec<u64> {
    let mut offsets = vec![0; fields.len()];
    // Sorted by their bytes. Nothing goes below `floor`, where the closed ones end.
    let mut slots: VecDeque<Slot> = VecDeque::new();
    let mut floor = 0;
    for &index in order {
        let field = &fields[index];
        let live = field.live.as_ref();
        let mut offset = field.align.round_up(floor);
        for slot in &slots {
            if slot.bytes.start >= offset.saturating_add(field.size) {
                break;
            }
            if slot.bytes.end > offset && slot.lives.interferes(live) {
                offset = field.align.round_up(slot.bytes.end);
            }
        }
        let start = field.fixed_offset.unwrap_or(offset);
        let end = start.saturating_add(field.size);
        offsets[index] = start;
        match slots.binary_search_by_key(&(start, end), |slot| (slot.bytes.start, slot.bytes.end)) {
            Ok(same) => slots[same].lives.add(live),
            Err(place) => {
                slots.insert(place, Slot { bytes: start..end, lives: IntervalUnion::of(live) })
            }
        }
        if slots.len() > OPEN_SLOTS
            && let Some(closed) = slots.pop_front()
        {
            floor = floor.max(closed.bytes.end);
        }
    }
    offsets
}

/// What is wrong with a layout, by the index of a field.
#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    Misplaced(usize),
    SharesWithLiveField(usize),
}

pub(super) fn check(fields: &[FrameField], offsets: &[u64]) -> Result<(), Fault> {
    let bytes = |index: usize| (offsets[index], offsets[index].saturating_add(fields[index].size));
    let mut order = sized(fields);
    order.sort_by_key(|&index| bytes(index));
    // The slots before the one at hand that reach as far as it.
    let mut open: Vec<Slot> = Vec::new();
    for same_bytes in order.chunk_by(|&a, &b| bytes(a) == bytes(b)) {
        let (start, end) = bytes(same_bytes[0]);
        open.retain(|slot| slot.bytes.end > start);
        let mut own: Option<IntervalUnion> = None;
        for &index in same_bytes {
            let field = &fields[index];
            let live = field.live.as_ref();
            if !start.is_multiple_of(field.align.bytes())
                || field.fixed_offset.is_some_and(|it| it != start)
            {
                return Err(Fault::Misplaced(index));
            }
            if open.iter().map(|slot| &slot.lives).chain(&own).any(|lives| lives.interferes(live)) {
                return Err(Fault::SharesWithLiveField(index));
            }
            own.get_or_insert_default().add(live);
        }
        open.extend(own.map(|lives| Slot { bytes: start..end, lives }));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use corolit_ir::Type;

    use super::*;
    use crate::coro::analysis::live_intervals::LiveInterval;
    use crate::coro::frame::field::Contents;

    fn field(size: u64, live: Range<u32>) -> FrameField {
        FrameField {
            contents: Contents::Index,
            ty: Type::I8,
            size,
            align: Align::new(size.min(8)).unwrap(),
            fixed_offset: None,
            realignment: None,
            live: Some(LiveInterval::new(vec![live.start], vec![live])),
            suspends: Vec::new(),
        }
    }

    #[test]
    fn only_packing_shares_a_slot_between_two_small_fields() {
        let fields = [field(8, 0..5), field(4, 5..9), field(4, 5..9)];
        assert_eq!(side_by_side(&fields), [0, 8, 12]);
        assert_eq!(in_shared_slots(&fields), [0, 0, 8]);
        assert_eq!(packed(&fields), [0, 0, 4]);
    }

    #[test]
    fn the_checker_rejects_overlap_and_misalignment() {
        let fields = [field(8, 0..6), field(4, 5..9)];
        assert_eq!(check(&fields, &[0, 8]), Ok(()));
        assert_eq!(check(&fields, &[0, 4]), Err(Fault::SharesWithLiveField(1)));
        assert_eq!(check(&fields, &[0, 10]), Err(Fault::Misplaced(1)));
    }

    #[test]
    fn closed_slots_are_not_reused() {
        let live_together = (0..3 * OPEN_SLOTS as u32).map(|start| field(8, start..1000));
        let fields: Vec<FrameField> = live_together.chain([field(4, 0..1000)]).collect();
        assert_eq!(check(&fields, &packed(&fields)), Ok(()));
        assert_eq!(check(&fields, &in_shared_slots(&fields)), Ok(()));
    }
}
