//! `corolit links`: a folder that stands in for LLVM's tools folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// Make a folder of links to this program, named as LLVM's tools are
#[derive(Parser)]
#[command(after_help = "Example:\n  corolit links ~/corolit-bin && PATH=~/corolit-bin:$PATH")]
pub struct Flags {
    /// The folder to put the links in. Links there are replaced; other files never are
    dir: PathBuf,
}

pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let folder = match invocation.parse_flags::<Flags>(2) {
        Ok(flags) => invocation.resolve(flags.dir),
        Err(status) => return status,
    };
    let toolbox = invocation.toolbox.clone();
    let Some(executable) = toolbox.executable() else {
        return invocation.fail(1, "cannot find the path of this program");
    };
    let names = toolbox.tools().iter().flat_map(|tool| tool.link_names).chain(&["corolit"]);
    for path in names.map(|name| folder.join(name)) {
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
