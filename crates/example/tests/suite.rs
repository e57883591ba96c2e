//! Runs `test/` under `cargo test` and `cargo nextest`, with each file as a test.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/test");
    let mut runner = Command::new(env!("CARGO_BIN_EXE_corolit-example"));
    let status = runner.args(["libtest", suite]).args(env::args_os().skip(1)).status();
    if status.expect("the example starts").success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
