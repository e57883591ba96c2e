//! Numeric expressions. Arithmetic is exact.

mod parse;

use num_bigint::BigInt;

use crate::Span;
use crate::problem::Problem;
use crate::variables::VariableId;
pub(crate) use parse::{Block, parse_block};

/// A larger result is an overflow, so that repeated squaring cannot fill the memory.
const MAX_BITS: u64 = 1 << 16;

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
    TooManyBits,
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
                    (Some(right), Some(left)) => operator.apply(left, right).map_err(Some),
                    _ => Err(None),
                },
            };
            stack.push(result.map_err(|fault| faults.extend(fault)).ok());
        }
        stack.pop().flatten().ok_or(faults)
    }
}

impl Operator {
    fn apply(self, left: BigInt, right: BigInt) -> Result<BigInt, Fault> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left.checked_div(&right).ok_or(Fault::Overflow)?,
            Self::Max => left.max(right),
            Self::Min => left.min(right),
        };
        if result.bits() <= MAX_BITS { Ok(result) } else { Err(Fault::TooManyBits) }
    }
}

pub(crate) fn describe_fault(fault: Fault, text: &[u8], block: Span) -> Problem {
    match fault {
        Fault::Undefined(name) => {
            let message = format!("undefined variable: {}", text[name.clone()].escape_ascii());
            Problem::at(name.start, message)
        }
        Fault::Overflow => Problem::at(
            block.start,
            "unable to substitute variable or numeric expression: overflow error",
        ),
        Fault::TooManyBits => describe_fault(Fault::Overflow, text, block).past_limit(),
    }
}
