//! The calling convention of corolit's tools.
//!
//! A tool is a function of an [`Invocation`], which holds all that a process would get from the
//! operating system. So the same tool runs as a program, or on a thread of the test runner.

mod cancel;
mod environment;
mod files;
mod flags;
mod invocation;
mod llvm_flags;
mod text;
mod toolbox;

pub use cancel::Cancellation;
pub use environment::Environment;
pub use files::{
    describe_io_error, ignore_closed_pipe, open_for_writing, replace_file, replace_file_with,
};
pub use invocation::{Invocation, Status, Terminals};
pub use llvm_flags::{Argument, Arity, expand_response_files, llvm_arguments, split_words};
pub use text::{encode_like, escape_bytes, escape_os, to_utf8, unescape_bytes, unescape_os};
pub use toolbox::{Tool, ToolFn, Toolbox};

/// The stack that a thread needs to run any tool. Limits on nesting are set to fit within it.
pub const STACK_SIZE: usize = 64 << 20;

/// Names a file to which a tool in its own process writes if it [has hit a limit]. An exit status
/// could not say so through a script or a wrapper.
///
/// [has hit a limit]: Invocation::has_hit_limit
pub const LIMIT_FILE_VARIABLE: &str = "COROLIT_LIMIT_FILE";
