//! Matches any row of pieces from a given start, by following every path through their automata.
//!
//! The ends of each piece are tried from the longest down, so the first path to reach an overall
//! end is the right one for it. No state is entered twice, not even from a later start, so without
//! back-references the time for all starts together is linear in the text.

use std::cmp::Reverse;

use corolit_tool::Cancellation;

use super::anchor::LineAnchors;
use super::literal::starts_with;
use super::memo::{Memo, State};
use super::piece::Piece;
use super::program::{Instruction, Program};
use super::recheck::recheck;

/// With back-references, the steps allowed: a base, and more for each byte of text.
const STEP_LIMIT: (usize, usize) = (20_000_000, 500);
const STEPS_BETWEEN_POLLS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Scratch {
    memo: Memo,
    /// Instructions that are yet to be followed.
    threads: Vec<(usize, State)>,
    /// For each piece on the path, the ends that it can have.
    ends: Vec<State>,
}

pub(super) struct Simulator<'a> {
    row: &'a [Piece<'a>],
    text: &'a [u8],
    ignore_case: bool,
    has_references: bool,
    /// Only if the limits on anchors can matter.
    line_anchors: Option<LineAnchors>,
    scratch: &'a mut Scratch,
    /// Where each piece of the path being tried starts. It has room for the end too.
    path: &'a mut [usize],
    /// The longest path so far.
    best: &'a mut Vec<usize>,
    steps: usize,
    next_poll: usize,
}

