//! Numeric expressions, and the formats that numbers are matched in. Arithmetic is exact.

mod parse;

use num_bigint::{BigInt, Sign};

use crate::Span;
use crate::variables::VariableId;
pub(crate) use parse::{Block, parse_block};

/// A larger result is an overflow, so that repeated squaring cannot fill the memory.
const MAX_BITS: u64 = 1 << 16;

/// As in `%#.8x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// One of `u`, `d`, `x` and `X`.
    conversion: char,
    precision: u16,
    has_0x: bool,
}

impl Format {
    const UNSIGNED: Self = Self { conversion: 'u', precision: 0, has_0x: false };

    fn radix(self) -> u32 {
        if matches!(self.conversion, 'x' | 'X') { 16 } else { 10 }
    }

    fn base_prefix(self) -> &'static str {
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

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

#[derive(Debug)]
enum Step {
    Constant(BigInt),
    Variable(VariableId, Span),
    Apply(Operator),
}

/// An expression in postfix order, so that a long one needs no recursion.
#[derive(Debug, Default)]
pub(crate) struct Expression(Vec<Step>);

/// Why an expression has no value.
pub(crate) enum Fault {
    Undefined(Span),
    Overflow,
}

impl Expression {
    /// The value, or else every fault, from left to right.
    pub fn evaluate<'a>(
        &self,
        value_of: impl Fn(VariableId) -> Option<&'a BigInt>,
    ) -> Result<BigInt, Vec<Fault>> {
        let (mut stack, mut faults) = (Vec::new(), Vec::new());
        for step in &self.0 {
            let result = match step {
                Step::Constant(value) => Ok(value.clone()),
                Step::Variable(id, span) => {
                    value_of(*id).cloned().ok_or_else(|| Some(Fault::Undefined(span.clone())))
                }
                Step::Apply(operator) => match (stack.pop().flatten(), stack.pop().flatten()) {
                    (Some(right), Some(left)) => {
                        operator.apply(left, right).ok_or(Some(Fault::Overflow))
                    }
                    _ => Err(None),
                },
            };
            stack.push(result.map_err(|fault| faults.extend(fault)).ok());
        }
        stack.pop().flatten().ok_or(faults)
    }
}

impl Operator {
    fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left.checked_div(&right)?,
            Self::Max => left.max(right),
            Self::Min => left.min(right),
        };
        (result.bits() <= MAX_BITS).then_some(result)
    }
}
