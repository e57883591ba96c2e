//! `cargo xtask fuzz`: generated programs, through the passes and the oracle.
//!
//! Every generated program is valid and can be judged, so anything but "the same" is a failure.
//! Only a pass's refusal, and a split that the prover cannot follow, are counted apart.

mod choices;
mod generate;
mod judge;
mod pipelines;
mod proofs;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use corolit_tool::{STACK_SIZE, replace_file};
use rayon::prelude::*;

use crate::workspace;
use choices::{Choices, shrink};
use judge::{Finding, Judge, Kind};

/// The other programs stay in memory, which is cheaper but tests neither printer nor tools.
const ONE_IN_AS_TEXT: u64 = 32;
/// A run in which more programs than this are refused has shown too little to pass.
const MAX_REFUSED_PERCENT: u64 = 2;
/// Nor does one pass in which fewer splits than this are proved.
const MIN_PROVED_PERCENT: u64 = 95;

/// Judge the passes on generated programs, and shrink each failure to a small test
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask fuzz --count 10000
  cargo xtask fuzz --passes 'sroa,inline' --seed 500
  cargo xtask fuzz --opt opt-22 --max-failures 10")]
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
    /// A pipeline to judge; may be repeated [default: default<O0>, default<O2>, and by the seed
    /// one pass alone and a shuffled pipeline]
    #[arg(long, value_name = "PIPELINE")]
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
    /// Write each failure as it was generated
    #[arg(long)]
    no_shrink: bool,
    /// Take a pass's refusal for a failure, and so shrink it
    #[arg(long)]
    no_refusals: bool,
    /// Take a proof that stops for a failure, if its reason has this text
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "")]
    no_unproved: Option<String>,
    /// Leave out the prover, which takes most of the time
    #[arg(long, conflicts_with = "no_unproved")]
    no_proofs: bool,
    /// How many faults to plant in each program, one at a time, to test the prover
    #[arg(long, value_name = "N", default_value_t = 6)]
    faults: usize,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// Keep to the debug build, which has more assertions and is many times slower
    #[arg(long)]
    debug: bool,
}

#[derive(Default)]
struct Tally {
    tried: AtomicU64,
    failed: AtomicU64,
    /// The seeds that met each cause.
    refused: Mutex<BTreeMap<String, Vec<u64>>>,
    proofs: proofs::Tally,
}

pub fn run(flags: &Flags) -> Result<bool> {
    let seeds = flags.seed..flags.seed.saturating_add(flags.count);
    if flags.print {
        seeds.for_each(|seed| print!("{}", generate::program(&mut Choices::seeded(seed))));
        return Ok(true);
    }
    if cfg!(debug_assertions) && !flags.debug {
        return run_optimised();
    }
    for passes in flags.passes.iter().filter(|_| flags.opt.is_none()) {
        corolit_passes::Pipeline::parse(passes)?;
    }
    let tally = Tally::default();
    let seeds = seeds.take_while(|_| tally.failed.load(Relaxed) < flags.max_failures);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(flags.jobs.unwrap_or(0));
    threads.stack_size(STACK_SIZE).build()?.install(|| {
        let attempt = |seed| try_seed(flags, seed, &tally).with_context(|| format!("seed {seed}"));
        seeds.par_bridge().try_for_each(attempt)
    })?;
    Ok(tally.report())
}

/// Runs the same command from a release build.
fn run_optimised() -> Result<bool> {
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["run", "--quiet", "--release", "--package=xtask", "--manifest-path"])
        .args([workspace::root().join("Cargo.toml"), "--".into()])
        .args(env::args_os().skip(1))
        .arg("--debug")
        .status()
        .context("cannot run cargo")?;
    anyhow::ensure!(matches!(status.code(), Some(0 | 1)), "the fuzzer ended with {status}");
    Ok(status.success())
}

fn try_seed(flags: &Flags, seed: u64, tally: &Tally) -> Result<()> {
    tally.tried.fetch_add(1, Relaxed);
    let mut choices = Choices::seeded(seed);
    let program = generate::program(&mut choices);
    let (judge, pipelines) = match &flags.opt {
        Some(opt) => (Judge::Tools(Some(opt)), pipelines::standard()),
        None if flags.no_proofs => (Judge::InterpreterAlone, pipelines::of(seed)),
        None if seed.is_multiple_of(ONE_IN_AS_TEXT) => (Judge::Tools(None), pipelines::of(seed)),
        None => (Judge::InMemory, pipelines::of(seed)),
    };
    let asked: Vec<_> = flags.passes.iter().map(|passes| vec![passes.clone()]).collect();
    let pipelines = if asked.is_empty() { &pipelines } else { &asked };
    let finding = judge.find(&program, pipelines, |obstacle| tally.proofs.add(seed, obstacle));
    let is_wanted =
        |report: &str| flags.no_unproved.as_ref().is_some_and(|text| report.contains(text));
    let finding = finding.filter(|it| it.kind != Kind::Unproved || is_wanted(&it.report));
    if finding.is_none() && flags.opt.is_none() && !flags.no_proofs {
        test_prover(flags, seed, &program, tally)?;
    }
    match finding {
        None => match &flags.clang {
            Some(clang) if generate::runs_natively(&program) => judge::natively(clang, &program),
            _ => Ok(()),
        },
        Some(Finding { kind: Kind::Refused, report, .. }) if !flags.no_refusals => {
            // What follows the cause names a function or an instruction.
            let cause = report.split(['%', '\n']).next().unwrap_or_default();
            let cause = cause.replace(|c: char| c.is_ascii_digit(), "");
            tally.refused.lock().expect("no thread panicked").entry(cause).or_default().push(seed);
            Ok(())
        }
        Some(finding) => {
            tally.failed.fetch_add(1, Relaxed);
            println!("seed {seed} fails under {}", finding.passes.join(","));
            let (program, finding) =
                if flags.no_shrink { (program, finding) } else { shrunk(judge, &choices, finding) };
            let path = save(&flags.out, seed, &finding, &program)?;
            println!("{}\nwritten to {}", finding.report.trim_end(), path.display());
            Ok(())
        }
    }
}

