//! The state that all parts of the reader share, and its primitives.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Lexer, Token, unescape};
use super::scope::Scope;
use super::{MAX_NESTING, Result};
use crate::{Align, Error, Module, Release, Symbol};

/// A position in the text, in a module whose names `scope` resolves.
pub(super) struct Parser<'a, 't> {
    pub module: &'a Module,
    pub scope: &'a Scope<'t>,
    pub token: Token<'t>,
    pub lexer: Lexer<'t>,
    depth: usize,
    /// Keywords and field names repeat, and a private table needs no lock.
    words: FxHashMap<&'t [u8], Symbol>,
}

impl<'a, 't> Parser<'a, 't> {
    pub fn new(module: &'a Module, scope: &'a Scope<'t>, offset: u32) -> Self {
        let mut lexer = Lexer { text: scope.text, position: offset as usize };
        Self { module, scope, token: lexer.next(), lexer, depth: 0, words: FxHashMap::default() }
    }

    /// Records that the text has a form which is new in `release`.
    #[inline]
    pub fn needs(&self, release: Release) {
        // Reads first, so that threads do not fight over the cache line.
        if self.scope.earliest_release.load(Relaxed) < release.0 {
            self.scope.earliest_release.fetch_max(release.0, Relaxed);
        }
    }

    pub fn seek(&mut self, offset: u32) {
        self.lexer.position = offset as usize;
        self.advance();
    }

    /// Moves on, and returns the token that was current.
    #[inline]
    pub fn advance(&mut self) -> Token<'t> {
        let current = self.token;
        self.lexer.read_into(&mut self.token);
        current
    }

    pub fn peek(&self) -> Token<'t> {
        self.lexer.clone().next()
    }

    /// The current token if it is a word, or else the empty string.
    #[inline]
    pub fn word(&self) -> &'t [u8] {
        if self.token.kind == Kind::Word { self.token.text } else { &[] }
    }

    #[inline]
    pub fn at(&self, punctuation: u8) -> bool {
        self.token.kind == Kind::Punctuation(punctuation)
    }

    #[inline]
    fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.advance_if(self.at(punctuation))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word.as_bytes())
    }

    /// Takes one of several words, as a symbol.
    pub fn eat_any(&mut self, words: &[&str]) -> Option<Symbol> {
        let word = self.word();
        self.advance_if(words.iter().any(|w| w.as_bytes() == word)).then(|| self.intern_word(word))
    }

    /// Takes a word that `from_keyword` knows.
    #[inline]
    pub fn eat_keyword<T>(&mut self, from_keyword: fn(&[u8]) -> Option<T>) -> Option<T> {
        let keyword = from_keyword(self.word())?;
        self.advance();
        Some(keyword)
    }

    pub fn keyword<T>(&mut self, from_keyword: fn(&[u8]) -> Option<T>, what: &str) -> Result<T> {
        self.eat_keyword(from_keyword).ok_or_else(|| self.expected(what))
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        match self.eat(punctuation) {
            true => Ok(()),
            false => Err(self.expected(format_args!("'{}'", char::from(punctuation)))),
        }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("'{word}'"))) }
    }

    #[inline]
    pub fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'t>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    #[cold]
    pub fn expected(&self, what: impl Display) -> Error {
        let start = self.token.offset as usize;
        let spelling = &self.lexer.text[start..self.lexer.position.min(start + 40)];
        self.error(match self.token.kind {
            Kind::End => format!("expected {what}, but the file ends"),
            Kind::Unterminated => "this string or comment is never closed".to_owned(),
            _ => format!("expected {what}, found '{}'", spelling.escape_ascii()),
        })
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(Some(self.token.offset), message)
    }

    /// Runs a rule that may contain itself, within the limit on nesting.
    #[inline]
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self
                .error(format!("nesting is deeper than the limit of {MAX_NESTING}"))
                .past_limit());
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Reads `item, item...` and then `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let inner = rule(self)?;
        self.expect(b')')?;
        Ok(inner)
    }

    /// The text between a pair of brackets, which is not looked into.
    pub fn bracketed_text(&mut self, open: u8, close: u8) -> Result<&'t [u8]> {
        if !self.at(open) {
            return Err(self.expected(format_args!("'{}'", char::from(open))));
        }
        let start = self.lexer.position;
        let unclosed = format_args!("this '{}' is never closed", char::from(open));
        self.lexer.skip_balanced(open, close).ok_or_else(|| self.error(unclosed.to_string()))?;
        let text = &self.lexer.text[start..self.lexer.position - 1];
        self.advance();
        Ok(text)
    }

    /// The text between a pair of parentheses, on one line and without comments, to be printed back.
    pub fn argument_text(&mut self) -> Result<Cow<'t, [u8]>> {
        let offset = self.token.offset;
        let text = self.bracketed_text(b'(', b')')?.trim_ascii();
        let is_plain = |text: &[u8]| !text.iter().any(|byte| b"\n\r;/{}".contains(byte));
        if is_plain(text) {
            return Ok(text.into());
        }
        let mut lexer = Lexer { text, position: 0 };
        let words = std::iter::from_fn(|| {
            let token = Some(lexer.next()).filter(|token| token.kind != Kind::End)?;
            Some(&text[token.offset as usize..lexer.position])
        });
        let line = words.collect::<Vec<_>>().join(&b' ');
        if is_plain(&line) {
            Ok(line.into())
        } else {
            Err(Error::new(Some(offset), "these arguments are malformed"))
        }
    }

    /// Takes a word with the parentheses that follow it, if any, as it is written.
    pub fn word_with_arguments(&mut self) -> Result<Symbol> {
        let word = self.advance().text;
        if !self.at(b'(') {
            return Ok(self.intern_word(word));
        }
        let arguments = self.argument_text()?;
        Ok(self.module.symbol([word, b"(", &arguments, b")"].concat()))
    }

    pub fn intern_word(&mut self, word: &'t [u8]) -> Symbol {
        *self.words.entry(word).or_insert_with(|| self.module.symbol(unescape(word)))
    }

    pub fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        Ok(unescape(self.take(Kind::String, "a string")?.text))
    }

    pub fn string_symbol(&mut self) -> Result<Symbol> {
        self.string().map(|text| self.module.symbol(text))
    }

    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let number = match (self.token.kind, self.token.number()) {
            (Kind::Number, Some(small)) => Some(u64::from(small)),
            (Kind::Number, _) => str::from_utf8(self.token.text).ok().and_then(|t| t.parse().ok()),
            _ => None,
        };
        let number = number.and_then(|number| T::try_from(number).ok());
        let bits = 8 * size_of::<T>();
        let number =
            number.ok_or_else(|| self.expected(format_args!("an unsigned {bits}-bit number")))?;
        self.advance();
        Ok(number)
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Result<Align> {
        let offset = self.token.offset;
        let cause = "an alignment must be a power of two, up to 2^32";
        Align::new(self.unsigned()?).ok_or_else(|| Error::new(Some(offset), cause))
    }

    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        let layout = self.module.data_layout();
        self.parenthesized(|parser| {
            if parser.token.kind != Kind::String {
                return parser.unsigned().map(Some);
            }
            let space = layout.address_space_named(&unescape(parser.token.text));
            let space =
                space.ok_or_else(|| parser.error("the data layout names no such address space"))?;
            parser.advance();
            Ok(Some(space))
        })
    }
}
