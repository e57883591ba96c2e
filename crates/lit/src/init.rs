//! `corolit init`: a working suite to start from. It never replaces a file.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use corolit_shell::quote;
use corolit_tool::{Invocation, Status, replace_file};

use crate::Error;

const CONFIG: &str = r#"# Files with these suffixes are tests, except in folders of these names.
suffixes = [".ll", ".test"]
excludes = ["Inputs"]

# Folders to search for the programs under test, from here.
# path = ["../build/bin"]

# Stop a test after this many seconds.
timeout = 60

[substitutions]
# "%compile" = "cc -O2 -S -o -"
"#;

const TEST: &str = "\
# A test passes if each of its commands does. FileCheck looks for the lines below in its input.

# RUN: echo hello, world | FileCheck %s

# CHECK: hello, {{[a-z]+}}
";

/// Write a new suite with one test
#[derive(Parser)]
#[command(after_help = "Example:\n  corolit init test && corolit lit test")]
pub struct Flags {
    /// The folder to make a suite
    dir: PathBuf,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let dir = match invocation.parse_flags::<Flags>(2) {
        Ok(flags) => flags.dir,
        Err(status) => return status,
    };
    if let Err(error) = write_suite(&invocation.resolve(&dir)) {
        return invocation.fail(1, error);
    }
    let dir = dir.to_string_lossy();
    let advice =
        format!("Wrote lit.toml and hello.test. Run them with: corolit lit {}\n", quote(&dir));
    invocation.finish(advice.as_bytes(), 0)
}

fn write_suite(folder: &Path) -> Result<(), Error> {
    let mut taken = ["lit.toml", "lit.cfg.py", "lit.cfg", "hello.test"]
        .into_iter()
        .map(|name| folder.join(name));
    if let Some(path) = taken.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error(format!("{} is already there", path.display())));
    }
    fs::create_dir_all(folder).map_err(|error| Error::io("make", folder, &error))?;
    [("hello.test", TEST), ("lit.toml", CONFIG)].into_iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        replace_file(&path, text.as_bytes()).map_err(|error| Error::io("write", &path, &error))
    })
}
