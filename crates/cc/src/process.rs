//! Runs the compiler with the streams, the folder and the environment of an invocation.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Output};

use corolit_tool::{Invocation, Status};

fn command(invocation: &Invocation<'_>, words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(invocation.env.iter());
    if !invocation.cwd.as_os_str().is_empty() {
        command.current_dir(&invocation.cwd);
    }
    command
}

/// Lets a command do all that is left to do. Where it can, it takes the place of this process.
pub(crate) fn hand_over(invocation: &mut Invocation<'_>, words: &[OsString]) -> io::Result<Status> {
    if invocation.owns_process {
        return Err(command(invocation, words).exec());
    }
    run(invocation, words)
}

/// Runs a command on the user's streams.
pub(crate) fn run(invocation: &mut Invocation<'_>, words: &[OsString]) -> io::Result<Status> {
    let mut command = command(invocation, words);
    if invocation.owns_process {
        return command.status().map(status_of);
    }
    let mut input = tempfile::tempfile()?;
    io::copy(&mut invocation.stdin, &mut input)?;
    input.rewind()?;
    let output = command.stdin(input).output()?;
    let _ = invocation.stderr.write_all(&output.stderr);
    Ok(invocation.finish(&output.stdout, status_of(output.status)))
}

/// Runs a command that the user is not to notice. `None` unless it succeeds.
pub(crate) fn query(invocation: &Invocation<'_>, words: &[OsString]) -> Option<Output> {
    command(invocation, words).output().ok().filter(|output| output.status.success())
}

/// A death by a signal counts as it does in a shell.
fn status_of(exit: ExitStatus) -> Status {
    let code = exit.code().or(exit.signal().map(|signal| 128 + signal));
    code.and_then(|code| Status::try_from(code).ok()).unwrap_or(1)
}
