//! `split-file`: cuts a file into parts at lines such as `;--- name`.
//!
//! Nothing is written unless every part's name is sound.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};

/// Cut a file into parts at lines such as `;--- a.ll` or `//--- a.c`
#[derive(Parser)]
#[command(after_help = "Example:\n  split-file test.ll parts && opt -S parts/a.ll")]
pub struct Flags {
    /// Start each part with blank lines, so that its lines keep their numbers
    #[arg(long, overrides_with = "no_leading_lines")]
    leading_lines: bool,
    /// Start each part at its first line (the default)
    #[arg(long)]
    no_leading_lines: bool,
    /// The file to cut, or - for standard input
    file: PathBuf,
    /// The folder to put the parts in
    directory: PathBuf,
}

struct Part<'text> {
    name: &'text Path,
    contents: Vec<u8>,
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_llvm_flags::<Flags>(1) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    split(invocation, &flags).map_or_else(|cause| invocation.fail(1, cause), |()| 0)
}

fn split(invocation: &mut Invocation<'_>, flags: &Flags) -> Result<(), String> {
    let describe = |path: &Path, error: io::Error| {
        format!("{}: {}", path.display(), describe_io_error(&error))
    };
    let text = invocation.read_text(&flags.file).map_err(|error| describe(&flags.file, error))?;
    let parts = parts(&text, flags.leading_lines)
        .map_err(|(line, cause)| format!("{}:{line}: {cause}", flags.file.display()))?;
    let folder = invocation.resolve(&flags.directory);
    // An earlier version of a test may have left a file at `%t`.
    if folder.is_file() {
        fs::remove_file(&folder).map_err(|error| describe(&folder, error))?;
    }
    for part in parts {
        let path = folder.join(part.name.strip_prefix("/").unwrap_or(part.name));
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| fs::write(&path, part.contents))
            .map_err(|error| describe(&path, error))?;
    }
    Ok(())
}

/// The rest of `line`, if it is a separator.
pub fn part_name(line: &[u8]) -> Option<&[u8]> {
    let marker = if line.starts_with(b"//") { 2 } else { 1 };
    line.get(marker..)?.strip_prefix(b"--- ")
}

fn parts(text: &[u8], leading_lines: bool) -> Result<Vec<Part<'_>>, (usize, String)> {
    let mut parts: Vec<Part<'_>> = Vec::new();
    let mut names = HashSet::new();
    for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        let Some(name) = part_name(line) else {
            if let Some(part) = parts.last_mut() {
                part.contents.extend(line);
            }
            continue;
        };
        let name = name.strip_suffix(b"\n").unwrap_or(name);
        let (name, ending) = name.strip_suffix(b"\r").map_or((name, "\n"), |name| (name, "\r\n"));
        let path = Path::new(OsStr::from_bytes(name));
        if name.is_empty() {
            return Err((number, "empty part name".into()));
        } else if name.trim_ascii() != name {
            return Err((number, "part name cannot have leading or trailing space".into()));
        } else if !names.insert(name) {
            return Err((number, format!("the part '{}' occurs more than once", path.display())));
        }
        let contents = ending.repeat(if leading_lines { number } else { 0 }).into_bytes();
        parts.push(Part { name: path, contents });
    }
    if parts.is_empty() {
        return Err((1, "no part separator was found".into()));
    }
    Ok(parts)
}
