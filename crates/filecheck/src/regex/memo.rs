//! The states that a search has been in. Never entering one twice is what bounds its time.
//!
//! Most states are just a position, and take one bit for each slot. With back-references a state
//! also holds the bounds of the groups referred to, so their number can explode, and is limited.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_BACK_REFERENCE;
use super::anchor::{Anchor, LineAnchors, Passed};
use super::byte_set::ByteSet;
use crate::Span;

const MAX_BITMAP_WORDS: usize = 32 << 20;
const MAX_STATES: usize = 2_000_000;
const MAX_GROUP_TABLES: usize = 250_000;

type GroupTable = [[usize; 2]; MAX_BACK_REFERENCE];
const UNSET: usize = usize::MAX;

/// All that the rest of a match depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub at: usize,
    /// An index into the tables of group bounds. In table 0 no group has matched.
    pub groups: u32,
    pub passed: Passed,
}

impl State {
    pub fn at(at: usize) -> Self {
        Self { at, ..Self::default() }
    }

    pub fn after(self, length: usize) -> Self {
        let passed = if length == 0 { self.passed } else { Passed::default() };
        Self { at: self.at + length, passed, ..self }
    }

    /// The state after the next byte, if that is in `set`.
    pub fn over(self, set: &ByteSet, text: &[u8]) -> Option<Self> {
        set.contains(*text.get(self.at)?).then(|| self.after(1))
    }

    /// The state past `anchor`, if that holds. Anchors are counted only if `written` is given.
    pub fn past(self, anchor: Anchor, written: Option<LineAnchors>, text: &[u8]) -> Option<Self> {
        match written {
            _ if !anchor.holds(text, self.at) => None,
            None => Some(self),
            Some(written) => {
                Some(Self { passed: self.passed.and(anchor, written, text, self.at)?, ..self })
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Memo {
    slots: usize,
    /// A bit for each group that is referred back to.
    references: u32,
    base: usize,
    furthest: usize,
    bitmap: Vec<u64>,
    states: FxHashSet<(usize, State)>,
    tables: Vec<GroupTable>,
    table_ids: FxHashMap<GroupTable, u32>,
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
        // Clearing costs the capacity, so one hard line must not leave that large.
        self.states.clear();
        self.states.shrink_to(256);
        if self.references != 0 {
            self.table_ids.clear();
            self.table_ids.shrink_to(64);
            self.tables.clear();
            self.tables.push([[UNSET; 2]; MAX_BACK_REFERENCE]);
        }
    }

    /// Whether the state is new.
    #[inline]
    pub fn enter(&mut self, slot: usize, state: State) -> bool {
        self.furthest = self.furthest.max(state.at);
        if state != State::at(state.at) {
            return self.enter_hashed(slot, state);
        }
        let index = (state.at - self.base) * self.slots + slot;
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
    fn enter_hashed(&mut self, slot: usize, state: State) -> bool {
        self.is_exhausted |= self.states.len() > MAX_STATES;
        !self.is_exhausted && self.states.insert((slot, state))
    }

    /// The state after a group starts or ends.
    #[inline]
    pub fn save(&mut self, state: State, group: usize, is_end: bool) -> State {
        if group > MAX_BACK_REFERENCE || self.references >> group & 1 == 0 {
            return state;
        }
        self.is_exhausted |= self.tables.len() > MAX_GROUP_TABLES;
        if self.is_exhausted {
            return state;
        }
        let mut table = self.tables[state.groups as usize];
        table[group - 1] = if is_end { [table[group - 1][0], state.at] } else { [state.at, UNSET] };
        let groups = *self.table_ids.entry(table).or_insert_with(|| {
            self.tables.push(table);
            self.tables.len() as u32 - 1
        });
        State { groups, ..state }
    }

    pub fn group(&self, state: State, group: usize) -> Option<Span> {
        let [start, end] = self.tables[state.groups as usize][group - 1];
        (end != UNSET).then_some(start..end)
    }
}
