//! `corolit verify`: does a module behave after a pipeline as it did before?
//!
//! `judge` picks trials. A `trial` runs both modules in the same `world`, which sees `event`s, and
//! in which the `driver` stands in for a missing `main`. `proofs` asks the prover, and `report` sums up both.

mod baseline;
mod callbacks;
mod conventions;
mod driver;
mod event;
mod invention;
mod judge;
mod pipeline;
mod proofs;
mod report;
mod trial;
mod world;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use corolit_shell::quote;
use corolit_tool::{Invocation, Status, describe_io_error, ignore_closed_pipe};

use crate::program::Input;
pub use baseline::Baseline;
use judge::{Bounds, judge};
use proofs::Proof;
pub use proofs::Splits;
use report::Report;
pub(crate) use {invention::Reading, world::World};

const SAME: Status = 0;
const DIFFERENT: Status = 1;
const FAILED: Status = 2;
const UNDECIDED: Status = 3;

/// Compare a module's behaviour before and after lowering
///
/// The exit status is 0 for the same, 1 for different, 2 for bad input or a failed pipeline, and 3
/// for undecided.
#[derive(Parser)]
#[command(after_help = "Examples:\n  corolit verify test/Coroutines/*.ll\n  \
                        corolit verify --opt build/bin/opt --passes 'default<O2>' task.ll\n  \
                        corolit verify --prove before.ll --against after.ll")]
pub struct Flags {
    /// The modules, as text, or `-` for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A pipeline to judge; may be repeated
    #[arg(long, value_name = "PIPELINE", default_values = ["default<O0>", "default<O2>"])]
    passes: Vec<String>,
    /// Run the pipelines with this program, and not with corolit's own passes
    #[arg(long, value_name = "PATH")]
    opt: Option<PathBuf>,
    /// Judge this module as the result, and run no pipeline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["passes", "opt"])]
    against: Option<PathBuf>,
    /// Take nothing but a proof of every coroutine for the same, and say where a proof stops
    #[arg(long)]
    prove: bool,
    /// Exit with 0, and not with 3, if the verdict is undecided
    #[arg(long)]
    only_differences: bool,
    #[command(flatten)]
    bounds: Bounds,
}

/// Runs corolit's `opt`, and shows each split that it makes to the [`Splits`]. It comes from
/// outside, since the oracle must not depend on the passes.
pub type OwnOpt = fn(&mut Invocation, Arc<Splits>) -> Status;

/// Runs the tool.
pub fn run(invocation: &mut Invocation, opt: OwnOpt) -> Status {
    let flags: Flags = match invocation.parse_llvm_flags(FAILED) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let mut statuses = Vec::new();
    for file in &flags.files {
        let source = match read_source(invocation, file, &flags) {
            Ok(source) => source,
            Err(message) => {
                statuses.push(complain(invocation, &message));
                continue;
            }
        };
        let count = if flags.against.is_some() { 1 } else { flags.passes.len() };
        for passes in &flags.passes[..count] {
            let judged = compare(invocation, &flags, file, &source, passes, opt);
            let (status, report) =
                judged.unwrap_or_else(|it| (complain(invocation, &it), String::new()));
            statuses.push(status);
            if let Err(error) = ignore_closed_pipe(invocation.stdout.write_all(report.as_bytes())) {
                return invocation
                    .fail(FAILED, format!("cannot write: {}", describe_io_error(&error)));
            }
        }
    }
    let worst = [DIFFERENT, FAILED, UNDECIDED].into_iter().find(|status| statuses.contains(status));
    worst.filter(|&status| status != UNDECIDED || !flags.only_differences).unwrap_or(SAME)
}

fn complain(invocation: &mut Invocation, message: &str) -> Status {
    let _ = writeln!(invocation.stderr, "{}", message.trim_end());
    FAILED
}

fn read_source(invocation: &mut Invocation, file: &Path, flags: &Flags) -> Result<Input, String> {
    let source = Input::read(invocation, file)?;
    match flags.bounds.function.as_ref().filter(|name| source.program().defined(name).is_none()) {
        Some(name) => Err(format!("{}: error: @{name} is not defined", source.name)),
        None => Ok(source),
    }
}

/// The status and the report for one result of one file.
fn compare(
    invocation: &mut Invocation,
    flags: &Flags,
    file: &Path,
    source: &Input,
    passes: &str,
    opt: OwnOpt,
) -> Result<(Status, String), String> {
    let word = |path: &Path| quote(&path.to_string_lossy()).into_owned();
    let splits = Arc::new(Splits::default());
    let (result, how) = match &flags.against {
        Some(path) => (Input::read(invocation, path)?, format!("--against={}", word(path))),
        None => {
            let failed = |cause| format!("{}: error: {passes} failed\n{cause}", source.name);
            let text = match &flags.opt {
                Some(other) => pipeline::spawn(invocation, other, passes, &source.text),
                None => pipeline::call(invocation, opt, &splits, passes, &source.text),
            };
            let result = text.and_then(|text| Input::parse("<result>", text)).map_err(failed)?;
            let opt = flags.opt.as_ref().map(|opt| format!(" --opt={}", word(opt)));
            (result, format!("--passes={}{}", quote(passes), opt.unwrap_or_default()))
        }
    };
    let (before, after) = (source.program(), result.program());
    let proofs = proofs::of_module(&before, &after, &splits);
    let proved =
        proofs.iter().filter(|(_, it)| matches!(it, Proof::Complete)).map(|it| it.0).collect();
    let report = Report {
        source: &before,
        subject: if flags.against.is_some() { &result.name } else { passes },
        command: &format!("corolit verify {} {how}", word(file)),
        proofs,
        judgement: judge(&before, &after, &flags.bounds, &proved, &invocation.cancellation),
        demands_proof: flags.prove,
    };
    Ok(report.render())
}
