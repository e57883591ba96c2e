//! The formats that numbers are matched in.

use num_bigint::{BigInt, Sign};

/// As in `%#.8x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// One of `u`, `d`, `x` and `X`.
    pub conversion: char,
    pub precision: u16,
    pub has_0x: bool,
}

impl Format {
    pub const UNSIGNED: Self = Self { conversion: 'u', precision: 0, has_0x: false };

    pub fn radix(self) -> u32 {
        if matches!(self.conversion, 'x' | 'X') { 16 } else { 10 }
    }

    pub fn base_prefix(self) -> &'static str {
        if self.has_0x { "0x" } else { "" }
    }

    /// The regex that matches any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            'd' => ("-?", ""),
            'x' => (self.base_prefix(), "a-f"),
            'X' => (self.base_prefix(), "A-F"),
            _ => ("", ""),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            count => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{count}}}"),
        }
    }

    /// The text of `value`, unless it is negative and the format has no sign.
    pub fn write(self, value: &BigInt) -> Option<String> {
        let sign = match value.sign() {
            Sign::Minus => (self.conversion == 'd').then_some("-")?,
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == 'X' {
            digits.make_ascii_uppercase();
        }
        let width = usize::from(self.precision);
        Some(format!("{sign}{}{digits:0>width$}", self.base_prefix()))
    }

    /// The value of text that this format matched.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        BigInt::parse_bytes(text.get(self.base_prefix().len()..)?, self.radix())
    }
}
