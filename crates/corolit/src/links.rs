//! `corolit links`: a folder that stands in for LLVM's tools folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// Make a folder of links to this program, named as LLVM's tools are
#[derive(Parser)]
#[command(after_help = "Examples:\n  corolit links ~/corolit-bin && PATH=~/corolit-bin:$PATH\n  \
                        corolit links ~/.local/bin lit FileCheck")]
pub struct Flags {
    /// The folder to put the links in. Links there are replaced; other files never are
    dir: PathBuf,
    /// The links to make [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let Flags { dir, mut names } = match invocation.parse_flags(2) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let toolbox = invocation.toolbox.clone();
    let Some(executable) = toolbox.executable() else {
        return invocation.fail(1, "cannot find the path of this program");
    };
    let link_names = toolbox.tools().iter().flat_map(|tool| tool.link_names).chain(&["corolit"]);
    let known: Vec<String> = link_names.map(|name| name.to_string()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return invocation.fail(2, format_args!("'{name}' is none of {}", known.join(", ")));
    }
    if names.is_empty() {
        names = known;
    }
    let folder = invocation.resolve(dir);
    for path in names.iter().map(|name| folder.join(name)) {
        if let Err(error) = fs::create_dir_all(&folder).and_then(|()| link(executable, &path)) {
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
        fs::remove_file(path)?;
    }
    std::os::unix::fs::symlink(executable, path)
}
