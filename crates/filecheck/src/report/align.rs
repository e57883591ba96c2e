//! Lines up the checks from a failure on with the lines of the input, and names the difference.

use corolit_tool::Cancellation;

use crate::DirectiveKind::{Empty, Label, Next, Plain, Same};
use crate::bindings::{Bindings, parts_with_pieces};
use crate::matcher::{Event, HORIZON, Verdict, find_agreement, line_checks};
use crate::pattern::Part;
use crate::regex::{Piece, Searcher};
use crate::source::Source;
use crate::{CheckFile, Outcome, Span};

/// How many lines are candidates for the one that a check was meant for.
const CANDIDATES: usize = 200;
/// Longer patterns and lines are compared only this far.
const COMPARED_BYTES: usize = 2000;
const COMPARED_PIECES: usize = 64;
/// A line must have this many bytes in common with a check to count as close to it.
const CLOSE: usize = 4;

const DIFFERS: &str = "line differs";

pub(super) enum Row {
    /// A line of input that is as expected, or only context.
    Context(usize),
    /// A check that nothing matches, and its text with the variables filled in.
    Expected(usize, Vec<u8>),
    /// A line of input that no check expects, and the offset at which to point.
    Actual(usize, Option<usize>),
}

pub(super) struct Diff {
    pub summary: String,
    pub rows: Vec<Row>,
}

/// How far a pattern gets along a line.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The bytes of fixed text that matched.
    score: usize,
    /// The first piece that does not match.
    piece: usize,
    /// The offset of the first byte that differs.
    offset: usize,
}

pub(super) fn diff(outcome: &Outcome<'_>, event: &Event) -> Option<Diff> {
    let (block_end, snapshot) = event.context.as_ref()?;
    let (file, input) = (outcome.file, &outcome.input);
    let mut aligner = Aligner {
        file,
        input,
        bindings: Bindings::restore(file, snapshot),
        searcher: Searcher::new(file.options.ignore_case, Cancellation::default()),
        last_line: input.line_index(block_end.saturating_sub(1)),
    };
    let from = if let Verdict::WrongLine(end) = event.verdict { end } else { event.span.start };
    let (check, line) = (event.check, input.line_index(from));
    Some(match (&event.verdict, file.checks[check].kind) {
        (Verdict::Excluded, _) => {
            let rows = vec![aligner.expected(check), Row::Actual(line, Some(from))];
            aligner.with_context("excluded text is present", line, rows)
        }
        (Verdict::Invalid(problems), _) => {
            let rows = vec![aligner.expected(check), Row::Context(line)];
            Diff { summary: problems[0].message.clone(), rows }
        }
        (Verdict::WrongLine(_), _) if input.line_index(event.span.start) == line => {
            let rows = vec![aligner.expected(check), Row::Actual(line, Some(event.span.start))];
            aligner.with_context("found on the same line as the previous match", line, rows)
        }
        (_, Next | Empty) => aligner.consecutive(check, line + 1),
        (_, Same) => aligner.changed(check, line, from..input.line_span(line).end),
        _ => aligner.anywhere(check, from, super::llvm::guess(outcome, event)),
    })
}

struct Aligner<'a> {
    file: &'a CheckFile,
    input: &'a Source,
    bindings: Bindings<'a>,
    searcher: Searcher,
    last_line: usize,
}

