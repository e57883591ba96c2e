//! Reads the inside of `[[#%format, NAME: == expression]]`, where every part is optional.

use num_bigint::BigInt;

use super::{Expression, Operator, Step};
use crate::Span;
use crate::cursor::Cursor;
use crate::format::Format;
use crate::problem::Problem;
use crate::variables::{VariableId, Variables, is_pseudo, take_name};

const MAX_NESTING: usize = 250;

#[derive(Debug)]
pub(crate) struct Block {
    /// As written.
    pub text: Span,
    pub format: Format,
    pub defines: Option<VariableId>,
    pub expression: Option<Expression>,
}

impl Block {
    pub fn uses(&self, variable: VariableId) -> bool {
        let mut steps = self.expression.iter().flat_map(|expression| &expression.0);
        steps.any(|step| matches!(step, Step::Variable(used, _) if *used == variable))
    }
}

/// The format that an expression takes from its variables. A conflict is an error only if the
/// block has no format of its own.
type Implied = Result<Option<Format>, Problem>;

fn fail<T>(at: Cursor<'_>, message: impl Into<String>) -> Result<T, Problem> {
    Err(Problem::at(at.offset, message))
}

/// `line` is absent on the command line. `is_legacy` is for `[[@LINE+1]]`, which has no `#`.
pub(crate) fn parse_block(
    text: Cursor<'_>,
    line: Option<usize>,
    is_legacy: bool,
    variables: &mut Variables,
) -> Result<Block, Problem> {
    let parser = Parser { cursor: text, line, is_legacy, variables, steps: Vec::new(), depth: 0 };
    parser.block().map_err(Problem::spaced)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    line: Option<usize>,
    is_legacy: bool,
    variables: &'a mut Variables,
    steps: Vec<Step>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn block(mut self) -> Result<Block, Problem> {
        let text = self.cursor.span();
        let call = self.cursor.position(b'(').unwrap_or(usize::MAX);
        let has_format = self.cursor.position(b',').is_some_and(|comma| comma < call);
        let (explicit, precision) = match has_format.then(|| self.cursor.take_through(b',')) {
            Some(Some(text)) => parse_format(text)?,
            _ => (None, 0),
        };
        let name = self.cursor.take_through(b':');
        self.cursor.skip_blanks();
        let has_constraint = self.cursor.eat("==");
        self.cursor.skip_blanks();
        self.cursor.trim_end();
        let implied = match (self.cursor.is_empty(), has_constraint) {
            (true, true) => {
                return fail(self.cursor, "empty numeric expression should not have a constraint");
            }
            (true, false) => Ok(None),
            (false, _) => self.chain(b"", !has_constraint)?,
        };
        let format = if explicit.is_some() { explicit } else { implied? };
        let format = format.unwrap_or(Format { precision, ..Format::UNSIGNED });
        let defines = name.map(|name| self.define(name, format)).transpose()?;
        let expression = (!self.steps.is_empty()).then_some(Expression(self.steps));
        Ok(Block { text, format, defines, expression })
    }

    fn define(&mut self, mut text: Cursor<'_>, format: Format) -> Result<VariableId, Problem> {
        text.skip_blanks();
        let name = take_name(&mut text)?;
        if is_pseudo(name) {
            return fail(name, "definition of pseudo numeric variable unsupported");
        }
        let (id, variable) = self.variables.intern(name);
        if variable.is_string {
            return fail(
                name,
                format!("string variable with name '{}' already exists", name.show()),
            );
        }
        text.skip_blanks();
        if !text.is_empty() {
            return fail(text, "unexpected characters after numeric variable name");
        }
        match variable.format {
            None => (variable.format, variable.defined_on) = (Some(format), self.line),
            Some(earlier) if earlier == format => {}
            Some(_) => return fail(text, "format different from previous variable definition"),
        }
        Ok(id)
    }

    /// Operands joined by `+` and `-`, up to the end or one of `closers`.
    fn chain(&mut self, closers: &[u8], may_be_constraint: bool) -> Result<Implied, Problem> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("expression is nested more than {MAX_NESTING} deep");
            return Err(Problem::at(self.cursor.offset, message).past_limit());
        }
        let start = self.cursor;
        let mut implied = self.operand(may_be_constraint)?;
        loop {
            let left = self.since(start);
            self.cursor.skip_blanks();
            let operator = match self.cursor.peek() {
                None => break,
                Some(byte) if closers.contains(&byte) => break,
                Some(b'+') => Operator::Add,
                Some(b'-') => Operator::Subtract,
                Some(_) => {
                    let symbol = self.cursor.take(1);
                    return fail(symbol, format!("unsupported operation '{}'", symbol.show()));
                }
            };
            self.cursor.take(1);
            self.expect_operand()?;
            let right_start = self.cursor;
            let right = if self.is_legacy { self.literal(false)? } else { self.operand(false)? };
            self.steps.push(Step::Apply(operator));
            implied = merge(self.since(start), (left, implied), (self.since(right_start), right));
            if self.is_legacy && !self.cursor.is_empty() {
                let rest = self.cursor.show();
                let message = format!("unexpected characters at end of expression '{rest}'");
                return fail(self.cursor, message);
            }
        }
        self.depth -= 1;
        Ok(implied)
    }

    fn since(&self, mut start: Cursor<'a>) -> Cursor<'a> {
        start.take(self.cursor.offset - start.offset)
    }

    fn expect_operand(&mut self) -> Result<(), Problem> {
        self.cursor.skip_blanks();
        match self.cursor.is_empty() {
            true => fail(self.cursor, "missing operand in expression"),
            false => Ok(()),
        }
    }

    fn operand(&mut self, may_be_constraint: bool) -> Result<Implied, Problem> {
        if self.cursor.eat("(") {
            self.expect_operand()?;
            let implied = self.chain(b")", false)?;
            return match self.cursor.eat(")") {
                true => Ok(implied),
                false => fail(self.cursor, "missing ')' at end of nested expression"),
            };
        }
        let Ok(name) = take_name(&mut self.cursor) else {
            return self.literal(may_be_constraint);
        };
        let mut after = self.cursor;
        after.skip_blanks();
        match after.eat("(") {
            false => self.variable(name).map(|format| Ok(Some(format))),
            true if self.is_legacy => fail(name, "unexpected function call"),
            true => {
                self.cursor = after;
                self.call(name)
            }
        }
    }

    fn variable(&mut self, name: Cursor<'_>) -> Result<Format, Problem> {
        if is_pseudo(name) && name.rest != b"@LINE" {
            return fail(name, format!("invalid pseudo numeric variable '{}'", name.show()));
        }
        if let Some(line) = self.line.filter(|_| is_pseudo(name)) {
            self.steps.push(Step::Constant(line.into()));
            return Ok(Format::UNSIGNED);
        }
        let (id, variable) = self.variables.intern(name);
        if self.line.is_some() && variable.defined_on == self.line {
            let place = "defined earlier in the same CHECK directive";
            return fail(name, format!("numeric variable '{}' {place}", name.show()));
        }
        self.steps.push(Step::Variable(id, name.span()));
        Ok(*variable.format.get_or_insert(Format::UNSIGNED))
    }

    fn literal(&mut self, may_be_constraint: bool) -> Result<Implied, Problem> {
        let start = self.cursor;
        let is_negative = self.cursor.eat("-");
        let (marker, radix) = match self.cursor.rest {
            _ if self.is_legacy => (0, 10),
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (2, 8),
            [b'0', b'0'..=b'9', ..] => (1, 8),
            _ => (0, 10),
        };
        self.cursor.take(marker);
        let digits = self.cursor.take_while(|byte| char::from(byte).is_digit(radix));
        // LLVM reads the `0x` of `0x+1` as 0.
        let is_bare_marker = marker > 0 && digits.is_empty() && !self.cursor.is_empty();
        let digits = if is_bare_marker { b"0" } else { digits.rest };
        let Some(value) = BigInt::parse_bytes(digits, radix) else {
            let constraint = if may_be_constraint { "matching constraint or " } else { "" };
            return fail(start, format!("invalid {constraint}operand format"));
        };
        self.steps.push(Step::Constant(if is_negative { -value } else { value }));
        Ok(Ok(None))
    }

    /// Reads from after the opening parenthesis.
    fn call(&mut self, name: Cursor<'a>) -> Result<Implied, Problem> {
        let operator = match name.rest {
            b"add" => Operator::Add,
            b"sub" => Operator::Subtract,
            b"mul" => Operator::Multiply,
            b"div" => Operator::Divide,
            b"max" => Operator::Max,
            b"min" => Operator::Min,
            _ => return fail(name, format!("call to undefined function '{}'", name.show())),
        };
        let mut arguments = Vec::new();
        self.cursor.skip_blanks();
        while !matches!(self.cursor.peek(), None | Some(b')')) {
            if self.cursor.peek() == Some(b',') {
                return fail(self.cursor, "missing argument");
            }
            let start = self.cursor;
            let implied = self.chain(b",)", false)?;
            let mut text = self.since(start);
            text.trim_end();
            arguments.push((text, implied));
            if self.cursor.eat(",") {
                self.cursor.skip_blanks();
                if self.cursor.peek() == Some(b')') {
                    return fail(self.cursor, "missing argument");
                }
            }
        }
        if !self.cursor.eat(")") {
            return fail(self.cursor, "missing ')' at end of call expression");
        }
        self.steps.push(Step::Apply(operator));
        match <[_; 2]>::try_from(arguments) {
            Ok([left, right]) => Ok(merge(self.cursor, left, right)),
            Err(given) => fail(
                name,
                format!("function '{}' takes 2 arguments but {} given", name.show(), given.len()),
            ),
        }
    }
}

