//! A program like `corolit`, whose `opt` also has the example's pass.
//!
//! It brings its own `lit` and `FileCheck`, so that its suite runs every RUN line in process.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io, thread};

use clap::CommandFactory;
use corolit_lit::libtest;
use corolit_passes::opt;
use corolit_tool::{Invocation, STACK_SIZE, Status, Tool, Toolbox};

static TOOLS: &[Tool] = &[
    Tool::new("opt", run_opt, opt::Flags::command).linked(&["opt"], run_opt),
    Tool::new("lit", corolit_lit::run, corolit_lit::Flags::command),
    Tool::new("libtest", libtest::run, libtest::Flags::command),
    Tool::new("filecheck", corolit_filecheck::run, corolit_filecheck::command)
        .linked(&["FileCheck"], corolit_filecheck::run_as_link),
];

fn run_opt(invocation: &mut Invocation<'_>) -> Status {
    opt::run_with(invocation, &corolit_example::registry())
}

fn main() -> io::Result<ExitCode> {
    let tool = thread::Builder::new().stack_size(STACK_SIZE).spawn(run)?;
    Ok(tool.join().map_or(ExitCode::FAILURE, ExitCode::from))
}

fn run() -> Status {
    let mut args = env::args_os();
    let program = PathBuf::from(args.next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let mut invocation = Invocation::new(&name, args);
    invocation.cwd = env::current_dir().unwrap_or_default();
    invocation.env = env::vars_os().collect();
    invocation.stdin = Box::new(io::stdin());
    invocation.stdout = Box::new(io::stdout());
    invocation.stderr = Box::new(io::stderr());
    invocation.owns_process = true;
    invocation.toolbox = Toolbox::new(TOOLS, env::current_exe().ok());
    invocation.toolbox.program(&name)(&mut invocation)
}
