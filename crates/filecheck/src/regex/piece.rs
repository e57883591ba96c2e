//! One element of the row that a pattern becomes once its variables have values.

use std::borrow::Cow;

use super::program::Program;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Piece<'a> {
    Text(Cow<'a, [u8]>),
    /// The regex's own group `n` is group `group_base + n` of the pattern.
    Regex {
        program: &'a Program,
        group_base: usize,
    },
    /// A number that is a group of its own, which only a `\1` can tell.
    Group(Box<[u8]>, u8),
    BackReference(usize),
    /// Matches nowhere.
    Impossible,
}

impl<'a> Piece<'a> {
    /// Whether a match can hold a newline that no other piece of the pattern could.
    pub fn spans_lines(&self) -> bool {
        match self {
            Self::Text(text) => memchr::memchr(b'\n', text).is_some(),
            Self::Regex { program, .. } => program.spans_lines,
            Self::Group(..) | Self::BackReference(_) | Self::Impossible => false,
        }
    }

    pub(super) fn program(&self) -> Option<&'a Program> {
        if let Self::Regex { program, .. } = self { Some(program) } else { None }
    }
}
