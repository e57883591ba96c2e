//! Text in the form that is matched, and the places in it.
//!
//! A source is a file followed by any snippets from the command line, so that one offset names a
//! place in any of them.

use std::sync::OnceLock;

use memchr::{memchr_iter, memchr2, memrchr2};

use crate::Span;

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
        match strict_whitespace {
            true => drop_carriage_returns(&mut text),
            false => collapse_blanks(&mut text),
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

pub(crate) fn end_of_line(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn drop_carriage_returns(text: &mut Vec<u8>) {
    let (mut read, mut write) = (0, 0);
    while let Some(length) = memchr::memchr(b'\r', &text[read..]) {
        let kept = length + usize::from(text.get(read + length + 1) != Some(&b'\n'));
        text.copy_within(read..read + kept, write);
        (read, write) = (read + length + 1, write + kept);
    }
    text.drain(write..read);
}

/// Turns CRLF into LF and each run of blanks into one space, eight bytes at a time.
fn collapse_blanks(text: &mut Vec<u8>) {
    const ONES: u64 = u64::MAX / 0xff;
    const LOW_BITS: u64 = ONES * 0x7f;
    // Has a 1 in each byte of the word that equals `byte`.
    let equal = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS) >> 7
    };
    drop_carriage_returns(text);
    let bytes = text.as_mut_slice();
    let (mut read, mut write, mut after_blank) = (0, 0, 0);
    while let Some(chunk) = bytes[read..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let tabs = equal(word, b'\t');
        let blanks = tabs | equal(word, b' ');
        let mut repeats = blanks & (blanks << 8 | after_blank);
        let (mut word, mut length) = (word ^ (tabs * u64::from(b'\t' ^ b' ')), 8);
        while repeats != 0 {
            // Shifts the later bytes down over the first repeated blank.
            let earlier = (repeats - 1) & !repeats;
            word = (word & earlier) | (word >> 8 & !earlier);
            repeats = (repeats & (repeats - 1)) >> 8;
            length -= 1;
        }
        bytes[write..write + 8].copy_from_slice(&word.to_le_bytes());
        write += length;
        (read, after_blank) = (read + 8, blanks >> 56);
    }
    for read in read..bytes.len() {
        let blank = u64::from(is_blank(bytes[read]));
        bytes[write] = if blank == 1 { b' ' } else { bytes[read] };
        write += usize::from(blank & after_blank == 0);
        after_blank = blank;
    }
    text.truncate(write);
}

/// A shrinking part of a text, which knows where it is.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], span: Span) -> Self {
        Self { offset: span.start, rest: &text[span] }
    }

    pub fn span(self) -> Span {
        self.offset..self.offset + self.rest.len()
    }

    pub fn is_empty(self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(self) -> Option<u8> {
        self.rest.first().copied()
    }

    pub fn position(self, byte: u8) -> Option<usize> {
        self.rest.iter().position(|&found| found == byte)
    }

    pub fn take(&mut self, length: usize) -> Self {
        let taken = Self { rest: &self.rest[..length], offset: self.offset };
        *self = Self { rest: &self.rest[length..], offset: self.offset + length };
        taken
    }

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
        self.take(if found { word.len() } else { 0 });
        found
    }

    pub fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_collapse_at_every_alignment() {
        for padding in 0..20 {
            let pad = "x".repeat(padding);
            let text = format!("{pad} \t a\tb\r\n\r c          \u{a0}\r\r\n  ");
            let source = Source::new("", text.into_bytes(), false);
            assert_eq!(source.text, format!("{pad} a b\n\r c \u{a0}\r\n ").as_bytes());
        }
    }
}
