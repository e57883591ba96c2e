//! Runs the checks over an input, and records what happens as events. It prints nothing.
//!
//! Labels cut the input into blocks, and a failure ends only its own block. Within a block, each
//! positive check is preceded by any number of `DAG` and `NOT` checks.

mod dag;
mod dag_index;
mod event;
mod resume;

use corolit_tool::Cancellation;

use crate::DirectiveKind::{Count, Dag, Empty, Label, Next, Not, Same};
use crate::bindings::{Bindings, captures};
use crate::check::{Check, Origin};
use crate::pattern::{Capture, feeds_itself};
use crate::problem::Problem;
use crate::regex::{Piece, Searcher, Stop, find_literal};
use crate::source::line_starts;
use crate::variables::VariableId;
use crate::{CheckFile, Span};
pub(crate) use event::{Event, Verbosity, Verdict};
pub(crate) use resume::{HORIZON, every_failure, find_agreement, line_checks};

const SEARCHES_BETWEEN_POLLS: usize = 256;
/// How many failures keep the values of all variables, which a diff needs.
pub(crate) const DETAILED_FAILURES: usize = 20;

pub(crate) fn run(
    file: &CheckFile,
    input: &[u8],
    verbosity: Verbosity,
    cancellation: &Cancellation,
) -> Vec<Event> {
    let mut matcher = Matcher::new(file, input, verbosity, cancellation);
    matcher.blocks(Matcher::block);
    matcher.events
}

/// How far the checks of a block have come.
struct Position {
    /// The next check.
    index: usize,
    /// Where the last match ended.
    at: usize,
    /// Whether the check before has failed, so that the next one may match on any line.
    is_adrift: bool,
}

/// Methods return `None` for a failure, which they have recorded.
struct Matcher<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    verbosity: Verbosity,
    cancellation: &'a Cancellation,
    bindings: Bindings<'a>,
    searcher: Searcher,
    pieces: Vec<Piece<'a>>,
    /// The offset that the searcher's bounds count from.
    searched_from: usize,
    searches: usize,
    repetition: u32,
    block_end: usize,
    failures: usize,
    events: Vec<Event>,
}

impl<'a> Matcher<'a> {
    fn new(
        file: &'a CheckFile,
        input: &'a [u8],
        verbosity: Verbosity,
        cancellation: &'a Cancellation,
    ) -> Self {
        Self {
            file,
            input,
            verbosity,
            cancellation,
            bindings: Bindings::new(file),
            searcher: Searcher::new(file.options.ignore_case, cancellation.clone()),
            pieces: Vec::new(),
            searched_from: 0,
            searches: 0,
            repetition: 1,
            block_end: input.len(),
            failures: 0,
            events: Vec::new(),
        }
    }

    /// Has `block` match the checks between each two labels, from an offset of the input.
    fn blocks(&mut self, block: fn(&mut Self, Span, usize) -> Option<()>) -> Option<()> {
        let checks = &self.file.checks;
        let implicit = self.file.options.implicit_check_not.len();
        let (mut first, mut start) = (implicit, 0);
        while first < checks.len() {
            let label = (first..checks.len()).find(|&index| checks[index].kind == Label);
            self.block_end = self.input.len();
            if let Some(label) = label {
                self.block_end = self.expect(label, start)?.end;
            }
            if first > implicit && self.file.options.enable_var_scope {
                self.bindings.forget_locals();
            }
            let end = label.map_or(checks.len(), |label| label + 1);
            block(self, first..end, start);
            (first, start) = (end, self.block_end);
        }
        Some(())
    }

    fn block(&mut self, indices: Span, at: usize) -> Option<()> {
        self.advance(&mut Position { index: indices.start, at, is_adrift: false }, indices.end)
    }

