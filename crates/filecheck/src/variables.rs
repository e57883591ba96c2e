//! The names of variables. Each becomes an index once, so matching never hashes a name.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::cursor::Cursor;
use crate::format::Format;
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VariableId(u32);

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    /// Whether a string definition has been read.
    pub is_string: bool,
    /// Fixed by the first numeric definition or use.
    pub format: Option<Format>,
    /// The line of the numeric definition that introduced it.
    pub defined_on: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Variables {
    ids: FxHashMap<Box<[u8]>, VariableId>,
    all: Vec<Variable>,
}

impl Index<VariableId> for Variables {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.all[id.index()]
    }
}

impl Variables {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub fn intern(&mut self, name: Cursor<'_>) -> (VariableId, &mut Variable) {
        let id = self.ids.get(name.rest).copied().unwrap_or_else(|| self.add(name));
        (id, &mut self.all[id.index()])
    }

    fn add(&mut self, name: Cursor<'_>) -> VariableId {
        let id = VariableId(self.all.len() as u32);
        self.ids.insert(name.rest.into(), id);
        let name = name.show().into_owned();
        self.all.push(Variable { name, is_string: false, format: None, defined_on: None });
        id
    }

    pub fn define_string(&mut self, name: Cursor<'_>) -> Result<VariableId, Problem> {
        let (id, variable) = self.intern(name);
        if variable.format.is_some() {
            let message = format!("numeric variable with name '{}' already exists", name.show());
            return Err(Problem::at(name.offset, message));
        }
        variable.is_string = true;
        Ok(id)
    }
}

/// Takes a name, with its `$` or `@`. On failure the cursor stays where it was.
#[inline]
pub(crate) fn take_name<'a>(cursor: &mut Cursor<'a>) -> Result<Cursor<'a>, Problem> {
    match name_length(cursor.rest) {
        0 => Err(missing_name(*cursor)),
        length => Ok(cursor.take(length)),
    }
}

/// The length of the name that `text` starts with, or 0.
#[inline]
pub(crate) fn name_length(text: &[u8]) -> usize {
    const IS_NAME_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte == b'_' || byte.is_ascii_alphanumeric();
            byte += 1;
        }
        table
    };
    let sigil = usize::from(matches!(text, [b'$' | b'@', ..]));
    let word = text[sigil..].iter().take_while(|&&byte| IS_NAME_BYTE[usize::from(byte)]).count();
    if word == 0 || text[sigil].is_ascii_digit() { 0 } else { sigil + word }
}

#[cold]
fn missing_name(text: Cursor<'_>) -> Problem {
    let problem = match text.rest {
        b"" => Problem::at(text.offset, "empty variable name"),
        b"$" => Problem::at(text.offset + 1, "empty global variable name"),
        b"@" => Problem::at(text.offset + 1, "empty pseudo variable name"),
        _ => Problem::at(text.offset, "invalid variable name"),
    };
    problem.spaced()
}

pub(crate) fn is_pseudo(name: Cursor<'_>) -> bool {
    name.peek() == Some(b'@')
}
