//! `corolit run`, which also answers to `lli`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::Parser;
use corolit_tool::{Invocation, Status};

use crate::machine::{Abi, Limits, Machine};
use crate::memory::{Kind, Life};
use crate::program::Input;
use crate::stop::Stop;

const FAILED: Status = 1;
/// What a shell reports for `SIGABRT`.
const ABORTED: Status = 134;

/// Interpret a module from `main`, whether or not its coroutines have been split
///
/// The exit status is the program's. It is 134 after an abort or undefined behaviour, and 1 if the
/// module cannot be run.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  clang++ -std=c++20 -S -emit-llvm -Xclang -disable-llvm-passes \
                        -o - generator.cpp | corolit run"
)]
pub struct Flags {
    /// The module, as text, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The arguments of the program
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// The function to start from
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry_function: String,
    #[command(flatten)]
    limits: Limits,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    force_interpreter: Option<Option<String>>,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation) -> Status {
    let flags: Flags = match invocation.parse_llvm_flags(FAILED) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let input = match Input::read(invocation, &flags.file) {
        Ok(input) => input,
        Err(message) => {
            let _ = invocation.stderr.write_all(message.as_bytes());
            return FAILED;
        }
    };
    let program = input.program();
    let Some(main) = program.defined(&flags.entry_function) else {
        let cause = format!("{} does not define @{}", program.name, flags.entry_function);
        return invocation.fail(FAILED, cause);
    };
    let arguments = std::iter::once(&input.name).chain(&flags.arguments);
    let arguments: Vec<&[u8]> = arguments.map(String::as_bytes).collect();

    let mut output = BufWriter::new(&mut invocation.stdout);
    let mut machine = Machine::new(&program, flags.limits, &invocation.cancellation, &mut output);
    let outcome = machine.load_globals().and_then(|()| machine.run_main(Some(main), &arguments));
    invocation.has_hit_limit =
        matches!(outcome, Err(Stop::Unable(_) | Stop::OutOfSteps | Stop::StackOverflow));
    let mut errors = std::mem::take(&mut machine.runtime.errors);
    let outcome = match outcome {
        Ok(status) | Err(Stop::Exit(status)) => {
            errors.extend(leaks(&machine, &invocation.name).bytes());
            Ok(status)
        }
        Err(stop @ (Stop::Unable(_) | Stop::OutOfSteps)) => Err((FAILED, machine.explain(&stop))),
        Err(stop) => Err((ABORTED, machine.explain(&stop))),
    };
    let flushed = output.flush();
    drop(output);
    let _ = invocation.stderr.write_all(&errors);
    match outcome {
        Ok(status) => invocation.finish_writing(flushed, status),
        Err((status, cause)) => invocation.fail(status, cause),
    }
}

/// A warning for each place whose frames, or other heap memory, were never freed.
fn leaks(machine: &Machine, tool: &str) -> String {
    let frames = machine.coroutines.all.iter().filter(|coroutine| coroutine.abi == Abi::Switch);
    let frames: Vec<_> = frames.filter_map(|it| machine.memory.resolve(it.handle)).collect();
    let frames: rustc_hash::FxHashSet<u64> = frames
        .into_iter()
        .filter(|&(object, offset)| offset < machine.memory[object].size)
        .map(|(object, _)| machine.memory[object].base)
        .collect();
    let mut counts = std::collections::BTreeMap::new();
    for object in machine.memory.objects() {
        if let (Kind::Heap, Life::Live, Some(site)) = (object.kind, object.life, object.made_at) {
            let what = if frames.contains(&object.base) { "coroutine frame" } else { "block" };
            *counts.entry((site, what)).or_insert(0) += 1;
        }
    }
    let warning = |((site, what), count)| {
        let (plural, place) = (if count == 1 { "" } else { "s" }, machine.program.place(site));
        format!("{tool}: warning: leaked {count} {what}{plural}, allocated at {place}\n")
    };
    counts.into_iter().map(warning).collect()
}
