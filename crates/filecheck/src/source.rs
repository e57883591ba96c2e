//! Text in the form that is matched, and the places in it.
//!
//! A source is a file followed by any snippets from the command line, so that one offset names a
//! place in any of them.

use std::sync::OnceLock;

use memchr::{memchr_iter, memchr2, memrchr2};

use crate::{Span, whitespace};

#[derive(Debug)]
pub(crate) struct Source {
    pub text: Vec<u8>,
    /// The file, then each snippet.
    segments: Vec<(String, Span)>,
    /// Only reports need these.
    newlines: OnceLock<Vec<usize>>,
}

/// A place as people count: from 1.
pub(crate) struct Place<'a> {
    pub name: &'a str,
    pub line: usize,
    pub column: usize,
    /// The whole line, without its end.
    pub line_span: Span,
}

impl Source {
    pub fn new(name: &str, mut text: Vec<u8>, strict_whitespace: bool) -> Self {
        whitespace::drop_carriage_returns(&mut text);
        if !strict_whitespace {
            whitespace::collapse_blanks(&mut text);
        }
        Self { segments: vec![(name.to_owned(), 0..text.len())], text, newlines: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.segments[0].0
    }

    pub fn file(&self) -> &[u8] {
        &self.text[self.segments[0].1.clone()]
    }

    /// Adds a snippet, and returns its offset.
    pub fn append(&mut self, name: &str, snippet: &[u8]) -> usize {
        self.text.push(b'\n');
        let start = self.text.len();
        self.text.extend_from_slice(snippet);
        self.segments.push((name.to_owned(), start..self.text.len()));
        start
    }

    pub fn newlines(&self) -> &[usize] {
        self.newlines.get_or_init(|| memchr_iter(b'\n', &self.text).collect())
    }

    /// The number of newlines before `offset`.
    pub fn line_index(&self, offset: usize) -> usize {
        self.newlines().partition_point(|&newline| newline < offset)
    }

    /// The line that follows `index` newlines, without its own.
    pub fn line_span(&self, index: usize) -> Span {
        let end_of = |index: usize| self.newlines().get(index).copied();
        let after = |index| end_of(index).map_or(self.text.len(), |newline| newline + 1);
        index.checked_sub(1).map_or(0, after)..end_of(index).unwrap_or(self.text.len())
    }

    /// The line number of `offset`, unless that is in a snippet.
    pub fn line_in_file(&self, offset: usize) -> Option<usize> {
        (offset <= self.file().len()).then(|| self.line_index(offset) + 1)
    }

    pub fn place(&self, offset: usize) -> Place<'_> {
        let segment = self.segments.partition_point(|(_, span)| span.start <= offset) - 1;
        let (name, span) = &self.segments[segment];
        let start = memrchr2(b'\n', b'\r', &self.text[..offset]).map_or(0, |at| at + 1);
        let line = self.line_index(offset) - self.line_index(span.start) + 1;
        let line_span = start..end_of_line(&self.text, offset);
        Place { name, line, column: offset - start + 1, line_span }
    }
}

#[inline]
pub(crate) fn end_of_line(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

/// The offset after each line break: LF, CR, or one of each.
pub(crate) fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += text[at..].iter().position(|byte| matches!(byte, b'\n' | b'\r'))?;
        at += if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(at)
    })
}
