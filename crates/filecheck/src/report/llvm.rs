//! Events as the diagnostics of LLVM's FileCheck, which editors and other tests parse.

use super::fuzzy::intended_match;
use crate::diagnostic::{Printer, Severity};
use crate::matcher::{Event, Verdict};
use crate::source::line_starts;
use crate::{DirectiveKind, Outcome, Span};

/// Prints the failures, and with `remarks` the other events too.
pub(crate) fn print(outcome: &Outcome<'_>, remarks: bool, printer: &mut Printer) {
    for event in outcome.events.iter().filter(|event| remarks || event.verdict.is_failure()) {
        let source = &outcome.file.source;
        if let Verdict::Invalid(problems) = &event.verdict {
            problems.iter().for_each(|problem| printer.problem(source, problem));
        } else {
            let at = outcome.file.checks[event.check].text.start();
            let severity =
                if event.verdict.is_failure() { Severity::Error } else { Severity::Remark };
            printer.diagnostic(source, at..at, severity, &headline(outcome, event));
        }
        for (span, message) in notes(outcome, event) {
            printer.diagnostic(&outcome.input, span, Severity::Note, &message);
        }
    }
}

pub(crate) fn headline(outcome: &Outcome<'_>, event: &Event) -> String {
    let check = &outcome.file.checks[event.check];
    let mut name = outcome.file.describe(check);
    let what = match &event.verdict {
        Verdict::Invalid(problems) => return problems[0].message.clone(),
        Verdict::Found | Verdict::Discarded(_) => "expected string found in input",
        Verdict::Missing => "expected string not found in input",
        Verdict::Excluded => "excluded string found in input",
        Verdict::Absent => "excluded string not found in input",
        Verdict::WrongLine(previous_end) => {
            name.truncate(name.find('{').unwrap_or(name.len()));
            match line_starts(&outcome.input.text[*previous_end..event.span.start]).next() {
                None => "is on the same line as previous match",
                _ if check.kind == DirectiveKind::Same => {
                    "is not on the same line as the previous match"
                }
                _ => "is not on the line after the previous match",
            }
        }
    };
    match check.kind {
        DirectiveKind::Count(count) => {
            format!("{name}: {what} ({} out of {count})", event.repetition)
        }
        _ => format!("{name}: {what}"),
    }
}

fn notes(outcome: &Outcome<'_>, event: &Event) -> Vec<(Span, String)> {
    let point = |at: usize, message: &str| (at..at, message.to_owned());
    let start = event.span.start;
    let mut notes = match event.verdict {
        Verdict::WrongLine(previous_end) => {
            let mut notes = vec![
                point(start, "'next' match was here"),
                point(previous_end, "previous match ended here"),
            ];
            if outcome.file.checks[event.check].kind != DirectiveKind::Same
                && let Some(next) = line_starts(&outcome.input.text[previous_end..start]).next()
            {
                let message = "non-matching line after previous match is here";
                notes.push(point(previous_end + next, message));
            }
            return notes;
        }
        Verdict::Missing | Verdict::Absent => vec![point(start, "scanning from here")],
        Verdict::Invalid(_) => Vec::new(),
        _ => vec![(event.span.clone(), "found here".to_owned())],
    };
    notes.extend(variable_notes(outcome, event));
    notes.extend(guess(outcome, event).map(|at| point(at, "possible intended match here")));
    if let Verdict::Discarded(earlier) = &event.verdict {
        notes
            .push((earlier.clone(), "match discarded, overlaps earlier DAG match here".to_owned()));
    }
    notes
}

/// Where a positive check that failed was perhaps meant to match.
pub(super) fn guess(outcome: &Outcome<'_>, event: &Event) -> Option<usize> {
    let check = &outcome.file.checks[event.check];
    let is_unmatched = matches!(event.verdict, Verdict::Missing | Verdict::Invalid(_));
    (is_unmatched && check.kind != DirectiveKind::Not)
        .then(|| intended_match(outcome.file, check, &outcome.input.text, &event.span))?
}

/// The values that a check used, then those that it captured.
pub(super) fn variable_notes(outcome: &Outcome<'_>, event: &Event) -> Vec<(Span, String)> {
    let start = event.span.start;
    let used = event.substitutions.iter().map(|(name, value)| {
        let name = escape(outcome.file.text(name.clone()));
        let value = match value.iter().all(|byte| matches!(byte, b' '..=b'~') && *byte != b'"') {
            true => format!("\"{}\"", String::from_utf8_lossy(value)),
            false => format!("\"{}\" (escaped value)", escape(value)),
        };
        (start..start, format!("with \"{name}\" equal to {value}"))
    });
    let captured = event.captures.iter().map(|(variable, span)| {
        let name = &outcome.file.patterns.variables[*variable].name;
        (span.clone(), format!("captured var \"{name}\""))
    });
    used.chain(captured).collect()
}

fn escape(text: &[u8]) -> String {
    let escape_byte = |&byte: &u8| match byte {
        b'\\' | b'"' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape_byte).collect()
}
