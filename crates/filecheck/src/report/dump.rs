//! `--dump-input`: the input, with each event marked under the text that it concerns.

use rustc_hash::FxHashMap;

use super::llvm::{guess, variable_notes};
use crate::check::Origin;
use crate::diagnostic::{BOLD, CYAN, GRAY, GREEN, MAGENTA, ON_CYAN, Printer, RED, RESET};
use crate::matcher::{Verbosity, Verdict};
use crate::{DirectiveKind, Outcome, Span};

const ELLIPSIS_ROWS: usize = 3;

/// Which lines to show. Each shows fewer than the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Filter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Copy, PartialEq)]
struct Marker {
    lead: u8,
    color: &'static str,
    note: &'static str,
}

impl Marker {
    const FOUND: Self = Self::new(b'^', GREEN, "");
    const FUZZY: Self = Self::new(b'?', MAGENTA, "possible intended match");

    const fn new(lead: u8, color: &'static str, note: &'static str) -> Self {
        Self { lead, color, note }
    }

    fn of(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Found => Self::FOUND,
            Verdict::Absent => Self::new(b'X', GREEN, ""),
            Verdict::Discarded(_) => Self::new(b'!', CYAN, "discard: overlaps earlier match"),
            Verdict::Missing => Self::new(b'X', RED, "error: no match found"),
            Verdict::Excluded => Self::new(b'!', RED, "error: no match expected"),
            Verdict::WrongLine(_) => Self::new(b'!', RED, "error: match on wrong line"),
            Verdict::Invalid(_) => Self::new(b'X', RED, "error: match failed for invalid pattern"),
        }
    }
}

struct Annotation {
    check: usize,
    label: String,
    marker: Marker,
    span: Span,
    /// The indices of the lines that it covers.
    lines: Span,
    /// Replaces the marker's own note.
    note: Option<String>,
}

fn annotations(outcome: &Outcome<'_>) -> Vec<Annotation> {
    let mut all: Vec<Annotation> = Vec::new();
    for event in &outcome.events {
        let (check, marker) = (event.check, Marker::of(&event.verdict));
        let is_wrong_line = matches!(event.verdict, Verdict::WrongLine(_));
        if is_wrong_line && outcome.verbosity > Verbosity::Failures {
            // The match is there already, marked as good.
            let same_check = all.iter_mut().rev().take_while(|earlier| earlier.check == check);
            same_check.for_each(|earlier| earlier.marker = marker);
            continue;
        }
        let mut add = |marker, span: Span, note| {
            let last = outcome.input.line_index(span.end.saturating_sub(1).max(span.start));
            let lines = outcome.input.line_index(span.start)..last + 1;
            all.push(Annotation { check, label: String::new(), marker, span, lines, note });
        };
        add(marker, event.span.clone(), None);
        if let Verdict::Invalid(problems) = &event.verdict {
            for problem in problems {
                add(marker, event.span.start..event.span.start, Some(problem.message.clone()));
            }
        }
        if !is_wrong_line {
            for (span, note) in variable_notes(outcome, event) {
                add(marker, span, Some(note));
            }
        }
        if let Some(at) = guess(outcome, event) {
            add(Marker::FUZZY, at..at, None);
        }
    }
    add_labels(outcome, &mut all);
    all
}

fn add_labels(outcome: &Outcome<'_>, annotations: &mut [Annotation]) {
    // For each place of a check: how many annotations it has, and how many are labelled so far.
    let mut counts = FxHashMap::<usize, (usize, usize)>::default();
    for annotation in &*annotations {
        counts.entry(outcome.file.checks[annotation.check].text.start()).or_default().0 += 1;
    }
    for annotation in annotations {
        let check = &outcome.file.checks[annotation.check];
        let kind = match (check.origin, check.kind) {
            (Origin::EndOfFile, _) => "eof".to_owned(),
            (_, DirectiveKind::Plain) => "check".to_owned(),
            (_, kind) => kind.suffix()[1..].to_ascii_lowercase(),
        };
        annotation.label = match outcome.file.source.line_in_file(check.text.start()) {
            Some(line) => format!("{kind}:{line}"),
            None => format!("{kind}:imp{}", annotation.check + 1),
        };
        if let Some((2.., labelled)) = counts.get_mut(&check.text.start()) {
            annotation.label += &format!("'{labelled}");
            *labelled += 1;
        }
    }
}

