//! Which programs may be held. One that ignored the preloaded library would run `main` on blank
//! arguments, so that is ruled out before it is started.

use std::env::split_paths;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use elf::ElfStream;
use elf::endian::AnyEndian;
use elf::file::Class;
use rustix::process::Pid;

use crate::process::Launch;

const SET_USER_OR_GROUP_ID: u32 = 0o6000;

/// When a file's contents, name or permissions last changed, by the file system's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChangeTime(i64, i64);

impl ChangeTime {
    pub fn of(file: &Metadata) -> Self {
        Self(file.ctime(), file.ctime_nsec())
    }

    pub fn is_after_changes_to(self, file: &Path) -> bool {
        fs::metadata(file).is_ok_and(|file| Self::of(&file) <= self)
    }
}

/// Fails if the loader could not preload a library from `folder`.
pub(super) fn check_folder(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return Err(io::Error::other("TMPDIR has a blank, a colon or a dollar sign in it"));
    }
    #[cfg(target_os = "linux")]
    if rustix::fs::statvfs(folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("TMPDIR is mounted with noexec"));
    }
    Ok(())
}

pub(super) fn can_be_held(launch: &Launch<'_>) -> bool {
    static OWN_MACHINE: LazyLock<Option<Machine>> =
        LazyLock::new(|| machine_of_glibc_program(Path::new("/proc/self/exe")));
    // With a relative folder there, the libraries depend on the folder of the command.
    let libraries = launch.env.get("LD_LIBRARY_PATH");
    libraries.into_iter().flat_map(split_paths).all(|folder| folder.is_absolute())
        && !is_privileged(launch.program)
        && OWN_MACHINE.is_some()
        && machine_of_glibc_program(launch.program) == *OWN_MACHINE
}

/// The loader preloads nothing into a program that gains rights.
fn is_privileged(program: &Path) -> bool {
    fs::metadata(program).is_ok_and(|file| file.mode() & SET_USER_OR_GROUP_ID != 0)
        || rustix::fs::getxattr(program, "security.capability", &mut [0; 0][..]).is_ok()
}

type Machine = (Class, u16);

/// What a program runs on, if it gets to `main` through the shared glibc. A script, a static
/// program and one for another C library do not.
fn machine_of_glibc_program(program: &Path) -> Option<Machine> {
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(program).ok()?).ok()?;
    let machine = (elf.ehdr.class, elf.ehdr.e_machine);
    let (symbols, names) = elf.dynamic_symbol_table().ok()??;
    let index = symbols.iter().position(|symbol| {
        symbol.is_undefined()
            && names.get(symbol.st_name as usize).is_ok_and(|name| name == "__libc_start_main")
    })?;
    let versions = elf.symbol_version_table().ok()??;
    versions.get_requirement(index).ok()??.name.starts_with("GLIBC_").then_some(machine)
}

/// The executable and the libraries of a process.
pub(super) fn mapped_files(process: Pid) -> io::Result<Vec<PathBuf>> {
    let maps = fs::read(format!("/proc/{}/maps", process.as_raw_pid()))?;
    let lines = maps.split(|&byte| byte == b'\n');
    let paths = lines.filter_map(|line| Some(&line[memchr::memchr(b'/', line)?..]));
    let mut files: Vec<PathBuf> = paths.map(|path| OsStr::from_bytes(path).into()).collect();
    files.dedup();
    Ok(files)
}
