//! The builtin `cat`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error, ignore_closed_pipe};

/// Print files
#[derive(Parser)]
struct Flags {
    /// Spell out bytes that do not print, as ^A and M-^?
    #[arg(short = 'v', long)]
    show_nonprinting: bool,
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
}

pub(crate) fn run(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_flags::<Flags>(1) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    for path in &flags.files {
        let is_stdin = path.as_os_str() == "-";
        let file = (!is_stdin).then(|| File::open(invocation.resolve(path))).transpose();
        let copied = file.and_then(|file| copy(invocation, file, flags.show_nonprinting));
        if let Err(error) = ignore_closed_pipe(copied) {
            let cause = describe_io_error(&error);
            return invocation.fail(1, format_args!("{}: {cause}", path.display()));
        }
    }
    0
}

fn copy(
    invocation: &mut Invocation<'_>,
    mut file: Option<File>,
    spell_out: bool,
) -> io::Result<()> {
    let mut chunk = [0; 16 << 10];
    while !invocation.cancellation.is_cancelled() {
        let count = match &mut file {
            Some(file) => file.read(&mut chunk)?,
            None => invocation.stdin.read(&mut chunk)?,
        };
        match &chunk[..count] {
            [] => break,
            bytes if spell_out => invocation.stdout.write_all(&spelled_out(bytes))?,
            bytes => invocation.stdout.write_all(bytes)?,
        }
    }
    Ok(())
}

fn spelled_out(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if byte >= 0x80 {
            text.extend(b"M-");
        }
        match byte & 0x7f {
            _ if matches!(byte, b'\t' | b'\n') => text.push(byte),
            control @ (..0x20 | 0x7f) => text.extend([b'^', control ^ 0x40]),
            printable => text.push(printable),
        }
    }
    text
}
