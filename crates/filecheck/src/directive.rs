//! Finding the directives of a check file, without reading their patterns.

use memchr::memmem::Finder;

use crate::error::Problem;
use crate::source::{Cursor, end_of_line};
use crate::{Options, Span};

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
    next: Option<usize>,
}

pub(crate) struct Scanner<'a> {
    text: &'a [u8],
    /// The check prefixes, then the comment prefixes.
    prefixes: Vec<Prefix<'a>>,
    check_count: usize,
    keeps_blanks: bool,
    pub offset: usize,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], options: &'a Options) -> Self {
        let checks = options.checks();
        let check_count = checks.len();
        let prefixes = checks.into_iter().chain(options.comments()).map(|name| {
            let finder = Finder::new(name);
            Prefix { name, next: finder.find(text).filter(|_| !name.is_empty()), finder }
        });
        let keeps_blanks = options.keeps_outer_blanks();
        Self { text, prefixes: prefixes.collect(), check_count, keeps_blanks, offset: 0 }
    }

    /// The place and index of the nearest prefix; the longest, if several start there.
    fn next_prefix(&mut self) -> Option<(usize, usize)> {
        let (text, offset) = (self.text, self.offset);
        let candidates = self.prefixes.iter_mut().enumerate().filter_map(|(index, prefix)| {
            if prefix.next? < offset {
                prefix.next = prefix.finder.find(&text[offset..]).map(|at| offset + at);
            }
            Some((prefix.next?, std::cmp::Reverse(prefix.name.len()), index))
        });
        candidates.min().map(|(start, _, index)| (start, index))
    }
}

impl Iterator for Scanner<'_> {
    type Item = Result<Found, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, prefix) = self.next_prefix()?;
            let name = self.prefixes[prefix].name;
            let after_prefix = Cursor::new(self.text, start + name.len()..self.text.len());
            let mut cursor = after_prefix;
            let starts_word = start == 0 || !is_word_byte(self.text[start - 1]);
            if starts_word && prefix >= self.check_count {
                if cursor.eat(":") {
                    self.offset = end_of_line(self.text, cursor.offset);
                    continue;
                }
            } else if starts_word && let Some(suffix) = read_suffix(&mut cursor, name) {
                self.offset = end_of_line(self.text, cursor.offset);
                if after_prefix.peek() == Some(b'_') {
                    let written = Cursor::new(self.text, start..cursor.offset).show();
                    let message = format!("misspelled directive '{written}'");
                    return Some(Err(Problem::at(start, message)));
                }
                let mut pattern = Cursor::new(self.text, cursor.offset..self.offset);
                if !self.keeps_blanks {
                    pattern.skip_blanks();
                }
                let pattern = pattern.span();
                let found = |(kind, literal)| Found { prefix, kind, literal, start, pattern };
                return Some(suffix.map(found));
            }
            cursor = after_prefix;
            cursor.take_while(is_word_byte);
            self.offset = cursor.offset;
        }
    }
}

/// Reads from the end of a prefix through the colon, if this is meant as a directive.
fn read_suffix(
    cursor: &mut Cursor<'_>,
    prefix: &str,
) -> Option<Result<(DirectiveKind, bool), Problem>> {
    use DirectiveKind::{Count, Dag, Empty, Label, Next, Not, Plain, Same};
    let kind = if !cursor.eat("-") && !cursor.eat("_") {
        Plain
    } else if cursor.eat("COUNT-") {
        let sign = *cursor;
        let is_negative = cursor.eat("-");
        let count = cursor.take_number::<i64>();
        if count.is_none() {
            *cursor = sign;
        }
        let is_complete = !is_negative && matches!(cursor.peek(), Some(b':' | b'{'));
        match count.filter(|_| is_complete).and_then(|count| i32::try_from(count).ok()) {
            Some(1) => Plain,
            Some(count @ 2..) => Count(count.unsigned_abs()),
            _ => {
                let message = format!("invalid count in -COUNT specification on prefix '{prefix}'");
                return Some(Err(Problem::at(cursor.offset, message)));
            }
        }
    } else {
        let start = *cursor;
        let kinds = [Next, Same, Not, Dag, Label, Empty];
        let kind = kinds.into_iter().find(|kind| cursor.eat(&kind.suffix()[1..]))?;
        let combines = |other: DirectiveKind| {
            let mut after = *cursor;
            after.eat(other.suffix()) && after.eat(":")
        };
        if cursor.peek() == Some(b'-')
            && match kind {
                Not => [Next, Same, Dag, Empty].into_iter().any(combines),
                _ => kind != Label && combines(Not),
            }
        {
            *cursor = start;
            let message = format!("unsupported -NOT combo on prefix '{prefix}'");
            return Some(Err(Problem::at(start.offset, message)));
        }
        kind
    };
    Some(Ok((kind, read_modifiers(cursor)?)))
}

/// Reads through the colon, and says whether there was a `{LITERAL}`.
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
