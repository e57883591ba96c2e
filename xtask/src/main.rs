//! `cargo xtask`: the commands for working on corolit.
//!
//! Each command returns whether its check passed. An error means that it could not check.

mod bench;
mod check_coro;
mod compare;
mod fuzz;
mod tidy;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Commands for working on corolit
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Flags),
    CheckCoro(check_coro::Flags),
    Compare(compare::Flags),
    Fuzz(fuzz::Flags),
    /// Check the invariants of the architecture, and the rules for files
    Tidy,
}

fn main() -> ExitCode {
    let passed = match Task::parse() {
        Task::Bench(flags) => bench::run(&flags),
        Task::CheckCoro(flags) => check_coro::run(&flags),
        Task::Compare(flags) => compare::run(&flags),
        Task::Fuzz(flags) => fuzz::run(&flags),
        Task::Tidy => tidy::run(),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("xtask: error: {error:#}");
            ExitCode::from(2)
        }
    }
}
