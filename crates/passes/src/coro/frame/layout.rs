//! Frame layout: a pure function of sizes, alignments and who is live when.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use corolit_ir::Align;
use smallvec::{SmallVec, smallvec};

/// When some bytes are in use, by the positions of instructions.
#[derive(Clone, Debug)]
pub(crate) struct Lifetime {
    /// Where a use of them starts: sorted.
    births: SmallVec<[u32; 2]>,
    /// Where they may be in use: sorted, and apart from each other.
    ranges: SmallVec<[Range<u32>; 2]>,
}

impl Lifetime {
    pub fn always() -> Self {
        Self { births: smallvec![0], ranges: std::iter::once(0..u32::MAX).collect() }
    }

    pub fn new(mut births: Vec<u32>, ranges: Vec<Range<u32>>) -> Self {
        births.sort_unstable();
        Self { births: births.into(), ranges: merged(ranges).into() }
    }

    fn contains(&self, position: u32) -> bool {
        let next = self.ranges.partition_point(|range| range.end <= position);
        self.ranges.get(next).is_some_and(|range| range.start <= position)
    }

    /// Two things are live at once only if one starts while the other is. To be live in the same
    /// block is not enough: they may get there by different paths.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_within(other) || other.starts_within(self)
    }

    fn starts_within(&self, other: &Self) -> bool {
        if self.births.len() <= other.ranges.len() {
            return self.births.iter().any(|&birth| other.contains(birth));
        }
        other.ranges.iter().any(|range| {
            let next = self.births.partition_point(|&birth| birth < range.start);
            self.births.get(next).is_some_and(|birth| range.contains(birth))
        })
    }

    /// Afterwards it overlaps whatever either did.
    fn add(&mut self, other: &Self) {
        for &birth in &other.births {
            self.births.insert(self.births.partition_point(|&it| it < birth), birth);
        }
        self.ranges = merged([&self.ranges[..], &other.ranges].concat()).into();
    }
}

/// The same positions, as sorted ranges that do not touch.
pub(super) fn merged(mut ranges: Vec<Range<u32>>) -> Vec<Range<u32>> {
    // This sort is linear for the two sorted lists that it often gets.
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some()
    });
    ranges
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub size: u64,
    pub align: Align,
    /// Where the ABI wants it.
    pub fixed: Option<u64>,
    pub lifetime: Lifetime,
}

/// Gives every item bytes of its own, as LLVM does: at each offset goes the most aligned and then
/// the largest item that needs the least padding there.
pub(super) fn side_by_side(items: &[Item]) -> Vec<u64> {
    let mut offsets = vec![0; items.len()];
    let mut order: Vec<usize> = (0..items.len()).filter(|&index| items[index].size > 0).collect();
    order.sort_by_key(|&index| (items[index].fixed, Reverse(items[index].size)));
    let (flexible, fixed) =
        order.split_at(order.partition_point(|&index| items[index].fixed.is_none()));
    let mut queues: BTreeMap<Reverse<Align>, VecDeque<usize>> = BTreeMap::new();
    flexible
        .iter()
        .for_each(|&index| queues.entry(Reverse(items[index].align)).or_default().push_back(index));

    let mut end = 0;
    for next_fixed in fixed.iter().map(Some).chain([None]) {
        let limit = next_fixed.and_then(|&index| items[index].fixed).unwrap_or(u64::MAX);
        loop {
            let candidates = queues.values_mut().filter_map(|queue| {
                let offset = items[*queue.front()?].align.round_up(end);
                let place = queue
                    .iter()
                    .position(|&index| offset.saturating_add(items[index].size) <= limit)?;
                Some((offset, place, queue))
            });
            let Some((offset, place, queue)) = candidates.min_by_key(|candidate| candidate.0)
            else {
                break;
            };
            let index = queue.remove(place).expect("it was just found");
            (offsets[index], end) = (offset, offset.saturating_add(items[index].size));
        }
        if let Some(&index) = next_fixed {
            (offsets[index], end) = (limit, limit.saturating_add(items[index].size));
        }
    }
    offsets
}

/// Lets an item take the place of a larger one that is never live with it, as LLVM's
/// `reuse-storage` does.
pub(super) fn in_shared_slots(items: &[Item]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| Reverse(items[index].size));
    let mut slots: Vec<Vec<usize>> = Vec::new();
    let mut owners: Vec<usize> = (0..items.len()).collect();
    for index in order {
        let fits = |slot: &&mut Vec<usize>| {
            items[slot[0]].align >= items[index].align
                && !slot.iter().any(|&other| items[other].lifetime.overlaps(&items[index].lifetime))
        };
        match slots.iter_mut().find(fits) {
            Some(slot) => {
                owners[index] = slot[0];
                slot.push(index);
            }
            None => slots.push(vec![index]),
        }
    }
    let own = |(index, item): (usize, &Item)| Item {
        size: if owners[index] == index { item.size } else { 0 },
        ..item.clone()
    };
    let offsets = side_by_side(&items.iter().enumerate().map(own).collect::<Vec<_>>());
    owners.into_iter().map(|owner| offsets[owner]).collect()
}