impl<'a> Simulator<'a> {
    pub fn new(
        row: &'a [Piece<'a>],
        text: &'a [u8],
        ignore_case: bool,
        scratch: &'a mut Scratch,
        path: &'a mut [usize],
        best: &'a mut Vec<usize>,
    ) -> Self {
        let references = row.iter().map(references).fold(0, |all, some| all | some);
        scratch.memo.reset(row.iter().map(slots).sum(), references);
        let programs = || row.iter().filter_map(Piece::program);
        let written: LineAnchors = programs().map(|program| program.line_anchors).sum();
        let counts_anchors = programs().any(|program| program.counts_anchors)
            || (references != 0 && written != LineAnchors::default());
        Self {
            row,
            text,
            ignore_case,
            has_references: references != 0,
            line_anchors: counts_anchors.then_some(written),
            scratch,
            path,
            best,
            steps: 0,
            next_poll: STEPS_BETWEEN_POLLS,
        }
    }

    /// The end of the longest match at `start`, given that no earlier start had a match.
    pub fn longest_match(
        &mut self,
        start: usize,
        cancellation: &Cancellation,
    ) -> Result<Option<usize>, Stop> {
        self.scratch.memo.advance(start);
        self.extend(0, 0, State::at(start));
        let is_too_long = self.has_references && self.steps > STEP_LIMIT.0 + STEP_LIMIT.1 * start;
        if self.scratch.memo.is_exhausted || is_too_long {
            return Err(Stop::TooMuchWork);
        }
        if self.steps > self.next_poll {
            self.next_poll = self.steps + STEPS_BETWEEN_POLLS;
            if cancellation.is_cancelled() {
                return Err(Stop::Cancelled);
            }
        }
        Ok(self.best.last().copied())
    }

    /// Tries every way to match the pieces from `index` on. Their slots start at `slot`.
    fn extend(&mut self, index: usize, slot: usize, state: State) {
        self.path[index] = state.at;
        match self.row.get(index) {
            None if self.best.last().is_some_and(|&best| best >= state.at) => {}
            None => self.path.clone_into(self.best),
            Some(Piece::Impossible) => {}
            Some(Piece::Text(literal)) => {
                if starts_with(&self.text[state.at..], literal, self.ignore_case) {
                    self.extend(index + 1, slot, state.after(literal.len()));
                }
            }
            Some(Piece::Group(number, group)) => {
                if starts_with(&self.text[state.at..], number, self.ignore_case) {
                    let (memo, group) = (&mut self.scratch.memo, usize::from(*group));
                    let end = memo.save(state, group, false).after(number.len());
                    let end = memo.save(end, group, true);
                    self.extend(index + 1, slot, end);
                }
            }
            Some(Piece::BackReference(group)) => {
                if let Some(end) = self.repeat_group(state, *group)
                    && self.scratch.memo.enter(slot, end)
                {
                    self.extend(index + 1, slot + 1, end);
                }
            }
            Some(&Piece::Regex { program, group_base }) => {
                let first_end = self.scratch.ends.len();
                self.scratch.threads.push((0, state));
                self.collect_ends(program, slot, group_base, self.row.get(index + 1));
                // With back-references, LLVM prefers the earlier branch to the longer one.
                if !self.has_references {
                    self.scratch.ends[first_end..].sort_by_key(|end| Reverse(end.at));
                }
                for end in first_end..self.scratch.ends.len() {
                    self.extend(index + 1, slot + program.slots, self.scratch.ends[end]);
                }
                self.scratch.ends.truncate(first_end);
            }
        }
    }

    /// Runs the pending threads, and adds to `ends` the new ends at which `next` might match.
    fn collect_ends(
        &mut self,
        program: &Program,
        first_slot: usize,
        group_base: usize,
        next: Option<&Piece<'_>>,
    ) {
        let text = self.text;
        let next_byte = match next {
            Some(Piece::Text(literal)) if !self.ignore_case => literal.first(),
            _ => None,
        };
        let can_end = |at: usize| next_byte.is_none() || text.get(at) == next_byte;
        while let Some((mut counter, mut state)) = self.scratch.threads.pop() {
            loop {
                self.steps += 1;
                let Scratch { memo, threads, ends } = &mut *self.scratch;
                let Some(instruction) = program.code.get(counter) else {
                    if can_end(state.at) && memo.enter(first_slot, state) {
                        ends.push(state);
                    }
                    break;
                };
                counter += 1;
                let next_state = match *instruction {
                    Instruction::Byte(set) => state.over(&set, text),
                    Instruction::Star { set, slot } => {
                        let is_last = program.code[counter..].iter().all(Instruction::is_save);
                        let run = std::iter::successors(Some(state), |it| it.over(&set, text));
                        for end in run.take_while(|&end| memo.enter(first_slot + slot, end)) {
                            threads.extend((!is_last || can_end(end.at)).then_some((counter, end)));
                            self.steps += 1;
                        }
                        None
                    }
                    Instruction::Anchor(anchor) => state.past(anchor, self.line_anchors, text),
                    Instruction::BackReference(group) => self.repeat_group(state, group),
                    Instruction::Save { group, is_end } => {
                        Some(memo.save(state, group_base + group, is_end))
                    }
                    Instruction::Fork { other, slot } => {
                        let is_new = memo.enter(first_slot + slot, state);
                        threads.extend(is_new.then_some((other, state)));
                        is_new.then_some(state)
                    }
                    Instruction::Jump(target) => {
                        counter = target;
                        continue;
                    }
                };
                let Some(next_state) = next_state else { break };
                state = next_state;
            }
        }
    }

    /// The state after a second copy of a group's text, if one comes next.
    fn repeat_group(&mut self, state: State, group: usize) -> Option<State> {
        let earlier = &self.text[self.scratch.memo.group(state, group)?];
        let end = self.text[state.at..].starts_with(earlier).then(|| state.after(earlier.len()))?;
        let Some(written) = self.line_anchors else { return Some(end) };
        self.steps += earlier.len();
        recheck(self.row, group, self.text, (state, end.at), written)
    }
}

/// How many slots of the memo a piece needs.
fn slots(piece: &Piece<'_>) -> usize {
    match piece {
        Piece::Regex { program, .. } => program.slots,
        Piece::BackReference(_) => 1,
        Piece::Text(_) | Piece::Group(..) | Piece::Impossible => 0,
    }
}

/// A bit for each group that a piece refers back to.
fn references(piece: &Piece<'_>) -> u32 {
    match piece {
        Piece::Regex { program, .. } => program.references,
        Piece::BackReference(group) => 1 << group,
        Piece::Text(_) | Piece::Group(..) | Piece::Impossible => 0,
    }
}

/// Why a search has no answer.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    TooMuchWork,
    Cancelled,
}
