//! `CHECK-DAG` groups: each check takes its first match that overlaps no earlier check's.
//!
//! Searching from the start of the group for each check would take quadratic time. A large group
//! avoids that in two ways, neither of which changes a result: an index says where each check's
//! fixed text first occurs, and a pattern that comes again resumes where its twin left off.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::dag_index::DagIndex;
use super::{Matcher, Verbosity, Verdict};
use crate::check::Check;
use crate::pattern::{Part, feeds_itself};
use crate::regex::Piece;
use crate::{CheckFile, Span};

/// A group with fewer checks is faster without the bookkeeping.
const LARGE_GROUP: usize = 48;

struct Group<'a> {
    start: usize,
    is_large: bool,
    /// The matches so far, as (end, start), to find the first that ends after a given offset.
    taken: BTreeSet<(usize, usize)>,
    /// For a pattern: a place that any later search for it would come to by discarding matches.
    resume: FxHashMap<Vec<Piece<'a>>, usize>,
}

impl Group<'_> {
    /// The first match taken that overlaps `span`.
    fn overlap(&self, span: &Span) -> Option<Span> {
        let &(end, start) = self.taken.range((span.start + 1, 0)..).next()?;
        (start < span.end).then_some(start..end)
    }
}

impl<'a> Matcher<'a> {
    /// Matches a group in any order, and returns the span of all the matches.
    pub(super) fn dag_group(&mut self, indices: Span, start: usize) -> Option<Span> {
        let file = self.file;
        let is_large = indices.len() >= LARGE_GROUP;
        let mut dag_index = (is_large && !file.options.ignore_case).then(|| {
            let texts = file.checks[indices.clone()].iter().map(|it| longest_text(file, it));
            DagIndex::new(&self.input[start..self.block_end], texts)
        });
        let (taken, resume) = Default::default();
        let mut group = Group { start, is_large, taken, resume };
        let (mut first, mut last) = (usize::MAX, start);
        for (number, index) in indices.enumerate() {
            let text_from = dag_index.as_mut().map(|it| start + it.lower_bound(number));
            let found = self.first_free_match(index, &mut group, text_from)?;
            self.record_if(Verbosity::Matches, index, Verdict::Found, &found);
            if !file.options.allow_deprecated_dag_overlap {
                group.taken.insert((found.end, found.start));
            }
            (first, last) = (first.min(found.start), last.max(found.end));
        }
        Some(first..last)
    }

    fn first_free_match(
        &mut self,
        index: usize,
        group: &mut Group<'a>,
        text_from: Option<usize>,
    ) -> Option<Span> {
        let check = &self.file.checks[index];
        // Before any two checks have clashed, there is nowhere to resume.
        let pattern = (!group.resume.is_empty()).then(|| self.resumable(check, group)).flatten();
        let mut from = *pattern.and_then(|it| group.resume.get(&it)).unwrap_or(&group.start);
        let (mut settled, first_from) = (from, from);
        let found = loop {
            let found = self.require(index, from, text_from)?;
            let Some(earlier) = group.overlap(&found) else { break found };
            // A later match could land in the gap before `earlier`, and lead a regex elsewhere.
            if settled == from && (earlier.start <= found.start || check.parts.is_empty()) {
                settled = earlier.end;
            }
            from = earlier.end;
            self.record_if(Verbosity::Everything, index, Verdict::Discarded(earlier), &found);
        };
        if settled > first_from
            && let Some(pattern) = self.resumable(check, group)
        {
            group.resume.insert(pattern, settled);
        }
        Some(found)
    }

    /// What a check searches for, if it may skip the matches that its twin discarded.
    fn resumable(&self, check: &Check, group: &Group<'a>) -> Option<Vec<Piece<'a>>> {
        let may_skip = group.is_large && self.verbosity < Verbosity::Everything;
        let mut pieces = Vec::new();
        (may_skip && !feeds_itself(self.file.parts(check))).then_some(())?;
        self.bindings.resolve(check, &mut pieces).ok().map(|()| pieces)
    }
}

fn longest_text<'a>(file: &'a CheckFile, check: &Check) -> &'a [u8] {
    if check.parts.is_empty() {
        return file.text(check.text);
    }
    let texts = file.parts(check).iter().filter_map(|part| match *part {
        Part::Text(span) => Some(file.text(span)),
        _ => None,
    });
    texts.max_by_key(|text| text.len()).unwrap_or_default()
}
