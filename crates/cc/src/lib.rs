//! `corolit cc`: a compiler launcher. Clang emits IR, `opt` lowers its coroutines, and Clang
//! optimises the result and generates code.
//!
//! The launcher understands few of Clang's flags, and needs no more. It asks the driver what it
//! would run (`plan`), and runs that very command in two halves (`job`). So response files,
//! configuration files and the names of side outputs come out as without it.

mod compile;
mod job;
mod plan;
mod process;
mod scratch;

use std::ffi::OsString;

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

use plan::Plan;

/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: Status = 127;

/// Run a Clang command, with corolit lowering the coroutines
///
/// A command that does not compile one C++ file to an object goes to the compiler untouched.
#[derive(Parser)]
#[command(after_help = "Examples:\n  corolit cc clang++ -std=c++20 -O2 -c task.cpp\n  \
                        cmake -B build -DCMAKE_CXX_COMPILER_LAUNCHER='corolit;cc'")]
pub struct Flags {
    /// Fail on a split that is shown wrong, and warn of one that is not proved
    #[arg(long)]
    prove: bool,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Runs the tool. The exit status is the compiler's, or 1 for a split that is shown wrong.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let flags: Flags = match invocation.parse_flags(2) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let outcome = match Plan::ask(invocation, &flags.command) {
        Some(plan) => compile::run(invocation, &flags, &plan),
        None => process::hand_over(invocation, &flags.command),
    };
    outcome.unwrap_or_else(|error| {
        let (compiler, cause) = (flags.command[0].display(), describe_io_error(&error));
        invocation.fail(CANNOT_RUN, format_args!("cannot run '{compiler}': {cause}"))
    })
}
