//! Clang, LLVM's tools and corolit, as the comparisons of compiled code run them.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The corolit to judge [default: a debug build]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
}

pub struct Toolchain {
    llvm: PathBuf,
    corolit: PathBuf,
}

impl Toolchain {
    pub fn new(llvm: &Path, flags: &Flags) -> Result<Self> {
        ensure!(llvm.join("clang++").exists(), "{} has no clang++", llvm.display());
        let corolit = flags.binary.clone().map_or_else(|| workspace::build(false), Ok)?;
        Ok(Self { llvm: llvm.to_owned(), corolit })
    }

    /// One of LLVM's programs.
    pub fn llvm(&self, name: &str) -> Command {
        let mut command = Command::new(self.llvm.join(name));
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
    }

    /// Writes the IR of a C or C++ file, before any pass.
    pub fn emit(&self, source: &Path, flags: &[impl AsRef<OsStr>], output: &Path) -> Result<()> {
        let is_c = source.extension().is_some_and(|end| end == "c");
        let mut clang = self.llvm(if is_c { "clang" } else { "clang++" });
        clang.args((!is_c).then_some("-std=c++20")).args(flags);
        clang.args(["-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
        run(clang.arg(source).arg("-o").arg(output)).map(drop)
    }

    /// What corolit makes of a module at a level such as `-O2`.
    pub fn lower(&self, input: &Path, level: &str) -> Result<String> {
        run(Command::new(&self.corolit).args(["opt", "-S", level]).arg(input))
    }
}

/// The output of a command, or the first line of its complaint.
pub fn run(command: &mut Command) -> Result<String> {
    let name =
        Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first = complaint.lines().find(|line| line.contains(char::is_alphabetic));
        bail!("{name} ends with {}: {:.300}", output.status, first.unwrap_or_default());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The C++ files of a folder of the project, in order.
pub fn sources_in(folder: &str) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(workspace::root().join(folder))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|end| end == "cpp"));
    paths.sort();
    Ok(paths)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passed,
    Failed,
    /// LLVM alone gives nothing to compare with.
    Skipped,
}

impl Outcome {
    /// Prints a failure at once, as a comparison may run for long.
    pub fn of(case: impl Display, result: Result<Self>) -> Self {
        result.unwrap_or_else(|error| {
            println!("{case}: {error:#}");
            Self::Failed
        })
    }
}

/// Prints the totals, and returns whether the comparison has passed.
pub fn summarize(name: &str, outcomes: &[Outcome]) -> Result<bool> {
    let count = |wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
    let [passed, failed, skipped] = [Outcome::Passed, Outcome::Failed, Outcome::Skipped].map(count);
    println!("{name}: {passed} passed, {failed} failed, {skipped} skipped");
    ensure!(passed + failed > skipped, "most cases fail without corolit too");
    Ok(failed == 0)
}
