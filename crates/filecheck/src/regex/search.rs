//! Matches a row of pieces by POSIX's rule: the leftmost match, of those the longest, and within
//! that each piece as long as it can be, from left to right.
//!
//! Without back-references the time is linear in the text.

use corolit_tool::Cancellation;

use super::backtrack::{self, Backtracker};
use super::literal::find_literal;
use super::piece::Piece;
use super::simulate::{Scratch, Simulator, Stop};
use crate::Span;

/// How far to look before asking whether the pattern's fixed text occurs at all.
const PREFILTER_AFTER: usize = 128;
/// The bytes that backtracking may look at: a base, and more for each byte of text passed.
const BACKTRACKING_BUDGET: (isize, isize) = (4096, 16);

/// The working memory of searches, kept from one to the next.
#[derive(Default)]
pub(crate) struct Searcher {
    ignore_case: bool,
    cancellation: Cancellation,
    /// After a match: where each piece starts, then where the last one ends.
    pub bounds: Vec<usize>,
    path: Vec<usize>,
    scratch: Scratch,
}

impl Searcher {
    pub fn new(ignore_case: bool, cancellation: Cancellation) -> Self {
        Self { ignore_case, cancellation, ..Self::default() }
    }

    /// The ends of `text` count as the ends of a line.
    pub fn find(&mut self, pieces: &[Piece<'_>], text: &[u8]) -> Result<Option<Span>, Stop> {
        let Self { ignore_case, ref cancellation, .. } = *self;
        let mut starts = Starts { pieces, text, ignore_case, next_prefilter: PREFILTER_AFTER };
        self.bounds.clear();
        self.path.resize(pieces.len() + 1, 0);
        let (path, best) = (&mut self.path[..], &mut self.bounds);
        let mut from = 0;

        if pieces.iter().all(backtrack::accepts) {
            let (budget, allowance) = BACKTRACKING_BUDGET;
            let mut backtracker = Backtracker { text, ignore_case, budget, path, best };
            let mut previous = 0;
            loop {
                let Some(start) = starts.first_from(from) else { return Ok(None) };
                backtracker.budget += allowance * (start - previous).cast_signed();
                let _ = backtracker.extend(pieces, start);
                if backtracker.budget < 0 {
                    from = start;
                    break;
                }
                if let Some(&end) = backtracker.best.last() {
                    return Ok(Some(start..end));
                }
                (previous, from) = (start, backtracker.next_start(pieces, start));
            }
            best.clear();
        }

        let mut simulator =
            Simulator::new(pieces, text, ignore_case, &mut self.scratch, path, best);
        while let Some(start) = starts.first_from(from) {
            if let Some(end) = simulator.longest_match(start, cancellation)? {
                return Ok(Some(start..end));
            }
            from = start + 1;
        }
        Ok(None)
    }
}

/// The places where a match might start.
struct Starts<'a> {
    pieces: &'a [Piece<'a>],
    text: &'a [u8],
    ignore_case: bool,
    /// Starts before this place need no look at the longest fixed piece.
    next_prefilter: usize,
}

impl Starts<'_> {
    #[inline]
    fn first_from(&mut self, mut start: usize) -> Option<usize> {
        loop {
            let rest = self.text.get(start..)?;
            start += match self.pieces.first() {
                Some(Piece::Text(literal)) => find_literal(rest, literal, self.ignore_case)?,
                Some(Piece::Regex { program, .. }) => program.first_candidate(rest)?,
                _ => 0,
            };
            if start < self.next_prefilter {
                return Some(start);
            }
            let possible = self.prefilter(start)?;
            self.next_prefilter = possible.end;
            if possible.start == start {
                return Some(start);
            }
            start = possible.start;
        }
    }

    /// The next starts that are worth trying, given where the longest fixed piece occurs.
    fn prefilter(&self, from: usize) -> Option<Span> {
        let literals = self.pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
            Piece::Text(literal) => Some((index, literal)),
            _ => None,
        });
        let Some((index @ 1.., literal)) = literals.max_by_key(|(_, literal)| literal.len()) else {
            return Some(from..usize::MAX);
        };
        let found = from + find_literal(&self.text[from..], literal, self.ignore_case)?;
        let line_start = match self.pieces[..index].iter().any(Piece::spans_lines) {
            true => None,
            false => memchr::memrchr(b'\n', &self.text[from..found]),
        };
        Some(line_start.map_or(from, |newline| from + newline + 1)..found + 1)
    }
}