/// What decides which item is placed first.
type Priority<'a> = &'a dyn Fn(&Item) -> [u64; 3];

/// Puts each item at the lowest offset where it meets nothing that is live with it. Of a few
/// orders to do that in, the one that gives the smallest frame wins.
pub(super) fn packed(items: &[Item]) -> Vec<u64> {
    let span = |item: &Item| {
        item.lifetime.ranges.iter().map(|range| u64::from(range.end - range.start)).sum::<u64>()
    };
    let orders: [Priority<'_>; 3] = [
        &|item| [item.align.bytes(), item.size, span(item)],
        &|item| [item.align.bytes(), span(item), item.size],
        &|item| [item.size, item.align.bytes(), span(item)],
    ];
    let attempts = orders.map(|priority| {
        let mut order: Vec<usize> =
            (0..items.len()).filter(|&index| items[index].size > 0).collect();
        order.sort_by_cached_key(|&index| {
            (items[index].fixed.is_none(), Reverse(priority(&items[index])))
        });
        first_fit(items, &order)
    });
    let end = |offsets: &Vec<u64>| {
        items.iter().zip(offsets).map(|(item, offset)| item.size.saturating_add(*offset)).max()
    };
    [side_by_side(items)].into_iter().chain(attempts).min_by_key(end).expect("there are attempts")
}

/// Some bytes, and when any of the items that have exactly those bytes is live.
struct Slot {
    bytes: Range<u64>,
    lifetime: Lifetime,
}

fn first_fit(items: &[Item], order: &[usize]) -> Vec<u64> {
    let (mut offsets, mut slots) = (vec![0; items.len()], Vec::<Slot>::new());
    for &index in order {
        let (item, mut offset) = (&items[index], 0);
        for slot in &slots {
            if slot.bytes.start >= item.size.saturating_add(offset) {
                break;
            } else if slot.bytes.end > offset && item.lifetime.overlaps(&slot.lifetime) {
                offset = item.align.round_up(slot.bytes.end);
            }
        }
        offsets[index] = item.fixed.unwrap_or(offset);
        let (start, end) = (offsets[index], item.size.saturating_add(offsets[index]));
        match slots.binary_search_by_key(&(start, end), |slot| (slot.bytes.start, slot.bytes.end)) {
            Ok(same) => slots[same].lifetime.add(&item.lifetime),
            Err(place) => {
                slots.insert(place, Slot { bytes: start..end, lifetime: item.lifetime.clone() })
            }
        }
    }
    offsets
}

/// Checks any layout, knowing nothing of how it was made. The error is an item that is misplaced.
pub(super) fn check(items: &[Item], offsets: &[u64]) -> Result<(), usize> {
    let mut order: Vec<usize> = (0..items.len()).filter(|&index| items[index].size > 0).collect();
    order.sort_by_key(|&index| offsets[index]);
    for (position, &index) in order.iter().enumerate() {
        let (item, offset) = (&items[index], offsets[index]);
        let mut sharers =
            order[position + 1..].iter().take_while(|&&other| offsets[other] - offset < item.size);
        if !offset.is_multiple_of(item.align.bytes())
            || item.fixed.is_some_and(|fixed| fixed != offset)
            || sharers.any(|&other| item.lifetime.overlaps(&items[other].lifetime))
        {
            return Err(index);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(size: u64, live: Range<u32>) -> Item {
        Item {
            size,
            align: Align::new(size.min(8)).unwrap(),
            fixed: None,
            lifetime: Lifetime::new(vec![live.start], vec![live]),
        }
    }

    #[test]
    fn only_packing_shares_a_slot_between_two_small_items() {
        let items = [item(8, 0..5), item(4, 5..9), item(4, 5..9)];
        assert_eq!(side_by_side(&items), [0, 8, 12]);
        assert_eq!(in_shared_slots(&items), [0, 0, 8]);
        assert_eq!(packed(&items), [0, 0, 4]);
    }

    #[test]
    fn the_checker_rejects_overlap_and_misalignment() {
        let items = [item(8, 0..6), item(4, 5..9)];
        assert_eq!(check(&items, &[0, 8]), Ok(()));
        assert_eq!(check(&items, &[0, 4]), Err(0));
        assert_eq!(check(&items, &[0, 10]), Err(1));
    }
}
