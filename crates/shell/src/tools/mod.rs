//! The small tools that tests call: LLVM's `not`, `count` and `split-file`, and the shell's own
//! `cat`, `diff`, `echo`, `mkdir` and `rm`.

pub(crate) mod cat;
pub mod count;
pub(crate) mod diff;
pub(crate) mod echo;
pub(crate) mod files;
pub mod not;
pub mod split_file;

use std::io::{self, ErrorKind};

use corolit_tool::{Invocation, Status, describe_io_error};

/// The status after writing output: a closed pipe is no error.
fn finish(invocation: &mut Invocation<'_>, written: io::Result<()>, status: Status) -> Status {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            invocation.fail(1, format_args!("cannot write: {}", describe_io_error(&error)))
        }
        _ => status,
    }
}
