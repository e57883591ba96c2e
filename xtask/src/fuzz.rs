//! `cargo xtask fuzz`: generated coroutines, through each pipeline and the oracle.

mod choices;
mod generate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use corolit_passes::opt;
use corolit_tool::{Invocation, Status, Tool, ToolFn, Toolbox, replace_file};
use rayon::prelude::*;

use choices::{Choices, shrink};

/// The last lays frames out as LLVM does, but from values in registers.
const PIPELINES: [&str; 3] = [
    "default<O0>",
    "default<O2>",
    "coro-early,function(sroa),cgscc(coro-split),function(simplifycfg),coro-cleanup",
];

static TOOLS: &[Tool] = &[Tool::new("opt", opt::run, opt::Flags::command)];

/// Judge the passes on generated programs, and shrink each failure to a small test
#[derive(clap::Args)]
pub struct Flags {
    /// The seed of the first program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Stop after this many failures
    #[arg(long, default_value_t = 1)]
    max_failures: u64,
    /// A pipeline to judge; may be repeated
    #[arg(long, value_name = "PIPELINE", default_values = PIPELINES)]
    passes: Vec<String>,
    /// Judge this `opt`, and not corolit's
    #[arg(long, value_name = "PATH")]
    opt: Option<String>,
    /// Also build each program with this `clang++` (22 or later), and check the interpreter by it
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
    /// Where to write failures
    #[arg(long, value_name = "DIR", default_value = "target/fuzz")]
    out: PathBuf,
    /// Print the programs, and judge nothing
    #[arg(long)]
    print: bool,
}

pub fn run(flags: &Flags) -> Result<bool> {
    let seeds = flags.seed..flags.seed.saturating_add(flags.count);
    if flags.print {
        seeds.for_each(|seed| print!("{}", generate::program(&mut Choices::seeded(seed))));
        return Ok(true);
    }
    let (tried, failed) = (AtomicU64::new(0), AtomicU64::new(0));
    let seeds = seeds.take_while(|_| failed.load(Relaxed) < flags.max_failures);
    seeds.par_bridge().try_for_each(|seed| {
        tried.fetch_add(1, Relaxed);
        try_seed(flags, seed, &failed).with_context(|| format!("seed {seed}"))
    })?;
    println!("{tried:?} programs, {failed:?} failed");
    Ok(failed.into_inner() == 0)
}

fn try_seed(flags: &Flags, seed: u64, failed: &AtomicU64) -> Result<()> {
    let (mut choices, opt) = (Choices::seeded(seed), flags.opt.as_deref());
    let program = generate::program(&mut choices);
    let found = flags.passes.iter().find_map(|it| Some((it, judge(&program, it, opt)?)));
    let Some((passes, failure)) = found else {
        return flags.clang.as_ref().map_or(Ok(()), |clang| run_natively(clang, &program));
    };
    failed.fetch_add(1, Relaxed);
    println!("seed {seed} fails under {passes}; shrinking");
    let generate = |choices: &[u8]| generate::program(&mut Choices::replaying(choices));
    let is_alike = |other: Failure| other.status == failure.status;
    let still_fails = |it: &[u8]| judge(&generate(it), passes, opt).is_some_and(is_alike);
    let program = generate(&shrink(choices.made().to_vec(), still_fails));
    let report = judge(&program, passes, opt).unwrap_or(failure).report;
    let path = save(&flags.out, seed, passes, &report, &program)?;
    println!("{report}written to {}", path.display());
    Ok(())
}

struct Failure {
    /// That of `corolit verify`, unless it panicked.
    status: Option<Status>,
    report: String,
}

/// Anything but "the same" is a failure: every generated program is valid and can be judged.
fn judge(program: &str, passes: &str, opt: Option<&str>) -> Option<Failure> {
    let mut args = vec!["-", "--passes", passes];
    args.extend(opt.into_iter().flat_map(|opt| ["--opt", opt]));
    let (status, output, errors) = call(corolit_interp::verify::run, &args, program);
    (status != Some(0)).then(|| Failure { status, report: output + &errors })
}

fn call(tool: ToolFn, args: &[&str], input: &str) -> (Option<Status>, String, String) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let mut invocation = Invocation::new("fuzz", args);
    invocation.toolbox = Toolbox::new(TOOLS, None);
    invocation.cwd = std::env::current_dir().unwrap_or_default();
    std::env::vars_os().for_each(|(name, value)| invocation.env.set(name, value));
    invocation.stdin = Box::new(input.as_bytes());
    (invocation.stdout, invocation.stderr) = (Box::new(&mut output), Box::new(&mut errors));
    let status = catch_unwind(AssertUnwindSafe(move || tool(&mut invocation))).ok();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (status, text(&output), if status.is_some() { text(&errors) } else { "a panic\n".to_owned() })
}

fn save(folder: &Path, seed: u64, passes: &str, report: &str, program: &str) -> Result<PathBuf> {
    let path = folder.join(format!("seed-{seed}.ll"));
    let story = report.lines().filter(|line| !line.trim_start().starts_with("replay:"));
    let story: String = story.map(|line| format!("; {line}\n")).collect();
    let test = format!("{story}; RUN: corolit verify --passes='{passes}' %s\n{program}");
    std::fs::create_dir_all(folder)
        .and_then(|()| replace_file(&path, test.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Checks that the lowered program prints on this machine what the unsplit one does when interpreted.
fn run_natively(clang: &Path, program: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (source, binary) = (folder.path().join("lowered.ll"), folder.path().join("program"));
    std::fs::write(&source, call(opt::run, &["-S", "-passes=default<O0>"], program).1)?;
    let built = Command::new(clang).arg("-w").arg(&source).arg("-o").arg(&binary).status();
    ensure!(built.context("cannot run Clang")?.success(), "Clang rejects the lowered program");
    let (native, interpreted) =
        (Command::new(&binary).output()?, call(corolit_interp::run::run, &[], program).1);
    ensure!(
        native.status.success() && native.stdout == interpreted.as_bytes(),
        "the native run differs"
    );
    Ok(())
}

#[test]
fn generated_programs_behave_the_same_once_lowered() {
    for (seed, passes) in (0..300).zip(PIPELINES.iter().cycle()) {
        let program = generate::program(&mut Choices::seeded(seed));
        if let Some(failure) = judge(&program, passes, None) {
            panic!("{}shrink it with `cargo xtask fuzz --seed {seed} --count 1`", failure.report);
        }
    }
}
