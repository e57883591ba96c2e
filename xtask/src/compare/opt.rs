//! Our `opt` against LLVM's. LLVM must read the same module from our print of a file as from the
//! file, and its verifier must accept our lowerings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::workspace;

/// What LLVM's opt makes of our printing and our lowering of .ll files
#[derive(clap::Args)]
pub struct Flags {
    /// A folder of .ll files, such as llvm/test/Transforms/Coroutines [default: test/]
    tests: Option<PathBuf>,
}

/// What a command prints for the file that is its standard input, if it succeeds.
fn filter(program: &Path, args: &[&str], input: &Path) -> Result<Option<Vec<u8>>> {
    let output = Command::new(program).args(args).stdin(std::fs::File::open(input)?).output()?;
    Ok(output.status.success().then_some(output.stdout))
}

pub fn compare(llvm: &Path, flags: &Flags) -> Result<bool> {
    let (ours, real) = (workspace::build(false)?, llvm.join("opt"));
    let scratch = tempfile::NamedTempFile::new()?;
    let reread = |text: Option<Vec<u8>>| match text {
        Some(text) => {
            std::fs::write(scratch.path(), text)?;
            filter(&real, &["-S"], scratch.path())
        }
        None => Ok(None),
    };
    let (mut agreed, mut differed) = (0, 0);
    let folder = flags.tests.clone().unwrap_or_else(|| workspace::root().join("test"));
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|end| end != "ll")
            || path.iter().any(|part| part == "Output")
        {
            continue;
        }
        let Some(original) = filter(&real, &["-S"], &path)? else { continue };
        let printed = reread(filter(&ours, &["opt", "-S"], &path)?)?;
        // LLVM's own print and re-read can reorder things.
        let is_same = printed.as_ref() == Some(&original) || printed == reread(Some(original))?;
        let mut fault = (!is_same).then_some("LLVM reads another module from our print".to_owned());
        for level in ["-O0", "-O2"] {
            let lowered = filter(&ours, &["opt", "-S", level], &path)?;
            if lowered.is_some() && reread(lowered)?.is_none() {
                fault = Some(format!("LLVM rejects our output at {level}"));
            }
        }
        match fault {
            Some(fault) => {
                println!("{}: {fault}", path.display());
                differed += 1;
            }
            None => agreed += 1,
        }
    }
    ensure!(agreed + differed > 0, "LLVM reads none of the files");
    println!("opt: {agreed} passed, {differed} failed");
    Ok(differed == 0)
}
