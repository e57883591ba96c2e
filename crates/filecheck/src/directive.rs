//! Finding the directives of a check file, without reading their patterns.

use memchr::arch::all::is_prefix;
use memchr::memmem::Finder;

use self::DirectiveKind::{Count, Dag, Empty, Label, Next, Not, Plain, Same};
use crate::cursor::Cursor;
use crate::options::is_word_byte;
use crate::problem::Problem;
use crate::source::end_of_line;
use crate::{Options, Span};

/// The place of a prefix that does not occur again.
const NOWHERE: usize = usize::MAX;

/// What a directive asks of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DirectiveKind {
    /// `CHECK:`
    Plain,
    /// `CHECK-NEXT:`
    Next,
    /// `CHECK-SAME:`
    Same,
    /// `CHECK-EMPTY:`
    Empty,
    /// `CHECK-NOT:`
    Not,
    /// `CHECK-DAG:`
    Dag,
    /// `CHECK-LABEL:`
    Label,
    /// `CHECK-COUNT-n:`, where `n` is more than 1.
    Count(u32),
}

impl DirectiveKind {
    /// What follows the prefix in messages.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Next => "-NEXT",
            Self::Same => "-SAME",
            Self::Empty => "-EMPTY",
            Self::Not => "-NOT",
            Self::Dag => "-DAG",
            Self::Label => "-LABEL",
            Self::Count(_) => "-COUNT",
        }
    }
}

/// One directive of a check file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Directive<'a> {
    /// The prefix that it uses.
    pub prefix: &'a str,
    /// What it asks.
    pub kind: DirectiveKind,
    /// Whether it has the `{LITERAL}` modifier.
    pub literal: bool,
    /// Its line, from 1.
    pub line: usize,
    /// The rest of its line, after the colon and any blanks.
    pub pattern: &'a [u8],
}

/// The directives in `text`, whether or not their patterns are valid. Comments and malformed
/// directives are left out: [`CheckFile::parse`](crate::CheckFile::parse) reports the latter.
pub fn directives<'a>(text: &'a [u8], options: &'a Options) -> Vec<Directive<'a>> {
    let prefixes = options.checks();
    let (mut line, mut counted) = (1, 0);
    let found = Scanner::new(text, options).flatten().map(|found| {
        line += memchr::memchr_iter(b'\n', &text[counted..found.start]).count();
        counted = found.start;
        let Found { kind, literal, .. } = found;
        let pattern = &text[found.pattern];
        Directive { prefix: prefixes[found.prefix], kind, literal, line, pattern }
    });
    found.collect()
}

pub(crate) struct Found {
    /// An index into the check prefixes.
    pub prefix: usize,
    pub kind: DirectiveKind,
    pub literal: bool,
    /// Where the prefix starts.
    pub start: usize,
    pub pattern: Span,
}

struct Prefix<'a> {
    name: &'a str,
    finder: Finder<'a>,
    /// Its next occurrence, so that a rare prefix is not searched for at each directive.
    next: usize,
}

impl Prefix<'_> {
    #[inline]
    fn find(&self, text: &[u8]) -> Option<usize> {
        // Most directives come straight after another, past a newline and a comment's marker.
        let name = self.name.as_bytes();
        let near = text.iter().take(8).position(|byte| name.first() == Some(byte));
        near.filter(|&at| is_prefix(&text[at..], name)).or_else(|| self.finder.find(text))
    }
}

pub(crate) struct Scanner<'a> {
    text: &'a [u8],
    /// The check prefixes, then the comment prefixes.
    prefixes: Vec<Prefix<'a>>,
    check_count: usize,
    keeps_blanks: bool,
    pub offset: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], options: &'a Options) -> Self {
        let checks = options.checks();
        let check_count = checks.len();
        let prefixes = checks.into_iter().chain(options.comments()).map(|name| {
            let finder = Finder::new(name);
            let next = finder.find(text).filter(|_| !name.is_empty()).unwrap_or(NOWHERE);
            Prefix { name, finder, next }
        });
        let keeps_blanks = options.keeps_outer_blanks();
        Self { text, prefixes: prefixes.collect(), check_count, keeps_blanks, offset: 0 }
    }

    /// The place and index of the nearest prefix; the longest, if several start there.
    #[inline]
    fn next_prefix(&mut self) -> Option<(usize, usize)> {
        let (text, offset) = (self.text, self.offset);
        let (mut nearest, mut longest, mut chosen) = (NOWHERE, 0, 0);
        for (index, prefix) in self.prefixes.iter_mut().enumerate() {
            if prefix.next < offset {
                prefix.next = prefix.find(&text[offset..]).map_or(NOWHERE, |at| offset + at);
            }
            if prefix.next < nearest || (prefix.next == nearest && prefix.name.len() > longest) {
                (nearest, longest, chosen) = (prefix.next, prefix.name.len(), index);
            }
        }
        (nearest != NOWHERE).then_some((nearest, chosen))
    }

    /// Reads the directive, if there is one, whose prefix is at `start`.
    #[inline]
    fn directive(&mut self, start: usize, prefix: usize) -> Option<Result<Found, Problem>> {
        let name = self.prefixes[prefix].name;
        let after_prefix = Cursor::new(self.text, start + name.len()..self.text.len());
        let mut cursor = after_prefix;
        let suffix = read_suffix(&mut cursor)?;
        self.offset = end_of_line(self.text, cursor.offset);
        if after_prefix.peek() == Some(b'_') {
            let written = Cursor::new(self.text, start..cursor.offset).show();
            return Some(Err(Problem::at(start, format!("misspelled directive '{written}'"))));
        }
        // Where the suffix ends the file, LLVM reads it again as the pattern.
        let rest = if cursor.is_empty() { after_prefix.offset } else { cursor.offset };
        let (kind, literal) = match suffix {
            Ok(suffix) => suffix,
            Err(fault) => {
                return Some(Err(Problem::at(rest, format!("{fault} on prefix '{name}'"))));
            }
        };
        let mut pattern = Cursor::new(self.text, rest..self.offset);
        if !self.keeps_blanks {
            pattern.skip_blanks();
        }
        Some(Ok(Found { prefix, kind, literal, start, pattern: pattern.span() }))
    }
}

