//! `<ctype.h>` in the "C" locale: its functions, and the tables that glibc's macros read.

use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::{Pointer, Val};

/// A function's name, its bit in the table, and its test.
type Class = (&'static str, u16, fn(&u8) -> bool);

const CLASSES: [Class; 12] = [
    ("isblank", 1 << 0, |byte| matches!(byte, b' ' | b'\t')),
    ("iscntrl", 1 << 1, u8::is_ascii_control),
    ("ispunct", 1 << 2, u8::is_ascii_punctuation),
    ("isalnum", 1 << 3, u8::is_ascii_alphanumeric),
    ("isupper", 1 << 8, u8::is_ascii_uppercase),
    ("islower", 1 << 9, u8::is_ascii_lowercase),
    ("isalpha", 1 << 10, u8::is_ascii_alphabetic),
    ("isdigit", 1 << 11, u8::is_ascii_digit),
    ("isxdigit", 1 << 12, u8::is_ascii_hexdigit),
    ("isspace", 1 << 13, is_space),
    ("isprint", 1 << 14, |byte| matches!(byte, b' '..=b'~')),
    ("isgraph", 1 << 15, u8::is_ascii_graphic),
];

/// A table has an entry for each `char`, signed or not.
const CHARACTERS: std::ops::Range<i32> = -128..256;

pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn classes(character: i32) -> i32 {
    let has = |(_, _, test): &&Class| u8::try_from(character).is_ok_and(|byte| test(&byte));
    CLASSES.iter().filter(has).map(|&(_, bit, _)| i32::from(bit)).sum()
}

fn lower(character: i32) -> i32 {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_lowercase().into())
}

fn upper(character: i32) -> i32 {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_uppercase().into())
}

impl Machine<'_> {
    pub(super) fn ctype(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let character = || args.number(0).map(|number| number as i32);
        Ok(Some(match name {
            "tolower" => Val::int(lower(character()?) as u32),
            "toupper" => Val::int(upper(character()?) as u32),
            "__ctype_b_loc" => self.table(name, 2, classes)?.into(),
            "__ctype_tolower_loc" => self.table(name, 4, lower)?.into(),
            "__ctype_toupper_loc" => self.table(name, 4, upper)?.into(),
            _ => match CLASSES.iter().find(|class| class.0 == name) {
                Some(&(_, bit, _)) => Val::int(classes(character()?) as u16 & bit),
                None => return Ok(None),
            },
        }))
    }

    /// A variable that points to the entry for 0, in a table whose entries have `size` bytes.
    fn table(&mut self, name: &str, size: usize, entry: fn(i32) -> i32) -> Result<Pointer> {
        self.variable(format!("*{name}"), self.pointer_size, |this, variable| {
            let entries = CHARACTERS.flat_map(|it| entry(it).to_le_bytes().into_iter().take(size));
            let table = this.allocate_text(&Vec::from_iter(entries))?;
            let zero = table.offset(u64::from(CHARACTERS.start.unsigned_abs()) * size as u64);
            this.store_pointer(variable, zero)
        })
    }
}
