//! Our lowering on many targets. `llc` must accept it wherever it accepts LLVM's, a transfer must be
//! a tail call wherever `llc` can make it one, and a triple must imply Clang's data layout.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::toolchain::{self, Outcome, Toolchain, run, sources_in, summarize};

/// Each with the flags that it needs, or that change what its back end can do.
const TARGETS: &[&str] = &[
    "x86_64-linux-gnu",
    "x86_64-linux-gnux32",
    "x86_64-apple-macosx",
    "x86_64-pc-windows-msvc",
    "x86_64-w64-windows-gnu",
    "i686-linux-gnu",
    "i686-pc-windows-msvc",
    "i686-w64-windows-gnu",
    "aarch64-linux-gnu -mbranch-protection=standard",
    "aarch64_be-linux-gnu",
    "aarch64-pc-windows-msvc",
    "arm64-apple-ios",
    "arm64_32-apple-watchos",
    "armv7-linux-gnueabihf",
    "armv7-apple-ios",
    "thumbv6m-none-eabi",
    "thumbv7em-none-eabi",
    "thumbv8m.base-none-eabi",
    "thumbv7-pc-windows-msvc -fno-exceptions",
    "powerpc-linux-gnu",
    "powerpc64le-linux-gnu",
    "powerpc64le-linux-gnu -mcpu=pwr10",
    "powerpc64-ibm-aix",
    "mips-linux-gnu",
    "mips64el-linux-gnuabi64",
    "riscv32-unknown-elf",
    "riscv64-linux-gnu",
    "loongarch64-linux-gnu",
    "s390x-linux-gnu",
    "sparcv9-linux-gnu",
    "wasm32-unknown-unknown -fno-exceptions",
    "wasm32-unknown-unknown -fno-exceptions -mtail-call",
    "hexagon-unknown-elf",
    "msp430-none-elf -fno-exceptions",
    "avr -mmcu=atmega328 -fno-exceptions",
];

/// What llc makes of our lowering of the C++ tests, for many targets
#[derive(clap::Args)]
pub struct Flags {
    /// Only the targets that contain this text
    #[arg(default_value = "")]
    only: String,
    #[command(flatten)]
    toolchain: toolchain::Flags,
}

pub fn compare(llvm: &Path, flags: &Flags) -> Result<bool> {
    let tools = Toolchain::new(llvm, &flags.toolchain)?;
    let sources = sources_in("test/Coroutines/clang/Inputs")?;
    let mut cases = Vec::new();
    for target in TARGETS.iter().filter(|target| target.contains(&flags.only)) {
        for source in &sources {
            cases.extend(["-O0", "-O2"].map(|level| (target, source, level)));
        }
    }
    let judge = |(target, source, level): (&&str, &PathBuf, &str)| {
        let name = source.file_name().unwrap_or_default().display();
        Outcome::of(format!("{target} {level} {name}"), check(&tools, target, source, level))
    };
    summarize("triples", &cases.into_par_iter().map(judge).collect::<Vec<_>>())
}

fn check(tools: &Toolchain, target: &str, source: &Path, level: &str) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let [input, scratch] = ["input.ll", "scratch.ll"].map(|name| folder.path().join(name));
    let flags = format!("--target={target} {level} -g");
    match tools.emit(source, &flags.split(' ').collect::<Vec<_>>(), &input) {
        Err(error) if error.to_string().contains("exceptions disabled") => {
            return Ok(Outcome::Skipped);
        }
        other => other?,
    }
    let compile = |module: &str| {
        fs::write(&scratch, module)?;
        run(tools.llvm("llc").args([level, "-o", "-"]).arg(&scratch))
    };

    let ours = tools.lower(&input, level).and_then(|ours| compile(&ours).map(|code| (ours, code)));
    let (ours, code) = match ours {
        Ok(both) => both,
        Err(error) => {
            let theirs = run(tools.llvm("opt").args(["-S", level]).arg(&input));
            return if theirs.and_then(|it| compile(&it)).is_ok() {
                Err(error)
            } else {
                Ok(Outcome::Skipped)
            };
        }
    };
    ensure!(!code.contains("llvm.coro."), "an intrinsic is left");

    let text = fs::read_to_string(&input)?;
    if level == "-O0" && text.contains("@llvm.coro.await.suspend.handle") {
        let can_jump = can_make_tail_call(&text, compile);
        ensure!(ours.contains("musttail") == can_jump, "llc can make a tail call: {can_jump}");
    }

    fs::write(&input, without_layout(&text))?;
    let implied = tools.lower(&input, level)?;
    ensure!(
        implied == without_layout(&ours),
        "the triple implies another data layout than Clang's"
    );
    Ok(Outcome::Passed)
}

fn without_layout(module: &str) -> String {
    module.split_inclusive('\n').filter(|line| !line.starts_with("target datalayout")).collect()
}

/// Whether `musttail` makes any difference to an indirect call, for the target of `module`.
fn can_make_tail_call(module: &str, compile: impl Fn(&str) -> Result<String>) -> bool {
    let header: String =
        module.split_inclusive('\n').filter(|line| line.starts_with("target ")).collect();
    let features = module.split(' ').find(|word| word.starts_with("\"target-features\"="));
    let probe = |marker: &str| {
        let features = features.unwrap_or_default();
        compile(&format!(
            "{header}define void @f(ptr %p) {features} {{ {marker} call void %p(ptr %p) ret void }}"
        ))
        .ok()
    };
    probe("musttail").is_some_and(|jump| Some(jump) != probe("notail"))
}
