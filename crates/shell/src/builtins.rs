//! The commands that change the shell itself.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::{Dialect, Shell};

/// Takes the arguments after its name. An error ends the script.
pub(crate) type Builtin = fn(&mut Shell, &[OsString]) -> Result<(), String>;

pub(crate) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    Some(match name {
        ":" => |_, _| Ok(()),
        "cd" => cd,
        "export" => export,
        "popd" => popd,
        "pushd" => pushd,
        "ulimit" => ulimit,
        "umask" => umask,
        "unset" if dialect == Dialect::Extended => unset,
        _ => return None,
    })
}

/// The two sides of `NAME=value`.
pub(crate) fn split_assignment(word: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let bytes = word.as_bytes();
    let equals = memchr::memchr(b'=', bytes)?;
    Some((OsStr::from_bytes(&bytes[..equals]), OsStr::from_bytes(&bytes[equals + 1..])))
}

/// `path` as `cd` reads it, where `..` undoes the name before it even if that is a link.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

fn cd(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    let [folder] = args else { return Err("'cd' and 'pushd' take one folder".into()) };
    let target = normalize(&shell.state.cwd.join(folder));
    // lit lets the next command find out.
    if shell.is_extended() && !target.is_dir() {
        return Err(format!("there is no folder {}", target.display()));
    }
    shell.state.cwd = target;
    Ok(())
}

fn pushd(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    shell.state.folder_stack.push(shell.state.cwd.clone());
    cd(shell, args)
}

fn popd(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    if !args.is_empty() {
        return Err("'popd' takes no arguments".into());
    }
    shell.state.cwd = shell.state.folder_stack.pop().ok_or("'popd' has no 'pushd' to undo")?;
    Ok(())
}

fn export(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    if args.len() != 1 && !shell.is_extended() {
        return Err("'export' takes one argument".into());
    }
    let state = &mut shell.state;
    for arg in args {
        let held = state.variables.get(arg).map(|value| (arg.as_os_str(), value));
        if let Some((name, value)) = split_assignment(arg).or(held) {
            let name = name.to_owned();
            state.env.set(&name, value);
            state.variables.remove(name);
        }
    }
    Ok(())
}

fn unset(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    for name in args.iter().filter(|arg| *arg != "-v") {
        if name.as_bytes().starts_with(b"-") {
            return Err(format!("'unset' knows -v, not {}", name.display()));
        }
        shell.state.env.remove(name);
        shell.state.variables.remove(name);
    }
    Ok(())
}

fn umask(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    let [mask] = args else { return Err("'umask' takes one argument".into()) };
    let mask = u32::from_str_radix(&mask.to_string_lossy(), 8)
        .map_err(|_| format!("'umask' takes an octal number, not '{}'", mask.display()))?;
    shell.state.process_setup += &format!("umask {:03o} && ", mask & 0o777);
    Ok(())
}

fn ulimit(shell: &mut Shell, args: &[OsString]) -> Result<(), String> {
    let [flag, value] = args else { return Err("'ulimit' takes a flag and a limit".into()) };
    let (flag, value) = (flag.to_string_lossy(), value.to_string_lossy());
    if !matches!(&*flag, "-f" | "-n" | "-s" | "-v") {
        return Err(format!("'ulimit' knows -f, -n, -s and -v, not {flag}"));
    }
    if value != "unlimited" && value.parse::<u64>().is_err() {
        return Err(format!("'ulimit' takes a number or 'unlimited', not '{value}'"));
    }
    // Only the soft limit, so that a later line can raise it again.
    shell.state.process_setup += &format!("ulimit -S {flag} {value} && ");
    Ok(())
}
