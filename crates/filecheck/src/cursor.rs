//! Reading text from left to right. All the parsers of this crate do it this way.

use crate::Span;
use crate::whitespace::is_blank;

/// A shrinking part of a text, which knows where it is.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a [u8], span: Span) -> Self {
        Self { offset: span.start, rest: &text[span] }
    }

    #[inline]
    pub fn span(self) -> Span {
        self.offset..self.offset + self.rest.len()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn peek(self) -> Option<u8> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn position(self, byte: u8) -> Option<usize> {
        self.rest.iter().position(|&found| found == byte)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Self {
        let taken = Self { rest: &self.rest[..length], offset: self.offset };
        *self = Self { rest: &self.rest[length..], offset: self.offset + length };
        taken
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Self {
        self.take(self.rest.iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Takes what precedes the first `separator`, and drops that too.
    pub fn take_through(&mut self, separator: u8) -> Option<Self> {
        let taken = self.take(self.position(separator)?);
        self.take(1);
        Some(taken)
    }

    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let found = self.rest.starts_with(word.as_bytes());
        if found {
            self.take(word.len());
        }
        found
    }

    #[inline]
    pub fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

    #[inline]
    pub fn trim_end(&mut self) {
        while let [rest @ .., b' ' | b'\t'] = self.rest {
            self.rest = rest;
        }
    }

    pub fn show(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.rest)
    }

    /// Takes a decimal number, if there is one and it fits.
    pub fn take_number<N: std::str::FromStr>(&mut self) -> Option<N> {
        let mut after = *self;
        let number = after.take_while(|byte| byte.is_ascii_digit()).show().parse().ok()?;
        *self = after;
        Some(number)
    }
}