/// Fails the seed if the prover proves a fault that the interpreter finds.
fn test_prover(flags: &Flags, seed: u64, program: &str, tally: &Tally) -> Result<()> {
    let (passes, choices) = (pipelines::split_alone(seed), &mut Choices::seeded(!seed));
    let Some(false_proof) =
        proofs::plant_faults(program, &passes, flags.faults, choices, &tally.proofs)
    else {
        return Ok(());
    };
    tally.failed.fetch_add(1, Relaxed);
    let before = write(&flags.out, &format!("seed-{seed}.before"), program)?;
    let after = write(&flags.out, &format!("seed-{seed}.after"), &false_proof.result)?;
    println!(
        "seed {seed}: a fault that was planted after {passes} is proved\n{}",
        false_proof.story
    );
    println!("replay: corolit verify --prove {} --against {}", before.display(), after.display());
    Ok(())
}

/// A small program and a short pipeline that fail in the same way.
fn shrunk(judge: Judge, choices: &Choices, mut finding: Finding) -> (String, Finding) {
    let kind = finding.kind;
    let reason = if kind == Kind::Unproved { finding.report.lines().next() } else { None };
    let reason = reason.unwrap_or_default().to_owned();
    let again = |judge: Judge, program: &str, passes: &[String]| {
        let other = judge.find(program, &[vec![passes.join(",")]], |_| {});
        other.filter(|other| other.kind == kind && other.report.starts_with(&reason))
    };
    let attempt = |choices: &[u8]| {
        let mut choices = Choices::replaying(choices);
        again(judge, &generate::program(&mut choices), &finding.passes)?;
        Some(choices.made().to_vec())
    };
    let fewest = shrink(choices.made().to_vec(), attempt);
    let program = generate::program(&mut Choices::replaying(&fewest));
    for index in (0..finding.passes.len()).rev() {
        let fewer = [&finding.passes[..index], &finding.passes[index + 1..]].concat();
        if pipelines::is_optional(&finding.passes[index])
            && again(judge, &program, &fewer).is_some()
        {
            finding.passes = fewer;
        }
    }
    // Only the tools give line numbers.
    let told =
        [judge.with_tools(), judge].into_iter().find_map(|it| again(it, &program, &finding.passes));
    (program, told.unwrap_or(finding))
}

fn save(folder: &Path, seed: u64, finding: &Finding, program: &str) -> Result<PathBuf> {
    let passes = finding.passes.join(",");
    let prove = if finding.kind == Kind::Unproved { "--prove " } else { "" };
    let story = finding.report.lines().filter(|line| !line.trim_start().starts_with("replay:"));
    let story: String = story.map(|line| format!("; {line}\n")).collect();
    let test = format!("{story}; RUN: corolit verify {prove}--passes='{passes}' %s\n{program}");
    write(folder, &format!("seed-{seed}.ll"), &test)
}

fn write(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    std::fs::create_dir_all(folder)
        .and_then(|()| replace_file(&path, text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

impl Tally {
    /// Prints the counts, and returns whether the run passes.
    fn report(self) -> bool {
        let (tried, failed, mut refused) = (self.tried.into_inner(), self.failed.into_inner(), 0);
        for (cause, seeds) in self.refused.into_inner().expect("no thread panicked") {
            println!("{} refused, such as seed {}: {cause}", seeds.len(), seeds[0]);
            refused += seeds.len() as u64;
        }
        let proved_percent = self.proofs.report();
        println!("{tried} programs, {failed} failed, {refused} refused");
        failed == 0
            && proved_percent >= MIN_PROVED_PERCENT
            && refused <= (tried * MAX_REFUSED_PERCENT).div_ceil(100)
    }
}

#[test]
fn generated_programs_behave_the_same_once_lowered() {
    #[derive(clap::Parser)]
    struct Command {
        #[command(flatten)]
        flags: Flags,
    }
    let out = workspace::root().join("target/fuzz");
    let args = ["fuzz", "--debug", "--count=300", "--out", out.to_str().unwrap()];
    assert!(run(&<Command as clap::Parser>::parse_from(args).flags).unwrap());
}
