//! The short report: for each failure, its directive and a few lines of diff.

use corolit_tool::Cancellation;

use super::align::{Row, diff};
use crate::diagnostic::{BOLD, GRAY, GREEN, Printer, RED, Severity};
use crate::matcher::{DETAILED_FAILURES, Event, every_failure};
use crate::{DirectiveKind, Outcome};

/// Longer lines are cut down to this many characters around the place of interest.
const SHOWN_CHARACTERS: usize = 160;

pub(crate) fn render(outcome: &Outcome<'_>, color: bool, cancellation: &Cancellation) -> Vec<u8> {
    if outcome.passed() {
        return Vec::new();
    }
    let mut printer = Printer::new(color);
    let events = every_failure(outcome.file, &outcome.input.text, cancellation);
    let failures = events.iter().filter(|event| event.verdict.is_failure());
    for (index, event) in failures.enumerate() {
        printer.text(if (1..=DETAILED_FAILURES).contains(&index) { "\n" } else { "" });
        print_failure(outcome, event, &mut printer);
    }
    printer.finish()
}

fn print_failure(outcome: &Outcome<'_>, event: &Event, printer: &mut Printer) {
    let (file, input) = (outcome.file, &outcome.input);
    let check = &file.checks[event.check];
    let Some(diff) = diff(outcome, event) else {
        let message = super::llvm::headline(outcome, event);
        return printer.heading(&file.source, check.text.start(), Severity::Error, &message);
    };
    let mut message = format!("{}: {}", file.describe(check), diff.summary);
    if let DirectiveKind::Count(count) = check.kind {
        message += &format!(" (match {} of {count})", event.repetition);
    }
    printer.heading(&file.source, check.text.start(), Severity::Error, &message);
    let directive = &file.source.text[file.source.place(check.text.start()).line_span];
    printer.text(format!("  {}\n", excerpt(directive.trim_ascii(), 0).0));
    let label = file.checks[..event.check].iter().rfind(|it| it.kind == DirectiveKind::Label);
    if let Some(label) = label.filter(|_| check.kind != DirectiveKind::Label) {
        printer
            .styled(GRAY, format!("  in the block of {}\n", excerpt(file.text(label.text), 0).0));
    }

    let last_line = input.newlines().len().max(file.source.newlines().len()) + 1;
    let width = last_line.to_string().len();
    let (checks, output) = (file.source.name(), input.name());
    printer.styled(GRAY, format!("  (- expected by {checks}, + found in {output})\n"));
    for row in &diff.rows {
        let (line, style, sign, offset) = match row {
            Row::Expected(check, text) => {
                let number = file.source.place(file.checks[*check].text.start()).line;
                let text = excerpt(text.trim_ascii_start(), 0).0;
                printer.styled(RED, format!("  - {number:>width$} | {text}\n"));
                continue;
            }
            Row::Context(line) => (*line, "", ' ', None),
            Row::Actual(line, offset) => (*line, GREEN, '+', *offset),
        };
        let span = input.line_span(line);
        let text = input.text[span.clone()].trim_ascii_start();
        let focus = offset.map_or(0, |at| at.saturating_sub(span.end - text.len()));
        let (text, column) = excerpt(text, focus);
        printer.styled(style, format!("  {sign} {:>width$} | {text}\n", line + 1));
        if offset.is_some() {
            printer.text(format!("    {:width$} | {:column$}", "", ""));
            printer.styled(BOLD, "^\n");
        }
    }
}

/// Printable text around the byte at `focus`, and the column of that byte in it.
fn excerpt(text: &[u8], focus: usize) -> (String, usize) {
    let printable = |character: char| match character {
        '\t' => ' ',
        // Unicode has a picture for each control character.
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(character),
        _ => character,
    };
    let column = String::from_utf8_lossy(&text[..focus.min(text.len())]).chars().count();
    let skipped = if column < SHOWN_CHARACTERS { 0 } else { column - SHOWN_CHARACTERS / 2 };
    let text = String::from_utf8_lossy(text);
    let mut characters = text.chars().skip(skipped).map(printable);
    let lead = if skipped > 0 { "..." } else { "" };
    let shown: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    let tail = if characters.next().is_some() { "..." } else { "" };
    (format!("{lead}{shown}{tail}"), lead.len() + column - skipped)
}
