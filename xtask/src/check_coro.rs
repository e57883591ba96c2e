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

#[test]
fn every_coroutine_test_is_in_a_folder_that_asks_the_oracle() {
    let asks_oracle = |folder: &std::path::Path| {
        let settings = std::fs::read_to_string(folder.join("lit.local.toml")).ok()?;
        let after = settings.parse::<toml::Table>().unwrap().remove("after")?;
        Some(after.to_string().contains("corolit verify"))
    };
    let entries = walkdir::WalkDir::new(workspace::root().join("test")).into_iter();
    let entries =
        entries.filter_entry(|it| it.file_name() != "Output" && it.file_name() != "Inputs");
    let mut coroutines = 0;
    for path in entries.map(|entry| entry.unwrap().into_path()) {
        let text = || String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        if path.extension().is_some_and(|it| it == "ll") && text().contains("@llvm.coro.suspend") {
            coroutines += 1;
            assert_eq!(path.ancestors().find_map(asks_oracle), Some(true), "{}", path.display());
        }
    }
    assert!(coroutines > 0);
}
