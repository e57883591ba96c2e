//! What is wrong with a module, and where in its text.

use std::fmt::{self, Write};

/// A fault in a module: in its text, in its structure, or found by a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: Option<u32>,
    is_past_limit: bool,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input breaks a rule of the IR.
    Invalid,
    /// The input may be right, but is past a limit or cannot be transformed soundly.
    Unsupported,
    /// A pass has broken one of its own invariants.
    Internal,
}

/// Longer lines are shown as a window around the caret.
const EXCERPT_WIDTH: usize = 240;

impl Error {
    /// Invalid input, at a byte offset of the module's text if it has a place there.
    #[cold]
    pub fn new(offset: Option<u32>, message: impl Into<String>) -> Self {
        let (kind, message) = (ErrorKind::Invalid, message.into());
        Self(Box::new(Details { kind, message, offset, is_past_limit: false }))
    }

    /// The same error, of the kind [`ErrorKind::Unsupported`].
    pub fn unsupported(mut self) -> Self {
        self.0.kind = ErrorKind::Unsupported;
        self
    }

    /// The same error, for input that is [unsupported](Self::unsupported) only for its size.
    pub fn past_limit(mut self) -> Self {
        self.0.is_past_limit = true;
        self.unsupported()
    }

    /// Whether it comes from [`Self::past_limit`].
    pub fn is_past_limit(&self) -> bool {
        self.0.is_past_limit
    }

    /// The same error, of the kind [`ErrorKind::Internal`]. Its message says so.
    pub fn internal(mut self) -> Self {
        if self.0.kind != ErrorKind::Internal {
            self.0.kind = ErrorKind::Internal;
            self.0.message.insert_str(0, "internal error: ");
        }
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte offset of the place.
    pub fn offset(&self) -> Option<u32> {
        self.0.offset
    }

    /// The error as compilers show one: `FILE:LINE:COLUMN: error: ...`, the line and a caret.
    pub fn render(&self, file: &str, text: &[u8]) -> String {
        let Some(offset) = self.offset().map(|offset| text.len().min(offset as usize)) else {
            return format!("{file}: error: {self}\n");
        };
        let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |n| offset + n);
        let line = memchr::memchr_iter(b'\n', &text[..start]).count() + 1;
        let mut shown = format!("{file}:{line}:{}: error: {self}\n", offset - start + 1);

        let start = start.max(offset.saturating_sub(EXCERPT_WIDTH));
        let excerpt = String::from_utf8_lossy(&text[start..end.min(offset + EXCERPT_WIDTH)]);
        let before = String::from_utf8_lossy(&text[start..offset]);
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let _ = writeln!(shown, "{excerpt}\n{indent}^");
        shown
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
