//! What is wrong with a module, and where in its text.

use std::fmt::{self, Write};

/// A fault in a module: in its text, in its structure, or found by a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(String, Option<u32>)>);

/// Longer lines are shown as a window around the caret.
const EXCERPT_WIDTH: usize = 240;

impl Error {
    /// An error at a byte offset of the module's text, if it has a place there.
    #[cold]
    pub fn new(offset: Option<u32>, message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), offset)))
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.0
    }

    /// The byte offset of the place.
    pub fn offset(&self) -> Option<u32> {
        self.0.1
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
