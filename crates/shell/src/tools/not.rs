//! `not`: runs a command and inverts its status. A crash is a failure unless it is expected.

use std::ffi::OsString;

use clap::Parser;
use corolit_tool::{Environment, Invocation, Status, describe_io_error};

use crate::negation::{LIMIT_IS_NO_FAILURE, LimitFile, Negation};
use crate::process::Launch;
use crate::{Exit, find_program};

/// Run a command, and succeed only if it fails
#[derive(Parser)]
#[command(after_help = "Example:\n  not opt -S broken.ll")]
pub struct Flags {
    /// Succeed only if a signal ends the command
    #[arg(long)]
    crash: bool,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

/// Runs the tool. The command uses the streams of the process.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let Flags { crash, command } = match invocation.parse_flags(1) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let (name, mut env) = (command[0].display(), invocation.env.clone());
    let search_path = env.get("PATH").unwrap_or("/usr/bin:/bin".as_ref());
    let Some(program) = find_program(&command[0], &invocation.cwd, search_path) else {
        return invocation.fail(1, format_args!("unable to find `{name}' in PATH"));
    };
    if crash {
        silence_crash_reports(&mut env);
    }
    let limit_file = LimitFile::announce(&mut env);
    let launch = Launch { program: &program, args: &command, cwd: &invocation.cwd, env: &env };
    match launch.run_attached() {
        Ok(_) if limit_file.is_some_and(|file| file.is_marked()) => {
            // The same goes for a `not` around this one.
            invocation.has_hit_limit = true;
            invocation.fail(1, LIMIT_IS_NO_FAILURE)
        }
        Ok(Exit::Signal(signal)) if !crash => {
            invocation.fail(1, format_args!("signal {signal} ended {name}"))
        }
        Ok(exit) => {
            let negation = if crash { Negation::NotCrash } else { Negation::Not };
            Status::from(!negation.is_met_by(exit))
        }
        Err(error) => {
            invocation.fail(1, format_args!("cannot run {name}: {}", describe_io_error(&error)))
        }
    }
}

/// Tells LLVM's tools not to spend time describing a crash that is expected.
pub(crate) fn silence_crash_reports(env: &mut Environment) {
    env.set("LLVM_DISABLE_CRASH_REPORT", "1");
    env.set("LLVM_DISABLE_SYMBOLIZATION", "1");
}
