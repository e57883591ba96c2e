//! `corolit links`: a folder that stands in for LLVM's tools folder.

use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// LLVM's CMake gives its lit to Python, so that one has to be a script.
const LAUNCHER_NAME: &str = "lit.py";
const LAUNCHER: &str = r#"#!/usr/bin/env python3
"""Starts corolit's lit, for builds that run lit through Python."""
import os, sys

os.environ.setdefault("COROLIT_PYTHON", sys.executable)
lit = os.path.join(os.path.dirname(os.path.realpath(__file__)), "llvm-lit")
os.execv(lit, [lit, *sys.argv[1:]])
"#;

/// Make a folder of links to this program, named as LLVM's tools are
#[derive(Parser)]
#[command(after_help = "Examples:\n  corolit links ~/corolit-bin && PATH=~/corolit-bin:$PATH\n  \
                        corolit links ~/.local/bin lit FileCheck")]
pub struct Flags {
    /// The folder to put the links in. Of what is there, only links to a corolit are replaced
    dir: PathBuf,
    /// The links to make [default: all]. lit.py is a script for LLVM_EXTERNAL_LIT, made on request
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let Flags { dir, names } = match invocation.parse_flags(2) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let toolbox = invocation.toolbox.clone();
    let Some(executable) = toolbox.executable() else {
        return invocation.fail(1, "cannot find the path of this program");
    };
    let link_names = toolbox.tools().iter().flat_map(|tool| tool.link_names);
    let known: Vec<&str> = link_names.copied().chain(["corolit"]).collect();
    let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
    if let Some(name) = names.iter().find(|&name| !known.contains(name) && *name != LAUNCHER_NAME) {
        return invocation.fail(2, format_args!("'{name}' is none of {}", known.join(", ")));
    }
    if names.is_empty() {
        names = known;
    } else if names.contains(&LAUNCHER_NAME) {
        names.push("llvm-lit");
    }
    let folder = invocation.resolve(dir);
    for name in names {
        let path = folder.join(name);
        let made = fs::create_dir_all(&folder).and_then(|()| match name {
            LAUNCHER_NAME => write_launcher(&path),
            _ => link(executable, &path),
        });
        if let Err(error) = made {
            let cause = describe_io_error(&error);
            return invocation.fail(1, format_args!("cannot make {}: {cause}", path.display()));
        }
    }
    0
}

fn link(executable: &Path, path: &Path) -> io::Result<()> {
    if fs::canonicalize(path).is_ok_and(|target| target == executable) {
        return Ok(());
    }
    if path.is_symlink() {
        // The link may have outlived the build that it led to.
        let target = fs::canonicalize(path).or_else(|_| fs::read_link(path))?;
        if !is_a_corolit(&target, executable) {
            return Err(io::Error::other(format!("it is a link to {}", target.display())));
        }
        fs::remove_file(path)?;
    }
    symlink(executable, path)
}

fn is_a_corolit(program: &Path, executable: &Path) -> bool {
    program.ends_with("corolit") || program.file_name() == executable.file_name()
}

fn write_launcher(path: &Path) -> io::Result<()> {
    if fs::read(path).is_ok_and(|text| text == LAUNCHER.as_bytes()) {
        return Ok(());
    }
    // The empty file claims the name, and gives the script its permissions.
    fs::File::options().write(true).create_new(true).mode(0o777).open(path)?;
    corolit_tool::replace_file(path, LAUNCHER.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(path)))
}
