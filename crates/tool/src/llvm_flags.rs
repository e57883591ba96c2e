//! Command lines as LLVM's tools read them.
//!
//! A flag has one dash or two, a switch may be given `=true` or `=false`, and `@FILE` stands for
//! the words of that file. [`llvm_arguments`] knows this grammar and no flag, so it serves both
//! the tools that describe their flags to clap, and FileCheck, which has a table.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::to_utf8;

/// Response files can name each other, so the total is limited, which also ends any cycle.
const MAX_RESPONSE_FILES: usize = 1000;

/// How a flag takes its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// `-flag`, `-flag=true` or `-flag=false`.
    Switch,
    /// `-flag=value` or `-flag value`.
    Value,
    /// `-flag` or `-flag=value`.
    OptionalValue,
    /// `-Dvalue`, where the flag is one letter.
    Prefix,
}

/// One item of a command line. `Flag` is whatever the tool knows a flag by.
#[derive(Debug, PartialEq, Eq)]
pub enum Argument<'a, Flag> {
    /// A word that is no flag.
    Positional(&'a OsStr),
    /// A switch, turned on or off.
    Switch(Flag, bool),
    /// A flag with its value.
    Value(Flag, &'a OsStr),
    /// A flag that is misused, and how, in the words that LLVM's tests match on.
    Misused(Flag, String),
    /// A word with a dash that names no flag.
    Unknown(&'a OsStr),
}

/// Reads `words`. `find` looks a flag up by its name, which has no dashes.
pub fn llvm_arguments<'a, Flag>(
    words: &'a [OsString],
    find: impl Fn(&str) -> Option<(Flag, Arity)>,
) -> Vec<Argument<'a, Flag>> {
    let mut arguments = Vec::with_capacity(words.len());
    let mut words = words.iter().map(OsString::as_os_str);
    while let Some(word) = words.next() {
        match word.as_bytes() {
            b"--" => arguments.extend(words.by_ref().map(Argument::Positional)),
            [b'-', _, ..] => arguments.push(read_flag(word, &mut words, &find)),
            _ => arguments.push(Argument::Positional(word)),
        }
    }
    arguments
}

fn read_flag<'a, Flag>(
    word: &'a OsStr,
    following: &mut impl Iterator<Item = &'a OsStr>,
    find: impl Fn(&str) -> Option<(Flag, Arity)>,
) -> Argument<'a, Flag> {
    let find = |name| find(str::from_utf8(name).ok()?);
    let text = word.as_bytes().strip_prefix(b"--").unwrap_or(&word.as_bytes()[1..]);
    let (name, value) = match text.iter().position(|&byte| byte == b'=') {
        Some(equals) => (&text[..equals], Some(OsStr::from_bytes(&text[equals + 1..]))),
        None => (text, None),
    };
    let with_value = |flag, value: Option<&'a OsStr>| match value {
        Some(value) => Argument::Value(flag, value),
        None => Argument::Misused(flag, "requires a value!".to_owned()),
    };
    match (find(name), value) {
        (Some((flag, Arity::Switch)), _) => read_switch(flag, value.unwrap_or_default()),
        (Some((flag, Arity::Value)), _) => with_value(flag, value.or_else(|| following.next())),
        (Some((flag, Arity::OptionalValue)), Some(value)) => Argument::Value(flag, value),
        (Some((flag, Arity::OptionalValue)), None) => Argument::Switch(flag, true),
        (Some((_, Arity::Prefix)) | None, _) => match find(&text[..1]) {
            Some((flag, Arity::Prefix)) => {
                with_value(flag, (text.len() > 1).then(|| OsStr::from_bytes(&text[1..])))
            }
            _ => Argument::Unknown(word),
        },
    }
}

fn read_switch<'a, Flag>(flag: Flag, value: &OsStr) -> Argument<'a, Flag> {
    match value.as_bytes() {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Argument::Switch(flag, true),
        b"0" | b"false" | b"False" | b"FALSE" => Argument::Switch(flag, false),
        _ => {
            let value = value.display();
            let cause = format!("'{value}' is invalid value for boolean argument! Try 0 or 1");
            Argument::Misused(flag, cause)
        }
    }
}

/// Replaces each `@FILE` by the words of the file. As in LLVM, a word stays as it is if there is no
/// such file, so that `@main` can be the value of a flag.
pub fn expand_response_files(words: Vec<OsString>, cwd: &Path) -> Result<Vec<OsString>, String> {
    let mut expanded = Vec::with_capacity(words.len());
    let mut pending = words;
    pending.reverse();
    let mut files_read = 0;
    while let Some(word) = pending.pop() {
        let path = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        let Some((path, Ok(contents))) = path.map(|path| (path, fs::read(cwd.join(path)))) else {
            expanded.push(word);
            continue;
        };
        files_read += 1;
        if files_read > MAX_RESPONSE_FILES {
            return Err(format!("recursive expansion of: '{}'", path.display()));
        }
        let text = to_utf8(contents);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        pending.extend(split_words(text).into_iter().rev());
    }
    Ok(expanded)
}

/// Splits at white space. Quotes group, and a backslash escapes even between quotes.
pub fn split_words(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            _ if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}
