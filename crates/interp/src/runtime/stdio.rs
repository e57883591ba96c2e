//! The output of `<stdio.h>`. Every stream but `stderr` is taken for `stdout`.

use corolit_tool::describe_io_error;

use super::format::Values;
use crate::machine::{Args, Machine};
use crate::stop::{Result, Stop};
use crate::value::Val;

/// The status of a program whose output is no longer read.
const CLOSED_PIPE: u8 = 141;

pub enum Stream {
    Output,
    Errors,
}

impl Machine<'_> {
    pub(super) fn print(&mut self, stream: Stream, text: &[u8]) -> Result {
        self.steps = self.steps.saturating_add(text.len() as u64);
        if let Stream::Errors = stream {
            self.runtime.errors.extend(text);
            return self.memory.check_room(self.runtime.errors.len() as u64);
        }
        if std::mem::take(&mut self.runtime.has_formatted_layout) {
            self.runtime.open_output.push(self.runtime.printed..self.runtime.printed + text.len());
        }
        self.runtime.printed += text.len();
        self.output.write_all(text).map_err(|error| match error.kind() {
            std::io::ErrorKind::BrokenPipe => Stop::Exit(CLOSED_PIPE),
            _ => Stop::Unable(format!("cannot write: {}", describe_io_error(&error))),
        })
    }

    /// The text of a function such as `printf` or `vprintf`, whose format is at `index`.
    fn formatted(&mut self, name: &str, args: Args, index: usize) -> Result<Vec<u8>> {
        let values = match name.starts_with('v') {
            true => Values::List(self.variadic_cursor(args.pointer(index + 1)?)?),
            false => Values::Given(args.from(index + 1)),
        };
        self.format(args.pointer(index)?, values)
    }

    pub(super) fn stdio(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let (text, stream) = match name {
            "printf" | "vprintf" => (self.formatted(name, args, 0)?, None),
            "fprintf" | "vfprintf" => (self.formatted(name, args, 1)?, Some(0)),
            "puts" => ([self.string(args.pointer(0)?)?, vec![b'\n']].concat(), None),
            "fputs" => (self.string(args.pointer(0)?)?, Some(1)),
            "putchar" => (vec![args.number(0)? as u8], None),
            "fputc" | "putc" => (vec![args.number(0)? as u8], Some(1)),
            "fwrite" => {
                let size = args.number(1)?.saturating_mul(args.number(2)?);
                (self.memory.read_text(args.pointer(0)?, size, None)?, Some(3))
            }
            "sprintf" | "vsprintf" | "snprintf" | "vsnprintf" => {
                let (room, format) =
                    if name.contains("sn") { (args.number(1)?, 2) } else { (!0, 1) };
                let text = self.formatted(name, args, format)?;
                if room > 0 {
                    let kept = &text[..text.len().min(room as usize - 1)];
                    self.memory.write_text(args.pointer(0)?, &[kept, &[0]].concat())?;
                }
                return Ok(Some(Val::int(text.len() as u64)));
            }
            _ => return Ok(None),
        };
        let stderr = self.module.find_global("stderr").map(|it| self.address_of(it).address);
        let stream = stream.map(|index| args.pointer(index)).transpose()?;
        let is_stderr = stream.is_some_and(|stream| Some(stream.address) == stderr);
        self.print(if is_stderr { Stream::Errors } else { Stream::Output }, &text)?;
        Ok(Some(match name {
            "fwrite" => Val::int(args.number(2)?),
            "putchar" | "fputc" | "putc" => Val::int(text[0]),
            "puts" | "fputs" => Val::int(text.len() as u64).opened(),
            _ => Val::int(text.len() as u64),
        }))
    }
}
