//! Going on after a failure, so that the short report can show every mismatch of a block.
//!
//! The verdict is settled by then. All that is at stake is to report no check that fails only
//! because an earlier one has.

use corolit_tool::Cancellation;

use super::{DETAILED_FAILURES, Event, Matcher, Position, Verbosity, Verdict};
use crate::DirectiveKind::{Dag, Empty, Label, Next, Not, Same};
use crate::check::Origin;
use crate::source::end_of_line;
use crate::{CheckFile, Span};

/// How many checks and lines ahead to look for agreement.
pub(crate) const HORIZON: usize = 24;

/// The failures of `file`, where a failure does not end its block.
pub(crate) fn every_failure(
    file: &CheckFile,
    input: &[u8],
    cancellation: &Cancellation,
) -> Vec<Event> {
    let mut matcher = Matcher::new(file, input, Verbosity::Failures, cancellation);
    matcher.blocks(Matcher::resuming_block);
    matcher.events
}

/// `check`, and those after it in its block that each stand for a line.
pub(crate) fn line_checks(file: &CheckFile, check: usize) -> Vec<usize> {
    let checks = &file.checks;
    let in_block = (check..checks.len())
        .take_while(|&it| checks[it].kind != Label && checks[it].origin != Origin::EndOfFile);
    in_block.filter(|&it| !matches!(checks[it].kind, Not | Same)).take(HORIZON).collect()
}

/// The fewest of `count` checks and of lines to skip, so that the next check `matches` the next
/// line. At an equal distance, lines that have changed are likelier than lines that have moved.
pub(crate) fn find_agreement(
    count: usize,
    mut matches: impl FnMut(usize, usize) -> bool,
) -> Option<(usize, usize)> {
    let at_distance = |far: usize| {
        let others = (0..far).flat_map(move |near| [(near, far), (far, near)]);
        [(far, far)].into_iter().chain(others)
    };
    let nearest_first = (1..2 * HORIZON).flat_map(at_distance);
    nearest_first
        .filter(|&(checks, _)| checks < count)
        .find(|&(checks, lines)| matches(checks, lines))
}

impl Matcher<'_> {
    fn resuming_block(&mut self, indices: Span, at: usize) -> Option<()> {
        let mut position = Position { index: indices.start, at, is_adrift: false };
        while self.advance(&mut position, indices.end).is_none() {
            self.bindings.is_lenient = true;
            if self.failures >= DETAILED_FAILURES || self.cancellation.is_cancelled() {
                return None;
            }
            self.step_over_failure(&mut position)?;
        }
        Some(())
    }

    fn step_over_failure(&mut self, position: &mut Position) -> Option<()> {
        let (checks, failure) = (&self.file.checks, self.events.last()?);
        let kind = checks[position.index].kind;
        if checks[failure.check].kind == Not {
            // The check itself has matched, and does so again. An implicit `NOT` would too.
            if checks[failure.check].origin == Origin::ImplicitNot {
                position.at = failure.span.end.max(position.at + 1);
            }
            position.is_adrift = true;
            return (position.at <= self.block_end && matches!(failure.verdict, Verdict::Excluded))
                .then_some(());
        }
        match kind {
            Label => return None,
            Next | Empty => return self.realign(position),
            Dag => position.index = failure.check,
            Same => {}
            _ => position.is_adrift = true,
        }
        self.skip_checks(position, position.index + 1);
        Some(())
    }

    /// Steps over the lines that were inserted, the checks whose lines are missing, or one line
    /// that has changed.
    fn realign(&mut self, position: &mut Position) -> Option<()> {
        let lines = self.lines_after(position.at);
        let checks = line_checks(self.file, position.index);
        let matches =
            |check, line| lines.get(line).is_some_and(|it| self.matches_line(checks[check], it));
        match find_agreement(checks.len(), matches) {
            Some((0, inserted)) => position.at = lines[inserted - 1].end,
            Some((missing, 0)) => self.skip_checks(position, checks[missing]),
            _ => {
                position.at = lines.first()?.end;
                let rest_of_line =
                    self.file.checks[position.index + 1..].iter().take_while(|it| it.kind == Same);
                self.skip_checks(position, position.index + 1 + rest_of_line.count());
            }
        }
        Some(())
    }

    fn skip_checks(&mut self, position: &mut Position, until: usize) {
        for check in &self.file.checks[position.index..until] {
            self.bindings.forget_captures(check);
        }
        position.index = until;
    }

    /// The first few lines of the block after the one that has the offset `at`.
    fn lines_after(&self, at: usize) -> Vec<Span> {
        let block = &self.input[..self.block_end];
        let next = |line: &Span| {
            let start = line.end + memchr::memchr(b'\n', &block[line.end..])? + 1;
            (start < block.len()).then(|| start..end_of_line(block, start))
        };
        std::iter::successors(next(&(at..at)), next).take(2 * HORIZON).collect()
    }

    fn matches_line(&mut self, index: usize, line: &Span) -> bool {
        let (check, text) = (&self.file.checks[index], &self.input[line.clone()]);
        if check.kind == Empty {
            return text.is_empty();
        }
        self.bindings.resolve(check, &mut self.pieces).is_ok()
            && matches!(self.searcher.find(&self.pieces, text), Ok(Some(_)))
    }
}