/// Prints the lines that `filter` picks, and `context` lines around them.
pub(crate) fn print(outcome: &Outcome<'_>, filter: Filter, context: usize, printer: &mut Printer) {
    let input = &outcome.input;
    let annotations = annotations(outcome);
    let text_lines = input.line_index(input.text.len().saturating_sub(1)) + 1;
    let annotated_lines = annotations.iter().map(|it| it.lines.end).max().unwrap_or(0);
    let line_count = annotated_lines.max(if input.text.is_empty() { 0 } else { text_lines });
    let labels = annotations.iter().map(|it| it.label.len());
    let width = labels.fold(text_lines.to_string().len(), usize::max) + 3;
    let shown = shown_lines(&annotations, filter, context, line_count);

    let (input_name, check_name) = (input.name(), outcome.file.source.name());
    printer.text(format!("\nInput file: {input_name}\nCheck file: {check_name}\n\n"));
    printer.text("-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n");
    printer.styled(BOLD, "");
    let mut by_first_line: Vec<usize> = (0..annotations.len()).collect();
    by_first_line.sort_by_key(|&index| annotations[index].lines.start);
    let mut dump = Dump { outcome, annotations: &annotations, width, printer };
    let (mut waiting, mut active) = (by_first_line.into_iter().peekable(), Vec::new());
    // Hidden lines are printed after all if an ellipsis would be no shorter.
    let (mut held, mut hidden_rows) = (Vec::new(), 0);
    for (line, is_shown) in shown.into_iter().enumerate() {
        active.retain(|&index: &usize| annotations[index].lines.end > line);
        active.extend(std::iter::from_fn(|| {
            waiting.next_if(|&it| annotations[it].lines.start == line)
        }));
        active.sort_unstable();
        if !is_shown {
            hidden_rows += 1 + active.len();
            held.extend((hidden_rows <= ELLIPSIS_ROWS).then(|| (line, active.clone())));
        }
        if is_shown || line + 1 == line_count {
            match std::mem::take(&mut hidden_rows) > ELLIPSIS_ROWS {
                true => dump.ellipsis(),
                false => held.iter().for_each(|(line, active)| dump.line(*line, active)),
            }
            held.clear();
        }
        if is_shown {
            dump.line(line, &active);
        }
    }
    printer.text(">>>>>>\n");
}

fn shown_lines(all: &[Annotation], filter: Filter, context: usize, count: usize) -> Vec<bool> {
    let mut picked: Vec<Span> = Vec::new();
    for Annotation { marker, lines, .. } in all {
        let is_error = marker.color == RED || *marker == Marker::FUZZY;
        match filter {
            Filter::AnnotationFull => picked.push(lines.clone()),
            Filter::Error if !is_error => {}
            _ => picked.push(lines.start..lines.start + 1),
        }
    }
    picked.sort_by_key(|lines| lines.start);
    let (mut shown, mut filled) = (vec![filter == Filter::All; count], 0);
    for lines in picked {
        let start = lines.start.saturating_sub(context).max(filled);
        filled = lines.end.saturating_add(context).clamp(start, count);
        shown[start..filled].fill(true);
    }
    shown
}

struct Dump<'a> {
    outcome: &'a Outcome<'a>,
    annotations: &'a [Annotation],
    /// Of the column of labels and line numbers.
    width: usize,
    printer: &'a mut Printer,
}

