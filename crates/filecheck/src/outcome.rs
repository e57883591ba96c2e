//! The result of matching a check file against an input.

use corolit_tool::Cancellation;

use crate::matcher::{self, Event, Verbosity, Verdict};
use crate::source::Source;
use crate::{CheckFile, DirectiveKind};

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

    /// Whether a check has failed because of one of our limits, so that it might hold after all.
    pub(crate) fn has_hit_limit(&self) -> bool {
        self.events.iter().any(|event| {
            matches!(&event.verdict, Verdict::Invalid(problems) if problems.iter().any(|it| it.is_limit))
        })
    }
}

impl CheckFile {
    /// Matches the checks against `input`, which may be empty. `name` is what reports call it.
    pub fn check(&self, name: &str, input: impl Into<Vec<u8>>) -> Outcome<'_> {
        let input = Source::new(name, input.into(), self.options.strict_whitespace);
        self.check_with(input, Verbosity::Failures, &Cancellation::default())
    }

    pub(crate) fn check_with(
        &self,
        input: Source,
        verbosity: Verbosity,
        cancellation: &Cancellation,
    ) -> Outcome<'_> {
        let events = matcher::run(self, &input.text, verbosity, cancellation);
        Outcome { file: self, input, events, verbosity }
    }
}
