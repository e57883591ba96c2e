//! Anchors, and LLVM's limits on how many of them a match can pass without moving on.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    /// The ends of `text` count as the ends of a line.
    #[inline]
    pub fn holds(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (text[..at].last(), text.get(at));
        let is_word =
            |byte: Option<&u8>| byte.is_some_and(|&b| b == b'_' || b.is_ascii_alphanumeric());
        match self {
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !is_word(before) && is_word(after),
            Self::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

/// How often `^` and `$` are written in a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LineAnchors {
    pub starts: usize,
    pub ends: usize,
}

impl std::iter::Sum for LineAnchors {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let add = |a: Self, b: Self| Self { starts: a.starts + b.starts, ends: a.ends + b.ends };
        counts.fold(Self::default(), add)
    }
}

/// The anchors that a path has passed at its present position.
///
/// In LLVM a path passes as many line anchors there as are written, and then one word anchor. So
/// `a$[[:>:]]` matches `a`, while `a[[:>:]]$` and `a${2}` do not.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Passed(u8);

impl Passed {
    /// The count after `anchor`, which holds at `at`, unless that is one too many.
    pub fn and(self, anchor: Anchor, written: LineAnchors, text: &[u8], at: usize) -> Option<Self> {
        if matches!(anchor, Anchor::WordStart | Anchor::WordEnd) {
            return (self.0 < u8::MAX).then_some(Self(u8::MAX));
        }
        let count = |anchor: Anchor, count| if anchor.holds(text, at) { count } else { 0 };
        let limit = count(Anchor::LineStart, written.starts) + count(Anchor::LineEnd, written.ends);
        (usize::from(self.0) < limit && self.0 < u8::MAX).then(|| Self(self.0 + 1))
    }
}
