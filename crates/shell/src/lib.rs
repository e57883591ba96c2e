//! The shell that runs RUN lines.
//!
//! [`parse`] turns a line into a [`List`] of pipelines, and a [`Shell`] runs it. In
//! [`Dialect::Lit`] a line gets the verdict that lit's internal shell gives it. corolit's own tools
//! run on the calling thread; any other program gets a process group, which ends with the shell.

mod builtins;
mod call;
mod expand;
mod glob;
mod negation;
mod parse;
mod pipeline;
mod prefork;
mod process;
mod programs;
mod redirect;
mod shell;
mod stage;
mod streams;
mod syntax;
pub mod tools;
mod transcript;

#[doc(hidden)]
pub use builtins::normalize;
pub use parse::{ParseError, parse, tokens};
pub use prefork::Prefork;
pub use programs::{Programs, find_program};
pub use shell::{Error, Exit, Failure, Options, Output, Shell, ShortReports, Supervisor};
pub use syntax::{
    Command, Connector, Dialect, Group, List, Pipeline, Redirect, RedirectKind, Token, Word, quote,
};
