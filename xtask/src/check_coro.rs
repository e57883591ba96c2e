//! `cargo xtask check-coro`: builds corolit and runs `test/` with it.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace;

/// Build corolit, run the tests in test/, and lint them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask check-coro
  cargo xtask check-coro Coroutines/alloca -a
  cargo xtask check-coro --bless")]
pub struct Flags {
    /// Parts of tests' names, and any flags of `corolit lit`. With --bless, regenerate the failing
    /// tests that have generated checks. With --release, use an optimised build
    #[arg(value_name = "FILTER|FLAG", allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub fn run(flags: &Flags) -> Result<bool> {
    let (release, args): (Vec<_>, Vec<_>) = flags.args.iter().partition(|arg| *arg == "--release");
    let status = Command::new(workspace::build(!release.is_empty())?)
        .args(["lit", "--succinct", "--lint", "--rerun-with=cargo xtask check-coro", "--within"])
        .arg(workspace::root().join("test"))
        .args(args)
        .status()
        .context("cannot run corolit")?;
    Ok(status.success())
}
