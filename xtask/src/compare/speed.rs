//! Counts the instructions that C++ programs run, lowered by us and by Clang. Valgrind counts them,
//! so the figures do not depend on the machine's load.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::toolchain::{self, Toolchain, run, sources_in};

/// How many times Clang's instructions a program may take. Register allocation alone makes for this.
const TOLERANCE: f64 = 1.03;

/// The instructions that programs run, with our lowering and with Clang's
#[derive(clap::Args)]
pub struct Flags {
    /// C++ programs [default: those in utils/speed]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    toolchain: toolchain::Flags,
}

struct Measurement {
    output: String,
    instructions: u64,
}

pub fn compare(llvm: &Path, flags: &Flags) -> Result<bool> {
    let tools = Toolchain::new(llvm, &flags.toolchain)?;
    let mut sources = flags.sources.clone();
    if sources.is_empty() {
        sources = sources_in("utils/speed")?;
    }
    let count =
        |source: &PathBuf| count_both(&tools, source).with_context(|| source.display().to_string());
    let counts = sources.par_iter().map(count).collect::<Result<Vec<_>>>()?;

    println!("| program | Clang | ours | ratio |\n| --- | --- | --- | --- |");
    let mut ratios = Vec::new();
    for (source, [theirs, ours]) in sources.iter().zip(counts) {
        let name = source.file_stem().unwrap_or_default().display();
        let ratio = ours as f64 / theirs as f64;
        println!("| {name} | {theirs} | {ours} | {ratio:.2} |");
        ratios.push(ratio);
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("| geometric mean | | | {mean:.2} |");
    Ok(ratios.iter().all(|&ratio| ratio <= TOLERANCE))
}

/// Clang's count, and then ours.
fn count_both(tools: &Toolchain, source: &Path) -> Result<[u64; 2]> {
    let folder = tempfile::tempdir()?;
    let [alone, emitted, lowered, ours] =
        ["alone", "in.ll", "out.ll", "ours"].map(|it| folder.path().join(it));
    run(tools.llvm("clang++").args(["-std=c++20", "-O2"]).arg(source).arg("-o").arg(&alone))?;
    tools.emit(source, &["-O2"], &emitted)?;
    fs::write(&lowered, tools.lower(&emitted, "-O2")?)?;
    run(tools.llvm("clang++").arg("-O2").arg(&lowered).arg("-o").arg(&ours))?;

    let (theirs, ours) = (measure(&alone)?, measure(&ours)?);
    ensure!(theirs.output == ours.output, "it prints something else when we lower it");
    Ok([theirs.instructions, ours.instructions])
}

/// Counts from the start of `main` to its end.
fn measure(program: &Path) -> Result<Measurement> {
    let profile = program.with_extension("callgrind");
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--toggle-collect=main"]);
    let output =
        run(valgrind.arg(format!("--callgrind-out-file={}", profile.display())).arg(program))?;
    let profile = fs::read_to_string(profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("totals: "));
    Ok(Measurement { output, instructions: total.context("valgrind gives no count")?.parse()? })
}
