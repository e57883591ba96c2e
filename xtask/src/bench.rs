//! `cargo xtask bench`: times our tools beside a real LLVM's, on workloads that `utils/bench.py`
//! generates.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{compare, workspace};

/// Print a table of time and memory, ours beside LLVM's
#[derive(clap::Args)]
pub struct Flags {
    /// LLVM's tools folder [default: what llvm-config says]
    #[arg(long, value_name = "DIR")]
    llvm: Option<PathBuf>,
    /// Make each workload this many times larger
    #[arg(long, default_value_t = 1)]
    scale: u32,
    /// The workloads to run [default: all]
    workloads: Vec<String>,
}

pub fn run(flags: &Flags) -> Result<bool> {
    let llvm = compare::llvm_folder(flags.llvm.as_deref())?;
    let links = tempfile::tempdir()?;
    let linked = Command::new(workspace::build(true)?).arg("links").arg(links.path()).status()?;
    ensure!(linked.success(), "corolit could not make its links");

    let mut bench = Command::new("python3");
    bench.arg(workspace::root().join("utils/bench.py")).arg("compare").args(&flags.workloads);
    bench.arg("--ours").arg(links.path()).arg("--llvm").arg(llvm);
    bench.arg(format!("--scale={}", flags.scale));
    Ok(bench.status().context("cannot run python3")?.success())
}
