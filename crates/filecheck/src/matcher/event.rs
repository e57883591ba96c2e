//! What matching records, and reports print.

use crate::Span;
use crate::bindings::Snapshot;
use crate::problem::Problem;
use crate::variables::VariableId;

/// Which events to record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    #[default]
    Failures,
    Matches,
    Everything,
}

#[derive(Debug)]
pub(crate) enum Verdict {
    Found,
    /// A `DAG` match was given up because it overlaps this earlier one.
    Discarded(Span),
    /// A `NOT` pattern was not found.
    Absent,
    Missing,
    /// A `NOT` pattern was found.
    Excluded,
    /// The match is on the wrong line, counting from this offset.
    WrongLine(usize),
    Invalid(Vec<Problem>),
}

impl Verdict {
    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Found | Self::Discarded(_) | Self::Absent)
    }
}

#[derive(Debug)]
pub(crate) struct Event {
    pub check: usize,
    pub verdict: Verdict,
    /// What matched, or else what was searched.
    pub span: Span,
    /// Which match of a `COUNT` this is, from 1.
    pub repetition: u32,
    /// Each variable or expression that was used, and its value.
    pub substitutions: Vec<(Span, Vec<u8>)>,
    pub captures: Vec<(VariableId, Span)>,
    /// For a failure: the end of the block, and the values of the variables.
    pub context: Option<(usize, Snapshot)>,
}
