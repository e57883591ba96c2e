//! The output buffer, and the spelling of names and strings.

use super::numbering::Numbering;
use crate::{Module, Symbol, scan};

/// The bytes that LLVM prints in a name without quotes. It reads `$` there, but does not print it.
static IS_PLAIN: [bool; 256] = scan::alphanumerics_and(b"-._");

pub(super) struct Printer<'a> {
    pub module: &'a Module,
    pub numbering: &'a Numbering,
    pub out: Vec<u8>,
}

impl<'a> Printer<'a> {
    pub fn print(
        module: &'a Module,
        numbering: &'a Numbering,
        part: &dyn Fn(&mut Printer<'_>),
    ) -> Vec<u8> {
        let mut printer = Self { module, numbering, out: Vec::with_capacity(4096) };
        part(&mut printer);
        printer.out
    }

    #[inline]
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.extend_from_slice(text.as_ref());
        self
    }

    #[inline]
    pub fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.put(self.module.text(symbol))
    }

    /// A keyword and a space, if there is a keyword.
    pub fn keyword(&mut self, word: Option<Symbol>) -> &mut Self {
        match word.filter(|&word| !self.module.text(word).is_empty()) {
            Some(word) => self.symbol(word).put(" "),
            None => self,
        }
    }

    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            print(self.put_if(index > 0, ", "), item);
        }
    }

    pub fn escape(&mut self, byte: u8) {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        self.put([b'\\', digit(byte >> 4), digit(byte & 15)]);
    }

    pub fn quoted(&mut self, mut text: &[u8]) -> &mut Self {
        self.put("\"");
        let is_special = |byte| (byte == b'"') | (byte == b'\\') | !matches!(byte, b' '..=b'~');
        while let Some(at) = scan::position(text, is_special) {
            self.put(&text[..at]);
            match text[at] {
                b'\\' => drop(self.put("\\\\")),
                byte => self.escape(byte),
            }
            text = &text[at + 1..];
        }
        self.put(text).put("\"")
    }

    pub fn quoted_symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.quoted(self.module.text(symbol))
    }

    /// A name, in quotes if it needs them.
    #[inline]
    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
            && name.iter().fold(true, |plain, &byte| plain & IS_PLAIN[usize::from(byte)]);
        if is_plain { self.put(name) } else { self.quoted(name) }
    }
}
