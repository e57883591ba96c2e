//! Splits IR text into tokens, one at a time. It never fails: a stray byte is a token too.

use memchr::{memchr, memmem};

use crate::scan::{self, is_name_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, or a type such as `i32`.
    Word,
    /// `name:`, `"name":` or `0:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!0`
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// An integer or a floating-point number.
    Number,
    String,
    Punctuation(u8),
    /// A string or a comment that is never closed.
    Unterminated,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub offset: u32,
    /// Without the sigil, the quotes or the colon. Escapes are not decoded.
    pub text: &'a [u8],
    pub is_quoted: bool,
}

impl Token<'_> {
    /// The number in `%0`, `@0`, `!0`, `#0` or `0:`.
    #[inline]
    pub fn number(&self) -> Option<u32> {
        if self.is_quoted || !self.text.first()?.is_ascii_digit() {
            return None;
        }
        self.text.iter().try_fold(0_u32, |number, &byte| {
            number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
        })
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub text: &'a [u8],
    pub position: usize,
}

impl<'a> Lexer<'a> {
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn name_end(&self, start: usize) -> usize {
        let rest = &self.text[start..];
        start + rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text[from..]).map_or(self.text.len(), |n| from + n)
    }

    /// The first byte of the next token.
    #[inline]
    pub fn next_byte(&self) -> u8 {
        match (self.byte(self.position), self.byte(self.position + 1)) {
            (b' ', byte) if byte.is_ascii_alphanumeric() || byte == b'!' => byte,
            _ => self.byte(self.clone().next().offset as usize),
        }
    }

    pub fn next(&mut self) -> Token<'a> {
        let mut token = Token { kind: Kind::End, offset: 0, text: &[], is_quoted: false };
        self.read_into(&mut token);
        token
    }

    /// Like [`Self::next`]. To copy a token right after writing its fields stalls the processor.
    #[inline(never)]
    pub fn read_into(&mut self, token: &mut Token<'a>) {
        *token = self.scan();
    }

    #[inline(always)]
    fn scan(&mut self) -> Token<'a> {
        let mut start = self.position;
        let first = loop {
            match self.text.get(start) {
                Some(b' ' | b'\n' | b'\t' | b'\r' | 0) => start += 1,
                Some(b';') => start = self.line_end(start),
                Some(b'/') if self.byte(start + 1) == b'*' => {
                    match memmem::find(&self.text[start + 2..], b"*/") {
                        Some(length) => start += length + 4,
                        None => {
                            return self.token(Kind::Unterminated, start, start, self.text.len());
                        }
                    }
                }
                Some(&byte) => break byte,
                None => return self.token(Kind::End, start, start, start),
            }
        };
        match first {
            b'%' => self.named(Kind::Local, start),
            b'@' => self.named(Kind::Global, start),
            b'#' => self.named(Kind::Hash, start),
            b'!' if is_name_byte(self.byte(start + 1)) || self.byte(start + 1) == b'\\' => {
                let mut end = self.name_end(start + 1);
                while self.byte(end) == b'\\' {
                    end = self.name_end(end + 1);
                }
                self.token(Kind::Metadata, start, start + 1, end)
            }
            b'!' if self.byte(start + 1) == b' ' && self.byte(start + 2).is_ascii_digit() => {
                self.token(Kind::Metadata, start, start + 2, self.name_end(start + 2))
            }
            b'"' => self.quoted(Kind::String, start, start),
            _ if is_name_byte(first) || first == b'+' => self.bare(first, start),
            _ => self.token(Kind::Punctuation(first), start, start, start + 1),
        }
    }

    #[inline(always)]
    fn token(&mut self, kind: Kind, offset: usize, start: usize, end: usize) -> Token<'a> {
        self.position = end;
        Token { kind, offset: offset as u32, text: &self.text[start..end], is_quoted: false }
    }

    #[inline(always)]
    fn named(&mut self, kind: Kind, sigil: usize) -> Token<'a> {
        match self.name_end(sigil + 1) {
            end if end > sigil + 1 => self.token(kind, sigil, sigil + 1, end),
            end if self.byte(end) == b'"' => self.quoted(kind, sigil, end),
            end => self.token(Kind::Punctuation(self.text[sigil]), sigil, sigil, end),
        }
    }

    #[inline(always)]
    fn quoted(&mut self, kind: Kind, offset: usize, quote: usize) -> Token<'a> {
        let Some(length) = memchr(b'"', &self.text[quote + 1..]) else {
            return self.token(Kind::Unterminated, offset, offset, self.text.len());
        };
        let end = quote + 1 + length;
        let is_label = kind == Kind::String && self.byte(end + 1) == b':';
        let token = self.token(if is_label { Kind::Label } else { kind }, offset, quote + 1, end);
        self.position += 1 + usize::from(is_label);
        Token { is_quoted: true, ..token }
    }

    #[inline(always)]
    fn bare(&mut self, first: u8, start: usize) -> Token<'a> {
        let mut end = self.name_end(start + 1);
        if self.byte(end) == b':' {
            let token = self.token(Kind::Label, start, start, end);
            self.position += 1;
            return token;
        }
        match first {
            b'$' => self.named(Kind::Comdat, start),
            b'0'..=b'9' | b'-' | b'+' => {
                if self.byte(end) == b'+' && matches!(self.byte(end - 1), b'e' | b'E' | b'p' | b'P')
                {
                    end = self.name_end(end + 1);
                }
                // `[4x i8]` needs no space before its `x`.
                end -= usize::from(self.byte(end - 1) == b'x');
                self.token(Kind::Number, start, start, end)
            }
            _ => self.token(Kind::Word, start, start, end),
        }
    }

    /// Skips to after the bracket that closes one that was just read, without making tokens.
    pub fn skip_balanced(&mut self, open: u8, close: u8) -> Option<()> {
        let matters = |byte| {
            (byte == open) | (byte == close) | (byte == b'"') | (byte == b';') | (byte == b'/')
        };
        let (mut depth, mut at) = (1_usize, self.position);
        while depth > 0 {
            at += scan::position(&self.text[at..], matters)? + 1;
            match self.text[at - 1] {
                b'"' => at += memchr(b'"', &self.text[at..])? + 1,
                b';' => at = self.line_end(at),
                b'/' if self.byte(at) == b'*' => {
                    at += memmem::find(&self.text[at + 1..], b"*/")? + 3
                }
                byte if byte == open => depth += 1,
                byte if byte == close => depth -= 1,
                _ => {}
            }
        }
        self.position = at;
        Some(())
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub(super) fn unescape(text: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let digit = |at: usize| text.get(at).and_then(|&byte| char::from(byte).to_digit(16));
    let (mut bytes, mut at) = (Vec::with_capacity(text.len()), 0);
    while at < text.len() {
        let (byte, length) = match (text[at], digit(at + 1), digit(at + 2)) {
            (b'\\', Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
            (b'\\', ..) if text.get(at + 1) == Some(&b'\\') => (b'\\', 2),
            (byte, ..) => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    bytes.into()
}
