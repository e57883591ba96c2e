//! The order in which tests are handed out, within their parallelism groups.
//!
//! A test whose group is full waits without holding up a worker.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::Test;

pub(super) struct Queue<'run> {
    tests: &'run [Test],
    pending: VecDeque<usize>,
    groups: HashMap<&'run str, Group>,
}

struct Group {
    free: usize,
    waiting: VecDeque<usize>,
}

impl<'run> Queue<'run> {
    pub fn new(
        tests: &'run [Test],
        indices: &[usize],
        sizes: &'run BTreeMap<String, usize>,
    ) -> Self {
        let group = |size: usize| Group { free: size.max(1), waiting: VecDeque::new() };
        let groups = sizes.iter().map(|(name, &size)| (name.as_str(), group(size))).collect();
        Self { tests, pending: indices.iter().copied().collect(), groups }
    }

    fn group(&mut self, index: usize) -> Option<&mut Group> {
        self.groups.get_mut(self.tests[index].config.parallelism_group.as_deref()?)
    }

    /// The next test that may start.
    pub fn take(&mut self) -> Option<usize> {
        loop {
            let index = self.pending.pop_front()?;
            match self.group(index) {
                Some(Group { free: 0, waiting }) => waiting.push_back(index),
                Some(Group { free, .. }) => {
                    *free -= 1;
                    return Some(index);
                }
                None => return Some(index),
            }
        }
    }

    /// Gives the place of a test that has ended to the next of its group.
    pub fn release(&mut self, index: usize) {
        let Some(group) = self.group(index) else { return };
        group.free += 1;
        if let Some(waiting) = group.waiting.pop_front() {
            self.pending.push_front(waiting);
        }
    }
}
