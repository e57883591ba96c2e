//! Runs the compiler with the streams, the folder and the environment of an invocation.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Output, Stdio};

use corolit_tool::{Invocation, Status};

/// What a program that has ended gives.
pub(crate) struct Finished {
    pub status: Status,
    pub stdout: Vec<u8>,
}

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
    let Finished { status, stdout } = run(invocation, words)?;
    Ok(invocation.finish(&stdout, status))
}

/// Runs a command for its output. It reads the user's input, and its diagnostics go to the user.
pub(crate) fn run(invocation: &mut Invocation<'_>, words: &[OsString]) -> io::Result<Finished> {
    let mut command = command(invocation, words);
    let output = if invocation.owns_process {
        command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output()?
    } else {
        let mut input = tempfile::tempfile()?;
        io::copy(&mut invocation.stdin, &mut input)?;
        io::Seek::rewind(&mut input)?;
        command.stdin(input).output()?
    };
    let _ = invocation.stderr.write_all(&output.stderr);
    Ok(Finished { status: status_of(output.status), stdout: output.stdout })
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
