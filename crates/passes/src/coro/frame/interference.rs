//! Whether two fields may be live at once.
//!
//! They are if one is born while the other is live. To be live at the same instruction is not
//! enough, as they may get there by different paths. This is Chaitin's rule for registers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::coro::analysis::live_intervals::LiveInterval;

/// The lives of all the fields that have the same bytes. A life of `None` lasts for good.
#[derive(Default)]
pub(super) struct IntervalUnion {
    lasts_for_good: bool,
    births: BTreeSet<u32>,
    /// From the start of each range to its end. No two touch.
    ranges: BTreeMap<u32, u32>,
}

impl IntervalUnion {
    pub fn of(live: Option<&LiveInterval>) -> Self {
        let mut union = Self::default();
        union.add(live);
        union
    }

    pub fn add(&mut self, live: Option<&LiveInterval>) {
        let Some(live) = live else {
            self.lasts_for_good = true;
            return;
        };
        self.births.extend(&live.births);
        for range in &live.ranges {
            self.add_range(range.clone());
        }
    }

    pub fn interferes(&self, live: Option<&LiveInterval>) -> bool {
        let Some(live) = live else { return true };
        self.lasts_for_good
            || live.births.iter().any(|&birth| self.contains(birth))
            || live.ranges.iter().any(|range| self.births.range(range.clone()).next().is_some())
    }

    fn contains(&self, position: u32) -> bool {
        self.ranges.range(..=position).next_back().is_some_and(|(_, &end)| position < end)
    }

    fn add_range(&mut self, mut range: Range<u32>) {
        while let Some((&start, &end)) = self.ranges.range(..=range.end).next_back()
            && end >= range.start
        {
            self.ranges.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.ranges.insert(range.start, range.end);
    }
}