impl Iterator for Scanner<'_> {
    type Item = Result<Found, Problem>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, prefix) = self.next_prefix()?;
            let end = start + self.prefixes[prefix].name.len();
            let starts_word = start == 0 || !is_word_byte(self.text[start - 1]);
            let is_comment = prefix >= self.check_count;
            if starts_word && is_comment && self.text.get(end) == Some(&b':') {
                self.offset = end_of_line(self.text, end);
            } else if starts_word
                && !is_comment
                && let Some(directive) = self.directive(start, prefix)
            {
                return Some(directive);
            } else {
                let word = self.text[end..].iter().take_while(|&&byte| is_word_byte(byte));
                self.offset = end + word.count();
            }
        }
    }
}

/// The kind of a directive and whether it is `{LITERAL}`, or else what is wrong with it.
type Suffix = Result<(DirectiveKind, bool), &'static str>;

/// Reads from the end of a prefix through the colon, if this is meant as a directive.
#[inline]
fn read_suffix(cursor: &mut Cursor<'_>) -> Option<Suffix> {
    let kind = if !cursor.eat("-") && !cursor.eat("_") {
        Plain
    } else if cursor.eat("COUNT-") {
        match read_count(cursor) {
            Some(1) => Plain,
            Some(count @ 2..) => Count(count.unsigned_abs()),
            _ => return Some(Err("invalid count in -COUNT specification")),
        }
    } else {
        let start = *cursor;
        let kind = read_kind(cursor)?;
        if cursor.peek() == Some(b'-') && is_combined_with_not(kind, *cursor) {
            *cursor = start;
            return Some(Err("unsupported -NOT combo"));
        }
        kind
    };
    Some(Ok((kind, read_modifiers(cursor)?)))
}

#[inline]
fn read_kind(cursor: &mut Cursor<'_>) -> Option<DirectiveKind> {
    let kind = match cursor.rest {
        [b'N', b'E', b'X', b'T', ..] => Next,
        [b'S', b'A', b'M', b'E', ..] => Same,
        [b'N', b'O', b'T', ..] => Not,
        [b'D', b'A', b'G', ..] => Dag,
        [b'L', b'A', b'B', b'E', b'L', ..] => Label,
        [b'E', b'M', b'P', b'T', b'Y', ..] => Empty,
        _ => return None,
    };
    cursor.take(kind.suffix().len() - 1);
    Some(kind)
}

/// Reads the number of a `-COUNT-`. If it is not valid, the cursor is left where LLVM points.
fn read_count(cursor: &mut Cursor<'_>) -> Option<i32> {
    let mut after = *cursor;
    let is_negative = after.eat("-");
    let count: i64 = after.take_number()?;
    *cursor = after;
    let is_complete = !is_negative && matches!(cursor.peek(), Some(b':' | b'{'));
    i32::try_from(count).ok().filter(|_| is_complete)
}

/// Whether `kind` and the `rest` are like `DAG-NOT:` or `NOT-DAG:`.
fn is_combined_with_not(kind: DirectiveKind, rest: Cursor<'_>) -> bool {
    let follows = |other: DirectiveKind| {
        let mut rest = rest;
        rest.eat(other.suffix()) && rest.eat(":")
    };
    match kind {
        Not => [Next, Same, Dag, Empty].into_iter().any(follows),
        _ => kind != Label && follows(Not),
    }
}

/// Reads through the colon, and says whether there was a `{LITERAL}`.
#[inline]
fn read_modifiers(cursor: &mut Cursor<'_>) -> Option<bool> {
    if !cursor.eat("{") {
        return cursor.eat(":").then_some(false);
    }
    loop {
        cursor.take_while(|byte| byte.is_ascii_whitespace());
        cursor.eat("LITERAL").then_some(())?;
        cursor.take_while(|byte| byte.is_ascii_whitespace());
        if !cursor.eat(",") {
            return cursor.eat("}:").then_some(true);
        }
    }
}
