//! The values of variables during a run: filling them into patterns, and taking them from matches.

use std::borrow::Cow;
use std::sync::LazyLock;

use num_bigint::BigInt;

use crate::check::Check;
use crate::numeric::{Block, Fault, describe_fault};
use crate::pattern::{Capture, Part};
use crate::problem::Problem;
use crate::regex::{Piece, Regex};
use crate::variables::VariableId;
use crate::{CheckFile, Span};

static ANY_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(b".*", false, false).expect("this is a valid regex"));

pub(crate) struct Bindings<'a> {
    file: &'a CheckFile,
    strings: Vec<Option<&'a [u8]>>,
    numbers: Vec<Option<BigInt>>,
    /// The variables that have a value, so that leaving a scope need not visit the others.
    bound: Vec<VariableId>,
    /// Whether a variable with no value matches any text. After a failure, it may be the failed
    /// check that should have defined it.
    pub is_lenient: bool,
}

/// The text that a variable or an expression stands for, or else why it has none.
type Value<'a> = Result<Cow<'a, [u8]>, Vec<Problem>>;

/// The values at one moment, detached from the input.
pub(crate) type Snapshot = Vec<(VariableId, Option<Vec<u8>>, Option<BigInt>)>;

impl<'a> Bindings<'a> {
    /// Starts from the definitions on the command line.
    pub fn new(file: &'a CheckFile) -> Self {
        let count = file.patterns.variables.count();
        let (strings, numbers) = (vec![None; count], vec![None; count]);
        let mut bindings = Self { file, strings, numbers, bound: Vec::new(), is_lenient: false };
        for (variable, value) in &file.defines.strings {
            bindings.set_string(*variable, file.text(value.clone()));
        }
        for (variable, value) in &file.defines.numbers {
            bindings.set_number(*variable, Some(value.clone()));
        }
        bindings
    }

    pub fn snapshot(&self) -> Snapshot {
        let copy = |&id: &VariableId| {
            (id, self.strings[id.index()].map(<[u8]>::to_vec), self.numbers[id.index()].clone())
        };
        self.bound.iter().map(copy).collect()
    }

    pub fn restore(file: &'a CheckFile, snapshot: &'a Snapshot) -> Self {
        let mut bindings = Self { is_lenient: true, ..Self::new(file) };
        for (id, string, number) in snapshot {
            (bindings.strings[id.index()], bindings.numbers[id.index()]) =
                (string.as_deref(), number.clone());
        }
        bindings
    }

    #[inline]
    fn note_bound(&mut self, variable: VariableId) {
        if self.strings[variable.index()].is_none() && self.numbers[variable.index()].is_none() {
            self.bound.push(variable);
        }
    }

    fn set_string(&mut self, variable: VariableId, value: &'a [u8]) {
        self.note_bound(variable);
        self.strings[variable.index()] = Some(value);
    }

    fn set_number(&mut self, variable: VariableId, value: Option<BigInt>) {
        self.note_bound(variable);
        self.numbers[variable.index()] = value;
    }

    /// Drops the values of the variables that `check` defines, since it has not matched.
    pub fn forget_captures(&mut self, check: &Check) {
        for capture in self.file.parts(check).iter().filter_map(Part::capture) {
            let (Capture::String(id) | Capture::Number(id)) = capture;
            (self.strings[id.index()], self.numbers[id.index()]) = (None, None);
        }
    }

    pub fn forget_locals(&mut self) {
        self.bound.retain(|&id| {
            let is_global = self.file.patterns.variables[id].name.starts_with('$');
            if !is_global {
                (self.strings[id.index()], self.numbers[id.index()]) = (None, None);
            }
            is_global
        });
    }

    /// What a part that uses variables stands for now, with the place of its name or expression.
    pub fn substitute(&self, part: &Part) -> Option<(Span, Value<'a>)> {
        let (span, value) = match part {
            Part::Use { variable, name } => {
                let value = self.strings[variable.index()].map(Cow::Borrowed);
                (Span::from(*name), value.ok_or_else(|| vec![Fault::Undefined((*name).into())]))
            }
            Part::Computed { block, .. } => (block.text.clone(), self.compute(block)?),
            _ => return None,
        };
        let describe = |fault| describe_fault(fault, &self.file.source.text, span.clone());
        Some((span.clone(), value.map_err(|faults| faults.into_iter().map(describe).collect())))
    }

