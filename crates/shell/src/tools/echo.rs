//! The builtin `echo`, with `-n`, `-e` and `-E`.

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
    echo(invocation, |arg| match arg {
        [b'-', flags @ ..] => !flags.is_empty() && flags.iter().all(|flag| b"neE".contains(flag)),
        _ => false,
    })
}

/// lit's own `echo`, which knows only `-n` and `-e`.
pub(crate) fn run_alone(invocation: &mut Invocation<'_>) -> Status {
    echo(invocation, |arg| matches!(arg, b"-n" | b"-e"))
}

fn echo(invocation: &mut Invocation<'_>, is_flags: fn(&[u8]) -> bool) -> Status {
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
    if escapes {
        text = unescape(&text);
    }
    text.extend(newline.then_some(b'\n'));
    invocation.finish(&text, 0)
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let (byte, rest) = match (first, rest) {
            (b'\\', [b'x', digits @ ..]) if digits.first().is_some_and(u8::is_ascii_hexdigit) => {
                number(digits, 16, 2)
            }
            (b'\\', [b'0', digits @ ..]) => number(digits, 8, 3),
            (b'\\', [b'1'..=b'7', ..]) => number(rest, 8, 3),
            (b'\\', [letter, after @ ..]) => match memchr::memchr(*letter, b"abefnrtv\\") {
                Some(index) => (b"\x07\x08\x1b\x0c\n\r\t\x0b\\"[index], after),
                None => (b'\\', rest),
            },
            _ => (*first, rest),
        };
        bytes.push(byte);
        text = rest;
    }
    bytes
}

/// The byte that up to `most` leading digits spell, and what follows them.
fn number(text: &[u8], radix: u32, most: usize) -> (u8, &[u8]) {
    let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (value as u8, &text[count..])
}
