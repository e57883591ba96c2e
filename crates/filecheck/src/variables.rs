//! The names of variables. Each becomes an index once, so matching never hashes a name.

use rustc_hash::FxHashMap;

use crate::error::Problem;
use crate::numeric::Format;
use crate::source::Cursor;

pub(crate) type VariableId = usize;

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
    pub all: Vec<Variable>,
}

impl Variables {
    pub fn intern(&mut self, name: Cursor<'_>) -> (VariableId, &mut Variable) {
        let id = self.ids.get(name.rest).copied().unwrap_or_else(|| {
            self.ids.insert(name.rest.into(), self.all.len());
            let name = name.show().into_owned();
            self.all.push(Variable { name, is_string: false, format: None, defined_on: None });
            self.all.len() - 1
        });
        (id, &mut self.all[id])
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
pub(crate) fn take_name<'a>(cursor: &mut Cursor<'a>) -> Result<Cursor<'a>, Problem> {
    let mut after = *cursor;
    let role = match cursor.peek() {
        Some(b'$') => "global ",
        Some(b'@') => "pseudo ",
        _ => "",
    };
    after.take(usize::from(!role.is_empty()));
    match after.peek() {
        None => Err(Problem::at(after.offset, format!("empty {role}variable name")).spaced()),
        Some(b'_' | b'a'..=b'z' | b'A'..=b'Z') => {
            after.take_while(|byte| byte == b'_' || byte.is_ascii_alphanumeric());
            Ok(cursor.take(after.offset - cursor.offset))
        }
        Some(_) => Err(Problem::at(cursor.offset, "invalid variable name").spaced()),
    }
}

pub(crate) fn is_pseudo(name: Cursor<'_>) -> bool {
    name.peek() == Some(b'@')
}
