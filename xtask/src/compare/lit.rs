//! Runs a suite under real lit and under ours, with and without `--builtin-tools`. Every test must
//! get the same result.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace;

/// lit's result for each test of a suite
#[derive(clap::Args)]
pub struct Flags {
    /// A folder of tests, in a suite with a lit.cfg.py
    tests: PathBuf,
    /// Flags for both runners, such as --path DIR or -D NAME=VALUE
    #[arg(last = true)]
    args: Vec<OsString>,
}

pub fn compare(llvm: &Path, flags: &Flags) -> Result<bool> {
    let ours = workspace::build(false)?;
    let expected = results(&mut Command::new(llvm.join("lit")), llvm, flags)?;
    let mut agree = true;
    for mode in [&["lit"][..], &["lit", "--builtin-tools"]] {
        let found = results(Command::new(&ours).args(mode), llvm, flags)?;
        let names: BTreeSet<&String> = expected.keys().chain(found.keys()).collect();
        let mut same = 0;
        for &name in &names {
            match [&expected, &found].map(|results| results.get(name).map_or("absent", |code| code))
            {
                [real, ours] if real == ours => same += 1,
                [real, ours] => println!("{name}: {real} under lit, {ours} under ours"),
            }
        }
        println!("corolit {}: {same} of {} results are the same", mode.join(" "), names.len());
        agree &= same == names.len();
    }
    Ok(agree)
}

/// The result of each test, by name.
fn results(runner: &mut Command, llvm: &Path, flags: &Flags) -> Result<BTreeMap<String, String>> {
    let report = tempfile::NamedTempFile::new()?;
    runner.arg(&flags.tests).args(&flags.args).arg("--path").arg(llvm).arg("-o").arg(report.path());
    runner.arg("--skip-test-time-recording").stdout(Stdio::null());
    runner.status().with_context(|| format!("cannot run {runner:?}"))?;
    let report: Value = serde_json::from_slice(&fs::read(report.path())?)
        .with_context(|| format!("{runner:?} wrote no report"))?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let tests = report["tests"].as_array().context("the report lists no tests")?;
    Ok(tests.iter().map(|test| (text(&test["name"]), text(&test["code"]))).collect())
}
