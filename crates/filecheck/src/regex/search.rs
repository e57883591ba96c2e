//! Matches a row of pieces by POSIX's rule: the leftmost match, of those the longest, and within
//! that each piece as long as it can be, from left to right.
//!
//! The ends of each piece are tried from the longest down, so the first path to reach an overall
//! end is the right one for it. No state is entered twice, so without back-references the time is
//! linear in the text.

use std::borrow::Cow;
use std::cmp::Reverse;

use corolit_tool::Cancellation;
use memchr::{memchr, memrchr};

use super::literal::{find_literal, starts_with};
use super::memo::{Groups, Memo};
use super::parse::Anchor;
use super::program::{Instruction, Program};
use crate::Span;

/// How far to look before asking whether the pattern's fixed text occurs at all.
const PREFILTER_AFTER: usize = 128;
/// With back-references, the steps allowed: a base, and more for each byte of text.
const STEP_LIMIT: (usize, usize) = (20_000_000, 500);

#[derive(Clone)]
pub(crate) enum Piece<'a> {
    Text(Cow<'a, [u8]>),
    /// The regex's own group `n` is group `group_base + n` of the pattern. If `is_group`, the
    /// piece itself is group `group_base`.
    Regex {
        program: &'a Program,
        group_base: usize,
        is_group: bool,
    },
    BackReference(usize),
}

impl Piece<'_> {
    /// Whether a match can hold a newline that no other piece of the pattern could.
    pub fn spans_lines(&self) -> bool {
        match self {
            Self::Text(text) => memchr(b'\n', text).is_some(),
            Self::Regex { program, .. } => program.spans_lines,
            Self::BackReference(_) => false,
        }
    }

    fn slots(&self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::Regex { program, .. } => program.slots,
            Self::BackReference(_) => 1,
        }
    }

    fn references(&self) -> u32 {
        match self {
            Self::Text(_) => 0,
            Self::Regex { program, .. } => program.references,
            Self::BackReference(group) => 1 << group,
        }
    }
}

/// Why a search has no answer.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    TooMuchWork,
    Cancelled,
}

/// The working memory of searches, kept from one to the next.
#[derive(Default)]
pub(crate) struct Searcher {
    pub ignore_case: bool,
    pub cancellation: Cancellation,
    /// After a match: where each piece starts, then where the last one ends.
    pub bounds: Vec<usize>,
    path: Vec<usize>,
    memo: Memo,
    /// Instructions that are yet to be followed.
    threads: Vec<(usize, usize, Groups)>,
    /// For each piece on the path, the ends that it can have.
    ends: Vec<(usize, Groups)>,
    steps: usize,
}

impl Searcher {
    pub fn new(ignore_case: bool, cancellation: Cancellation) -> Self {
        Self { ignore_case, cancellation, ..Self::default() }
    }

