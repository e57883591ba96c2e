//! Ranges of offsets.

pub(crate) type Span = std::ops::Range<usize>;

/// A span in half the room, for what a check file has millions of: touching fresh memory is much
/// of the cost of reading one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PackedSpan {
    start: u32,
    end: u32,
}

impl PackedSpan {
    /// The size of a check file is limited to this, and with it the number of anything in one.
    pub const MAX_END: usize = 1 << 30;

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl From<Span> for PackedSpan {
    fn from(span: Span) -> Self {
        Self { start: span.start as u32, end: span.end as u32 }
    }
}

impl From<PackedSpan> for Span {
    fn from(span: PackedSpan) -> Self {
        span.start()..span.end()
    }
}
