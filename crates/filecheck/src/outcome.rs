//! The result of matching a check file against an input.

use crate::matcher::{Event, Verbosity, Verdict};
use crate::report::diagnostic::Printer;
use crate::source::Source;
use crate::{CheckFile, DirectiveKind, report};

/// What happened when a [`CheckFile`] met an input.
#[derive(Debug)]
pub struct Outcome<'a> {
    pub(crate) file: &'a CheckFile,
    pub(crate) input: Source,
    pub(crate) events: Vec<Event>,
    pub(crate) verbosity: Verbosity,
}

/// How a check failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// The pattern is not in the input.
    NotFound,
    /// A `NEXT`, `SAME` or `EMPTY` pattern first matches on some other line.
    WrongLine,
    /// A `NOT` pattern is in the input.
    Excluded,
    /// The pattern could not be tried: it uses an undefined variable, say.
    InvalidPattern,
}

/// One failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// How it failed.
    pub kind: FailureKind,
    /// The kind of its directive.
    pub directive: DirectiveKind,
    /// Its line in the check file. An implicit check has none.
    pub line: Option<usize>,
    /// The line of the input where it matched, or else where the search began.
    pub input_line: usize,
    /// FileCheck's message, without a place.
    pub message: String,
}

impl Outcome<'_> {
    /// Whether every check held.
    pub fn passed(&self) -> bool {
        !self.events.iter().any(|event| event.verdict.is_failure())
    }

    /// The failures in order. The first one in a `CHECK-LABEL` block ends that block.
    pub fn failures(&self) -> Vec<Failure> {
        let failure = |event: &Event| {
            let kind = match event.verdict {
                Verdict::Missing => FailureKind::NotFound,
                Verdict::WrongLine(_) => FailureKind::WrongLine,
                Verdict::Excluded => FailureKind::Excluded,
                Verdict::Invalid(_) => FailureKind::InvalidPattern,
                Verdict::Found | Verdict::Discarded(_) | Verdict::Absent => return None,
            };
            let check = &self.file.checks[event.check];
            Some(Failure {
                kind,
                directive: check.kind,
                line: self.file.source.line_in_file(check.text.start()),
                input_line: self.input.line_index(event.span.start) + 1,
                message: report::llvm::headline(self, event),
            })
        };
        self.events.iter().filter_map(failure).collect()
    }

    /// Each failure as a short diff of the checks against the input. Empty after a pass.
    pub fn short_report(&self, color: bool) -> String {
        String::from_utf8_lossy(&report::short::render(self, color)).into_owned()
    }

    /// The failures as LLVM's diagnostics, without the dump of the input. Empty after a pass.
    pub fn llvm_report(&self, color: bool) -> String {
        let mut printer = Printer::new(color);
        report::llvm::print(self, false, &mut printer);
        String::from_utf8_lossy(&printer.finish()).into_owned()
    }
}
