//! One thing that is asked of the input.

use crate::{DirectiveKind, PackedSpan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A directive, with the index of its prefix.
    Prefix(u16),
    ImplicitNot,
    /// Matches at the end of the input, to close a last group of `NOT` and `DAG` checks.
    EndOfFile,
}

#[derive(Debug)]
pub(crate) struct Check {
    pub kind: DirectiveKind,
    pub origin: Origin,
    pub literal: bool,
    /// The pattern as written.
    pub text: PackedSpan,
    /// Indices into the shared parts: none if the pattern is fixed text.
    pub parts: PackedSpan,
}
