//! The fast path, for rows of fixed text and regexes like `%.*` or `[0-9]+`.
//!
//! It tries the ends of each piece from the longest down, as `simulate` does, but remembers
//! nothing. That could take exponential time, so it has a budget, and gives up past that.

use std::ops::ControlFlow::{self, Break, Continue};

use super::anchor::Anchor;
use super::literal::starts_with;
use super::piece::Piece;
use super::program::Run;

/// Whether [`Backtracker`] can match a piece.
pub(super) fn accepts(piece: &Piece<'_>) -> bool {
    matches!(piece, Piece::Text(_)) || run_of(piece).is_some()
}

fn run_of<'a>(piece: &Piece<'a>) -> Option<&'a Run> {
    piece.program()?.run.as_ref()
}

pub(super) struct Backtracker<'a> {
    pub text: &'a [u8],
    pub ignore_case: bool,
    /// The bytes that it may still look at. Below zero, it has given up.
    pub budget: isize,
    /// Where each piece of the path being tried starts. It has room for the end too.
    pub path: &'a mut [usize],
    /// The longest path so far.
    pub best: &'a mut Vec<usize>,
}

impl Backtracker<'_> {
    /// The first start that is worth a try after `start` has failed. A leading `%.*` has had all
    /// its ends on this line tried, so no later `%` there can do better.
    pub fn next_start(&self, pieces: &[Piece<'_>], start: usize) -> usize {
        let ends = pieces.first().and_then(|first| run_of(first)?.ends(self.text, start));
        start + 1 + ends.map_or(0, |(shortest, longest)| longest - shortest)
    }

    /// Tries the ways to match the last `pieces` of the row at `at`, until one cannot be bettered.
    pub fn extend(&mut self, mut pieces: &[Piece<'_>], mut at: usize) -> ControlFlow<()> {
        let text = self.text;
        loop {
            self.path[self.path.len() - 1 - pieces.len()] = at;
            let Some((piece, rest)) = pieces.split_first() else { return self.accept(at) };
            pieces = rest;
            if let Piece::Text(literal) = piece {
                if !starts_with(&text[at..], literal, self.ignore_case) {
                    return Continue(());
                }
                at += literal.len();
                continue;
            }
            let Some((shortest, longest)) = run_of(piece).and_then(|run| run.ends(text, at)) else {
                return Continue(());
            };
            self.budget -= (1 + longest - at).cast_signed();
            if self.budget < 0 {
                return Break(());
            }
            if shortest < longest {
                return self.branch(rest, shortest, longest);
            }
            at = longest;
        }
    }

    fn branch(&mut self, rest: &[Piece<'_>], shortest: usize, longest: usize) -> ControlFlow<()> {
        let text = self.text;
        match rest.first() {
            None => self.extend(rest, longest),
            Some(Piece::Text(literal)) if !self.ignore_case && !literal.is_empty() => {
                // Only the places where the text that follows could start are worth a call.
                let mut places = &text[shortest..text.len().min(longest + 1)];
                while let Some(place) = places.iter().rposition(|&byte| byte == literal[0]) {
                    if starts_with(&text[shortest + place..], literal, false) {
                        self.extend(rest, shortest + place)?;
                    }
                    places = &places[..place];
                }
                Continue(())
            }
            _ => (shortest..longest + 1).rev().try_for_each(|end| self.extend(rest, end)),
        }
    }

    fn accept(&mut self, end: usize) -> ControlFlow<()> {
        if self.best.last().is_none_or(|&best| best < end) {
            self.best.clear();
            self.best.extend_from_slice(self.path);
        }
        // All paths end on the same line, since only fixed text can hold a newline.
        if Anchor::LineEnd.holds(self.text, end) { Break(()) } else { Continue(()) }
    }
}