impl Aligner<'_> {
    /// Explains a check that had to match on `line`.
    fn consecutive(&mut self, check: usize, line: usize) -> Diff {
        let checks = line_checks(self.file, check);
        let agreement = find_agreement(checks.len(), |c, l| self.matches(checks[c], line + l));
        let count = |count, what| match count {
            1 => format!("line {what}"),
            _ => format!("{count} lines {what}"),
        };
        let (summary, missing, inserted) = match agreement {
            Some((0, inserted)) if checks[1..].iter().any(|&later| self.matches(later, line)) => {
                ("order changed".to_owned(), 0, inserted)
            }
            Some((0, inserted)) => (count(inserted, "inserted"), 0, inserted),
            Some((missing, 0)) if (1..HORIZON).any(|ahead| self.matches(check, line + ahead)) => {
                ("order changed".to_owned(), missing, 0)
            }
            Some((missing, 0)) => (count(missing, "missing"), missing, 0),
            None if line > self.last_line => ("the input ends here".to_owned(), 1, 0),
            _ => return self.changed(check, line, self.input.line_span(line)),
        };
        let mut rows: Vec<Row> = checks[..missing].iter().map(|&it| self.expected(it)).collect();
        rows.extend((line..line + inserted).map(|line| Row::Actual(line, None)));
        if missing == 0 {
            rows.insert(0, self.expected(check));
        }
        rows.extend((line + inserted..=self.last_line).take(2).map(Row::Context));
        self.with_context(&summary, line, rows)
    }

    /// Explains a check that could have matched anywhere after `from`.
    fn anywhere(&mut self, check: usize, from: usize, guess: Option<usize>) -> Diff {
        let first = self.input.line_index(from);
        let input = self.input;
        let unread = |line| from.max(input.line_span(line).start)..input.line_span(line).end;
        let lines = (first..self.last_line + 1).take(CANDIDATES).rev();
        let scored = lines.map(|line| (self.progress(check, unread(line)).score, line));
        let closest = scored.max_by_key(|&(score, _)| score).filter(|&(score, _)| score >= CLOSE);
        let earlier =
            (first.saturating_sub(CANDIDATES)..first).rfind(|&it| self.matches(check, it));
        let is_ordered = matches!(self.file.checks[check].kind, Plain | Label);
        if let Some(earlier) = earlier.filter(|_| is_ordered) {
            let rows = vec![Row::Actual(earlier, None), Row::Context(first), self.expected(check)];
            let summary = "not found; order changed? It matches before the previous match";
            return Diff { summary: summary.to_owned(), rows };
        }
        let Some(line) = closest.map(|it| it.1).or(guess.map(|at| input.line_index(at))) else {
            let mut rows = vec![self.expected(check)];
            rows.extend((first..=self.last_line).take(4).map(Row::Context));
            return Diff { summary: format!("not found from line {} on", first + 1), rows };
        };
        let mut diff = self.changed(check, line, unread(line));
        if diff.summary == DIFFERS {
            diff.summary =
                format!("not found from line {} on; the closest line differs", first + 1);
        }
        diff
    }

    /// Explains a check that was meant for `span`, which is on `line`.
    fn changed(&mut self, check: usize, line: usize, span: Span) -> Diff {
        let progress = self.progress(check, span.clone());
        let unmatched = self.input.text.get(progress.offset..span.end).unwrap_or_default();
        let mut parts = parts_with_pieces(self.file, &self.file.checks[check]);
        let culprit =
            parts.find(|(_, pieces)| pieces.contains(&progress.piece)).map(|(part, _)| part);
        let summary = match culprit.and_then(|part| self.bindings.substitute(part)) {
            Some((name, Ok(value))) => format!(
                "[[{}]] is bound to '{}', but the input has something else",
                String::from_utf8_lossy(self.file.text(name)),
                String::from_utf8_lossy(&value).replace('\n', "\\n"),
            ),
            _ if culprit.is_some()
                && !unmatched.is_empty()
                && unmatched.trim_ascii().is_empty() =>
            {
                "line differs at a trailing blank".to_owned()
            }
            _ => DIFFERS.to_owned(),
        };
        let mut rows = vec![self.expected(check), Row::Actual(line, Some(progress.offset))];
        rows.extend((line < self.last_line).then_some(Row::Context(line + 1)));
        self.with_context(&summary, line, rows)
    }

    fn with_context(&self, summary: &str, line: usize, rows: Vec<Row>) -> Diff {
        let before = (line.saturating_sub(2)..line).map(Row::Context);
        Diff { summary: summary.to_owned(), rows: before.chain(rows).collect() }
    }

    fn matches(&mut self, check: usize, line: usize) -> bool {
        let check = &self.file.checks[check];
        let text = &self.input.text[self.input.line_span(line)];
        let mut pieces = Vec::new();
        line <= self.last_line
            && match check.kind {
                Empty => text.is_empty(),
                _ => {
                    self.bindings.resolve(check, &mut pieces).is_ok()
                        && matches!(self.searcher.find(&pieces, text), Ok(Some(_)))
                }
            }
    }

    /// Finds the longest start of the pattern that matches within `span`.
    fn progress(&mut self, check: usize, span: Span) -> Progress {
        let text = &self.input.text[span.start..span.end.min(span.start + COMPARED_BYTES)];
        let indent = text.len() - text.trim_ascii_start().len();
        let mut progress = Progress { offset: span.start + indent, ..Progress::default() };
        let (mut pieces, mut start) = (Vec::new(), Vec::new());
        if self.bindings.resolve(&self.file.checks[check], &mut pieces).is_err() {
            return progress;
        }
        for (index, piece) in pieces.iter().enumerate().take(COMPARED_PIECES) {
            progress.piece = index;
            start.push(piece.clone());
            let Piece::Text(literal) = piece else {
                match self.searcher.find(&start, text) {
                    Ok(Some(_)) => progress.offset = span.start + self.searcher.bounds[index],
                    _ => return progress,
                }
                continue;
            };
            // A longer start of the text can match only if every shorter one does.
            let (mut matched, mut failed) = (0, literal.len() + 1);
            while matched + 1 < failed {
                let length = matched.midpoint(failed);
                start[index] = Piece::Text(literal[..length].into());
                match self.searcher.find(&start, text) {
                    Ok(Some(found)) => {
                        (matched, progress.offset) = (length, span.start + found.end)
                    }
                    _ => failed = length,
                }
            }
            progress.score += matched;
            if matched < literal.len() {
                return progress;
            }
        }
        Progress { piece: usize::MAX, ..progress }
    }

    fn expected(&self, index: usize) -> Row {
        let check = &self.file.checks[index];
        let (mut text, mut copied) = (Vec::new(), check.text.start());
        for part in self.file.parts(check) {
            if let Some((name, Ok(value))) = self.bindings.substitute(part) {
                let has_hash = matches!(part, Part::Computed { .. })
                    && self.file.source.text[name.start - 1] == b'#';
                text.extend(self.file.text(copied..name.start - 2 - usize::from(has_hash)));
                text.extend(&*value);
                copied = name.end + 2;
            }
        }
        text.extend(self.file.text(copied..check.text.end()));
        Row::Expected(index, text)
    }
}
