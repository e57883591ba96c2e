//! The calling convention of corolit's tools.
//!
//! A tool is a function of an [`Invocation`], which holds all that a process would get from the
//! operating system. So the same tool runs as a program, or on a thread of the test runner.

mod cancel;
mod environment;
mod files;
mod flags;
mod invocation;
mod toolbox;

pub use cancel::Cancellation;
pub use environment::Environment;
pub use files::{describe_io_error, replace_file, replace_file_with};
pub use invocation::{Invocation, Status, Terminals};
pub use toolbox::{Tool, ToolFn, Toolbox};

/// The stack that a thread needs to run any tool. Limits on nesting are set to fit within it.
pub const STACK_SIZE: usize = 64 << 20;
