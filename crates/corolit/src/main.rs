//! The `corolit` program: turns the state of the process into an `Invocation`, and runs the tool
//! that its name or its first argument asks for.

mod completions;
mod links;
mod tools;
mod verify;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs, thread};

use corolit_tool::{Invocation, LIMIT_FILE_VARIABLE, STACK_SIZE, Status, Toolbox};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The main thread's stack is whatever `ulimit` says, and the limits on nesting need more.
    match thread::Builder::new().stack_size(STACK_SIZE).spawn(run) {
        Ok(tool) => tool.join().map_or(ExitCode::from(101), ExitCode::from),
        Err(error) => {
            eprintln!("corolit: error: cannot start a thread: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Status {
    let mut args = env::args_os();
    let program = PathBuf::from(args.next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default().to_string_lossy();

    let mut invocation = Invocation::new(&name, args);
    invocation.cwd = env::current_dir().unwrap_or_default();
    invocation.env = env::vars_os().collect();
    invocation.terminals.stdin = io::stdin().is_terminal();
    invocation.terminals.stdout = io::stdout().is_terminal();
    invocation.terminals.stderr = io::stderr().is_terminal();
    invocation.stdin = Box::new(io::stdin());
    invocation.stdout = Box::new(io::stdout());
    invocation.stderr = Box::new(io::stderr());
    invocation.owns_process = true;
    invocation.toolbox = Toolbox::new(tools::TOOLS, env::current_exe().ok());

    let status = invocation.toolbox.program(&name)(&mut invocation);
    if invocation.has_hit_limit
        && let Some(file) = invocation.env.get(LIMIT_FILE_VARIABLE)
    {
        let _ = fs::write(file, name.as_bytes());
    }
    // A tool that failed has said why, and its output is flushed as the process ends.
    if status == 0 { invocation.finish(b"", 0) } else { status }
}
