//! `cargo xtask compare`: holds our tools against a real LLVM's. Each comparison is a file in
//! `compare/`, and passes only if the two agree everywhere.

mod filecheck;
mod lit;
mod opt;
mod programs;
mod speed;
mod toolchain;
mod triples;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// The releases to look for, best first.
const RELEASES: [&str; 4] = ["-22", "-21", "-19", ""];

/// Compare a tool with LLVM's
#[derive(clap::Args)]
pub struct Flags {
    /// LLVM's tools folder [default: what llvm-config says]
    #[arg(long, value_name = "DIR", global = true)]
    llvm: Option<PathBuf>,
    #[command(subcommand)]
    comparison: Comparison,
}

#[derive(clap::Subcommand)]
enum Comparison {
    /// FileCheck's verdicts on random cases
    Filecheck {
        /// The seed of the cases
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// How many cases to try
        #[arg(long, default_value_t = 2000)]
        count: usize,
        /// Also mutate the tests in this folder
        tests: Option<PathBuf>,
    },
    Lit(lit::Flags),
    Opt(opt::Flags),
    Programs(programs::Flags),
    Speed(speed::Flags),
    Triples(triples::Flags),
}

pub fn run(flags: &Flags) -> Result<bool> {
    let llvm = llvm_folder(flags.llvm.as_deref())?;
    match &flags.comparison {
        Comparison::Filecheck { seed, count, tests } => {
            Ok(filecheck::compare(&llvm.join("FileCheck"), *seed, *count, tests.as_deref())?)
        }
        Comparison::Opt(flags) => opt::compare(&llvm, flags),
        Comparison::Programs(flags) => programs::compare(&llvm, flags),
        Comparison::Speed(flags) => speed::compare(&llvm, flags),
        Comparison::Triples(flags) => triples::compare(&llvm, flags),
        Comparison::Lit(flags) => lit::compare(&llvm, flags),
    }
}

/// The tools folder that was given, or else that of the best LLVM that is installed.
pub fn llvm_folder(given: Option<&Path>) -> Result<PathBuf> {
    let installed = |release| {
        let output = Command::new(format!("llvm-config{release}")).arg("--bindir").output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    };
    let folder = given.map(Path::to_owned).or_else(|| RELEASES.iter().find_map(installed));
    Ok(std::path::absolute(folder.context("no llvm-config is on PATH: pass --llvm DIR")?)?)
}
