//! Compiles the library that `--prefork` preloads, so that the program can carry it inside itself.
//! Cargo has no stable way to make one crate's `cdylib` part of another crate.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "preload/hold.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("hold.so");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("CARGO_CFG_TARGET_ENV") != "gnu" {
        fs::write(library, "").expect("the build folder is writable");
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "-o"]).arg(library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc starts").success(), "{SOURCE} does not compile");
}