fn merge(whole: Cursor<'_>, left: (Cursor<'_>, Implied), right: (Cursor<'_>, Implied)) -> Implied {
    match (left.1?, right.1?) {
        (Some(first), Some(second)) if first != second => fail(
            whole,
            format!(
                "implicit format conflict between '{}' (%{}) and '{}' (%{}), need an explicit \
                 format specifier",
                left.0.show(),
                first.conversion,
                right.0.show(),
                second.conversion
            ),
        ),
        (first, second) => Ok(first.or(second)),
    }
}

/// The format, if it names a conversion, and the precision.
fn parse_format(mut text: Cursor<'_>) -> Result<(Option<Format>, u16), Problem> {
    const MALFORMED: &str = "invalid matching format specification in expression";
    text.skip_blanks();
    text.trim_end();
    if !text.eat("%") {
        return fail(text, MALFORMED);
    }
    let flag = text.offset;
    let has_0x = text.eat("#");
    let has_digits = matches!(text.rest, [b'.', b'0'..=b'9', ..]);
    let precision = if text.eat(".") { text.take_number() } else { Some(0) };
    let Some(precision) = precision else {
        let problem = Problem::at(text.offset, "invalid precision in format specifier");
        return Err(Problem { is_limit: has_digits, ..problem });
    };
    let format = match text.peek().map(char::from) {
        None => None,
        Some(conversion @ ('u' | 'd' | 'x' | 'X')) => {
            text.take(1);
            Some(Format { conversion, precision, has_0x })
        }
        Some(_) => return Err(Problem::at(text.offset, "invalid format specifier in expression")),
    };
    if has_0x && format.is_none_or(|format| format.radix() != 16) {
        return Err(Problem::at(flag, "alternate form only supported for hex values"));
    }
    text.skip_blanks();
    if text.is_empty() { Ok((format, precision)) } else { fail(text, MALFORMED) }
}
