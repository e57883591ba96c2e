//! `count`: checks how many lines its input has.

use std::io::{self, BufRead, BufReader, Read};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// Fail unless standard input has this many lines
#[derive(Parser)]
#[command(after_help = "Example:\n  grep call out.ll | count 3")]
pub struct Flags {
    /// The number of newlines to expect
    lines: u64,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let expected = match invocation.parse_flags::<Flags>(2) {
        Ok(flags) => flags.lines,
        Err(status) => return status,
    };
    match count_lines(&mut invocation.stdin) {
        Ok(found) if found == expected => 0,
        Ok(found) => {
            let _ = writeln!(invocation.stderr, "Expected {expected} lines, got {found}.");
            1
        }
        Err(error) => {
            invocation.fail(3, format_args!("cannot read: {}", describe_io_error(&error)))
        }
    }
}

fn count_lines(input: impl Read) -> io::Result<u64> {
    let (mut input, mut lines) = (BufReader::new(input), 0);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return Ok(lines);
        }
        lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        let length = chunk.len();
        input.consume(length);
    }
}