    /// Matches the checks before `end`. After a failure, `position` is where that was.
    #[inline]
    fn advance(&mut self, position: &mut Position, end: usize) -> Option<()> {
        let checks = &self.file.checks;
        let Position { index, at, is_adrift } = position;
        let mut nots = Vec::new();
        let implicit = 0..self.file.options.implicit_check_not.len();
        nots.extend(implicit.clone());
        while *index < end {
            match checks[*index].kind {
                Not => nots.push(*index),
                Dag => {
                    let count = checks[*index..].iter().take_while(|it| it.kind == Dag).count();
                    let covered = self.dag_group(*index..*index + count, *at)?;
                    self.exclude(&mut nots, *at..covered.start)?;
                    (*at, *index) = (covered.end, *index + count - 1);
                }
                _ => {
                    let found = self.expect(*index, *at)?;
                    if !std::mem::take(is_adrift) {
                        self.require_line(*index, *at, &found)?;
                    }
                    if !nots.is_empty() || !implicit.is_empty() {
                        self.exclude(&mut nots, *at..found.start)?;
                        nots.extend(implicit.clone());
                    }
                    *at = found.end;
                }
            }
            *index += 1;
        }
        Some(())
    }

    /// Matches a positive check as often as it asks, and returns the span of all the matches.
    fn expect(&mut self, index: usize, from: usize) -> Option<Span> {
        let check = &self.file.checks[index];
        let count = if let Count(count) = check.kind { count } else { 1 };
        let level = match check.origin {
            Origin::EndOfFile => Verbosity::Everything,
            _ => Verbosity::Matches,
        };
        let mut covered = from..from;
        for repetition in 1..=count {
            self.repetition = repetition;
            let found = self.require(index, covered.end, None)?;
            self.record_if(level, index, Verdict::Found, &found);
            // An empty match would only repeat itself, unless it has changed the pattern.
            let is_stuck = count > 1 && found.end == covered.end && self.verbosity < level;
            covered = if repetition == 1 { found } else { covered.start..found.end };
            if is_stuck && !feeds_itself(self.file.parts(check)) {
                break;
            }
        }
        Some(covered)
    }

    fn require_line(&mut self, index: usize, previous_end: usize, found: &Span) -> Option<()> {
        let wanted = match self.file.checks[index].kind {
            Next | Empty => 1,
            Same => 0,
            _ => return Some(()),
        };
        if line_starts(&self.input[previous_end..found.start]).take(2).count() == wanted {
            return Some(());
        }
        self.record(index, Verdict::WrongLine(previous_end), found);
        None
    }

    /// Runs all the `NOT` checks that are pending, and empties the list.
    fn exclude(&mut self, nots: &mut Vec<usize>, region: Span) -> Option<()> {
        let failures = self.failures;
        for &index in &*nots {
            match self.search(index, region.clone(), None) {
                Ok(Some(found)) => self.record(index, Verdict::Excluded, &found),
                Ok(None) => self.record_if(Verbosity::Everything, index, Verdict::Absent, &region),
                Err(problems) => self.record(index, Verdict::Invalid(problems), &region),
            }
        }
        nots.clear();
        (self.failures == failures).then_some(())
    }

    #[inline]
    fn require(&mut self, index: usize, from: usize, text_from: Option<usize>) -> Option<Span> {
        let region = from..self.block_end;
        let verdict = match self.search(index, region.clone(), text_from) {
            Ok(Some(found)) => return Some(found),
            Ok(None) => Verdict::Missing,
            Err(problems) => Verdict::Invalid(problems),
        };
        self.record(index, verdict, &region);
        None
    }