    fn compute(&self, block: &Block) -> Option<Result<Cow<'a, [u8]>, Vec<Fault>>> {
        let value = block.expression.as_ref()?.evaluate(|id| self.numbers[id.index()].as_ref());
        let write = |value| block.format.write(&value).ok_or_else(|| vec![Fault::Overflow]);
        Some(value.and_then(write).map(|text| Cow::Owned(text.into_bytes())))
    }

    /// Replaces `pieces` with those of `check`.
    pub fn resolve(&self, check: &Check, pieces: &mut Vec<Piece<'a>>) -> Result<(), Vec<Problem>> {
        let (file, mut problems) = (self.file, Vec::new());
        pieces.clear();
        if check.parts.is_empty() {
            pieces.push(Piece::Text(file.text(check.text).into()));
        }
        let parts = file.parts(check);
        for (index, part) in parts.iter().enumerate() {
            match *part {
                Part::Text(span) => pieces.push(Piece::Text(file.text(span).into())),
                Part::BackReference(group) => pieces.push(Piece::BackReference(group)),
                Part::Impossible => pieces.push(Piece::Impossible),
                Part::Regex { id, group_base, .. } => {
                    let regex = file.patterns.regex(id);
                    for program in &regex.programs {
                        pieces.push(Piece::Regex { program, group_base: group_base.into() });
                    }
                    // LLVM joins the parts into one regex, in which `{{{}}1` is a broken bound.
                    if regex.ends_in_brace && self.starts_with_digit(&parts[index + 1..]) {
                        pieces.push(Piece::Impossible);
                    }
                }
                Part::Use { variable, .. } if let Some(value) = self.strings[variable.index()] => {
                    pieces.push(Piece::Text(value.into()));
                }
                Part::Use { .. } | Part::Computed { .. } => match self.substitute(part) {
                    Some((_, Ok(value))) => pieces.push(self.piece_for(value, part, parts)),
                    Some((_, Err(_))) if self.is_lenient => {
                        pieces.push(Piece::Regex { program: &ANY_TEXT.programs[0], group_base: 0 });
                    }
                    Some((_, Err(found))) => problems.extend(found),
                    None => {}
                },
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// The piece for the `value` of `part`, which is one of `parts`.
    fn piece_for(&self, value: Cow<'a, [u8]>, part: &Part, parts: &[Part]) -> Piece<'a> {
        match part {
            Part::Computed { block, group }
                if block.defines.is_some() && self.file.patterns.refers_back(parts) =>
            {
                Piece::Group(value.into(), *group)
            }
            _ => Piece::Text(value),
        }
    }

    /// Whether `parts`, spelled as one regex, start with a digit.
    #[cold]
    fn starts_with_digit(&self, parts: &[Part]) -> bool {
        let first_byte = |part: &Part| match *part {
            _ if part.capture().is_some() => Some(b'('),
            Part::Text(span) => self.file.text(span).first().copied(),
            Part::Regex { id, .. } => {
                let regex = self.file.patterns.regex(id);
                Some(if regex.is_group { b'(' } else { regex.text[0] })
            }
            Part::Use { .. } | Part::Computed { .. } => {
                self.substitute(part)?.1.ok()?.first().copied()
            }
            Part::BackReference(_) | Part::Impossible => Some(b'\\'),
        };
        parts.iter().find_map(first_byte).is_some_and(|byte| byte.is_ascii_digit())
    }

    /// Takes the values that `check` captured from `text`, given the bounds of its pieces.
    pub fn bind(&mut self, check: &Check, text: &'a [u8], bounds: &[usize]) {
        for (capture, span) in captures(self.file, check, bounds) {
            match capture {
                Capture::String(variable) => self.set_string(variable, &text[span]),
                Capture::Number(variable) => {
                    let format = self.file.patterns.variables[variable].format;
                    self.set_number(variable, format.and_then(|format| format.read(&text[span])));
                }
            }
        }
    }
}

/// Each part of `check`, with the indices of its pieces.
pub(crate) fn parts_with_pieces<'a>(
    file: &'a CheckFile,
    check: &Check,
) -> impl Iterator<Item = (&'a Part, Span)> + use<'a> {
    file.parts(check).iter().scan(0, |next, part| {
        let first = std::mem::replace(next, *next + file.patterns.piece_count(part));
        Some((part, first..*next))
    })
}

/// The variables that `check` defines and what each matched, given the bounds of its pieces.
pub(crate) fn captures<'a>(
    file: &'a CheckFile,
    check: &Check,
    bounds: &'a [usize],
) -> impl Iterator<Item = (Capture, Span)> + use<'a> {
    parts_with_pieces(file, check).filter_map(|(part, pieces)| {
        Some((part.capture()?, bounds[pieces.start]..bounds[pieces.end]))
    })
}
