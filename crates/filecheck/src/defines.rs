//! Variables from the command line. They are written out as a snippet of source, so that
//! diagnostics can point into them.

use num_bigint::BigInt;

use crate::Span;
use crate::cursor::Cursor;
use crate::numeric::{describe_fault, parse_block};
use crate::problem::Problem;
use crate::source::Source;
use crate::variables::{VariableId, Variables, is_pseudo, take_name};

#[derive(Debug, Default)]
pub(crate) struct Defines {
    pub strings: Vec<(VariableId, Span)>,
    pub numbers: Vec<(VariableId, BigInt)>,
}

/// Appends the definitions to `source`, and returns where each one is.
pub(crate) fn append(source: &mut Source, definitions: &[Vec<u8>]) -> Vec<Span> {
    if definitions.is_empty() {
        return Vec::new();
    }
    let (mut text, mut spans) = (Vec::new(), Vec::new());
    for (number, definition) in (1..).zip(definitions) {
        text.extend(format!("Global define #{number}: ").bytes());
        let mut start = text.len();
        text.extend(definition);
        let mut end = text.len();
        if let [b'#', ..] = definition[..]
            && let Some(equals) = memchr::memchr(b'=', definition)
        {
            text.extend(b" (parsed as: [[");
            start = text.len();
            text.extend(definition);
            text[start + equals] = b':';
            end = text.len();
            text.extend(b"]])");
        }
        spans.push(start..end);
        text.push(b'\n');
    }
    let base = source.append("Global defines", &text);
    spans.into_iter().map(|span| base + span.start..base + span.end).collect()
}

impl Defines {
    /// Reads every definition, and reports the mistakes in all of them.
    pub fn parse(text: &[u8], spans: &[Span], names: &mut Variables) -> Result<Self, Vec<Problem>> {
        let (mut defines, mut problems) = (Self::default(), Vec::new());
        for span in spans {
            let mut definition = Cursor::new(text, span.clone());
            let result = match definition.eat("#") {
                true => defines.number(text, definition, names),
                false => defines.string(definition, names).map_err(|problem| vec![problem]),
            };
            problems.extend(result.err().into_iter().flatten().map(Problem::spaced));
        }
        if problems.is_empty() { Ok(defines) } else { Err(problems) }
    }

    fn string(&mut self, mut value: Cursor<'_>, names: &mut Variables) -> Result<(), Problem> {
        let written = value.take_through(b'=').ok_or_else(|| missing_equals(value))?;
        let mut rest = written;
        let name = take_name(&mut rest)?;
        if is_pseudo(name) || !rest.is_empty() {
            let message =
                format!("invalid name in string variable definition '{}'", written.show());
            return Err(Problem::at(written.offset, message));
        }
        let variable = names.define_string(name)?;
        // The first definition of a string stands.
        if self.strings.iter().all(|(earlier, _)| *earlier != variable) {
            self.strings.push((variable, value.span()));
        }
        Ok(())
    }

    fn number(
        &mut self,
        text: &[u8],
        definition: Cursor<'_>,
        names: &mut Variables,
    ) -> Result<(), Vec<Problem>> {
        let block = parse_block(definition, None, false, names).map_err(|problem| vec![problem])?;
        let variable = block.defines.ok_or_else(|| vec![missing_equals(definition)])?;
        let missing = || vec![Problem::at(definition.span().end, "missing operand in expression")];
        let value_of = |id| self.numbers.iter().rfind(|(known, _)| *known == id).map(|it| &it.1);
        let value = block.expression.ok_or_else(missing)?.evaluate(value_of).map_err(|faults| {
            let describe = |fault| describe_fault(fault, text, definition.span());
            faults.into_iter().map(describe).collect::<Vec<_>>()
        })?;
        self.numbers.push((variable, value));
        Ok(())
    }
}

fn missing_equals(definition: Cursor<'_>) -> Problem {
    Problem::at(definition.offset, "missing equal sign in global definition")
}
