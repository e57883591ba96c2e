//! The builtin `echo`. In lit a pipeline gets the system's, and a lone command gets lit's own,
//! which has other flags and Python's escapes. Both are here.

use std::os::unix::ffi::OsStrExt;

use corolit_tool::{Invocation, Status};

use crate::{Command, Error, RedirectKind};

/// Refuses what lit refuses of an `echo` outside a pipeline, so that verdicts agree.
pub(crate) fn check_alone(command: &Command) -> Result<(), Error> {
    let is_stdout = |kind| matches!(kind, RedirectKind::Write | RedirectKind::Append);
    if !command.redirects.iter().all(|to| to.descriptor.is_none() && is_stdout(to.kind)) {
        return Err(Error::Refused("'echo' can only be redirected with '>' or '>>'".into()));
    }
    match command.words.iter().find(|word| word.is_glob) {
        Some(word) => Err(Error::Broken(format!("'echo' cannot expand {word}: quote it"))),
        None => Ok(()),
    }
}

/// `echo` as a program would be, where flags combine, as in `-ne`.
pub(crate) fn run(invocation: &mut Invocation<'_>) -> Status {
    let is_flags = |arg: &[u8]| match arg {
        [b'-', flags @ ..] => !flags.is_empty() && flags.iter().all(|flag| b"neE".contains(flag)),
        _ => false,
    };
    echo(invocation, is_flags, unescape)
}

/// lit's own `echo`, which knows only `-n` and `-e`.
pub(crate) fn run_alone(invocation: &mut Invocation<'_>) -> Status {
    echo(invocation, |arg| matches!(arg, b"-n" | b"-e"), unescape_as_python)
}

fn echo(
    invocation: &mut Invocation<'_>,
    is_flags: fn(&[u8]) -> bool,
    unescape: fn(&[u8]) -> Vec<u8>,
) -> Status {
    let (mut newline, mut escapes) = (true, false);
    let mut args = invocation.args.iter().map(|arg| arg.as_bytes()).peekable();
    while let Some(flags) = args.next_if(|arg| is_flags(arg)) {
        for flag in &flags[1..] {
            match flag {
                b'n' => newline = false,
                _ => escapes = *flag == b'e',
            }
        }
    }
    let mut text = args.collect::<Vec<_>>().join(&b' ');
    text.extend(newline.then_some(b'\n'));
    invocation.finish(&if escapes { unescape(&text) } else { text }, 0)
}

/// An escape gives a byte, and `\c` ends the output.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (value, rest) = match text {
            [] | [b'\\', b'c', ..] => return bytes,
            [b'\\', b'e', rest @ ..] => (0x1b, rest),
            [b'\\', b'0', digits @ ..] => number(digits, 8, 3),
            [first, rest @ ..] => common_escape(text).unwrap_or((u32::from(*first), rest)),
        };
        bytes.push(value as u8);
        text = rest;
    }
}

/// An escape gives a character, in UTF-8. So does each plain byte, as if it were Latin-1.
fn unescape_as_python(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = String::with_capacity(text.len());
    loop {
        let (value, rest) = match text {
            [] => return decoded.into_bytes(),
            [b'\\', quote @ (b'\'' | b'"'), rest @ ..] => (u32::from(*quote), rest),
            [b'\\', b'u', digits @ ..] => number(digits, 16, 4),
            [b'\\', b'U', digits @ ..] => number(digits, 16, 8),
            [first, rest @ ..] => common_escape(text).unwrap_or((u32::from(*first), rest)),
        };
        decoded.push(char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER));
        text = rest;
    }
}

/// The value of the C escape that `text` starts with, and what follows it.
fn common_escape(text: &[u8]) -> Option<(u32, &[u8])> {
    match text.strip_prefix(b"\\")? {
        [b'x', digits @ ..] if digits.first()?.is_ascii_hexdigit() => Some(number(digits, 16, 2)),
        digits @ [b'0'..=b'7', ..] => Some(number(digits, 8, 3)),
        [letter, rest @ ..] => {
            let index = memchr::memchr(*letter, b"abfnrtv\\")?;
            Some((b"\x07\x08\x0c\n\r\t\x0b\\"[index].into(), rest))
        }
        [] => None,
    }
}

/// The number that up to `most` leading digits spell, and what follows them.
fn number(text: &[u8], radix: u32, most: usize) -> (u32, &[u8]) {
    let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (value, &text[count..])
}
