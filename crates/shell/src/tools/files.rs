//! The builtins `mkdir` and `rm`. Each goes on to its other paths after one fails.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// Make folders
#[derive(Parser)]
#[command(args_override_self = true)]
struct MkdirFlags {
    /// Make missing parents too
    #[arg(short)]
    parents: bool,
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

/// Remove files
#[derive(Parser)]
#[command(args_override_self = true)]
struct RmFlags {
    /// Ignore what does not exist
    #[arg(short)]
    force: bool,
    /// Remove folders with their contents
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub(crate) fn mkdir(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_flags::<MkdirFlags>(127) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    for_each(invocation, &flags.paths, |path| match flags.parents {
        true => fs::create_dir_all(path),
        // lit accepts a folder that is already there.
        false if path.is_dir() => Ok(()),
        false => fs::create_dir(path),
    })
}

pub(crate) fn rm(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_flags::<RmFlags>(127) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    for_each(invocation, &flags.paths, |path| match path.symlink_metadata() {
        Err(error)
            if flags.force
                && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Ok(())
        }
        Ok(file) if file.is_dir() && flags.recursive => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    })
}

fn for_each(
    invocation: &mut Invocation<'_>,
    paths: &[PathBuf],
    act: impl Fn(&Path) -> io::Result<()>,
) -> Status {
    let mut status = 0;
    for path in paths {
        if let Err(error) = act(&invocation.resolve(path)) {
            let cause = describe_io_error(&error);
            status = invocation.fail(1, format_args!("{}: {cause}", path.display()));
        }
    }
    status
}