impl Dump<'_> {
    fn ellipsis(&mut self) {
        for _ in 0..ELLIPSIS_ROWS {
            self.printer.styled(GRAY, format!("{:>1$}", ".", self.width));
            self.printer.text("\n");
        }
    }

    fn line(&mut self, line: usize, active: &[usize]) {
        let Self { outcome, annotations, width, .. } = *self;
        let printer = &mut *self.printer;
        let mut span = outcome.input.line_span(line);
        span.end = outcome.input.text.len().min(span.end + 1);
        let active = || active.iter().map(|&index| &annotations[index]);
        // What an annotation covers of this line: at least one column.
        let covered = |it: &Annotation| {
            let start = it.span.start.max(span.start);
            start..it.span.end.min(span.end).max(start + 1)
        };

        printer.styled(GRAY, format!("{:>width$}: ", line + 1));
        printer.style(BOLD);
        let marks_unmatched = outcome.verbosity > Verbosity::Failures;
        printer.style(if marks_unmatched { ON_CYAN } else { "" });
        let mut was_matched = false;
        for at in span.clone() {
            let is_matched = marks_unmatched
                && active().any(|it| it.marker == Marker::FOUND && covered(it).contains(&at));
            if std::mem::replace(&mut was_matched, is_matched) != is_matched {
                printer.style(if is_matched { RESET } else { ON_CYAN });
            }
            let byte = outcome.input.text[at];
            printer.text([if byte == b'\n' { b' ' } else { byte }]);
        }
        printer.style(RESET);
        printer.text("\n");

        for annotation in active() {
            let (marker, covered) = (annotation.marker, covered(annotation));
            let (lead, note) = match &annotation.note {
                _ if annotation.lines.start < line => (b'~', ""),
                Some(note) if annotation.span.is_empty() => (b' ', note.as_str()),
                Some(note) => (marker.lead, note.as_str()),
                None => (marker.lead, marker.note),
            };
            printer.style(marker.color);
            printer.text(format!("{:<width$}  ", annotation.label));
            printer.repeat(b' ', covered.start - span.start);
            printer.text([lead]);
            printer.repeat(b'~', covered.len() - 1);
            if !note.is_empty() {
                printer.repeat(b' ', span.end.saturating_sub(covered.end) + 1);
                printer.text(note);
            }
            printer.text("\n");
            printer.style(RESET);
        }
    }
}

/// The text of `--dump-input=help`.
pub(crate) fn print_legend(printer: &mut Printer) {
    printer.text(
        "The following description was requested by -dump-input=help to\n\
         explain the input dump printed by FileCheck.\n\n\
         -dump-input says when to dump. -dump-input-filter and -dump-input-context\n\
         pick the lines, -v and -vv mark more on them, and -color adds colors.\n\
         FILECHECK_OPTS can hold any of these.\n\n\
         Input dump annotation format:\n\n",
    );
    for (sign, meaning) in [
        ("L:", "labels line number L of the input file; its newline shows as a space"),
        ("T:L", "labels the result of the check of type T on line L; impI is implicit check I"),
        ("T:L'N", "labels result N of a check that has several"),
        ("^~~", "marks good match (reported if -v)"),
        ("!~~", "marks bad match: on the wrong line, excluded, or discarded (if -vv)"),
        ("X~~", "marks search range when no match is found"),
        ("?", "marks fuzzy match when no match is found"),
        ("...", "indicates elided input lines and annotations"),
    ] {
        printer.text("  - ");
        printer.styled(BOLD, sign);
        printer.repeat(b' ', 7 - sign.len());
        printer.text(format!("{meaning}\n"));
    }
    printer.text("  - colors ");
    for (color, meaning) in
        [(GREEN, "success"), (RED, "error"), (MAGENTA, "fuzzy match"), (CYAN, "discarded match")]
    {
        printer.styled(color, meaning);
        printer.text(", ");
    }
    printer.styled(ON_CYAN, "unmatched input");
    printer.text("\n");
}
