//! The states that a search has been in. Never entering one twice is what bounds its time.
//!
//! A state is a slot and a position. With back-references it also holds the bounds of the groups
//! that are referred to, so the number of states can explode, and is limited.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_BACK_REFERENCE;
use crate::Span;

const MAX_BITMAP_WORDS: usize = 32 << 20;
const MAX_STATES: usize = 2_000_000;
const MAX_GROUP_TABLES: usize = 250_000;

/// An index into the tables of group bounds. In table 0 no group has matched.
pub(super) type Groups = usize;
type GroupTable = [[usize; 2]; MAX_BACK_REFERENCE];
const UNSET: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Memo {
    slots: usize,
    /// A bit for each group that is referred back to.
    references: u32,
    base: usize,
    furthest: usize,
    bitmap: Vec<u64>,
    states: FxHashSet<(usize, usize, Groups)>,
    tables: Vec<GroupTable>,
    table_ids: FxHashMap<GroupTable, Groups>,
    /// Once set, some state was refused for lack of room, and the search's result is void.
    pub is_exhausted: bool,
}

impl Memo {
    pub fn reset(&mut self, slots: usize, references: u32) {
        (self.slots, self.references, self.is_exhausted) = (slots, references, false);
        self.forget(0);
    }

    /// Frees the states that no match from `start` on can reach.
    pub fn advance(&mut self, start: usize) {
        if start > self.furthest || self.references != 0 && self.tables.len() > 1 {
            self.forget(start);
        }
    }

    fn forget(&mut self, base: usize) {
        (self.base, self.furthest) = (base, base);
        self.bitmap.clear();
        if self.references != 0 {
            // Clearing costs the capacity, so one hard line must not leave that large.
            self.states.clear();
            self.states.shrink_to(256);
            self.table_ids.clear();
            self.table_ids.shrink_to(64);
            self.tables.clear();
            self.tables.push([[UNSET; 2]; MAX_BACK_REFERENCE]);
        }
    }

    /// Whether the state is new.
    #[inline]
    pub fn enter(&mut self, slot: usize, position: usize, groups: Groups) -> bool {
        self.furthest = self.furthest.max(position);
        if groups != 0 {
            return self.enter_with_groups(slot, position, groups);
        }
        let index = (position - self.base) * self.slots + slot;
        let (word, bit) = (index / 64, 1 << (index % 64));
        if word >= self.bitmap.len() {
            if word > MAX_BITMAP_WORDS {
                self.is_exhausted = true;
                return false;
            }
            self.bitmap.resize(word + 4, 0);
        }
        let is_new = self.bitmap[word] & bit == 0;
        self.bitmap[word] |= bit;
        is_new
    }

    #[cold]
    fn enter_with_groups(&mut self, slot: usize, position: usize, groups: Groups) -> bool {
        self.is_exhausted |= self.states.len() > MAX_STATES;
        !self.is_exhausted && self.states.insert((slot, position, groups))
    }

    /// The groups after one of them starts or ends at `position`.
    #[inline]
    pub fn save(&mut self, groups: Groups, group: usize, is_end: bool, position: usize) -> Groups {
        if group > MAX_BACK_REFERENCE || self.references >> group & 1 == 0 {
            return groups;
        }
        self.is_exhausted |= self.tables.len() > MAX_GROUP_TABLES;
        if self.is_exhausted {
            return groups;
        }
        let mut table = self.tables[groups];
        table[group - 1] = if is_end { [table[group - 1][0], position] } else { [position, UNSET] };
        *self.table_ids.entry(table).or_insert_with(|| {
            self.tables.push(table);
            self.tables.len() - 1
        })
    }

    pub fn group(&self, groups: Groups, group: usize) -> Option<Span> {
        let [start, end] = self.tables[groups][group - 1];
        (end != UNSET).then_some(start..end)
    }
}