    /// The ends of `text` count as the ends of a line.
    pub fn find(&mut self, pieces: &[Piece<'_>], text: &[u8]) -> Result<Option<Span>, Stop> {
        let references = pieces.iter().fold(0, |all, piece| all | piece.references());
        self.memo.reset(pieces.iter().map(Piece::slots).sum(), references);
        self.bounds.clear();
        self.steps = 0;
        let (mut start, mut next_prefilter, mut next_poll) = (0, PREFILTER_AFTER, 1 << 16);
        while start <= text.len() {
            let Some(skipped) = self.first_candidate(pieces, &text[start..]) else { break };
            start += skipped;
            if start >= next_prefilter {
                let Some(possible) = self.prefilter(pieces, text, start) else { break };
                next_prefilter = possible.end;
                if possible.start > start {
                    start = possible.start;
                    continue;
                }
            }
            self.memo.advance(start);
            self.extend(pieces, text, 0, start, 0);
            let is_too_long = references != 0 && self.steps > STEP_LIMIT.0 + STEP_LIMIT.1 * start;
            if self.memo.is_exhausted || is_too_long {
                return Err(Stop::TooMuchWork);
            }
            if let Some(&end) = self.bounds.last() {
                return Ok(Some(start..end));
            }
            if self.steps > next_poll {
                next_poll = self.steps + (1 << 16);
                if self.cancellation.is_cancelled() {
                    return Err(Stop::Cancelled);
                }
            }
            start += 1;
        }
        Ok(None)
    }

    fn first_candidate(&self, pieces: &[Piece<'_>], text: &[u8]) -> Option<usize> {
        match pieces.first() {
            Some(Piece::Text(literal)) => find_literal(text, literal, self.ignore_case),
            Some(Piece::Regex { program, .. }) => program.first_candidate(text),
            _ => Some(0),
        }
    }

    /// The next starts that are worth trying, given where the longest fixed piece occurs.
    fn prefilter(&self, pieces: &[Piece<'_>], text: &[u8], from: usize) -> Option<Span> {
        let literals = pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
            Piece::Text(literal) => Some((index, literal)),
            _ => None,
        });
        let Some((index @ 1.., literal)) = literals.max_by_key(|(_, literal)| literal.len()) else {
            return Some(from..usize::MAX);
        };
        let found = from + find_literal(&text[from..], literal, self.ignore_case)?;
        let line_start = match pieces[..index].iter().any(Piece::spans_lines) {
            true => None,
            false => memrchr(b'\n', &text[from..found]),
        };
        Some(line_start.map_or(from, |newline| from + newline + 1)..found + 1)
    }

    /// Tries every way to match `pieces` at `at`. Their slots start at `slot`.
    fn extend(
        &mut self,
        pieces: &[Piece<'_>],
        text: &[u8],
        slot: usize,
        at: usize,
        groups: Groups,
    ) {
        self.path.push(at);
        match pieces {
            [] if self.bounds.last().is_some_and(|&best| best >= at) => {}
            [] => self.bounds.clone_from(&self.path),
            [Piece::Text(literal), rest @ ..] => {
                if starts_with(&text[at..], literal, self.ignore_case) {
                    self.extend(rest, text, slot, at + literal.len(), groups);
                }
            }
            [Piece::BackReference(group), rest @ ..] => {
                if let Some(end) = self.repeat_group(text, at, groups, *group)
                    && self.memo.enter(slot, end, groups)
                {
                    self.extend(rest, text, slot + 1, end, groups);
                }
            }
            [Piece::Regex { program, group_base, is_group }, rest @ ..] => {
                let own_group = if *is_group { *group_base } else { usize::MAX };
                let first_end = self.ends.len();
                let groups = self.memo.save(groups, own_group, false, at);
                self.threads.push((0, at, groups));
                self.collect_ends(program, text, slot, *group_base, rest.first());
                self.ends[first_end..].sort_by_key(|&(end, _)| Reverse(end));
                for index in first_end..self.ends.len() {
                    let (end, groups) = self.ends[index];
                    let groups = self.memo.save(groups, own_group, true, end);
                    self.extend(rest, text, slot + program.slots, end, groups);
                }
                self.ends.truncate(first_end);
            }
        }
        self.path.pop();
    }

    /// Runs the pending threads, and adds to `ends` the new ends at which `next` might match.
    fn collect_ends(
        &mut self,
        program: &Program,
        text: &[u8],
        first_slot: usize,
        group_base: usize,
        next: Option<&Piece<'_>>,
    ) {
        let next_byte = match next {
            Some(Piece::Text(literal)) if !self.ignore_case => literal.first(),
            _ => None,
        };
        let can_end = |at: usize| next_byte.is_none() || text.get(at) == next_byte;
        while let Some((mut counter, mut at, mut groups)) = self.threads.pop() {
            loop {
                self.steps += 1;
                let Some(instruction) = program.code.get(counter) else {
                    if can_end(at) && self.memo.enter(first_slot, at, groups) {
                        self.ends.push((at, groups));
                    }
                    break;
                };
                counter += 1;
                match instruction {
                    Instruction::Byte(set) => match text.get(at) {
                        Some(&byte) if set.contains(byte) => at += 1,
                        _ => break,
                    },
                    Instruction::Star { set, slot } => {
                        let (is_last, from) = (counter == program.code.len(), at);
                        while self.memo.enter(first_slot + slot, at, groups) {
                            if !is_last || can_end(at) {
                                self.threads.push((counter, at, groups));
                            }
                            match text.get(at) {
                                Some(&byte) if set.contains(byte) => at += 1,
                                _ => break,
                            }
                        }
                        self.steps += at - from;
                        break;
                    }
                    Instruction::Anchor(anchor) if holds(*anchor, text, at) => {}
                    Instruction::Anchor(_) => break,
                    Instruction::BackReference(group) => {
                        let Some(end) = self.repeat_group(text, at, groups, *group) else { break };
                        at = end;
                    }
                    Instruction::Save { group, is_end } => {
                        groups = self.memo.save(groups, group_base + group, *is_end, at);
                    }
                    Instruction::Fork { other, slot } => {
                        if !self.memo.enter(first_slot + slot, at, groups) {
                            break;
                        }
                        self.threads.push((*other, at, groups));
                    }
                    Instruction::Jump(target) => counter = *target,
                }
            }
        }
    }

    /// The end of a second copy of a group's text, if one starts at `at`.
    fn repeat_group(&self, text: &[u8], at: usize, groups: Groups, group: usize) -> Option<usize> {
        let earlier = &text[self.memo.group(groups, group)?];
        text[at..].starts_with(earlier).then_some(at + earlier.len())
    }
}

fn holds(anchor: Anchor, text: &[u8], at: usize) -> bool {
    let (before, after) = (text[..at].last(), text.get(at));
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&b| b == b'_' || b.is_ascii_alphanumeric());
    match anchor {
        Anchor::LineStart => matches!(before, None | Some(b'\n')),
        Anchor::LineEnd => matches!(after, None | Some(b'\n')),
        Anchor::WordStart => !is_word(before) && is_word(after),
        Anchor::WordEnd => is_word(before) && !is_word(after),
    }
}