    /// Finds a check's pattern and binds its variables. Its longest fixed text is known not to
    /// occur before `text_from`.
    #[inline]
    fn search(
        &mut self,
        index: usize,
        region: Span,
        text_from: Option<usize>,
    ) -> Result<Option<Span>, Vec<Problem>> {
        let check = &self.file.checks[index];
        self.searches += 1;
        if self.searches.is_multiple_of(SEARCHES_BETWEEN_POLLS) && self.cancellation.is_cancelled()
        {
            // So that the next search polls again.
            self.searches -= 1;
            return Err(stopped(check, Stop::Cancelled));
        }
        if check.origin == Origin::EndOfFile {
            return Ok(Some(region.end..region.end));
        }
        if check.parts.is_empty() {
            let from = region.start.max(text_from.unwrap_or(0));
            let (text, literal) = (&self.input[from..region.end], self.file.text(check.text));
            let found = find_literal(text, literal, self.file.options.ignore_case);
            return Ok(found.map(|at| from + at..from + at + literal.len()));
        }
        self.search_pieces(check, region, text_from)
    }

    fn search_pieces(
        &mut self,
        check: &Check,
        mut region: Span,
        text_from: Option<usize>,
    ) -> Result<Option<Span>, Vec<Problem>> {
        self.bindings.resolve(check, &mut self.pieces)?;
        // Only empty variables: an empty regex, which POSIX forbids and LLVM never matches.
        if self.pieces.iter().all(|piece| matches!(piece, Piece::Text(text) if text.is_empty())) {
            return Ok(None);
        }
        if let Some(text_from) = text_from.filter(|&at| at > region.start)
            && !self.pieces.iter().any(Piece::spans_lines)
            && let Some(newline) = memchr::memrchr(b'\n', &self.input[region.start..text_from])
        {
            region.start += newline + 1;
        }
        let text = &self.input[region.clone()];
        let found = self.searcher.find(&self.pieces, text).map_err(|stop| stopped(check, stop))?;
        Ok(found.map(|found| {
            self.searched_from = region.start;
            self.bindings.bind(check, text, &self.searcher.bounds);
            // `EMPTY` matches the newline before its line, which is no part of that line.
            region.start + found.start + usize::from(check.kind == Empty)..region.start + found.end
        }))
    }

    #[inline]
    fn record_if(&mut self, level: Verbosity, index: usize, verdict: Verdict, span: &Span) {
        if self.verbosity >= level {
            self.record(index, verdict, span);
        }
    }

    #[cold]
    fn record(&mut self, index: usize, verdict: Verdict, span: &Span) {
        let check = &self.file.checks[index];
        let used = self.file.parts(check).iter().filter_map(|part| self.bindings.substitute(part));
        let substitutions = used.filter_map(|(name, value)| Some((name, value.ok()?.into_owned())));
        let has_match =
            matches!(verdict, Verdict::Found | Verdict::Discarded(_) | Verdict::Excluded);
        self.failures += usize::from(verdict.is_failure());
        let is_detailed = verdict.is_failure() && self.failures <= DETAILED_FAILURES;
        self.events.push(Event {
            check: index,
            verdict,
            span: span.clone(),
            repetition: self.repetition,
            substitutions: substitutions.collect(),
            captures: if has_match { self.captured(check) } else { Vec::new() },
            context: is_detailed.then(|| (self.block_end, self.bindings.snapshot())),
        });
    }

    /// What the last search, which was for `check`, captured.
    fn captured(&self, check: &Check) -> Vec<(VariableId, Span)> {
        let (base, mut captured) = (self.searched_from, Vec::new());
        for (capture, span) in captures(self.file, check, &self.searcher.bounds) {
            let (Capture::String(variable) | Capture::Number(variable)) = capture;
            captured.retain(|(earlier, _)| *earlier != variable);
            captured.push((variable, base + span.start..base + span.end));
        }
        // Empty captures can start together. LLVM then lists strings first, by name.
        let variables = &self.file.patterns.variables;
        captured.sort_by_key(|(id, span)| {
            (span.start, !variables[*id].is_string, &variables[*id].name)
        });
        captured
    }
}

fn stopped(check: &Check, stop: Stop) -> Vec<Problem> {
    let message = match stop {
        Stop::Cancelled => "matching was cancelled",
        Stop::TooMuchWork => {
            "pattern takes too much work to match; simplify its back-references or repetitions"
        }
    };
    vec![Problem::at(check.text.start(), message).past_limit()]
}
