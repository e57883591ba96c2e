//! Programs print the same through `default<O2>` as without it, under varied flags. They are the
//! project's C++ programs, and random C programs from Csmith.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::toolchain::{self, Outcome, Toolchain, run, sources_in, summarize};

/// Flags for both Clang's front end and its back end.
const VARIANTS: &[&str] = &[
    "-O2",
    "-O2 -march=native -g",
    "-O2 -ffast-math",
    "-O2 -fstack-protector-all -fstack-clash-protection",
    "-O2 -fPIC -fsemantic-interposition",
    "-O1 -fsanitize=address",
    "-O2 -fsanitize=undefined",
    "-O2 -fsanitize=thread",
    "-Os -fno-builtin -fno-delete-null-pointer-checks",
    "-O2 -finstrument-functions -fno-omit-frame-pointer",
];

/// Where distributions put `csmith.h`.
const CSMITH_HEADERS: &str = "-I/usr/include/csmith";

/// A random program may loop for ever. Ours gets more time, so that a busy machine fails nothing.
const SECONDS_ALONE: &str = "2";
const SECONDS_LOWERED: &str = "60";

/// What programs print with and without our default<O2>
#[derive(clap::Args)]
pub struct Flags {
    /// C++ programs, each run under every set of flags [default: the project's]
    sources: Vec<PathBuf>,
    /// Run this many programs from Csmith instead, each under one set of flags
    #[arg(long, value_name = "COUNT", conflicts_with = "sources")]
    csmith: Option<usize>,
    /// The seed of Csmith's first program
    #[arg(long, default_value_t = 1)]
    seed: usize,
    #[command(flatten)]
    toolchain: toolchain::Flags,
}

pub fn compare(llvm: &Path, flags: &Flags) -> Result<bool> {
    let tools = Toolchain::new(llvm, &flags.toolchain)?;
    if let Some(count) = flags.csmith {
        let judge = |seed: usize| {
            let variant = VARIANTS[seed % VARIANTS.len()];
            Outcome::of(format!("seed {seed} {variant}"), check_random(&tools, seed, variant))
        };
        let seeds = flags.seed..flags.seed + count;
        return summarize("csmith", &seeds.into_par_iter().map(judge).collect::<Vec<_>>());
    }
    let mut sources = flags.sources.clone();
    if sources.is_empty() {
        sources = [sources_in("test/Programs/Inputs")?, sources_in("crates/interp/tests/library")?]
            .concat();
    }
    let cases: Vec<_> =
        sources.iter().flat_map(|it| VARIANTS.iter().map(move |variant| (it, variant))).collect();
    let judge = |(source, variant): (&PathBuf, &&str)| {
        let outcome = check(&tools, source, variant, SECONDS_LOWERED);
        Outcome::of(format!("{} {variant}", source.display()), outcome)
    };
    summarize("programs", &cases.into_par_iter().map(judge).collect::<Vec<_>>())
}

fn check_random(tools: &Toolchain, seed: usize, variant: &str) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let mut csmith = Command::new("csmith");
    let program = run(csmith.args(["--seed", &seed.to_string()]).current_dir(folder.path()))?;
    let source = folder.path().join("random.c");
    fs::write(&source, program)?;
    check(tools, &source, &format!("{variant} {CSMITH_HEADERS}"), SECONDS_ALONE)
}

fn check(tools: &Toolchain, source: &Path, flags: &str, seconds_alone: &str) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let [input, lowered, program] = ["in.ll", "out.ll", "program"].map(|it| folder.path().join(it));
    let flags: Vec<&str> = flags.split(' ').collect();
    let output_of = |module: &Path, seconds: &str| {
        run(tools
            .llvm("clang++")
            .args(&flags)
            .args(["-w", "-pthread", "-o"])
            .arg(&program)
            .arg(module))?;
        run(Command::new("timeout").arg(seconds).arg(&program).env("ASAN_OPTIONS", "symbolize=0"))
    };
    tools.emit(source, &flags, &input)?;
    let Ok(expected) = output_of(&input, seconds_alone) else { return Ok(Outcome::Skipped) };
    fs::write(&lowered, tools.lower(&input, "-O2")?)?;
    ensure!(output_of(&lowered, SECONDS_LOWERED)? == expected, "it prints something else");
    Ok(Outcome::Passed)
}
